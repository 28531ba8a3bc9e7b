"""Plain measures of how good a recording is."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from studio.audio import Samples
from studio.audio.level import frame_db

_SPECTRA = 400  # spread over the recording


def clipped_share(audio: Samples) -> float:
    """The share of samples that sit, two or more in a row, at the recording's peak."""
    at_peak = np.abs(audio) >= 0.985 * np.abs(audio).max()
    share = float(np.mean(at_peak[1:] & at_peak[:-1]))
    return share if share > 2e-4 else 0.0  # the top of a single smooth peak is not clipping


def pause_depth_db(audio: Samples) -> float:
    """How far the quiet frames lie under the loud ones. Steady noise and hums have next to none."""
    quiet, loud = np.percentile(frame_db(audio), [8, 90])
    return float(loud - quiet)


def bandwidth_hz(audio: Samples, sample_rate: int) -> float:
    """The frequency above which the long-term spectrum stays 60 dB under its peak."""
    size = min(len(audio), sample_rate // 50)
    hop = max(size // 2, len(audio) // _SPECTRA)
    frames = sliding_window_view(audio - audio.mean(), size)[::hop]
    spectrum = np.square(np.abs(np.fft.rfft(frames * np.blackman(size)))).mean(0)
    return float(np.flatnonzero(spectrum >= 1e-6 * spectrum.max())[-1] * sample_rate / size)
