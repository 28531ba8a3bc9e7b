"""Corpora, one training loop, and a recipe for each model. Serving imports nothing from here."""
