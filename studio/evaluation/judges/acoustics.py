"""Plain measurements of a waveform."""

import math

import numpy as np

from studio.audio import FRAME_RATE, Samples
from studio.audio.files import Recording
from studio.audio.level import frame_db
from studio.audio.pitch import track_pitch
from studio.audio.take import Take

SEMITONES = 12 / math.log(2)  # in one unit of log f0
PAUSE_SECONDS = 0.2
SILENCE_DB = 35.0  # under the loud frames
ENDING_FRAMES = 15


def final_pitch(sound: Recording | Take) -> float:
    """The median of the last 150 ms that are voiced, in semitones above 1 Hz."""
    log_f0, voiced = track_pitch(sound.audio, sound.sample_rate)
    return SEMITONES * float(np.median(log_f0[voiced][-ENDING_FRAMES:])) if voiced.any() else math.nan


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
