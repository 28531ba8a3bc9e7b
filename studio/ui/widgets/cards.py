"""Cards: a title, a player on its spectrogram, and a few facts. The cards of a board share one time axis."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from studio.audio.files import Recording
from studio.audio.subtitles import TypedWord
from studio.audio.take import Take, Understood
from studio.ui.places import Place
from studio.ui.views import render
from studio.ui.widgets.plots import Plot, spectrogram

_WIDEST_ROW = 4  # cards
_PREDICTORS = {"bert": "BERT", "adaptor": "the variance adaptor", "dictionary": "the dictionary's accents"}


@dataclass(frozen=True)
class Sound:
    """Audio that has been published for one visitor's player."""

    path: Path
    url: str  # of what the player plays
    seconds: float
    key: str  # a player starts afresh when this changes; it stays the same while a long take grows
    download: str = ""  # the address of `path`, if it may be saved


@dataclass
class Card:
    title: str
    subtitle: str = ""
    waiting: str = ""  # shown until there is a sound
    problem: str = ""
    sound: Sound | None = None
    growing: bool = False
    autoplay: bool = False
    in_play_all: bool = True
    plot: Plot | None = None
    spans: Sequence[tuple[float, float]] = ()  # marked on the plot, in seconds
    place: Place | None = None  # to which its subtitle leads
    facts: dict[str, str] = field(default_factory=dict)
    details: dict[str, str] = field(default_factory=dict)  # facts that are folded away
    style: Mapping[str, Understood] = field(default_factory=dict)
    has_sliders: bool = False
    notes: Sequence[str] = ()
    language: str = ""
    words: Sequence[TypedWord] = ()
    subtitles: Mapping[str, str] = field(default_factory=dict)  # addresses, by format
    actions: Mapping[str, str] = field(default_factory=dict)  # buttons: what each selects, by its label

    def describe(self, take: Take) -> None:
        """Fills in all that is written under the player."""
        self.facts = {}
        self.details = {"Seed": str(take.seed), "Took": duration(take.compute_seconds)}
        if take.compute_seconds > 0:
            self.details["Took"] += f", {take.seconds / take.compute_seconds:.3g}× real time"
        if take.voice:
            self.facts["Voice"] = take.voice
        if take.inputs:
            self.details["Used"] = ", ".join(take.inputs)
        if take.predictor:
            self.facts["Prosody"] = "from " + _PREDICTORS.get(take.predictor, take.predictor)
        self.style = take.style
        self.notes = take.notes
        self.language = take.language
        self.words = () if self.growing else take.typed

    def draw(self, clip: Take | Recording) -> None:
        self.plot = spectrogram(clip.audio, clip.sample_rate)


@dataclass(frozen=True)
class BoardLink:
    url: str
    caveat: str = ""  # why it may not give others the same sound


def board(
    cards: Sequence[Card],
    caption: str = "",
    *,
    gloss: str = "",
    actions: Mapping[str, str] | None = None,
    link: BoardLink | None = None,
    paired: bool = False,
    in_turn: bool = False,
    held: str = "",
) -> str:
    """`paired` cards stand two to a row on any screen. `held` names what a restart would lose with them.

    With `in_turn`, the card that plays by itself is followed by the others.
    """
    axis = max((card.sound.seconds for card in cards if card.sound), default=0.0)
    return render(
        "board",
        cards=cards,
        caption=caption,
        gloss=gloss,
        actions=actions or {},
        link=link,
        held=held,
        axis=axis,
        columns=_columns(len(cards)),
        paired=paired,
        in_turn=in_turn,
    )


def _columns(cards: int) -> int:
    """The rows are made about equally long, so six cards stand three to a row."""
    if not cards:
        return 1
    rows = math.ceil(cards / _WIDEST_ROW)
    return math.ceil(cards / rows)


def duration(seconds: float) -> str:
    return f"{1000 * seconds:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"
