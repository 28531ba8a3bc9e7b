"""Faster or slower speech at the same pitch, for systems that have no durations to scale."""

import math

import numpy as np
import parselmouth

from studio.audio import MAX_F0, MIN_F0, Samples
from studio.core.cache import fork_safe_lock

_LONGEST = 3  # the most that Praat lengthens a sound in one pass
_PRAAT = fork_safe_lock()  # its choice of segments in unvoiced sound comes from one global generator


def change_tempo(audio: Samples, rate: int, speed: float) -> Samples:
    """By pitch-synchronous overlap-add. The result has `1 / speed` times as many samples."""
    if speed == 1:
        return audio
    length = round(len(audio) / speed)
    passes = 2 if 1 / speed > _LONGEST else 1
    padding = math.ceil(4 * rate / MIN_F0)  # four of the longest pitch periods
    sound = parselmouth.Sound(np.pad(audio.astype(np.float64), (0, padding)), rate)
    with _PRAAT:
        parselmouth.praat.run("random_initializeWithSeedUnsafelyButPredictably (1)")
        for _ in range(passes):
            sound = sound.lengthen(MIN_F0, MAX_F0, speed ** (-1 / passes))
    return sound.values[0, :length].astype(np.float32)
