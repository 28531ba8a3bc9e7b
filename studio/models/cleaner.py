"""Takes noise and echo out of a mel, and says how sure it is of each bin. Cloning learns from its output."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from studio.audio.spectral import MELS
from studio.nn.blocks import STYLE_SIZE, ZeroLinear, conv_stack, fold, norm, unfold
from studio.nn.checkpoint import Model


@dataclass(frozen=True)
class CleanerConfig:
    width: int = 256


class Cleaner(Model):
    Config = CleanerConfig

    def __init__(self, config: CleanerConfig) -> None:
        super().__init__()
        self.config = config
        self.stem, self.early = nn.Linear(2 * MELS, config.width), conv_stack(config.width, 2)
        self.overall = nn.Linear(config.width + MELS, STYLE_SIZE)
        self.late, self.out = conv_stack(config.width, 4, styled=True, dilated=True), ZeroLinear(config.width, 4 * MELS)

    def forward(self, mel: Tensor) -> tuple[Tensor, Tensor]:
        """The clean mel, and the log of its expected error. `mel` has an even number of frames."""
        x = self.early(self.stem(fold(mel)))
        floor = (mel * (-6 * mel.mean(-1, keepdim=True)).softmax(1)).sum(1)  # the spectrum of the quietest frames
        x = self.late(x, self.overall(torch.cat([norm(x).mean(1), floor], -1)))
        change, log_error = unfold(self.out(norm(x)).float()).chunk(2, -1)
        return mel + 0.5 * change, (log_error - 2).clamp(min=-4.5)
