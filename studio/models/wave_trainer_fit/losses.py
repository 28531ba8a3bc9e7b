"""The losses of the WaveTrainerFit paper. A prior or a posterior is (batch, frames, bins) log standard deviations."""

import torch
from torch import Tensor

from studio.audio.spectral import power, stft, triangles

LAMBDA_MATCHING = 10.0
LAMBDA_GUIDE = 0.1
_RESOLUTIONS = (256, 512, 1024, 2048)  # samples in a window


def matching_loss(posterior: Tensor, prior: Tensor) -> Tensor:
    """WaveTrainerFit's Eq. 4 for each bin, less its minimum."""
    log_ratio = 2 * (posterior - prior)
    return (log_ratio.exp() - log_ratio - 1).mean()


def guide_loss(posterior: Tensor, target_power: Tensor) -> Tensor:
    """WaveTrainerFit's Eq. 9: the energies agree, and the target is likely under the posterior, as in its Eq. 5.

    The energies are compared as logs, so that quiet clips count.
    """
    posterior_energy = _log_energy((2 * posterior).exp())
    target_energy = _log_energy(target_power)
    log_ratio = ((target_power + 1e-9).log() - 2 * posterior).clamp(max=6)
    return (posterior_energy - target_energy).abs().mean() + LAMBDA_GUIDE * (log_ratio.exp() - log_ratio - 1).mean()


def spectral_loss(iterates: Tensor, target: Tensor) -> Tensor:
    """The multi-resolution STFT loss in WaveTrainerFit's Eq. 3: (iterates, batch, samples) against (batch, samples)."""
    terms = []
    for n_fft in _RESOLUTIONS:
        bands = triangles(n_fft, n_fft // 8, iterates.device)
        made = _magnitude(iterates, n_fft)
        true = _magnitude(target, n_fft)
        log_band_error = ((made @ bands + 1e-4).log() - (true @ bands + 1e-4).log()).abs().mean()
        relative_error = (made - true).abs().mean() / true.mean()
        terms.append(log_band_error + relative_error / 2)
    return torch.stack(terms).mean()


def _log_energy(bins: Tensor) -> Tensor:
    return (bins.sum((1, 2)) + 1e-4).log()


def _magnitude(audio: Tensor, n_fft: int) -> Tensor:
    return (power(stft(audio, n_fft)) + 1e-10).sqrt()
