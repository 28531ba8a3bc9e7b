"""Blind votes between two systems, and the ranking that follows from them."""
