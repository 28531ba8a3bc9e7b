"""Japanese accents: those that people labelled, and those that can be measured on a take."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from studio.audio import FRAME_RATE
from studio.audio.pitch import track_pitch
from studio.audio.take import Take
from studio.core.errors import StudioError
from studio.evaluation.inputs import read_lines
from studio.models.gst_bert_tts.plan import Phrase
from studio.text.japanese.intonation import nearest_accents
from studio.text.japanese.phrases import AccentPhrase, Morpheme

_NUCLEI = {"N": "ɴ", "cl": "ʔ"} | {vowel: vowel.lower() for vowel in "aiueoAIUEO"}
_UNVOICED_WEIGHT = 0.01  # of a mora whose pitch is only bridged from its neighbours
# Each is said before が. The accents are those of standard Tokyo speech, model-labelled; 0 is flat.
_PAIRS = """雨1/飴0 箸1/橋2 神1/紙2 牡蠣1/柿0 鮭1/酒0 今1/居間2 海1/膿2 朝1/麻2 秋1/空き0 花2/鼻0 白1/城0 赤1/垢2
医師1/石2 席1/咳2 維持1/意地2 電気1/伝記0 幹事1/漢字0 無視1/虫0 歯1/葉0 火1/日0"""
MINIMAL_PAIRS = [[(word[:-1], int(word[-1])) for word in pair.split("/")] for pair in _PAIRS.split()]


def _nuclei(label: str) -> str:
    return "".join(_NUCLEI.get(phoneme, "") for phoneme in label.split("-"))


@dataclass(frozen=True)
class Labelled:
    text: str
    nuclei: str  # the last sound of each mora
    phrases: tuple[tuple[int, int], ...]  # the morae of each accent phrase, and its accent

    @classmethod
    def parse(cls, text: str, label: str) -> "Labelled":
        """From jsut-label's notation: phonemes between hyphens, `]` for a fall, and `#` or `_` between phrases."""
        nuclei = ""
        phrases = []
        for phrase in re.split("[#_]", label):
            said = _nuclei(phrase)
            high = _nuclei(phrase.split("]")[0])
            if said:
                nuclei += said
                accent = len(high) % len(said)  # 0 if the pitch does not fall within the phrase
                phrases.append((len(said), accent))
        return cls(text, nuclei, tuple(phrases))

    def over(self, read: Sequence[AccentPhrase]) -> list[AccentPhrase] | None:
        """The labelled phrases on the dictionary's morae and pauses. None if the labeller read the text otherwise."""
        if "".join(sound[-1] for phrase in read for sound in phrase.sounds) != self.nuclei:
            return None
        marks = {}  # by the number of morae before them
        morae: list[str] = []
        for phrase in read:
            morae += phrase.morae
            marks[len(morae)] = phrase.mark
        phrases = []
        start = 0
        for count, accent in self.phrases:
            stop = start + count
            morpheme = Morpheme("", tuple(morae[start:stop]))
            phrases.append(AccentPhrase((morpheme,), accent, marks.get(stop, "")))
            start = stop
        return phrases


def read_labelled(path: Path) -> list[Labelled]:
    header, *rows = (line.split("\t") for line in read_lines(path))
    if header[-2:] != ["text", "label"] or not rows or any(len(row) != len(header) for row in rows):
        raise StudioError(f"{path} must have tab-separated columns that end in text and label, under a header.")
    return [Labelled.parse(*row[-2:]) for row in rows]


def measured_accents(planned: Phrase, take: Take, phrases: Sequence[AccentPhrase]) -> list[int]:
    """The accent of each of the phrases in a take of one chunk, from the pitch that Praat finds in it."""
    log_f0, voiced = track_pitch(take.audio)
    durations = planned.durations.numpy()
    starts = durations.cumsum() - durations
    frames = durations.sum()
    weights = voiced[:frames] + _UNVOICED_WEIGHT
    totals = np.add.reduceat(weights, starts)
    means = np.add.reduceat(weights * log_f0[:frames], starts) / totals
    return nearest_accents(phrases, planned.chunk.phonemes, durations / FRAME_RATE, means, totals / durations)
