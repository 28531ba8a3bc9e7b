"""One package for each model: its network, and how it speaks."""
