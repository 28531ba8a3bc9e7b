"""The Compare page: one text, and a card for each system."""

from studio.ui.pages.compare.page import ComparePage

__all__ = ["ComparePage"]
