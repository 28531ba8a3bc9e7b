"""The vocoder's fixed operators: its sources and its gains."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from studio.audio import HOP, SAMPLE_RATE
from studio.audio.spectral import istft, power, stft

PEAK = 0.9  # WaveFit's beta_scale
_STEADY = 1e-4  # Eq. 10's s


def shaped_noise(noise: Tensor, log_std: Tensor) -> Tensor:
    """Eq. 6-7: white noise given a time-frequency variance, Sigma = exp(2 * log_std)."""
    return istft(stft(noise) * log_std.exp())


def reference_gain(audio: Tensor, log_std: Tensor) -> Tensor:
    """Eq. 10: scales the audio so that the energy of its STFT is that of Sigma."""
    wanted, found = (2 * log_std).exp().sum((1, 2)), power(stft(audio)).sum((1, 2))
    return audio * ((wanted + _STEADY) / (found + _STEADY)).sqrt()[:, None]


def peak_gain(audio: Tensor) -> Tensor:
    """Eq. 2."""
    return PEAK * audio / audio.abs().amax(1, keepdim=True).clamp(min=1e-6)


def pulse_train(log_f0: Tensor, phase: Tensor) -> Tensor:
    """Equal harmonics of unit power in all, up to the Nyquist frequency. `phase` is (batch, 1), in turns."""
    f0 = F.interpolate(log_f0[:, None], scale_factor=HOP, mode="linear")[:, 0].exp()
    # Whole turns are dropped once a frame, since a float's running sum would lose the phase within seconds.
    within = (f0 / SAMPLE_RATE).unflatten(1, (-1, HOP)).cumsum(2)
    before = (F.pad(within[:, :-1, -1].double().cumsum(1), (1, 0)) % 1).float()
    half = math.pi * (((within + before[..., None]).flatten(1) + phase + 0.5) % 1 - 0.5)
    half = torch.where(half.abs() < 1e-6, 1e-6, half)
    count = (SAMPLE_RATE / 2 / f0).floor()
    return (((2 * count + 1) * half).sin() / (2 * half.sin()) - 0.5) * (2 / count).sqrt()
