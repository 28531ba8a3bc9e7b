"""What a language package supplies: the whole path from a typed paragraph to a model's symbols."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from studio.text.chunk import Word
from studio.text.traced import Traced


class Pronunciation(NamedTuple):
    """The sounds that `text[start:stop]` must have, in the form that `Language.sounds` returns."""

    start: int
    stop: int
    sounds: str


class Language(ABC):
    code: str
    name: str
    symbols: str  # one character each, opening with those for padding and an utterance's edge

    @abstractmethod
    def fold(self, paragraph: Traced, notes: list[str]) -> Traced:
        """The paragraph in the characters that `read` knows. Whatever is lost on the way is added to `notes`."""

    @abstractmethod
    def read(self, folded: Traced) -> Traced:
        """One line, with figures, symbols and abbreviations as words. It is empty if there is nothing to say."""

    @abstractmethod
    def split(self, spoken: str, longest: int) -> Iterator[list[str]]:
        """Each sentence as its parts, none longer to say than `longest` characters of English. Only marks change."""

    @abstractmethod
    def pronounce(self, text: str, given: Sequence[Pronunciation] = ()) -> tuple[str, tuple[Word, ...]]:
        """The phonemes and words of one part."""

    def sounds(self, written: str) -> str | None:
        """A pronunciation that the author wrote, in the form `pronounce` takes. None if the language has no way."""
        return None

    def say_as(self, written: str, kind: str, layout: str) -> str | None:
        """The words for SSML's <say-as>, from its interpret-as and format. None if they cannot be made."""
        return None
