"""The mel systems' adversary. A mel that minimises an error is too smooth, and a critic is what notices."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from studio.audio.spectral import MELS
from studio.nn.checkpoint import Model
from studio.training.critic import CriticOutput, convolutions, run_critics

_DETAIL_GAIN = 4  # brings differences between neighbouring bins to about the range of the mel itself


@dataclass(frozen=True)
class MelCriticConfig:
    width: int = 64


def _layers(widths: list[int], bands: int, strides: list[tuple[int, int]]) -> nn.ModuleList:
    """Convolutions over five frames and `bands` bands."""
    return convolutions(widths, kernels=[(5, bands)] * len(strides), strides=strides)


class MelCritic(Model):
    """One critic of small patches, which sees texture, and one of whole frames, which sees how bands move together."""

    kind = "mel-critic"
    Config = MelCriticConfig

    def __init__(self, config: MelCriticConfig) -> None:
        super().__init__()
        self.config = config
        width = config.width
        self.patches = _layers([8, width // 2, width, width], bands=3, strides=[(1, 1), (2, 1), (2, 2), (1, 1)])
        wide = 4 * width
        self.frames = _layers([2 * MELS, wide, wide, wide], bands=1, strides=[(1, 1), (2, 1), (2, 1), (1, 1)])

    def forward(self, mel: Tensor) -> CriticOutput:
        """Scores a (batch, frames, MELS) mel."""
        in_time = _DETAIL_GAIN * mel.diff(dim=1, prepend=mel[:, :1])
        in_frequency = _DETAIL_GAIN * (mel - F.avg_pool1d(mel, 5, 1, 2, count_include_pad=False))
        band = torch.linspace(-1, 1, MELS, device=mel.device).expand_as(mel)
        patches = torch.stack([mel, in_time, in_frequency, band], -1).reshape(*mel.shape[:2], MELS // 2, 8)
        frames = torch.cat([mel, in_time], -1)[:, :, None]
        return run_critics([view.permute(0, 3, 1, 2) for view in (patches, frames)], [self.patches, self.frames])
