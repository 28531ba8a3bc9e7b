"""How far a cloned voice's pitch moves."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from studio.evaluation.judges.acoustics import pitch_range
from studio.models.cloning.liveliness import with_liveliness
from studio.models.samples import samples_of


def test_only_the_pitch_is_widened_and_about_its_mean():
    prosody = torch.tensor([[[1.0, 1.0, 5.0], [2.0, 3.0, 6.0], [0.0, 9.0, 0.0]]])  # the last token is padding
    assert with_liveliness(prosody, 2, 1.5).tolist() == [[[1.0, 0.5, 5.0], [2.0, 3.5, 6.0]]]


def moving(sample, times, centre):
    log_f0 = centre + times * (sample.utterance.log_f0 - centre)
    return replace(sample, utterance=replace(sample.utterance, log_f0=log_f0))


@pytest.mark.parametrize("model", ["stable-tts", "pl-tts", "gst-bert-tts"])
def test_a_livelier_speaker_has_a_livelier_clone(studio, voice, model):
    samples = samples_of(studio._loader, voice)
    centre = np.concatenate([sample.utterance.log_f0 for sample in samples]).mean()
    ranges = []
    for count, times in enumerate((0.6, 1.4), 2):
        # More clips make it another voice, whose samples can then be put in the loader's cache.
        other = replace(voice, clips=voice.clips * count, steps=0, tensors={})
        changed = [moving(sample, times, centre) for sample in samples]
        studio._loader.of_voice(other, "samples", changed.copy)
        ranges.append(pitch_range([studio.speak("Nobody expected the train to arrive early.", model, other)]))
    assert ranges[1] > 1.5 * ranges[0]


def test_a_voice_that_was_saved_with_no_liveliness_is_fitted_again_once(studio, voice):
    saved = replace(voice, tensors={name: array for name, array in voice.tensors.items() if "liveliness" not in name})
    assert not studio.is_fitted(saved)
    assert studio.refit(saved).identity == voice.identity


def test_a_fitted_voice_speaks_without_its_clips_being_aligned(studio, voice, monkeypatch):
    said = studio.speak("Good evening.", voice=voice)
    studio.forget_voices()
    monkeypatch.delattr("studio.models.samples.make_samples")
    assert np.array_equal(studio.speak("Good evening.", voice=voice).audio, said.audio)
