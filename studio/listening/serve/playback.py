"""The audio that a listener's browser gets, made so that only listening tells one clip from another."""

import io
from collections.abc import Sequence

import numpy as np
import soundfile

from studio.audio import SAMPLE_RATE, Samples
from studio.audio.files import to_pcm16
from studio.listening.design.trials import Stimulus
from studio.listening.study import Study

_BEEP_SECONDS = 0.2
_BEEP_PERIOD = 0.55
_BEEP_HZ = 660
_BEEP_AMPLITUDE = 0.1


def _wav(audio: Samples, sample_rate: int) -> bytes:
    """16-bit WAV, with new triangular dither each time so that the hidden and open references differ in bytes."""
    random = np.random.default_rng()
    dither = (random.random(audio.shape, np.float32) - random.random(audio.shape, np.float32)) / 32768
    file = io.BytesIO()
    soundfile.write(file, to_pcm16(audio + dither), sample_rate, "PCM_16", format="WAV")
    return file.getvalue()


def stimulus_wav(study: Study, clips: Sequence[Stimulus], position: int) -> bytes:
    """One of a trial's clips, padded to the longest so that all have one size. The player trims the padding."""
    frames = max(study.stimuli[clip].frames for clip in clips)
    path = study.path(clips[position])
    audio, rate = soundfile.read(path, frames, dtype="float32", fill_value=0)
    return _wav(audio, rate)


def beeps_wav(left: int, right: int, slots: int) -> bytes:
    """Beeps in a random order of ears, to be counted. Through one ear or a mono speaker they cannot be.

    The sound has room for `slots` beeps however many it holds, so that its length gives nothing away.
    """
    time = np.arange(round(_BEEP_SECONDS * SAMPLE_RATE)) / SAMPLE_RATE
    beep = _BEEP_AMPLITUDE * np.hanning(len(time)) * np.sin(2 * np.pi * _BEEP_HZ * time)
    period = round(_BEEP_PERIOD * SAMPLE_RATE)
    audio = np.zeros(((slots + 1) * period, 2), np.float32)
    ears = np.random.default_rng().permutation([0] * left + [1] * right)
    for number, ear in enumerate(ears, 1):
        start = number * period
        audio[start : start + len(beep), ear] = beep
    return _wav(audio, SAMPLE_RATE)
