"""The silence around a piece of speech, and inside it."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from studio.audio import SAMPLE_RATE, Samples
from studio.text import Word


def between_pauses(audio: Samples, rate: int, before: float, after: float) -> Samples:
    """With so many seconds of silence on either side."""
    _fade_ends(audio, rate)
    return np.pad(audio, (round(before * rate), round(after * rate)))


def mute_words(audio: Samples, words: Sequence[Word], starts: Sequence[float]) -> None:
    """Silences each word that asks for it, from its start in seconds until the next word that is heard."""
    if not any(word.silent for word in words):
        return
    edges = [0, *(round(start * SAMPLE_RATE) for start in starts[1:]), len(audio)]
    first = 0
    for silent, run in groupby(word.silent for word in words):
        last = first + len(list(run))
        stretch = audio[edges[first] : edges[last]]
        if silent:
            stretch[:] = 0
        elif len(stretch):
            _fade_ends(stretch, SAMPLE_RATE)
        first = last


def _fade_ends(audio: Samples, rate: int) -> None:
    """For five milliseconds, so that pieces join without a click."""
    ramp = np.linspace(0, 1, min(rate // 200, len(audio)), dtype=np.float32)
    audio[: len(ramp)] *= ramp
    audio[-len(ramp) :] *= ramp[::-1]
