"""The pronunciation of normalised English: espeak-ng's for the sentence, with single words put right."""

import re
from collections.abc import Sequence

from studio.text.alignment import align
from studio.text.chunk import Word
from studio.text.english.pronounce import dictionary, espeak, homographs
from studio.text.english.pronounce.ipa import with_s
from studio.text.english.wordlists import LETTER_NAMES
from studio.text.language import Pronunciation
from studio.text.symbols import MARKS

_CLAUSE = re.compile(f"([^{MARKS}]+)([{MARKS}]?)")
_STEM = re.compile(r"(?<![A-Za-z'])[A-Za-z]++(?!'(?!s\b))")


def phonemize(text: str) -> str:
    """The symbols of normalised text, with its marks in place."""
    return pronounce(text)[0]


def pronounce(text: str, given: Sequence[Pronunciation] = ()) -> tuple[str, tuple[Word, ...]]:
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
        if parts:
            corrected = _with_parts(text, word, parts)
            if corrected != sounds.replace("T", "t"):  # a flap alone is no reason to change espeak-ng's
                sounds = corrected
                # espeak-ng may have joined the word to its neighbours.
                gap = gap or " "
                if phonemes and not phonemes.endswith(" "):
                    phonemes += " "
        first_token = len(phonemes) + 1
        words.append(Word(word[0], first_token, first_token + max(len(sounds), 1), given=is_given))
        phonemes += sounds + gap
    return phonemes.rstrip(), tuple(words)


def _known(text: str, given: Sequence[Pronunciation]) -> dict[int, Pronunciation]:
    """The sounds that outrank espeak-ng's, by where they start: the author's, a homograph's, the dictionary's."""
    known = {part.start: part for part in homographs.chosen(text)}
    for stem in _STEM.finditer(text):
        word = stem[0].lower()
        if word not in LETTER_NAMES.values() and (sounds := dictionary.correction(word)):
            known.setdefault(stem.start(), Pronunciation(*stem.span(), sounds))
    for own in given:
        known = {start: part for start, part in known.items() if part.stop <= own.start or own.stop <= start}
    return known | {part.start: part for part in given}


def _with_parts(text: str, word: re.Match[str], parts: Sequence[Pronunciation]) -> str:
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
    alone = [_said_alone(word) for word in text.split()]
    offsets = align(" ".join(alone), phonemes)
    starts: list[int] = []
    position = 0
    for index, word in enumerate(alone):
        at = offsets[position]
        if phonemes[at : at + 1] == " ":
            at += 1
        # Every word keeps at least one token.
        start = max(at + 1, starts[-1] + 1) if starts else 1
        words_left = len(alone) - 1 - index
        starts.append(min(start, len(phonemes) - words_left))
        position += len(word) + 1
    return starts


def _said_alone(word: str) -> str:
    letters = word.rstrip(MARKS)
    return espeak.alone(letters) + word[len(letters) :]
