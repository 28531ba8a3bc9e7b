"""The settings that turn a paper's idea off, in Python and in a systems file."""

import numpy as np
import pytest

from studio import Studio
from studio.audio.quality import pause_depth_db
from studio.audio.spectral import mel_cepstral_distortion
from studio.core.errors import StudioError
from studio.systems import load_registry

TEXT = "Did you walk home?"


def test_a_clone_without_prior_preservation_is_the_one_that_adapt_gives(studio, clips, voice):
    take = studio.speak(TEXT, voice=voice, prior_preservation=False)
    unpreserved = studio.adapt(*clips, steps=voice.steps, prior_preservation=False)
    assert np.array_equal(take.audio, studio.speak(TEXT, voice=unpreserved).audio)
    assert "was fine-tuned with prior preservation" in take.notes[0]
    assert not studio.speak(TEXT, voice=voice, prior_preservation=True).notes
    assert "only a cloned voice" in studio.speak(TEXT, prior_preservation=False).notes[0]


def test_without_the_prosody_model_a_prompt_changes_nothing(studio):
    def takes(**switch):
        return [studio.speak(TEXT, prompt=prompt, **switch).audio for prompt in ("heart", "george")]

    assert not np.array_equal(*takes())
    assert np.array_equal(*takes(prosody_model=False))


def test_e3_stopped_early_is_noisier_and_stopped_late_is_finished(studio):
    early, late, whole = (studio.speak("Go home.", "e3-tts", steps=4, stop_step=step) for step in (2, 4, None))
    assert np.array_equal(late.audio, whole.audio)
    assert mel_cepstral_distortion(whole.audio[:12_000], early.audio[:12_000]) > 3
    assert pause_depth_db(early.audio) < pause_depth_db(whole.audio)


def test_a_systems_file_can_send_speech_through_either_ssl_vocoder(studio, shared_models):
    entries = [{"name": name, "system": "stable-tts", "ssl_vocoder": name} for name in ("wave-trainer-fit", "wavefit")]
    other = Studio("cpu", systems=load_registry().extended(entries))
    plain = studio.speak(TEXT)
    errors = []
    for vocoder in (entry["name"] for entry in entries):
        switched, rebuilt = (other.speak(TEXT, vocoder), studio.resynthesize(plain, vocoder=vocoder))
        errors.append(mel_cepstral_distortion(plain.audio, switched.audio))
        assert errors[-1] == pytest.approx(mel_cepstral_distortion(plain.audio, rebuilt.audio), rel=0.35)
    assert errors[0] != errors[1]


def test_a_switch_is_checked_and_refused_where_it_has_no_effect(studio):
    with pytest.raises(StudioError, match="must be True or False, not 'no'"):
        studio.speak(TEXT, prosody_model="no")
    with pytest.raises(StudioError, match="stop_step would have no effect"):
        load_registry().extended([{"name": "early", "system": "pl-tts", "stop_step": 2}])
