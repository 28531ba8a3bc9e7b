"""Pictures for the cards, and the geometry of charts. They use no figure or global state.

A picture costs about the same for any length of audio.
"""

import base64
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib import colormaps
from numpy.typing import NDArray
from PIL import Image

from studio.audio import FRAME_RATE, MAX_F0, MIN_F0, SAMPLE_RATE, Samples
from studio.audio.pitch import track_pitch

_COLUMNS = 480
_ROWS = 144
_WINDOW_SECONDS = 0.025
_PITCH_FRAMES = 7  # of 10 ms: the shortest excerpt in whose middle the lowest pitch can be found
_RANGE_DB = 70.0
_LOUDEST_DB = -25.0  # one scale for every take, so that a quiet one looks quiet
_TOP_HZ = SAMPLE_RATE / 2
_CHART_MARGIN = 12  # percent, above the highest value and below the lowest; chart.html draws its rules there
_COLOURS = colormaps["magma"](np.arange(256), bytes=True)[:, :3]


@dataclass(frozen=True)
class Plot:
    image: str  # a data URI
    pitch: str = ""  # an SVG path in a box of 100 by 100


def spectrogram(audio: Samples, rate: int) -> Plot:
    """The spectrum up to 12 kHz, with the pitch on a scale of its own."""
    window = np.hanning(round(_WINDOW_SECONDS * rate))
    frames = _excerpts(audio, len(window)) * window
    spectrum = np.abs(np.fft.rfft(frames, 2 * len(window))) / window.sum()
    decibels = 20 * np.log10(spectrum + 1e-9)
    return Plot(_image(decibels, rate / 2, _LOUDEST_DB), _pitch_path(audio, rate))


def variance_map(decibels: NDArray[np.floating]) -> Plot:
    """A (frames, bins) map that reaches 12 kHz, on the spectrograms' frequency scale."""
    columns = decibels[np.linspace(0, len(decibels) - 1, _COLUMNS).astype(int)]
    return Plot(_image(columns, _TOP_HZ, float(columns.max())))


def pitch_height(hertz: float) -> float:
    """How far from the top of a plot a pitch lies, in percent."""
    return 100 * math.log(MAX_F0 / hertz) / math.log(MAX_F0 / MIN_F0)


def ticks(top: float) -> list[float]:
    """At most five round values from above zero to short of `top`."""
    if top <= 0:
        return []
    decade = 10 ** math.floor(math.log10(top / 5))
    step = next(decade * factor for factor in (1, 2, 5, 10) if decade * factor >= top / 5)
    values = [step * count for count in range(1, 6)]
    return [round(value, 6) for value in values if value < 0.93 * top]  # nearer the edge, a label would not fit


def line_points(values: Sequence[float], low: float, high: float, left: float, step: float) -> list[str]:
    """SVG points in a box of 100 by 100. Each value stands in the middle of a stretch that is `step` wide."""
    points = []
    for place, value in enumerate(values):
        x = left + step * (place + 0.5)
        points.append(f"{x:.3f} {_height(value, low, high):.1f}")
    return points


def _height(value: float, low: float, high: float) -> float:
    """How far from the top of a chart a value lies, in percent."""
    share = (value - low) / (high - low) if high > low else 0.5
    return 100 - _CHART_MARGIN - (100 - 2 * _CHART_MARGIN) * share


def _excerpts(audio: Samples, length: int) -> Samples:
    """(columns, length): the samples around the centre of each column."""
    centres = ((np.arange(_COLUMNS) + 0.5) * len(audio) / _COLUMNS).astype(int)
    positions = centres[:, None] + np.arange(length) - length // 2
    return audio.take(positions, mode="clip")


def _image(decibels: NDArray[np.floating], nyquist: float, loudest: float) -> str:
    hertz = _TOP_HZ * np.linspace(1, 0, _ROWS) ** 2  # more room for the low formants and harmonics
    bins = np.round(hertz / nyquist * (decibels.shape[1] - 1)).astype(int)
    below_loudest = loudest - decibels.take(bins, axis=1, mode="clip")
    brightness = np.clip(1 - below_loudest / _RANGE_DB, 0, 1)
    brightness[:, hertz > nyquist] = 0
    pixels = _COLOURS[(255 * brightness.T).astype(int)]
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=80)
    return "data:image/jpeg;base64," + base64.b64encode(file.getvalue()).decode()


def _pitch_path(audio: Samples, rate: int) -> str:
    excerpt = _PITCH_FRAMES * rate // FRAME_RATE
    if len(audio) > _COLUMNS * excerpt:  # most of a long take falls between the columns, and need not be tracked
        audio = _excerpts(audio, excerpt).ravel()
    log_f0, voiced = track_pitch(audio, rate)
    count = min(_COLUMNS, len(log_f0))
    path = []
    joined = False
    for column in range(count):
        frame = int((column + 0.5) * len(log_f0) / count)
        if voiced[frame]:
            command = "L" if joined else "M"
            x = 100 * (column + 0.5) / count
            y = pitch_height(math.exp(log_f0[frame]))
            path.append(f"{command}{x:.1f} {y:.1f}")
        joined = voiced[frame]
    return "".join(path)
