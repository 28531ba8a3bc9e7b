"""Finding the band that a recording lacks, and filling it."""

import shutil

import numpy as np
import pytest
import torch

from studio import Studio
from studio.audio import HOP, SAMPLE_RATE
from studio.audio.files import Recording, resample
from studio.audio.spectral import MEL_PER_DB, MELS
from studio.audio.voice import Voice, VoiceClip
from studio.core.paths import CHECKPOINTS
from studio.evaluation.judges.acoustics import band_levels_db, top_band_db
from studio.models.extender import recorded_bands
from studio.models.samples import make_samples, samples_of
from studio.training.corpora.store import Origin, write_corpus
from studio.training.recipe import Data
from studio.training.recipes import find_recipe

TEXT = "She sells six fresh fish at the station."


def narrowed(audio, rate):
    narrow = resample(resample(audio, SAMPLE_RATE, rate), rate, SAMPLE_RATE)
    return narrow[: len(narrow) // HOP * HOP]


def sound(audio):
    return [Recording(np.asarray(audio, np.float32), SAMPLE_RATE)]


@pytest.fixture(scope="module")
def speech(studio):
    return studio.speak(TEXT).audio


def test_a_cliff_ends_the_recorded_bands_but_a_slope_or_a_notch_does_not():
    slope = torch.linspace(0, -70, MELS)
    bands = torch.arange(MELS)
    notched = slope - 30 * ((bands > 70) & (bands < 78))
    cut = torch.where(bands < 62, slope, -90)
    assert recorded_bands(torch.stack([slope, notched, cut]) * MEL_PER_DB).tolist() == [MELS, MELS, 62]


@pytest.mark.parametrize("rate", [8000, 16000])
def test_a_narrow_clip_gains_a_top_band_and_keeps_its_own(studio, speech, rate):
    voice = Voice("narrow", (VoiceClip(narrowed(speech, rate), TEXT),), clean=False)
    (narrow,) = make_samples(studio._loader, voice.clips, cleaning=False)
    (wide,) = samples_of(studio._loader, voice)
    upper_bands = [(4500, 7000), (8500, 11000)]
    filled = band_levels_db(sound(wide.utterance.audio), upper_bands)
    assert filled == pytest.approx(band_levels_db(sound(speech), upper_bands), abs=12)
    assert torch.equal(wide.mel[:, : narrow.bands], narrow.mel[:, : narrow.bands])
    added, own = (
        band_levels_db(sound(x), [(100, 3000)]) for x in (wide.utterance.audio - narrow.utterance.audio, speech)
    )
    assert added < own - 40


def test_a_full_band_clip_is_left_as_it_is(studio, speech):
    voice = Voice("wide", (VoiceClip(speech, TEXT),), clean=False)
    (as_recorded,) = make_samples(studio._loader, voice.clips, cleaning=False)
    assert torch.equal(samples_of(studio._loader, voice)[0].mel, as_recorded.mel)


def test_a_folder_of_checkpoints_needs_no_extender(speech, tmp_path):
    shutil.copytree(CHECKPOINTS / "aligner", tmp_path / "aligner")
    voice = Voice("narrow", (VoiceClip(narrowed(speech, 16000), TEXT),), clean=False)
    (sample,) = samples_of(Studio(checkpoints=tmp_path, device="cpu")._loader, voice)
    assert top_band_db(sound(sample.utterance.audio)) > -25


def test_a_model_of_voices_learns_from_no_narrow_recording(studio, speech, tmp_path):
    clips = [VoiceClip(narrowed(speech, 16000), TEXT), VoiceClip(speech, TEXT)]
    samples = make_samples(studio._loader, clips, cleaning=False)
    write_corpus(tmp_path, [(Origin("anna"), sample.utterance) for sample in samples])
    data = Data([tmp_path], None, torch.device("cpu"))
    corpus = data.corpus
    before = corpus.audio.clone()
    assert corpus.mel[: corpus.start[1], -5:].mean() < -1.7
    kind = find_recipe("cleaner")
    kind(kind.build({"width": 64}), data, 1)
    assert corpus.mel[: corpus.start[1], -5:].mean() > -1.4
    second = (corpus.start[1] + 2) * HOP
    assert torch.equal(corpus.audio[second:], before[second:])
    assert all(find_recipe(name).full_band for name in ("stable-tts", "gst-bert-tts", "e3-tts"))


def test_an_edit_has_the_top_band_of_the_speech_around_it(studio):
    text = "We are meeting on Friday morning at the old library."
    take = studio.speak(text, voice="sarah")
    wanted = text.replace("Friday morning", "Sunday evening")
    edited = studio.edit(take, wanted, text)
    ((start, end),) = (np.array(edited.spans) * edited.sample_rate).astype(int)
    said_whole = studio.speak(wanted, voice="sarah")
    new, own = (top_band_db([Recording(each.audio[start:end], each.sample_rate)]) for each in (edited, said_whole))
    assert abs(new - own) < 10
