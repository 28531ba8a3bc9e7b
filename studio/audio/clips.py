"""Whatever stands for a recording in a call: a path, a decoded recording, or a take."""

from os import PathLike
from pathlib import Path

import numpy as np

from studio.audio.decoding import TooLong
from studio.audio.files import Recording, read_audio
from studio.audio.take import Take
from studio.audio.voice import MAX_SECONDS
from studio.core.errors import StudioError

type Clip = str | PathLike[str] | Recording | Take
_SHORTEST = 0.25  # seconds
_LOWEST_RATE = 4000  # Hz
_SILENT_PEAK = 1e-4


def clip_name(clip: object, otherwise: str = "The recording") -> str:
    return Path(clip).name if isinstance(clip, str | PathLike) else otherwise


def open_clip(clip: Clip, name: str | None = None) -> Recording:
    """A recording that is neither silent, nor too short, nor too long."""
    name = name or clip_name(clip)
    if isinstance(clip, str | PathLike):
        recording = read_audio(clip, MAX_SECONDS, name)
    elif isinstance(clip, Recording | Take):
        channels = clip.channels.following(clip.audio) if clip.channels else None
        recording = Recording(clip.audio, clip.sample_rate, channels)
    else:
        raise StudioError(f"{name} is a {type(clip).__name__}, not a recording. Pass the path of an audio file.")
    if recording.seconds > MAX_SECONDS:
        raise TooLong(f"{name} is longer than {MAX_SECONDS} seconds. Cut it shorter.")
    if recording.seconds < _SHORTEST:
        raise StudioError(f"{name} is shorter than a quarter of a second. Use a longer recording.")
    if recording.sample_rate < _LOWEST_RATE:
        raise StudioError(f"{name} is sampled at {recording.sample_rate} Hz, too low for speech. Use 8,000 or more.")
    if not _SILENT_PEAK < np.ptp(recording.audio) < 1e6:
        raise StudioError(f"{name} is silent, or is not sound. Check the microphone and record it again.")
    return recording
