"""The vocoder's fixed operators: its sources and its gains."""

import math
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional as F

from studio.audio import HOP, SAMPLE_RATE
from studio.audio.spectral import BINS, N_FFT, istft, stft

PEAK = 0.9  # WaveFit's beta_scale
_STEADY = 1e-4  # Eq. 10's s
_QUEFRENCIES = 39  # of the cepstrum, from which the pulses get a minimum phase
_CYCLE = 2**32  # of phase, in fixed point


def shaped_noise(noise: Tensor, log_std: Tensor) -> Tensor:
    """Eq. 6-7: white noise given a time-frequency variance, Sigma = exp(2 * log_std)."""
    return istft(stft(noise) * log_std.exp())


def reference_gain(spectrum: Tensor, log_std: Tensor) -> Tensor:
    """Eq. 10: the (batch, 1) gain that gives a signal with this STFT the energy of Sigma."""
    wanted = (2 * log_std).exp().sum((1, 2))
    found = torch.view_as_real(spectrum).square().sum((1, 2, 3))
    return ((wanted + _STEADY) / (found + _STEADY)).sqrt()[:, None]


def peak_gain(audio: Tensor) -> Tensor:
    """Eq. 2."""
    return PEAK * audio / audio.abs().amax(1, keepdim=True).clamp(min=1e-6)


def minimum_phase(log_gain: Tensor) -> Tensor:
    """The phase of the causal filter with this (smoothed) gain in each bin."""
    to_cepstrum, to_phase = _cepstral_bases(log_gain.device)
    with torch.autocast(log_gain.device.type, enabled=False):
        return log_gain @ to_cepstrum @ to_phase


@cache
def _cepstral_bases(device: torch.device) -> tuple[Tensor, Tensor]:
    """So few quefrencies are kept that two small products are faster than two FFTs."""
    with torch.inference_mode(False):
        lifter = F.pad(torch.diag(2 * torch.hann_window(2 * _QUEFRENCIES)[_QUEFRENCIES:]), (1, 0))
        bases = torch.fft.irfft(torch.eye(BINS))[:, 1 : _QUEFRENCIES + 1], torch.fft.rfft(lifter, N_FFT).imag
        return bases[0].contiguous().to(device), bases[1].contiguous().to(device)


def pulse_train(log_f0: Tensor, phase: Tensor) -> Tensor:
    """Equal harmonics of unit power in all, up to the Nyquist frequency. `phase` is (batch, 1), in cycles."""
    f0 = F.interpolate(log_f0[:, None], scale_factor=HOP, mode="linear")[:, 0].exp()
    # A float's running sum would lose the phase within seconds, and Apple's GPU has no doubles. So the frames are
    # summed in integers, which is exact, and whole cycles are dropped.
    within = (f0 / SAMPLE_RATE).unflatten(1, (-1, HOP)).cumsum(2)
    counts = F.pad(within[:, :-1, -1] * _CYCLE, (1, 0)).long().cumsum(1)
    before = (counts & (_CYCLE - 1)).float() / _CYCLE
    half = math.pi * (((within + before[..., None]).flatten(1) + phase + 0.5) % 1 - 0.5)
    half = torch.where(half.abs() < 1e-6, 1e-6, half)
    count = (SAMPLE_RATE / 2 / f0).floor()
    return (((2 * count + 1) * half).sin() / (2 * half.sin()) - 0.5) * (2 / count).sqrt()
