"""The Prosody page."""
