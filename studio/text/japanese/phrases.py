"""Readings and accent phrases, from OpenJTalk's dictionary."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from studio.core.errors import StudioError
from studio.text.japanese.characters import has_words
from studio.text.japanese.dictionary import readings
from studio.text.japanese.kana import LONG, morae_of, sounds_of, spelled_in_kana
from studio.text.japanese.loanwords import katakana_for

LONGEST_READING = 64  # morae that someone may give to one phrase
_OPENING_QUOTES = "「『"
_QUOTES = "「」『』"  # they mark off words, but a reader does not stop at them
_PARTICLES = ("助詞", "助動詞")


@dataclass(frozen=True)
class Morpheme:
    text: str
    morae: tuple[str, ...]  # in katakana


@dataclass(frozen=True)
class AccentPhrase:
    """Morphemes said under one rise of pitch, which falls at most once."""

    morphemes: tuple[Morpheme, ...]
    accent: int  # pitch falls after this many morae, or with 0 stays high to the end
    mark: str = ""  # the phoneme that follows it: "," for a pause, and "." or "?" at the end

    @property
    def text(self) -> str:
        return "".join(morpheme.text for morpheme in self.morphemes)

    @cached_property
    def morae(self) -> tuple[str, ...]:
        return tuple(mora for morpheme in self.morphemes for mora in morpheme.morae)

    @cached_property
    def sounds(self) -> tuple[str, ...]:
        return sounds_of(self.morae)

    def accented(self, accent: int) -> "AccentPhrase":
        """A fall after the last mora is not heard within the phrase, so it counts as none."""
        return replace(self, accent=accent if accent < len(self.morae) else 0)

    def read_as(self, kana: str) -> "AccentPhrase":
        """With another reading. The accent stays at its place if the reading reaches that far."""
        spelled = spelled_in_kana(kana) if isinstance(kana, str) else None
        if not spelled:
            raise StudioError(f"A reading is written in hiragana or katakana, such as はし. {kana!r} is not.")
        morae = morae_of(spelled)
        if len(morae) > LONGEST_READING:
            raise StudioError(f"A phrase has at most {LONGEST_READING} morae. Change the text instead.")
        if morae == self.morae:
            return self
        return replace(self, morphemes=(Morpheme(self.text, morae),)).accented(self.accent)


def phonemes_of(phrases: Sequence[AccentPhrase]) -> str:
    """Sounds and pauses only. Neither the accents nor the phrases' bounds show in them."""
    return "".join("".join(phrase.sounds) + phrase.mark for phrase in phrases)


def analyse(sentence: str) -> tuple[AccentPhrase, ...]:
    """The accent phrases of a sentence or of part of one. There are none if it holds only marks."""
    phrases: list[AccentPhrase] = []
    opening = ""  # the marks that wait for the next phrase
    quoted = False  # whether the last word was a quotation mark
    for word in readings(sentence):
        text, morae, accent = _reading(word)
        runs_on = bool(phrases) and not phrases[-1].mark and not opening
        while not runs_on and morae[:1] == (LONG,):
            morae = morae[1:]
        if not morae:
            if has_words(text):
                raise StudioError(f"The dictionary has no reading for {text}. Write it in kana.")
            if not phrases or opening or text in _OPENING_QUOTES:
                opening += text
            else:
                phrases[-1] = _with_marks(phrases[-1], text)
        elif runs_on and (word["chain_flag"] == 1 or morae[0] == LONG or (quoted and word["pos"] in _PARTICLES)):
            phrases[-1] = replace(phrases[-1], morphemes=(*phrases[-1].morphemes, Morpheme(text, morae)))
        else:
            phrases.append(AccentPhrase((Morpheme(opening + text, morae),), accent))
            opening = ""
        quoted = text in _QUOTES
    if phrases:
        phrases[-1] = replace(phrases[-1], mark=_final_mark(sentence))
    return tuple(phrase.accented(phrase.accent) for phrase in phrases)


def _reading(word: dict[str, Any]) -> tuple[str, tuple[str, ...], int]:
    """The text, the morae and the accent of one of OpenJTalk's words."""
    text = unicodedata.normalize("NFKC", word["string"])
    morae = morae_of(word["pron"])
    is_spelled_out = re.fullmatch("[A-Z]?[a-z]{3,}", text) and len(morae) >= 2 * len(text)
    if not is_spelled_out:
        return text, morae, word["acc"]
    morae = morae_of(katakana_for(text)) or morae
    return text, morae, max(1, len(morae) - 2)  # a loanword falls at its third mora from the end


def _final_mark(sentence: str) -> str:
    ending = sentence.rstrip(_QUOTES + ")")[-1:]
    if ending in "?？":
        return "?"
    return "," if ending == "、" else "."


def _with_marks(phrase: AccentPhrase, marks: str) -> AccentPhrase:
    *others, last = phrase.morphemes
    morphemes = (*others, replace(last, text=last.text + marks))
    return replace(phrase, morphemes=morphemes, mark="," if marks.strip(_QUOTES) else phrase.mark)
