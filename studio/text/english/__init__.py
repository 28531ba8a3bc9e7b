"""American English: `normalize` writes it out, `split` cuts it into chunks, and `pronounce` gives its sounds."""

from collections.abc import Iterator, Sequence

from studio.text.chunk import Word
from studio.text.english.normalize import write_out
from studio.text.english.normalize.characters import fold
from studio.text.english.normalize.say_as import say_as
from studio.text.english.pronounce import phonemes
from studio.text.english.pronounce.ipa import from_ipa
from studio.text.english.split import sentences
from studio.text.language import Language, Pronunciation
from studio.text.symbols import SYMBOLS
from studio.text.traced import Traced


class English(Language):
    code = "en"
    name = "English"
    symbols = SYMBOLS

    def fold(self, paragraph: Traced, notes: list[str]) -> Traced:
        return fold(paragraph, notes)

    def read(self, folded: Traced) -> Traced:
        return write_out(folded)

    def split(self, spoken: str, longest: int) -> Iterator[list[str]]:
        return sentences(spoken, longest)

    def pronounce(self, text: str, given: Sequence[Pronunciation] = ()) -> tuple[str, tuple[Word, ...]]:
        return phonemes.pronounce(text, given)

    def sounds(self, written: str) -> str:
        return from_ipa(written)

    def say_as(self, written: str, kind: str, layout: str) -> str | None:
        return say_as(fold(Traced.of(written), []).text, kind, layout)


LANGUAGE = English()
