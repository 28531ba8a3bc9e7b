"""A speaker embedding: speech to a vector whose direction tells who speaks, and little of the room or the mood."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from studio.nn.blocks import fold
from studio.nn.checkpoint import Model

BANDS = 84  # of the mel, up to 7.4 kHz: most recordings have these
_FLOOR = 1e-5  # of the mean power; what lies under it is the microphone's and not the speaker's


class _Layer(nn.Module):
    """A time-delay layer, which sees `span` frames that lie `dilation` apart."""

    def __init__(self, inputs: int, outputs: int, span: int = 1, dilation: int = 1) -> None:
        super().__init__()
        self.reach = span // 2 * dilation
        self.dilation = dilation
        self.linear = nn.Linear(span * inputs, outputs, bias=False)
        self.norm = nn.BatchNorm1d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        padded = F.pad(x, (0, 0, self.reach, self.reach))
        shifted = [padded[:, at : at + x.shape[1]] for at in range(0, 2 * self.reach + 1, self.dilation)]
        y = self.linear(torch.cat(shifted, -1))
        return self.norm(y.flatten(0, 1)).relu().view_as(y)


@dataclass(frozen=True)
class SpeakerEncoderConfig:
    width: int = 160
    size: int = 128  # of an embedding


class SpeakerEncoder(Model):
    """An x-vector network (Snyder et al., 2018): time-delay layers, then their mean and spread over time."""

    kind = "speaker-encoder"
    Config = SpeakerEncoderConfig

    def __init__(self, config: SpeakerEncoderConfig) -> None:
        super().__init__()
        self.config = config
        width = config.width
        self.stem = _Layer(2 * BANDS, width)
        self.halving = _Layer(2 * width, width)
        self.blocks = nn.ModuleList(_Layer(width, width, span=3, dilation=dilation) for dilation in (1, 2))
        self.wide = _Layer(width, 3 * width)
        self.pooled_norm = nn.BatchNorm1d(6 * width)
        self.out = nn.Linear(6 * width, config.size)

    def pooled(self, power: Tensor) -> Tensor:
        relative = power[..., :BANDS] / (power[..., :BANDS].mean((1, 2), keepdim=True) + 1e-12)
        levels = (relative + _FLOOR).log() / 3
        x = self.stem(fold(levels - levels.mean((1, 2), keepdim=True)))
        x = self.halving(fold(x))
        for block in self.blocks:
            x = x + block(x)
        x = self.wide(x)
        mean = x.mean(1)
        variance = (x - mean[:, None]).square().mean(1)
        return self.pooled_norm(torch.cat([mean, (variance + 1e-4).sqrt()], -1))

    def forward(self, power: Tensor) -> Tensor:
        """(batch, frames, BANDS or more) of `band_power`, at any level, to (batch, size) vectors of length one."""
        return F.normalize(self.out(self.pooled(power)), dim=-1)
