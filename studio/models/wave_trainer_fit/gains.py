"""WaveTrainerFit's initial noise and gain, which follow its learned prior, and WaveFit's gain, which has none."""

import torch
from torch import Tensor

from studio.audio.spectral import istft, stft

PEAK = 0.9  # WaveFit's beta_scale
_STEADY = 1e-4  # the s of WaveTrainerFit Eq. 10


def shaped_noise(noise: Tensor, log_std: Tensor) -> Tensor:
    """WaveTrainerFit Eq. 6-7: white noise given a time-frequency variance, Sigma = exp(2 * log_std)."""
    return istft(stft(noise) * log_std.exp())


def reference_gain(spectrum: Tensor, log_std: Tensor) -> Tensor:
    """WaveTrainerFit Eq. 10: the (batch, 1) gain that gives a signal with this STFT the energy of Sigma."""
    wanted = (2 * log_std).exp().sum((1, 2))
    found = torch.view_as_real(spectrum).square().sum((1, 2, 3))
    return ((wanted + _STEADY) / (found + _STEADY)).sqrt()[:, None]


def peak_gain(audio: Tensor) -> Tensor:
    """WaveTrainerFit Eq. 2, which is WaveFit's: each signal scaled to peak at PEAK."""
    return PEAK * audio / audio.abs().amax(1, keepdim=True).clamp(min=1e-6)
