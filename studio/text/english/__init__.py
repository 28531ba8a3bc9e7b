"""American English."""

from collections.abc import Iterator, Sequence

from studio.text.chunk import Word
from studio.text.english.normalize import (
    abbreviations,
    addresses,
    dates,
    figures,
    letters,
    quantities,
    roman,
    scales,
    spelling,
    symbols,
    times,
    web,
)
from studio.text.english.normalize.characters import fold
from studio.text.english.normalize.punctuation import tidy
from studio.text.english.normalize.say_as import say_as
from studio.text.english.pronounce import phonemes
from studio.text.english.pronounce.ipa import from_ipa
from studio.text.english.split import sentences
from studio.text.language import Given, Language
from studio.text.rules import expand
from studio.text.symbols import SYMBOLS
from studio.text.traced import Traced

# From the most particular reading to the most general: each stage takes what it recognises and leaves the rest.
_WORD_RULES = [*web.RULES, *addresses.RULES, *roman.RULES, *letters.SHOUTING, *abbreviations.RULES, *spelling.RULES]
_FIGURE_RULES = [*dates.RULES, *times.RULES, *figures.CODES, *scales.RULES, *quantities.RULES, *figures.RULES]
_LAST_RULES = [*symbols.RULES, *letters.RULES]


class English(Language):
    code = "en"
    name = "English"
    symbols = SYMBOLS

    def fold(self, paragraph: Traced, notes: list[str]) -> Traced:
        return fold(paragraph, notes)

    def read(self, folded: Traced) -> Traced:
        text = expand(folded, _WORD_RULES)
        if any(character.isdigit() for character in text.text):
            text = expand(text, _FIGURE_RULES)
        return tidy(expand(text, _LAST_RULES))

    def split(self, spoken: str, longest: int) -> Iterator[list[str]]:
        return sentences(spoken, longest)

    def pronounce(self, text: str, given: Sequence[Given] = ()) -> tuple[str, tuple[Word, ...]]:
        return phonemes.pronounce(text, given)

    def sounds(self, written: str) -> str:
        return from_ipa(written)

    def say_as(self, written: str, kind: str, layout: str) -> str | None:
        return say_as(fold(Traced.of(written), []).text, kind, layout)


LANGUAGE = English()
