"""Kokoro reading Japanese. It is told no accents, so the dictionary's contour takes the place of its own."""

import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, cycle, pairwise
from typing import NamedTuple

import numpy as np

from studio.audio import FRAME_RATE, Samples
from studio.audio.pitch import track_pitch
from studio.models.utterances import Utterance
from studio.systems.kokoro import Blend
from studio.text.japanese.intonation import contour, mora_tokens
from studio.text.japanese.kana import LONG
from studio.text.japanese.phrases import AccentPhrase
from studio.training.corpora.script import KOKORO_FRAME, KOKORO_LAG, VOICED_HZ, trim
from studio.training.corpora.store import Origin


class Reader(NamedTuple):
    timbre: Blend
    hertz: float  # near the voice's own pitch, away from which Kokoro sounds rough


# By their names in the corpus. Kokoro has one Japanese man, so the second takes half of his timbre from an Englishman.
READERS = {
    "jf_alpha": Reader(("jf_alpha", "jf_alpha", 1.0), 249),
    "jf_gongitsune": Reader(("jf_gongitsune", "jf_gongitsune", 1.0), 226),
    "jm_kumo": Reader(("jm_kumo", "jm_kumo", 1.0), 106),
    "jm_sora": Reader(("jm_kumo", "bm_george", 0.5), 125),
}
_FRAGMENT_SHARE = 0.12
_PAUSE = 9  # of Kokoro's frames: a word's last sound that lasts longer holds a pause
_BEFORE_PAUSE = 4  # of them are the sound itself
_JITTER = 0.03  # log f0: how much of Kokoro's own quick movement is kept
_ONSETS = {"z": "ʣ", "w": "β", "nj": "ɲ", "hj": "ç", "kw": "kᵝ", "ɡw": "ɡᵝ"}
_NASALS = {"m": "mpb", "ŋ": "kɡ", "ɲ": "ɲʨʥ", "n": "ntdɾzʣ"}  # what ん becomes before each of these


def kokoro_mora(sound: str) -> tuple[str, str]:
    """A mora's onset and nucleus, in the narrower symbols from which Kokoro learned Japanese."""
    onset = sound[:-1]
    nucleus = sound[-1]
    if nucleus == "i" and onset and onset in "kɡtdnhbpmɾɸ":
        onset += "j"
    if nucleus == "u":
        nucleus = "ɨ" if onset in ("s", "z", "ʦ", "ɕ", "ʥ", "ʨ") or onset[1:] == "j" else "ɯ"
    if sound == "zu":
        return "z", nucleus
    palatalised = onset[:1] + onset[1:].replace("j", "ʲ")
    return _ONSETS.get(onset, palatalised), nucleus


class _Piece(NamedTuple):
    """An onset, a nucleus or a mark, in our symbols and in Kokoro's."""

    ours: str
    kokoros: str


def _nasal_before(onset: str) -> str:
    return next((nasal for nasal, onsets in _NASALS.items() if onset[0] in onsets), "ɴ")


def _pieces(morae: Iterable[str], sounds: Iterator[str]) -> list[_Piece]:
    """Of one morpheme, which takes a sound for each of its morae from those of its phrase."""
    pieces: list[_Piece] = []
    for mora, sound in zip(morae, sounds, strict=False):
        onset, nucleus = kokoro_mora(sound)
        if onset:
            if pieces and pieces[-1].ours == "ɴ":
                pieces[-1] = _Piece("ɴ", _nasal_before(onset))
            pieces.append(_Piece(sound[:-1], onset))
        lengthens = mora == LONG and len(pieces) > 0
        pieces.append(_Piece(sound[-1], "ː" if lengthens else nucleus))
    return pieces


@dataclass(frozen=True)
class JapaneseReading:
    phrases: tuple[AccentPhrase, ...]
    origin: Origin

    @property
    def timbre(self) -> Blend:
        return READERS[self.origin.speaker].timbre

    @property
    def prosody(self) -> Blend:
        return self.timbre[0], self.timbre[0], 1.0

    @property
    def phonemes(self) -> str:
        return "".join(piece.kokoros for word in self._words for piece in word)

    @cached_property
    def _words(self) -> list[list[_Piece]]:
        """Each morpheme's onsets, nuclei and mark. A space follows it, unless a consonant doubles there."""
        words: list[list[_Piece]] = []
        for phrase in self.phrases:
            sounds = iter(phrase.sounds)
            words += [_pieces(morpheme.morae, sounds) for morpheme in phrase.morphemes]
            if phrase.mark:
                words[-1].append(_Piece(phrase.mark, phrase.mark))
        for word, following in pairwise(words):
            if "ʔ" not in (word[-1].ours, following[0].ours):
                word[-1] = _Piece(word[-1].ours, word[-1].kokoros + " ")
        return words

    def _timed(self, durations: np.ndarray) -> tuple[list[str], np.ndarray]:
        """Each morpheme's phonemes, with a mark wherever Kokoro chose to pause, and Kokoro's frames for each token."""
        spelled = []
        lengths = [durations[0]]
        at = 1
        for word in self._words:
            spelled.append("".join(piece.ours for piece in word))
            for ours, kokoros in word:
                length = durations[at : at + len(kokoros)].sum()
                at += len(kokoros)
                lengths += [length / len(ours)] * len(ours)
            if spelled[-1][-1].isalpha() and word[-1].kokoros.endswith(" ") and lengths[-1] > _PAUSE:
                spelled[-1] += ","
                lengths.append(0)
            if not spelled[-1][-1].isalpha():  # Kokoro counts much of a silence to the sound before it
                silence = max(0, lengths[-2] - _BEFORE_PAUSE)
                lengths[-2] -= silence
                lengths[-1] += silence
        return spelled, np.array([*lengths, durations[-1]])

    def reshape(self, f0: Samples, durations: np.ndarray) -> Samples:
        """The dictionary's contour in the voiced frames of Kokoro's, with a little of Kokoro's own quick movement."""
        voiced = f0 > VOICED_HZ
        frames = np.arange(len(f0))
        if not voiced.any():
            return f0
        spelled, lengths = self._timed(durations)
        edges = (np.r_[0, lengths.cumsum()] * KOKORO_FRAME - KOKORO_LAG) / FRAME_RATE
        times = (frames + 0.5) * KOKORO_FRAME / 2 / FRAME_RATE
        wanted = contour(self.phrases, edges[mora_tokens("".join(spelled))], times)
        own = np.interp(frames, frames[voiced], np.log(f0[voiced]))
        window = np.hanning(11)
        jitter = own - np.convolve(np.pad(own, 5, "edge"), window / window.sum(), "valid")
        hertz = READERS[self.origin.speaker].hertz * np.exp(wanted + jitter.clip(-_JITTER, _JITTER))
        return np.where(voiced, hertz, f0).astype(np.float32)

    def utterance(self, audio: Samples, durations: np.ndarray) -> Utterance:
        """Its words are the morphemes, with spaces between them."""
        spelled, lengths = self._timed(durations)
        audio, frames = trim(audio, lengths, ends_sentence=self.phrases[-1].mark != ",")
        text = " ".join(morpheme.text.replace(" ", "") for phrase in self.phrases for morpheme in phrase.morphemes)
        starts = list(accumulate(map(len, spelled[:-1]), initial=1))
        return Utterance(text, "".join(spelled), frames, starts, audio, *track_pitch(audio))


def japanese_readings(sentences: Iterable[tuple[AccentPhrase, ...]], seed: int = 0) -> Iterator[JapaneseReading]:
    """The readers take turns. Now and then one says a phrase alone, since people type single words too."""
    draw = random.Random(seed)
    origins = cycle(Origin(speaker, synthetic=True) for speaker in READERS)
    for phrases in sentences:
        yield JapaneseReading(phrases, next(origins))
        if draw.random() < _FRAGMENT_SHARE:
            alone = replace(draw.choice(phrases), mark=draw.choice("...?"))
            yield JapaneseReading((alone,), next(origins))
