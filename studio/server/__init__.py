"""The web server, and what makes it safe among strangers: who is calling, their limits, files and queues."""
