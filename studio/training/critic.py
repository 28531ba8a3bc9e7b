"""Adversarial losses, and the vocoder's critics: three of the spectrum at different resolutions, four of periods."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.parametrizations import weight_norm

from studio.audio.spectral import MEL_SCALE, MEL_SHIFT, power, stft
from studio.nn.checkpoint import Model

_CHANNELS = 8  # both kinds of view pack this many values into a position, which suits a GPU's matrix units

CriticOutput = tuple[list[Tensor], list[Tensor]]  # each critic's scores, and all their hidden features


def run_critics(views: Iterable[Tensor], critics: Iterable[nn.ModuleList]) -> CriticOutput:
    """Each critic is a row of convolutions over its own (batch, channels, height, width) view."""
    scores = []
    features = []
    for x, (*hidden, last) in zip(views, critics, strict=True):
        x = x.contiguous(memory_format=torch.channels_last)
        for layer in hidden:
            x = F.leaky_relu(layer(x), 0.1)
            features.append(x)
        scores.append(last(x).float())
    return scores, features


def adversarial_losses(critic: nn.Module, real: Tensor, made: Tensor, weight: float = 1.0) -> dict[str, Tensor]:
    """The least-squares GAN losses, with feature matching. The one named "critic" is the critic's own."""
    real_scores, real_features = critic(real)
    made_scores, made_features = critic(made)
    distances = [
        (of_made - of_real.detach()).abs().mean(dtype=torch.float32)
        for of_made, of_real in zip(made_features, real_features, strict=True)
    ]
    errors = [
        (1 - of_real).square().mean() + of_made.square().mean()
        for of_real, of_made in zip(real_scores, made_scores, strict=True)
    ]
    return {
        "adversarial": weight * torch.stack([(1 - score).square().mean() for score in made_scores]).sum(),
        "features": 2 * weight * torch.stack(distances).sum(),
        "critic": torch.stack(errors).sum(),
    }


@dataclass(frozen=True)
class CriticConfig:
    resolutions: tuple[int, ...] = (256, 1024, 2048)
    periods: tuple[int, ...] = (2, 3, 5, 7)


def convolutions(widths: list[int], kernels: list[tuple[int, int]], strides: list[tuple[int, int]]) -> nn.ModuleList:
    """One critic's layers. `widths` has the channels that go into each, and the last gives one score."""
    layers = nn.ModuleList()
    for (inputs, outputs), kernel, stride in zip(pairwise([*widths, 1]), kernels, strides, strict=True):
        padding = (kernel[0] // 2, kernel[1] // 2)
        layers.append(weight_norm(nn.Conv2d(inputs, outputs, kernel, stride, padding)))
    return layers


def _spectral_critic() -> nn.ModuleList:
    return convolutions(
        widths=[_CHANNELS, 32, 32, 64, 64],
        kernels=[(3, 5), (3, 5), (3, 5), (3, 3), (3, 3)],
        strides=[(1, 1), (1, 2), (2, 2), (1, 1), (1, 1)],
    )


def _periodic_critic() -> nn.ModuleList:
    return convolutions(
        widths=[_CHANNELS, 64, 128, 256, 256],
        kernels=[(1, 5), (1, 5), (1, 5), (1, 5), (1, 3)],
        strides=[(1, 1), (1, 3), (1, 3), (1, 3), (1, 1)],
    )


def _spectral_view(audio: Tensor, n_fft: int) -> Tensor:
    """(batch, _CHANNELS, frames, bins / 2): four values for each of two neighbouring bins."""
    spectrum = stft(audio, n_fft)[..., :-1]
    bins = power(spectrum)[..., None] + 1e-9
    frequency = torch.linspace(-1, 1, n_fft // 2, device=audio.device)[:, None].expand_as(bins)
    compressed = 2 * torch.view_as_real(spectrum) * bins**-0.35
    log_magnitude = (0.5 * bins.log() + MEL_SHIFT) / MEL_SCALE
    values = torch.cat([compressed, log_magnitude, frequency], -1)
    return values.unflatten(2, (-1, 2)).flatten(3).permute(0, 3, 1, 2)


def _periodic_view(audio: Tensor, period: int) -> Tensor:
    """(batch, _CHANNELS, period, time): each row has the samples that lie a period apart."""
    block = _CHANNELS * period
    length = audio.shape[1] // block * block
    return 8 * audio[:, :length].unflatten(1, (-1, _CHANNELS, period)).permute(0, 2, 3, 1)


class Critic(Model):
    kind = "waveform-critic"
    Config = CriticConfig

    def __init__(self, config: CriticConfig) -> None:
        super().__init__()
        self.config = config
        self.spectral = nn.ModuleList(_spectral_critic() for _ in config.resolutions)
        self.periodic = nn.ModuleList(_periodic_critic() for _ in config.periods)

    def forward(self, audio: Tensor) -> CriticOutput:
        """Scores (batch, samples) audio."""
        with torch.autocast(audio.device.type, enabled=False):
            views = [_spectral_view(audio, n_fft) for n_fft in self.config.resolutions]
        views += [_periodic_view(audio, period) for period in self.config.periods]
        return run_critics(views, [*self.spectral, *self.periodic])  # type: ignore[list-item]
