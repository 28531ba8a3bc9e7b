"""GST-BERT-TTS's prosody for a text, word by word: a value that can be edited and then spoken."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from studio.audio import FRAME_RATE
from studio.audio.level import SPEECH_DB
from studio.audio.voice import Voice
from studio.core.errors import StudioError
from studio.models.gst_bert_tts.accents import with_phrase
from studio.models.mel_model import stretched, word_frames
from studio.nn.prosody import ENERGY, ENERGY_PER_DB, PITCH, to_durations, to_log_f0
from studio.text import Chunk, Word
from studio.text.japanese import PhraseWord

MAX_SEMITONES = 12.0
MAX_DECIBELS = 12.0
MAX_STRETCH = 3.0
_VOWELS = "AIWYOiuæɐɑɔəɛɜɪʊʌᵊᵻˈˌaeoɴ"


@dataclass(frozen=True)
class MoraProsody:
    kana: str
    pitch_hz: float


@dataclass(frozen=True)
class WordProsody:
    """In Japanese a word is an accent phrase, and has morae and an accent."""

    text: str
    start: float  # seconds
    seconds: float
    pitch_hz: float
    energy_db: float  # the mean of the log mel bands, which is near the speech level for a plain word
    morae: tuple[MoraProsody, ...] = ()
    accent: int | None = None  # pitch falls after this many morae, or with 0 does not fall
    typed: str = ""  # with its marks. Of several words that were typed as one, the first has it all.


@dataclass(frozen=True, eq=False)
class Phrase:
    """One chunk, whose words hold what has been asked of them, and its predicted (tokens, 3) prosody."""

    chunk: Chunk
    predicted: np.ndarray
    reread: frozenset[int] = frozenset()  # words with new sounds, whose lengths and energies here are only guesses

    @cached_property
    def durations(self) -> Tensor:
        """(tokens,) frames."""
        prosody = stretched(torch.tensor(self.predicted)[None], self.chunk)
        return to_durations(prosody, torch.ones_like(prosody))[0]

    def words(self, offset: float) -> list[WordProsody]:
        prosody = torch.tensor(self.predicted)
        words = []
        is_vowel = torch.tensor([symbol in _VOWELS for symbol in f" {self.chunk.phonemes} "])
        weights = (self.durations + 0.01) * (0.1 + is_vowel)  # a word's pitch is heard in its vowels
        for word, at in zip(self.chunk.words, word_frames(self.chunk, self.durations.tolist()), strict=True):
            mean = weights[word.span] @ prosody[word.span] / weights[word.span].sum()
            energy = mean[ENERGY].item() / ENERGY_PER_DB + SPEECH_DB + word.decibels
            start = offset + at.start / FRAME_RATE
            seconds = (at.stop - at.start) / FRAME_RATE
            found = WordProsody(word.text, start, seconds, _hertz(mean, word), energy, typed=word.typed.strip())
            if isinstance(word, PhraseWord):
                found = replace(found, morae=_morae(word, prosody), accent=word.phrase.accent)
            words.append(found)
        return words

    def changed(self, index: int, semitones: float, decibels: float, stretch: float) -> "Phrase":
        words = list(self.chunk.words)
        old = self.chunk.words[index]
        try:
            semitones = old.semitones + semitones
            decibels = old.decibels + decibels
            stretch = old.stretch * stretch
        except TypeError as error:
            raise StudioError("Semitones, decibels and stretch must be numbers.") from error
        stretches = 0.33 <= stretch <= MAX_STRETCH or stretch == old.stretch
        if not (abs(semitones) <= MAX_SEMITONES and abs(decibels) <= MAX_DECIBELS and stretches):
            raise StudioError(
                f"A word can change by at most {MAX_SEMITONES:g} semitones, {MAX_DECIBELS:g} dB, and from a third to "
                f"{MAX_STRETCH:g} times its length. Ask for less."
            )
        words[index] = replace(old, semitones=semitones, decibels=decibels, stretch=stretch)
        return replace(self, chunk=replace(self.chunk, words=tuple(words)))

    def rephrased(self, index: int, accent: int | None, reading: str | None) -> "Phrase":
        word = self.chunk.words[index]
        if not isinstance(word, PhraseWord):
            raise StudioError("Only Japanese words take an accent or a reading. In English, use a lexicon.")
        phrase = word.phrase if reading is None else word.phrase.read_as(reading)
        if accent is not None:
            if not isinstance(accent, int | np.integer) or not 0 <= accent <= len(phrase.morae):
                raise StudioError(f"The accent of {word.text} is a mora from 1 to {len(phrase.morae)}, or 0 for none.")
            phrase = phrase.accented(int(accent))
        reread = self.reread if phrase.sounds == word.phrase.sounds else self.reread | {index}
        return Phrase(*with_phrase(self.chunk, self.predicted, index, phrase), reread)


def _morae(word: PhraseWord, prosody: Tensor) -> tuple[MoraProsody, ...]:
    """A mora's pitch is that of its last phoneme."""
    nuclei = word.start - 1 + np.cumsum([len(sound) for sound in word.phrase.sounds])
    pitches = [_hertz(prosody[token], word) for token in nuclei]
    return tuple(map(MoraProsody, word.phrase.morae, pitches))


def _hertz(prosody: Tensor, word: Word) -> float:
    return to_log_f0(prosody[PITCH]).exp().item() * 2 ** (word.semitones / 12)


@dataclass(frozen=True, eq=False)
class ProsodyPlan:
    text: str
    voice: str | Voice
    predictor: str  # "bert", the variance "adaptor", or the "dictionary"
    phrases: tuple[Phrase, ...]

    @property
    def language(self) -> str:
        return self.phrases[0].chunk.language

    @cached_property
    def words(self) -> tuple[WordProsody, ...]:
        words = []
        offset = 0.0
        for phrase in self.phrases:
            words += phrase.words(offset + phrase.chunk.lead)
            offset += phrase.chunk.lead + int(phrase.durations.sum()) / FRAME_RATE + phrase.chunk.pause
        return tuple(words)

    def edit(
        self,
        word: int,
        semitones: float = 0.0,
        decibels: float = 0.0,
        stretch: float = 1.0,
        *,
        accent: int | None = None,
        reading: str | None = None,
    ) -> "ProsodyPlan":
        """A new plan. Words count from 0, as `words` lists them, and changes to one word add up.

        A Japanese word also takes a `reading` in kana, and an `accent`: the mora after which pitch falls, or 0.
        """
        places = [(at, index) for at, phrase in enumerate(self.phrases) for index in range(len(phrase.chunk.words))]
        if not isinstance(word, int | np.integer) or not 0 <= word < len(places):
            raise StudioError(f"There is no word {word!r}. Choose one from 0 to {len(places) - 1}.")
        at, index = places[word]
        changed = self.phrases[at].changed(index, semitones, decibels, stretch)
        if accent is not None or reading is not None:
            changed = changed.rephrased(index, accent, reading)
        return replace(self, phrases=(*self.phrases[:at], changed, *self.phrases[at + 1 :]))
