"""Loudness by ITU-R BS.1770, and bringing clips to one level."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
import pyloudnorm

from studio.audio import Samples

TARGET_LUFS = -26.0  # the customary level of speech in listening tests
_CEILING_DB = -3.0  # leaves room for the peaks between samples, which resampling uncovers
_BLOCK_SECONDS = 0.4  # the meter's window


def peak_db(audio: Samples) -> float:
    peak = float(np.abs(audio).max(initial=0))
    return 20 * math.log10(peak) if peak else -math.inf


def amplify(audio: Samples, decibels: float) -> Samples:
    return (audio * np.float64(10 ** (decibels / 20))).astype(np.float32)


def loudness(audio: Samples, sample_rate: int) -> float:
    """Integrated loudness in LUFS, or minus infinity for silence."""
    peak = peak_db(audio)
    if peak == -math.inf:
        return peak
    # Measured at full scale and at least a window long: the meter ignores faint clips and refuses short ones.
    padded = np.resize(amplify(audio, -peak), max(len(audio), math.ceil(_BLOCK_SECONDS * sample_rate) + 1))
    return float(pyloudnorm.Meter(sample_rate).integrated_loudness(padded)) + peak


def common_level(measures: Iterable[tuple[float, float]]) -> float:
    """The target loudness, lowered until none of the clips with these (loudness, peak) would pass the ceiling."""
    return min([TARGET_LUFS, *(lufs + _CEILING_DB - peak for lufs, peak in measures)])


def level(clips: Sequence[Samples], sample_rate: int) -> list[Samples]:
    """The clips at one loudness, by gain alone. Silence stays as it is."""
    levels = [loudness(clip, sample_rate) for clip in clips]
    pairs = list(zip(clips, levels, strict=True))
    target = common_level((lufs, peak_db(clip)) for clip, lufs in pairs if math.isfinite(lufs))
    return [amplify(clip, target - lufs) if math.isfinite(lufs) else clip for clip, lufs in pairs]
