"""Tokyo Japanese. A chunk's words are its accent phrases."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from studio.text.chunk import Chunk, Word
from studio.text.japanese.characters import fold
from studio.text.japanese.figures import read
from studio.text.japanese.kana import spelled_in_kana
from studio.text.japanese.phrases import AccentPhrase, analyse, phonemes_of
from studio.text.japanese.split import sentences
from studio.text.language import Language, Pronunciation
from studio.text.symbols import SYMBOLS as ENGLISH
from studio.text.symbols import token_ids
from studio.text.traced import Traced

# Each sound has the place of the nearest English one, so that a model can start from English weights.
SYMBOLS = ENGLISH.translate(str.maketrans("ɑɛɔŋˈʃʤʧθfT", "aeoɴʔɕʥʨʦɸɾ"))
_KEPT_FIELDS = ("semitones", "decibels", "stretch", "given", "silent", "typed")  # when a word gets another reading


@dataclass(frozen=True)
class PhraseWord(Word):
    phrase: AccentPhrase


def words_of(phrases: Sequence[AccentPhrase]) -> tuple[PhraseWord, ...]:
    words = []
    start = 1
    for phrase in phrases:
        stop = start + sum(map(len, phrase.sounds))
        words.append(PhraseWord(phrase.text, start, stop, phrase))
        start = stop + len(phrase.mark)
    return tuple(words)


def phrases_of(chunk: Chunk) -> tuple[AccentPhrase, ...]:
    return tuple(word.phrase for word in chunk.words if isinstance(word, PhraseWord))


def rephrased(chunk: Chunk, phrases: Sequence[AccentPhrase]) -> Chunk:
    """The chunk with other readings or accents for its phrases."""
    phonemes = phonemes_of(phrases)
    pairs = zip(chunk.words, words_of(phrases), strict=True)
    words = tuple(replace(new, **{name: getattr(old, name) for name in _KEPT_FIELDS}) for old, new in pairs)
    return replace(chunk, phonemes=phonemes, tokens=tuple(token_ids(phonemes, SYMBOLS)), words=words)


class Japanese(Language):
    code = "ja"
    name = "Japanese"
    symbols = SYMBOLS

    def fold(self, paragraph: Traced, notes: list[str]) -> Traced:
        return fold(paragraph, notes)

    def read(self, folded: Traced) -> Traced:
        return read(folded)

    def split(self, spoken: str, longest: int) -> Iterator[list[str]]:
        return sentences(spoken, longest)

    def pronounce(self, text: str, given: Sequence[Pronunciation] = ()) -> tuple[str, tuple[Word, ...]]:
        for start, stop, kana in sorted(given, reverse=True):
            text = text[:start] + kana + text[stop:]
        phrases = analyse(text)
        return phonemes_of(phrases), words_of(phrases)

    def sounds(self, written: str) -> str | None:
        return spelled_in_kana(written)


LANGUAGE = Japanese()
