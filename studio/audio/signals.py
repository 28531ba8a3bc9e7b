"""A pulse train at a given pitch, and the phase of a causal filter for it."""

import math
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional as F

from studio.audio import HOP, SAMPLE_RATE
from studio.audio.spectral import BINS, N_FFT

_QUEFRENCIES = 39  # of the cepstrum, from which the pulses get a minimum phase
_CYCLE = 2**32  # of phase, in fixed point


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
        to_cepstrum = torch.fft.irfft(torch.eye(BINS))[:, 1 : _QUEFRENCIES + 1]
        to_phase = torch.fft.rfft(lifter, N_FFT).imag
        return to_cepstrum.contiguous().to(device), to_phase.contiguous().to(device)


def pulse_train(log_f0: Tensor, phase: Tensor) -> Tensor:
    """Equal harmonics of unit power in all, up to the Nyquist frequency. `phase` is (batch, 1), in cycles."""
    f0 = F.interpolate(log_f0[:, None], scale_factor=HOP, mode="linear")[:, 0].exp()
    # A float's running sum would lose the phase within seconds, and Apple's GPU has no doubles. So the frames are
    # summed in integers, which is exact, and whole cycles are dropped.
    within = (f0 / SAMPLE_RATE).unflatten(1, (-1, HOP)).cumsum(2)
    counts = F.pad(within[:, :-1, -1] * _CYCLE, (1, 0)).long().cumsum(1)
    before = (counts & (_CYCLE - 1)).float() / _CYCLE
    cycles = (within + before[..., None]).flatten(1) + phase
    half_angle = math.pi * ((cycles + 0.5) % 1 - 0.5)
    half_angle = torch.where(half_angle.abs() < 1e-6, 1e-6, half_angle)
    harmonics = (SAMPLE_RATE / 2 / f0).floor()
    sum_of_cosines = ((2 * harmonics + 1) * half_angle).sin() / (2 * half_angle.sin()) - 0.5  # Dirichlet's kernel
    return sum_of_cosines * (2 / harmonics).sqrt()
