"""The Compare page: one text, and a card for each system."""
