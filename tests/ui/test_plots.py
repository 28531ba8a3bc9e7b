import base64
import io
import re

import numpy as np
import pytest
from PIL import Image

from studio.ui.widgets.plots import line_points, pitch_height, spectrogram, ticks


def tone(hertz, seconds, rate):
    return (0.1 * np.sin(2 * np.pi * hertz * np.arange(int(seconds * rate)) / rate)).astype(np.float32)


@pytest.mark.parametrize("rate", [8_000, 24_000, 96_000])
def test_a_frequency_has_one_height_at_any_sample_rate(rate):
    uri = spectrogram(tone(3_000, 1, rate), rate).image
    picture = np.asarray(Image.open(io.BytesIO(base64.b64decode(uri.partition(",")[2]))).convert("L"))
    # The scale is a square root, so a quarter of 12 kHz lies half way up.
    assert picture.mean(axis=1).argmax() / len(picture) == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("seconds", [1, 60])
def test_the_pitch_line_follows_the_audio_in_short_and_long_takes(seconds):
    audio = np.concatenate([tone(110, seconds, 24_000), tone(220, seconds, 24_000)])
    x, y = np.array(re.findall(r"([\d.]+) ([\d.]+)", spectrogram(audio, 24_000).pitch), float).T
    assert np.median(y[x < 50]) == pytest.approx(pitch_height(110), abs=0.5)
    assert np.median(y[x > 50]) == pytest.approx(pitch_height(220), abs=0.5)


def test_a_few_silent_samples_have_a_plot_and_no_pitch():
    assert spectrogram(np.zeros(10, np.float32), 24_000).pitch == ""


def test_a_charts_values_stand_mid_step_between_its_margins():
    assert line_points([1, 3, 2], low=1, high=3, left=10, step=20) == ["20.000 88.0", "40.000 12.0", "60.000 50.0"]
    assert line_points([7], low=7, high=7, left=0, step=100) == ["50.000 50.0"]


def test_ticks_are_round_and_clear_of_the_edge():
    assert ticks(3.8) == [1, 2, 3]
    assert ticks(0.9) == [0.2, 0.4, 0.6, 0.8]
    assert ticks(1230) == [500, 1000]
