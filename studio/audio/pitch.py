"""Pitch tracking, by Praat's autocorrelation method."""

import numpy as np
import parselmouth
from numpy.typing import NDArray

from studio.audio import FRAME_RATE, MAX_F0, MIN_F0, SAMPLE_RATE, Samples

_UNVOICED_LOG_F0 = 5.0  # 148 Hz, for audio with no pitch at all


def track_pitch(audio: Samples, sample_rate: int = SAMPLE_RATE) -> tuple[Samples, NDArray[np.bool_]]:
    """Log f0 at the centre of each 10 ms frame, bridged over unvoiced stretches, and which frames are voiced."""
    times = (np.arange(len(audio) * FRAME_RATE // sample_rate) + 0.5) / FRAME_RATE
    padded = np.pad(audio, (0, max(0, sample_rate // 10 - len(audio))))  # Praat needs three periods
    pitch = parselmouth.Sound(padded.astype(np.float64), sample_rate).to_pitch(1 / FRAME_RATE, MIN_F0, MAX_F0)
    f0 = pitch.selected_array["frequency"]
    at = pitch.xs()
    found = f0 > 0
    if not found.any():
        return np.full(len(times), _UNVOICED_LOG_F0, np.float32), np.zeros(len(times), bool)
    log_f0 = np.interp(times, at[found], np.log(f0[found])).astype(np.float32)
    voiced = np.interp(times, at, found, left=0, right=0) > 0.99  # Praat's frames on both sides are voiced
    return log_f0, voiced
