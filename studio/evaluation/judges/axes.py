"""Where a take lies on each axis of a style, measured against the same sentence and voice with no style."""

import math
from dataclasses import dataclass

import numpy as np
import parselmouth
import torch

from studio.audio import HOP, MAX_F0, MIN_F0, SAMPLE_RATE, Samples
from studio.audio.level import frame_db, speech_db
from studio.audio.pitch import track_pitch
from studio.audio.spectral import power, stft
from studio.audio.take import Take
from studio.evaluation.judges.acoustics import SEMITONES
from studio.systems.style import (
    LAX_DB,
    PRESSED_DB,
    TILT_HZ,
    UNIT_DB,
    UNIT_SEMITONES,
    UNIT_SIZE,
    UNIT_SPEED,
    UNIT_SPREAD,
    WHISPER,
)

THRESHOLD = 0.5  # units: a take that has moved less is classed as normal
_FEWEST_VOICED = 15  # frames, to speak of pitch
_BREATHY = 0.1  # of the plain take's periodicity: a greater loss is read as breath, whose noise would hide the tilt
_BRIGHT = 0.7  # units of tilt: more than breath alone gives
_BREATHY_IF_BRIGHT = 0.3  # a shout loses some too, since it lifts the noisier high bands
_LOUD_PERCENTILE = 60  # of a take's frames, above which they count as loud
_WIDE_BAND = 160  # samples in a window too short to resolve harmonics
_FORMANT_HZ = np.geomspace(500, 4500, 200)
_RATIOS = np.geomspace(0.75, 1 / 0.75, 81)


@dataclass(frozen=True)
class Acoustics:
    semitones: float  # the median pitch, above 1 Hz
    spread: float  # semitones from the 10th to the 90th percentile
    seconds: float  # from the first word to the last
    level_db: float
    voiced_share: float  # of all frames
    periodicity: float  # the mean autocorrelation of the loud frames, 0 where they are unvoiced
    envelope_db: np.ndarray  # the mean wide-band spectrum of the loud frames

    @classmethod
    def of(cls, take: Take) -> "Acoustics":
        log_f0, voiced = track_pitch(take.audio)
        percentiles = np.full(3, math.nan)
        if voiced.sum() >= _FEWEST_VOICED:
            percentiles = np.percentile(log_f0[voiced], [10, 50, 90])
        low, median, high = percentiles
        levels = frame_db(take.audio)
        sounding = np.flatnonzero(levels > np.percentile(levels, 95) - 30)
        return cls(
            semitones=SEMITONES * median,
            spread=SEMITONES * (high - low),
            seconds=(sounding[-1] + 1 - sounding[0]) * HOP / SAMPLE_RATE,
            level_db=speech_db(take.audio),
            voiced_share=float(voiced.mean()),
            periodicity=_periodicity(take.audio, levels),
            envelope_db=_envelope_db(take.audio),
        )

    def at(self, hz: np.ndarray) -> np.ndarray:
        return np.interp(hz, np.linspace(0, SAMPLE_RATE / 2, len(self.envelope_db)), self.envelope_db)


def _periodicity(audio: Samples, levels: np.ndarray) -> float:
    pitch = parselmouth.Sound(audio, SAMPLE_RATE).to_pitch(HOP / SAMPLE_RATE, MIN_F0, MAX_F0)
    frames = pitch.xs() * SAMPLE_RATE / HOP
    is_loud = np.interp(frames, np.arange(len(levels)), levels) > np.percentile(levels, _LOUD_PERCENTILE)
    return float(pitch.selected_array["strength"][is_loud].mean())


def _envelope_db(audio: Samples) -> np.ndarray:
    spectra = power(stft(torch.tensor(audio)[None], _WIDE_BAND))[0].numpy()
    energies = spectra.sum(1)
    loud = spectra[energies > np.percentile(energies, _LOUD_PERCENTILE)]
    return 10 * np.log10(loud + 1e-12).mean(0)


def formant_ratio(styled: Acoustics, plain: Acoustics) -> float:
    """How many times higher the formants lie: the scaling that best matches the two spectra, whatever their slopes."""
    differences = [styled.at(_FORMANT_HZ * ratio**0.5) - plain.at(_FORMANT_HZ / ratio**0.5) for ratio in _RATIOS]
    # A parabola takes up the slope, so what it leaves is the mismatch of the formants.
    _, residuals, *_ = np.polyfit(np.log(_FORMANT_HZ), np.stack(differences, 1), deg=2, full=True)
    return float(_RATIOS[residuals.argmin()])


def _effort(styled: Acoustics, plain: Acoustics, ratio: float) -> float:
    """From the change in the spectrum's slope or, in a breathy take, from its loss of periodicity."""

    def gain_db(band: np.ndarray) -> float:
        return float(np.mean(styled.at(band * ratio) - plain.at(band)))

    low, high = TILT_HZ
    rise_db = gain_db(np.linspace(high, 4500)) - gain_db(np.linspace(200, low))
    unit_db = PRESSED_DB if rise_db > 0 else LAX_DB
    tilt = rise_db / math.log2(high / low) / unit_db
    breath = 1 - styled.periodicity / plain.periodicity
    threshold = _BREATHY_IF_BRIGHT if tilt >= _BRIGHT else _BREATHY
    return -WHISPER * breath**0.25 if breath > threshold else tilt


def amounts(styled: Acoustics, plain: Acoustics) -> dict[str, float]:
    """In units. A whisper has no pitch, so its pitch and liveliness are NaN."""
    ratio = formant_ratio(styled, plain)
    return {
        "pitch": (styled.semitones - plain.semitones) / UNIT_SEMITONES,
        "speed": math.log(plain.seconds / styled.seconds, UNIT_SPEED),
        "volume": (styled.level_db - plain.level_db) / UNIT_DB,
        "liveliness": (styled.spread / plain.spread - 1) / UNIT_SPREAD,
        "effort": _effort(styled, plain, ratio),
        "size": -math.log(ratio, UNIT_SIZE),
    }


def direction(amount: float) -> int:
    """-1, 0 or 1. What could not be measured is 0."""
    if amount >= THRESHOLD:
        return 1
    if amount <= -THRESHOLD:
        return -1
    return 0
