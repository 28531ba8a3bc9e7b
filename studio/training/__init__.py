"""Corpora, the training loop and one recipe per system."""
