"""Making a corpus from recordings or from text, and keeping it on disk."""
