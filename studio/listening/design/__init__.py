"""What an owner asks for: the kinds of test, their conditions and their schedules."""
