"""The kinds of test. A new one is an entry here, and its question and labels in `languages/`."""

from dataclasses import dataclass

from studio.listening.design.layouts import Layout, Pair, Single, Sliders

# MUSHRA's hidden reference and its two low-passed anchors, under the names that webMUSHRA gives them.
REFERENCE = "reference"
LOW_ANCHOR = "anchor35"
MID_ANCHOR = "anchor70"
ANCHOR_HZ = {LOW_ANCHOR: 3500, MID_ANCHOR: 7000}  # the cut-off of each
ADDED_BY_MUSHRA = (REFERENCE, *ANCHOR_HZ)  # to the systems of every trial


@dataclass(frozen=True)
class StudyKind:
    title: str
    layout: Layout
    scores: range
    practice: int  # how many trials of practice come first
    open_reference: bool = False  # whether each trial lets the listener play the reference
    rates_reference: bool = True
    anchored: bool = False  # whether it has MUSHRA's hidden reference and anchors, and screens listeners by them
    max_seconds: float = 30.0  # of a clip

    @property
    def label_count(self) -> int:
        return len(self.scores) // self.layout.points_per_label

    @property
    def decimals(self) -> int:
        """How many decimals a mean score is shown with."""
        return 1 if self.scores[-1] > 10 else 2


KINDS = {
    "mos": StudyKind("MOS", Single(), range(1, 6), practice=3),
    "similarity": StudyKind(
        "Speaker-similarity MOS", Single(), range(1, 6), practice=2, open_reference=True, rates_reference=False
    ),
    "ab": StudyKind("A/B preference", Pair(), range(-1, 2), practice=2),
    "cmos": StudyKind("CMOS", Pair(), range(-3, 4), practice=2),
    "mushra": StudyKind(
        "MUSHRA", Sliders(), range(101), practice=1, open_reference=True, anchored=True, max_seconds=12.0
    ),
    "sliders": StudyKind("Multi-slider test", Sliders(), range(101), practice=1),
}
