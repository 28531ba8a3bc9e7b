"""What one tab has compared: its recent runs, the one on screen, and the cards that the owner has added."""

import random
import secrets
import threading
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import count, product
from string import ascii_uppercase
from typing import Any

from studio.systems import Settings, System
from studio.ui.pages.compare.examples import gloss_of
from studio.ui.pages.compare.links import Link
from studio.ui.places import place_of
from studio.ui.views import render
from studio.ui.widgets.cards import BoardLink, Card, board

_RECENT_RUNS = 8
_EXCERPT_CHARACTERS = 140


@dataclass(frozen=True)
class Slot:
    """What a card is to hold: a system, and any settings of its own."""

    system: System
    own: Settings = field(default_factory=Settings)

    @property
    def title(self) -> str:
        settings = [f"{name} {value}" for name, value in self.own.given.items()]
        return ", ".join([self.system.title, *settings])

    @property
    def is_added(self) -> bool:
        """Whether the owner added it. Only those have settings of their own."""
        return bool(self.own.given)

    def card(self, waiting: str, pages: Container[str]) -> Card:
        """A paper's own card leads to the place that shows it, if that is among the `pages`."""
        declaration = self.system.source.declaration
        place = place_of(declaration) if declaration and self.system.built_in else None
        return Card(self.title, self.system.summary, waiting, place=place if place and place.page in pages else None)


@dataclass(eq=False)
class CompareRun:
    """One press of Speak: what was asked for, and the cards that it gave."""

    text: str
    asked: Settings  # with the voice by its name
    pronunciations: dict[str, str] = field(default_factory=dict)  # those that its text uses
    cast: dict[str, str] = field(default_factory=dict)  # the name of each speaker's voice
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

    def repeats(self, other: "CompareRun") -> bool:
        return self._request == other._request

    @property
    def _request(self) -> tuple[object, ...]:
        return self.text, self.asked, self.pronunciations, self.cast

    def link(self, listed: Container[str]) -> Link:
        """To its cards of the `listed` systems, which bring those of their other predictors with them."""
        names = [slot.system.name for slot in self.cards if not slot.is_added]
        systems = [name for name in names if name in listed]
        return Link(
            text=self.text, systems=systems, cast=self.cast, pronunciations=self.pronunciations, **self.asked.given
        )

    def slots_on_screen(self) -> list[Slot]:
        """Those that were heard blind keep that order, and any others follow."""
        shuffled = [slot for slot in self.shuffled if slot in self.cards]
        return shuffled + [slot for slot in self.cards if slot not in shuffled]

    def named_cards(self) -> list[Card]:
        letters = _with_letters(self.shuffled)
        cards = []
        for place, slot in enumerate(self.slots_on_screen()):
            title = f"{letters[slot]}: {slot.title}" if slot in letters else slot.title
            actions = {"Remove": f"remove {place}"} if slot.is_added else {}
            cards.append(replace(self.cards[slot], title=title, actions=actions))
        return cards

    def blind_cards(self) -> list[Card]:
        """Only the sound, and all at once: a plot, a timing or who came first would tell them apart."""
        if self.speaking:
            return [Card(letter, waiting="Speaking…") for letter in _with_letters(self.cards).values()]
        sounds = {slot: card.sound for slot, card in self.cards.items() if card.sound}
        if set(self.shuffled) != set(sounds):
            self.shuffled = random.sample(list(sounds), len(sounds))
            self.blind_key = secrets.token_hex(8)
        cards = []
        for slot, letter in _with_letters(self.shuffled).items():
            sound = replace(sounds[slot], key=self.blind_key + letter, download="")  # the file's name has the system's
            cards.append(Card(letter, sound=sound))
        return cards


@dataclass
class History:
    runs: list[CompareRun] = field(default_factory=list)  # newest first
    shown: CompareRun | None = None
    added: list[Slot] = field(default_factory=list)
    blind: bool = False
    forms_shown_to_owner: bool | None = None  # False if they were shown to a visitor, and None until they are shown
    lock: threading.RLock = field(default_factory=threading.RLock)  # a click may come while a run is being spoken

    def add(self, run: CompareRun) -> None:
        """Shows a new run. It takes the place of an earlier one with the same request and the same cards."""
        if run in self.runs:
            return
        others = [other for other in self.runs if not other.repeats(run) or list(other.cards) != list(run.cards)]
        self.runs = [run, *others][:_RECENT_RUNS]
        self.shown = run

    def show(self, key: str) -> None:
        for run in self.runs:
            if run.key == key:
                self.shown = run

    def remove_card(self, place: str) -> None:
        slot = self.slot_at(place)
        if self.shown and slot:
            self.added = [each for each in self.added if each != slot]
            del self.shown.cards[slot]

    def earlier_cards(self, run: CompareRun) -> dict[Slot, Card]:
        """The latest card with sound that each slot has for the same request."""
        cards: dict[Slot, Card] = {}
        for other in reversed(self.runs):
            if other.repeats(run):
                cards |= {slot: card for slot, card in other.cards.items() if card.sound}
        return cards

    def hide_names(self) -> None:
        """Every run is shuffled anew, since its letters may have been shown beside the names."""
        self.blind = True
        for run in self.runs:
            run.shuffled = []

    def slot_at(self, place: str) -> Slot | None:
        """The slot of the card that stands at a place on screen."""
        if not self.shown or self.blind or not place.isdecimal():
            return None
        slots = self.shown.slots_on_screen()
        return slots[int(place)] if int(place) < len(slots) else None

    def board(self, owner: bool, link: BoardLink | None) -> str:
        assert self.shown
        run = self.shown
        cards = run.blind_cards() if self.blind else run.named_cards()
        gloss = gloss_of(run.text, run.asked.style or "")
        left_out = len(run.cards) - len(cards)
        if left_out:
            gloss += f" Left out, since they have no sound: {left_out}."
        actions = self._actions(len(cards), owner and not run.cast)
        return board(cards, run.excerpt, gloss=gloss, actions=actions, link=None if self.blind else link)

    def _actions(self, cards: int, can_be_studied: bool) -> dict[str, str]:
        if self.blind:
            return {"Show the names": "reveal"}
        actions = {}
        if cards > 1:
            actions["Hide the names"] = "hide"
        if can_be_studied:
            actions["Make a study of these"] = "study"
        return actions

    def recent(self) -> str:
        return render("recent", runs=self.runs, blind=self.blind)


def _with_letters(slots: Iterable[Slot]) -> dict[Slot, str]:
    return dict(zip(slots, _letters(), strict=False))


def _letters() -> Iterator[str]:
    """A to Z, then AA, AB and so on."""
    for length in count(1):
        for letters in product(ascii_uppercase, repeat=length):
            yield "".join(letters)


def _excerpt(text: str) -> str:
    if len(text) <= _EXCERPT_CHARACTERS:
        return text
    return text[: _EXCERPT_CHARACTERS - 1] + "…"
