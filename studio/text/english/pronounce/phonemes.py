"""The pronunciation of normalised English: espeak-ng's for the sentence, with single words put right."""

import re
from collections.abc import Sequence

from studio.text.chunk import Word
from studio.text.english.normalize.letters import LETTER_NAMES
from studio.text.english.pronounce import dictionary, espeak, homographs
from studio.text.english.pronounce.ipa import with_s
from studio.text.language import Given
from studio.text.places import places
from studio.text.symbols import MARKS

_CLAUSE = re.compile(f"([^{MARKS}]+)([{MARKS}]?)")
_STEM = re.compile(r"(?<![A-Za-z'])[A-Za-z]++(?!'(?!s\b))")


def phonemize(text: str) -> str:
    """The symbols of normalised text, with its marks in place."""
    return pronounce(text)[0]


def pronounce(text: str, given: Sequence[Given] = ()) -> tuple[str, tuple[Word, ...]]:
    said = " ".join(espeak.say(words) + mark for words, mark in _CLAUSE.findall(text))
    starts = [start - 1 for start in word_starts(text, said)]
    phonemes = ""
    words = []
    known = _known(text, given)
    for word, start, stop in zip(re.finditer(r"\S+", text), starts, [*starts[1:], len(said)], strict=False):
        sounds = said[start:stop].rstrip(" " + MARKS)
        gap = said[start + len(sounds) : stop]
        parts = [known[at] for at in range(*word.span()) if at in known]
        is_given = any(part in given for part in parts)
        if parts and (right := _with_parts(text, word, parts)) != sounds.replace("T", "t"):
            sounds = right
            gap = gap or " "
            phonemes += " " * (phonemes[-1:] not in ("", " "))
        words.append(Word(word[0], len(phonemes) + 1, len(phonemes) + 1 + max(len(sounds), 1), given=is_given))
        phonemes += sounds + gap
    return phonemes.rstrip(), tuple(words)


def _known(text: str, given: Sequence[Given]) -> dict[int, Given]:
    """The sounds that outrank espeak-ng's, by where they start: the author's, a homograph's, the dictionary's."""
    known = {part.start: part for part in homographs.chosen(text)}
    for stem in _STEM.finditer(text):
        word = stem[0].lower()
        if word not in LETTER_NAMES.values() and (sounds := dictionary.correction(word)):
            known.setdefault(stem.start(), Given(*stem.span(), sounds))
    free = {at: part for at, part in known.items() if all(part.stop <= own.start or own.stop <= at for own in given)}
    return free | {part.start: part for part in given}


def _with_parts(text: str, word: re.Match[str], parts: Sequence[Given]) -> str:
    """A word of which some parts have known sounds, as in Nike's or Nike-owned."""
    sounds = ""
    position = word.start()
    for part in parts:
        sounds += espeak.alone(text[position : part.start].strip("-'")) + part.sounds
        position = part.stop
    rest = text[position : word.end()].rstrip(MARKS)
    if rest in ("'s", "s"):
        return with_s(sounds)
    return sounds + espeak.alone(rest.strip("-'"))


def word_starts(text: str, phonemes: str) -> list[int]:
    """For each word of `text`, the token at which it starts.

    In a sentence espeak-ng weakens and joins words ("of the" becomes one), so the spaces cannot be counted. The
    sentence's symbols are matched against those of its words, each said alone.
    """
    alone = [espeak.alone(word.rstrip(MARKS)) + word[len(word.rstrip(MARKS)) :] for word in text.split()]
    place = places(" ".join(alone), phonemes)
    starts: list[int] = []
    position = 0
    for index, word in enumerate(alone):
        at = place[position]
        at += phonemes[at : at + 1] == " "
        # Every word keeps at least one token.
        starts.append(min(max(at + 1, starts[-1] + 1) if starts else 1, len(phonemes) - (len(alone) - 1 - index)))
        position += len(word) + 1
    return starts
