"""What one tab has compared: its recent runs, the one on screen, and the cards that the owner has added."""

import random
import secrets
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import count, product
from string import ascii_uppercase
from typing import Any

from studio.systems import Settings, System
from studio.ui.pages.compare.samples import GLOSSES
from studio.ui.views import render
from studio.ui.widgets.cards import Card, board

_RECENT = 8


@dataclass(frozen=True)
class Slot:
    """What a card is to hold: a system, and any settings of its own."""

    system: System
    own: Settings = field(default_factory=Settings)

    @property
    def title(self) -> str:
        return ", ".join([self.system.title, *(f"{name} {value}" for name, value in self.own.given.items())])

    def card(self, waiting: str) -> Card:
        return Card(self.title, self.system.summary, waiting)


@dataclass(eq=False)
class Run:
    text: str
    asked: Settings  # with the voice by its name
    lexicon: str = ""  # the pronunciation list that it was spoken with
    cards: dict[Slot, Card] = field(default_factory=dict)
    key: str = field(default_factory=lambda: secrets.token_hex(8))
    shuffled: list[Slot] = field(default_factory=list)  # the order in which it was heard blind
    blind_key: str = ""  # new with each shuffle, so that no player carries on from before it
    speaking: bool = False

    @property
    def excerpt(self) -> str:
        return _excerpt(self.text)

    @property
    def summary(self) -> str:
        voices = dict.fromkeys(card.facts["Voice"] for card in self.cards.values() if "Voice" in card.facts)
        speed = f"speed {self.asked.speed:g}×" if self.asked.speed != 1 else ""
        parts = [", ".join(voices), _excerpt(self.asked.style or ""), speed, f"seed {self.asked.seed}"]
        return " · ".join(filter(None, parts))

    def settings(self, slot: Slot) -> dict[str, Any]:
        return self.asked.given | slot.own.given

    def repeats(self, other: "Run") -> bool:
        return (self.text, self.asked, self.lexicon) == (other.text, other.asked, other.lexicon)


@dataclass
class History:
    runs: list[Run] = field(default_factory=list)  # newest first
    shown: Run | None = None
    added: list[Slot] = field(default_factory=list)
    blind: bool = False
    offered_to_owner: bool | None = None  # whose further controls are shown, if any
    lock: threading.RLock = field(default_factory=threading.RLock)  # a click may come while a run is being spoken

    def enter(self, run: Run) -> None:
        if run not in self.runs:
            others = [other for other in self.runs if not (other.repeats(run) and list(other.cards) == list(run.cards))]
            self.runs = [run, *others][:_RECENT]
            self.shown = run

    def spoken_before(self, run: Run) -> dict[Slot, Card]:
        """The latest card with sound that each slot has for the same request."""
        repeated = (other for other in reversed(self.runs) if other.repeats(run))
        return {slot: card for other in repeated for slot, card in other.cards.items() if card.sound}

    def hide_names(self) -> None:
        """Every run is shuffled anew, since its letters may have been shown beside the names."""
        self.blind = True
        for run in self.runs:
            run.shuffled = []

    def slot(self, place: str) -> Slot | None:
        """The slot of the card that stands at a place on screen."""
        slots = self._order(self.shown) if self.shown and not self.blind else []
        return slots[int(place)] if place.isdecimal() and int(place) < len(slots) else None

    def board(self, owner: bool) -> str:
        assert self.shown
        run = self.shown
        cards = self._unnamed(run) if self.blind else self._named(run)
        actions = {"Show the names": "reveal"} if self.blind else {"Hide the names": "hide"} if len(cards) > 1 else {}
        if owner and not self.blind:
            actions["Make a study of these"] = "study"
        gloss = GLOSSES.get((run.text, run.asked.style or ""), "")
        if silent := len(run.cards) - len(cards):
            gloss += f" Left out, since they have no sound: {silent}."
        return board(cards, run.excerpt, gloss=gloss, actions=actions)

    def recent(self) -> str:
        return render("recent", runs=self.runs, blind=self.blind)

    def _order(self, run: Run) -> list[Slot]:
        return [slot for slot in dict.fromkeys([*run.shuffled, *run.cards]) if slot in run.cards]

    def _named(self, run: Run) -> list[Card]:
        letters = dict(zip(run.shuffled, _letters(), strict=False))
        return [
            replace(
                run.cards[slot],
                title=f"{letters[slot]}: {slot.title}" if slot in letters else slot.title,
                actions={"Remove": f"remove {place}"} if slot.own.given else {},
            )
            for place, slot in enumerate(self._order(run))
        ]

    def _unnamed(self, run: Run) -> list[Card]:
        """Only the sound, and all at once: a plot, a timing or who came first would tell them apart."""
        if run.speaking:
            return [Card(letter, waiting="Speaking…") for _, letter in zip(run.cards, _letters(), strict=False)]
        sounds = {slot: card.sound for slot, card in run.cards.items() if card.sound}
        if set(run.shuffled) != set(sounds):
            run.shuffled = random.sample(list(sounds), len(sounds))
            run.blind_key = secrets.token_hex(8)
        return [
            Card(letter, sound=replace(sounds[slot], key=run.blind_key + letter, download=""))
            for slot, letter in zip(run.shuffled, _letters(), strict=False)
        ]


def _letters() -> Iterator[str]:
    return ("".join(letters) for length in count(1) for letters in product(ascii_uppercase, repeat=length))


def _excerpt(text: str) -> str:
    return text if len(text) <= 140 else text[:139] + "…"
