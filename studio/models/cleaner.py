"""Takes noise and echo out of a mel. Cloning learns from its output."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from studio.audio import HOP, Samples
from studio.audio.quality import pause_depth_db
from studio.audio.spectral import (
    MEL_SCALE,
    MELS,
    SILENT_MEL,
    bands_to_bins,
    istft,
    mel_of,
    power,
    power_to_mel,
    stft,
)
from studio.models.extender import bands_of
from studio.nn.blocks import STYLE_SIZE, ZeroLinear, conv_stack, fold, norm, unfold
from studio.nn.checkpoint import Model

NOISY_DB = 27.0  # between the pauses and the speech
_WINDOW = 1000  # frames: the noise may change from one window to the next
_CONTEXT = 60  # frames either side


def _shown_bands(audio: Samples) -> Tensor:
    """Which band the cleaner is shown in the place of each.

    The cleanest speech that it learned from is full-band, and from such it removes the most. So the bands that a noisy
    recording lacks are shown to it filled with the highest one there is.
    """
    is_noisy = pause_depth_db(np.diff(audio)) < NOISY_DB  # the difference takes out any hum
    bands = bands_of(mel_of(audio)[0]) if is_noisy else MELS
    return torch.arange(MELS).clamp(max=bands - 1)


def quietness(mel: Tensor) -> Tensor:
    """(batch, frames, 1) weights that pick out the noise floor: the quietest frames, but not digital silence."""
    level = mel.mean(-1, keepdim=True)
    muted = F.max_pool1d((level < SILENT_MEL + 0.1).float().mT, 7, 1, 3).mT
    return (-6 * level - 100 * muted).softmax(1)


class Cleaned(NamedTuple):
    audio: Samples
    mel: Tensor  # (frames, MELS)
    removed: Tensor  # how far under the recording's own mel each bin now lies


@dataclass(frozen=True)
class CleanerConfig:
    width: int = 256


class Cleaner(Model):
    kind = "cleaner"
    Config = CleanerConfig

    def __init__(self, config: CleanerConfig) -> None:
        super().__init__()
        self.config = config
        self.stem = nn.Linear(2 * MELS, config.width)
        self.early = conv_stack(config.width, 2)
        self.overall = nn.Linear(config.width + MELS, STYLE_SIZE)
        self.late = conv_stack(config.width, 4, styled=True, dilated=True)
        self.out = ZeroLinear(config.width, 2 * MELS)

    def forward(self, mel: Tensor) -> Tensor:
        """The clean mel. `mel` has an even number of frames."""
        x = self.early(self.stem(fold(mel)))
        floor = (mel * quietness(mel)).sum(1)
        x = self.late(x, self.overall(torch.cat([norm(x).mean(1), floor], -1)))
        return mel + 0.5 * unfold(self.out(norm(x)).float())

    @torch.no_grad()
    def clean(self, audio: Samples) -> Cleaned:
        """`audio` is at the speech level, and comes back cut to an even number of frames."""
        frames = len(audio) // (2 * HOP) * 2
        device = self.out.weight.device
        whole = F.pad(torch.tensor(audio[: frames * HOP])[None], (2 * HOP, 2 * HOP), "reflect")
        shown = _shown_bands(audio).to(device)
        pieces = []
        for first in range(2, frames + 2, _WINDOW):
            start = max(0, first - _CONTEXT)
            end = min(first + _WINDOW, frames + 2)
            spectrum = stft(whole[:, start * HOP : (end + _CONTEXT) * HOP].to(device))
            noisy = power_to_mel(power(spectrum))
            mel = self(noisy[..., shown]).minimum(noisy)
            gain = (MEL_SCALE * (mel - noisy)).exp() @ bands_to_bins(device)
            sound = istft(spectrum * gain).view(-1, HOP)
            pieces.append([x[first - start : end - start].cpu() for x in (sound, mel[0], (noisy - mel)[0])])
        sound, mel, removed = (torch.cat(x) for x in zip(*pieces, strict=True))
        return Cleaned(sound.flatten().numpy(), mel, removed)
