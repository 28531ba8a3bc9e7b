"""A text with its author's directions: spans that are each said in one manner."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

MARKERS = "\U000f0000-\U000ffffd"  # private characters, which stand for directions while Markdown is read
_FIRST_MARKER = 0xF0000


class Role(NamedTuple):
    """Who says some words, and how. With no name, they are the main voice's."""

    voice: str | None = None  # the name of a dialogue's turn, or in an SSML <voice>
    direction: str | None = None  # a turn's own style


@dataclass(frozen=True)
class Manner:
    """How some words are to be said, as SSML or the pronunciation list asks."""

    voice: str | None = None
    direction: str | None = None
    semitones: float = 0.0
    decibels: float = 0.0
    stretch: float = 1.0
    silent: bool = False
    sounds: str | None = None  # as the author wrote them
    fixed_reading: bool = False  # SSML says how it is read, so the pronunciation list leaves it alone

    @property
    def role(self) -> Role:
        return Role(self.voice, self.direction)

    @property
    def changed(self) -> bool:
        return (self.semitones, self.decibels, self.stretch) != (0, 0, 1) or self.silent


@dataclass(frozen=True)
class Span:
    text: str
    manner: Manner = Manner()
    pause: float | None = None  # seconds of a break before it
    opens_sentence: bool = False
    typed: str | None = None  # what people are shown, where `text` is only there to be read aloud

    @property
    def shown(self) -> str:
        return self.text if self.typed is None else self.typed

    def in_turn(self, role: Role) -> "Span":
        """As part of a dialogue's turn. A voice tag inside the turn still names who speaks."""
        voice = self.manner.voice or role.voice
        return replace(self, manner=replace(self.manner, voice=voice, direction=role.direction))


@dataclass
class Script:
    """A text in which private characters, called markers, hold the place of what Markdown must not touch.

    A marker opens a span where an SSML tag stood, opens a dialogue's turn, or is a placeholder for some text.
    """

    text: str = ""
    openings: dict[str, Span] = field(default_factory=dict)
    placeholders: dict[str, Span] = field(default_factory=dict)
    turns: dict[str, Role] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def open(self, manner: Manner, pause: float | None = None, opens_sentence: bool = False) -> None:
        marker = self._new_marker()
        self.openings[marker] = Span("", manner, pause, opens_sentence)
        self.text += marker

    def turn(self, role: Role) -> str:
        """A marker for the place from which `role` speaks."""
        marker = self._new_marker()
        self.turns[marker] = role
        return marker

    def with_turns_apart(self) -> "Script":
        """Each turn is a paragraph. This comes after the SSML is read, so that its errors count lines as typed."""
        breaks = {
            ord(marker): f"\n\n{marker}" if role.voice else f"{marker}\n\n" for marker, role in self.turns.items()
        }
        return replace(self, text=self.text.translate(breaks))

    def placeholder(self, typed: str, said: str) -> str:
        """A marker for something that is shown one way and read another, and is not to be taken for markup."""
        marker = self._new_marker()
        self.placeholders[marker] = Span(said, typed=typed)
        return marker

    def said(self, text: str) -> str:
        """Some of the text, with its placeholders as they are read."""
        return "".join(self.placeholders[each].text if each in self.placeholders else each for each in text)

    def spans(self, paragraphs: Iterable[str]) -> Iterator[list[Span]]:
        """Those of each paragraph that was made from `text`. A manner lasts from one paragraph into the next."""
        manner = Manner()
        role = Role()
        for paragraph in paragraphs:
            first, *rest = re.split(f"(?=[{MARKERS}])", paragraph)
            spans = [Span(first, manner).in_turn(role)]
            for piece in rest:
                marker = piece[0]
                text = piece[1:]
                role = self.turns.get(marker, role)
                if marker not in self.placeholders:
                    opening = self.openings.get(marker, Span("", manner))
                    manner = opening.manner
                    spans.append(replace(opening, text=text).in_turn(role))
                elif manner.fixed_reading:  # an alias or a pronunciation stays in one piece
                    spans[-1] = replace(spans[-1], text=spans[-1].text + self.said(piece))
                else:
                    spans.append(replace(self.placeholders[marker], manner=manner).in_turn(role))
                    spans.append(Span(text, manner).in_turn(role))
            yield spans

    def _new_marker(self) -> str:
        return chr(_FIRST_MARKER + len(self.openings) + len(self.placeholders) + len(self.turns))
