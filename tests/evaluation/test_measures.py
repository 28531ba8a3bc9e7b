import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import sqrtm

from studio.audio.files import Recording
from studio.audio.level import cut_at_pauses
from studio.core.errors import StudioError
from studio.evaluation.judges import acoustics
from studio.evaluation.judges.axes import direction
from studio.evaluation.judges.learned import RATE, Judges
from studio.evaluation.suites.cloning import remix
from studio.evaluation.suites.editing import change
from studio.models.e3_tts.speaker_distance import frechet_speaker_distance


def tone(*parts):
    """(Hz, seconds) in turn; 0 Hz is silence."""
    pieces = [0.3 * np.sin(2 * np.pi * hz * np.arange(int(seconds * 24000)) / 24000) for hz, seconds in parts]
    return Recording(np.concatenate(pieces).astype(np.float32), 24000)


def test_frechet_distance_of_a_worked_example():
    # Means 1 and 5, deviations 1 and 3: 4² + (1 + 9 - 2 · 3) = 20.
    assert frechet_speaker_distance(np.array([[0.0], [1], [2]]), np.array([[2.0], [5], [8]])) == pytest.approx(20)


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.integers(0, 10_000))
def test_frechet_distance_is_equation_7(seed):
    rng = np.random.default_rng(seed)
    a, b = (rng.normal(size=(count, 4)) @ rng.normal(size=(4, 4)) + rng.normal(size=4) for count in (30, 50))
    first = np.cov(a.T)
    second = np.cov(b.T)
    expected = np.square(a.mean(0) - b.mean(0)).sum() + np.trace(first + second - 2 * sqrtm(first @ second).real)
    assert frechet_speaker_distance(a, b) == pytest.approx(expected, rel=1e-5)


def test_frechet_distance_with_fewer_clips_than_channels():
    a = np.random.default_rng(0).normal(size=(5, 256))
    assert frechet_speaker_distance(a, a) == pytest.approx(0, abs=1e-9)
    assert frechet_speaker_distance(a, a + 0.5) == pytest.approx(256 * 0.25)


def test_acoustics_of_tones():
    rise = acoustics.final_pitch(tone((200, 1), (300, 0.2), (0, 0.3))) - acoustics.final_pitch(tone((200, 1)))
    assert rise == pytest.approx(7.02, abs=0.1)
    assert acoustics.rms_db(tone((200, 1)).audio) == pytest.approx(-13.47, abs=0.01)
    gapped = tone((0, 0.5), (200, 0.5), (0, 0.1), (200, 0.5), (0, 0.3), (200, 0.5), (0, 0.5))
    assert acoustics.pauses(gapped) == 1
    assert acoustics.ends_abruptly(tone((200, 1))) and not acoustics.ends_abruptly(gapped)


def test_long_audio_is_cut_in_its_pause_and_nothing_is_lost():
    audio = tone((200, 22), (0, 0.4), (200, 20)).at(RATE)
    first, second = cut_at_pauses(audio, RATE)
    assert 22 < len(first) / RATE < 22.4
    assert np.array_equal(np.concatenate([first, second]), audio)


def test_word_errors_are_pooled_after_normalising():
    texts = ["Mr. Grey has twenty-one cats.", "Go home."]
    heard = ["mister gray has 21 cats", "Go."]
    assert Judges().align(texts, heard).wer == pytest.approx(1 / 7)


@pytest.mark.parametrize("snr", [20, 0])
def test_noise_is_remixed_at_the_asked_level(snr):
    speech = tone((200, 2))
    noise = np.random.default_rng(0).normal(0, 0.03, len(speech.audio)).astype(np.float32)
    mixed = remix(speech, Recording(0.5 * speech.audio + noise, 24000), snr).audio
    part = speech.audio * (speech.audio @ mixed) / (speech.audio @ speech.audio)
    assert acoustics.rms_db(part) - acoustics.rms_db(mixed - part) == pytest.approx(snr, abs=0.05)
    with pytest.raises(StudioError, match="same order"):
        remix(speech, tone((200, 1)), snr)


def test_a_direction_needs_half_a_unit_and_an_unmeasurable_value_has_none():
    assert [direction(amount) for amount in (-0.5, -0.49, 0.49, 0.5, float("nan"))] == [-1, 0, 0, 1, 0]


@pytest.mark.parametrize("turn", range(8))
def test_an_edit_brings_words_that_were_not_there(turn):
    before = "the yellow lamps never lit the garden before night"
    text, phrase = change(before, turn)
    assert phrase in text and phrase not in before and 1 <= len(phrase.split()) <= 3
    assert text.startswith("the ") and text.endswith(" night")
