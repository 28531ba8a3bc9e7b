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

Verdict = tuple[list[Tensor], list[Tensor]]  # each critic's scores, and all their hidden features


def judge(views: Iterable[Tensor], critics: Iterable[nn.ModuleList]) -> Verdict:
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
    (true, true_features) = critic(real)
    (fake, fake_features) = critic(made)
    distances = [
        (a - b.detach()).abs().mean(dtype=torch.float32) for a, b in zip(fake_features, true_features, strict=True)
    ]
    errors = [(1 - a).square().mean() + b.square().mean() for a, b in zip(true, fake, strict=True)]
    return {
        "adversarial": weight * torch.stack([(1 - score).square().mean() for score in fake]).sum(),
        "features": 2 * weight * torch.stack(distances).sum(),
        "critic": torch.stack(errors).sum(),
    }


@dataclass(frozen=True)
class CriticConfig:
    resolutions: tuple[int, ...] = (256, 1024, 2048)
    periods: tuple[int, ...] = (2, 3, 5, 7)


def _layers(widths: list[int], kernels: list[tuple[int, int]], strides: list[tuple[int, int]]) -> nn.ModuleList:
    shapes = zip(pairwise([_CHANNELS, *widths, 1]), kernels, strides, strict=True)
    return nn.ModuleList(weight_norm(nn.Conv2d(a, b, k, s, (k[0] // 2, k[1] // 2))) for (a, b), k, s in shapes)


def _spectral_view(audio: Tensor, n_fft: int) -> Tensor:
    spectrum = stft(audio, n_fft)[..., :-1]
    bins = power(spectrum)[..., None] + 1e-9
    place = torch.linspace(-1, 1, n_fft // 2, device=audio.device)[:, None].expand_as(bins)
    view = [2 * torch.view_as_real(spectrum) * bins**-0.35, (0.5 * bins.log() + MEL_SHIFT) / MEL_SCALE, place]
    return torch.cat(view, -1).unflatten(2, (-1, 2)).flatten(3).permute(0, 3, 1, 2)


def _periodic_view(audio: Tensor, period: int) -> Tensor:
    whole = audio.shape[1] // (_CHANNELS * period) * _CHANNELS * period
    return 8 * audio[:, :whole].unflatten(1, (-1, _CHANNELS, period)).permute(0, 2, 3, 1)


class Critic(Model):
    kind = "waveform-critic"
    Config = CriticConfig

    def __init__(self, config: CriticConfig) -> None:
        super().__init__()
        self.config = config
        self.spectral = nn.ModuleList(
            _layers([32, 32, 64, 64], [(3, 5)] * 3 + [(3, 3)] * 2, [(1, 1), (1, 2), (2, 2), (1, 1), (1, 1)])
            for _ in config.resolutions
        )
        self.periodic = nn.ModuleList(
            _layers([64, 128, 256, 256], [(1, 5)] * 4 + [(1, 3)], [(1, 1), *[(1, 3)] * 3, (1, 1)])
            for _ in config.periods
        )

    def forward(self, audio: Tensor) -> Verdict:
        """Judges (batch, samples) audio."""
        with torch.autocast(audio.device.type, enabled=False):
            views = [_spectral_view(audio, n_fft) for n_fft in self.config.resolutions]
        views += [_periodic_view(audio, period) for period in self.config.periods]
        return judge(views, [*self.spectral, *self.periodic])  # type: ignore[list-item]
