"""Plain measurements of a waveform."""

import math
from collections.abc import Sequence

import numpy as np
import torch

from studio.audio import FRAME_RATE, SAMPLE_RATE, Samples
from studio.audio.files import Recording
from studio.audio.level import frame_db
from studio.audio.pitch import track_pitch
from studio.audio.spectral import BINS, power, stft
from studio.audio.take import Take

SEMITONES = 12 / math.log(2)  # in one unit of log f0
PAUSE_SECONDS = 0.2
SILENCE_DB = 35.0  # under the loud frames
ENDING_FRAMES = 15
TOP_BAND_HZ = (8500, 11000)
UPPER_BAND_HZ = (4000, 7500)


def final_pitch(sound: Recording | Take) -> float:
    """The median of the last 150 ms that are voiced, in semitones above 1 Hz."""
    log_f0, voiced = track_pitch(sound.audio, sound.sample_rate)
    return SEMITONES * float(np.median(log_f0[voiced][-ENDING_FRAMES:])) if voiced.any() else math.nan


def pitch_range(sounds: Sequence[Recording | Take]) -> float:
    """From the 10th percentile of all their voiced frames to the 90th, in semitones."""
    tracks = [track_pitch(sound.audio, sound.sample_rate) for sound in sounds]
    log_f0 = np.concatenate([log_f0[voiced] for log_f0, voiced in tracks])
    return SEMITONES * float(np.ptp(np.percentile(log_f0, [10, 90])))


def band_levels_db(sounds: Sequence[Recording | Take], bands: Sequence[tuple[float, float]]) -> np.ndarray:
    """The mean power of the sounds between each pair of frequencies, whatever their sample rates."""
    audio = np.concatenate([Recording(sound.audio, sound.sample_rate).at() for sound in sounds])
    density = power(stft(torch.from_numpy(audio))).mean(0).numpy()
    hz = np.linspace(0, SAMPLE_RATE / 2, BINS)
    return np.array([10 * np.log10(density[(low <= hz) & (hz < high)].mean() + 1e-20) for low, high in bands])


def top_band_db(sounds: Sequence[Recording | Take]) -> float:
    """How loud they are above what the learned judges hear, against the band below."""
    top, below = band_levels_db(sounds, [TOP_BAND_HZ, UPPER_BAND_HZ])
    return float(top - below)


def rms_db(audio: Samples) -> float:
    return float(10 * np.log10(np.mean(np.square(audio, dtype=np.float64)) + 1e-12))


def is_clipped(sound: Recording | Take) -> bool:
    return bool(np.abs(sound.audio).max() >= 0.999)


def _sounding(sound: Recording | Take) -> np.ndarray:
    levels = frame_db(sound.audio, sound.sample_rate // FRAME_RATE)
    return levels > np.percentile(levels, 95) - SILENCE_DB


def pauses(sound: Recording | Take) -> int:
    """Silences of a fifth of a second or more, between sounds."""
    gaps = np.diff(np.flatnonzero(_sounding(sound)))
    return int((gaps > PAUSE_SECONDS * FRAME_RATE).sum())


def ends_abruptly(sound: Recording | Take) -> bool:
    """Whether the audio stops while it still sounds."""
    return bool(_sounding(sound)[-1])
