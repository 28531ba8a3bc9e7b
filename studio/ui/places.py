"""Where on the page each system can be seen at its best."""

from typing import NamedTuple

from studio.server.visitors.settings import Page
from studio.systems.declarations import Declaration


class Place(NamedTuple):
    page: Page
    invitation: str
    element: str = ""  # the id of what to scroll to


VOCODER_PLACE = Place("vocoder", "Rebuild a recording")


def place_of(model: Declaration) -> Place:
    """The page that is built on it, or else its paper."""
    if model.plans:
        return Place("prosody", "Shape a sentence")
    if model.edits:
        return Place("edit", "Edit one")
    if model.fine_tunes and "style" not in model.takes:
        return Place("clone", "Clone yours")
    return Place("about", "Hear how", f"paper-{model.name}")
