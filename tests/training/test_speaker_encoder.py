"""The speaker encoder's training."""

import numpy as np
import pytest
import torch

from studio.audio.files import write_audio
from studio.audio.spectral import band_power, mel_of
from studio.models.speaker_encoder import BANDS, SpeakerEncoder
from studio.training.speakers.fitting import pair_loss
from studio.training.speakers.train import main
from studio.training.speakers.variation import scaled_in_frequency


def tone(hertz):
    return (0.1 * np.sin(2 * np.pi * hertz * np.arange(24_000) / 24_000)).astype(np.float32)


def test_scaling_moves_a_tone_to_the_band_of_a_higher_one():
    low, high = (band_power(mel_of(tone(hertz))) for hertz in (2000, 2200))
    assert scaled_in_frequency(low, torch.tensor([1.1])).mean(1).argmax() == high.mean(1).argmax()
    assert torch.allclose(scaled_in_frequency(low, torch.ones(1)), low[..., :BANDS], atol=1e-4 * low.max())


def test_the_loss_is_low_only_when_each_pair_is_alike():
    assert pair_loss(torch.eye(2)[[0, 0, 1, 1]]) < 0.01
    assert pair_loss(torch.eye(2)[[0, 1, 0, 1]]) > 10


def test_the_command_writes_an_encoder_that_is_deaf_to_the_level(tmp_path):
    for name, hertz in {"anna": 220, "ben": 110}.items():
        (tmp_path / "speech" / name).mkdir(parents=True)
        write_audio(tmp_path / "speech" / name / "a.wav", tone(hertz))
    speech = str(tmp_path / "speech")
    main([str(tmp_path / "out"), "--speakers", speech, "--singles", speech, "--noise", speech, "--steps", "2"])
    encoder = SpeakerEncoder.load(tmp_path / "out").frozen(torch.device("cpu"))
    power = band_power(mel_of(tone(150)))
    assert (encoder(power) @ encoder(100 * power).T).item() == pytest.approx(1, abs=1e-4)
