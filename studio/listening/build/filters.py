"""Stimuli that are made from others: MUSHRA's anchors, and clips that are plainly bad."""

import numpy as np
from scipy import signal

from studio.audio import Samples

_STOP_BAND_DB = 60
_MUFFLED_HZ = 1500


def low_pass(audio: Samples, sample_rate: int, cutoff: float) -> Samples:
    """An anchor of ITU-R BS.1534-3: flat up to `cutoff`, and gone by 8/7 of it (4 kHz for 3.5 kHz), with no delay."""
    width = cutoff / 7
    taps, beta = signal.kaiserord(_STOP_BAND_DB, width / (sample_rate / 2))
    odd_taps = taps | 1  # so that the kernel has a middle sample, and delays nothing
    kernel = signal.firwin(odd_taps, cutoff + width / 2, window=("kaiser", beta), fs=sample_rate)
    return signal.oaconvolve(audio, kernel, "same").astype(np.float32)


def degrade(audio: Samples, sample_rate: int) -> Samples:
    """Muffled, and under noise as strong as the speech."""
    white_noise = np.random.default_rng(0).standard_normal(len(audio), np.float32)
    noise = low_pass(white_noise, sample_rate, _MUFFLED_HZ)
    speech = low_pass(audio, sample_rate, _MUFFLED_HZ)
    return speech + noise * (np.linalg.norm(speech) / np.linalg.norm(noise))
