"""The kinds of test, and their scales."""

import math
from dataclasses import dataclass
from typing import Literal

REFERENCE, LOW_ANCHOR, MID_ANCHOR = "reference", "anchor35", "anchor70"  # as webMUSHRA names them
ANCHOR_HZ = {LOW_ANCHOR: 3500, MID_ANCHOR: 7000}
MAX_SLIDERS = 12  # ITU-R BS.1534-3
BANDS = ("Bad", "Poor", "Fair", "Good", "Excellent")


@dataclass(frozen=True)
class Kind:
    title: str
    layout: Literal["single", "pair", "sliders"]
    question: str
    labels: tuple[str, ...]  # of the answers, or of a slider's bands
    scores: range  # for a pair, how much better the second clip is
    practice: int  # trials
    open_reference: bool = False
    max_seconds: float = 30.0  # of a clip

    @property
    def listen_seconds(self) -> float:
        """How much of each clip must be heard: all of it, except where listeners switch freely."""
        return 2.0 if self.layout == "sliders" else math.inf


KINDS = {
    "mos": Kind("MOS", "single", "How good is the quality of this speech?", BANDS, range(1, 6), 3),
    "similarity": Kind(
        "Speaker-similarity MOS",
        "single",
        "How similar is the sample's voice to the reference's? Ignore the sound quality.",
        ("Not at all similar", "Slightly similar", "Moderately similar", "Very similar", "Extremely similar"),
        range(1, 6),
        2,
        open_reference=True,
    ),
    "ab": Kind("A/B preference", "pair", "Which do you prefer?", ("A", "No preference", "B"), range(-1, 2), 2),
    "cmos": Kind(
        "CMOS",
        "pair",
        "How does the quality of B compare with that of A?",
        ("Much worse", "Worse", "Slightly worse", "About the same", "Slightly better", "Better", "Much better"),
        range(-3, 4),
        2,
    ),
    "mushra": Kind(
        "MUSHRA",
        "sliders",
        "Rate the quality of each sample against the reference. One of them is the reference itself.",
        BANDS,
        range(101),
        1,
        open_reference=True,
        max_seconds=12.0,
    ),
    "sliders": Kind("Multi-slider test", "sliders", "Rate the quality of each sample.", BANDS, range(101), 1),
}
