"""The Clone a voice page."""
