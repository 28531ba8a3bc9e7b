"""Who speaks, as one vector."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from studio.audio.spectral import MELS, SILENT_MEL
from studio.nn.blocks import STYLE_SIZE, conv_stack, fold, norm

HEARD_BANDS = 86  # up to 7.7 kHz. What lies above tells of the recording's rate, and would be taken for the voice.


class TimbreEncoder(nn.Module):
    """Pools a mel of any length, such as the k clips that Stable-TTS joins (its Eq. 1)."""

    def __init__(self, width: int = 192) -> None:
        super().__init__()
        self.stem = nn.Linear(2 * MELS, width)
        self.blocks = conv_stack(width, 3)
        self.out = nn.Linear(2 * width, STYLE_SIZE)

    def forward(self, mel: Tensor) -> Tensor:
        """(batch, frames, MELS) to (batch, STYLE_SIZE)."""
        heard = F.pad(mel[..., :HEARD_BANDS], (0, MELS - HEARD_BANDS), value=SILENT_MEL)
        x = norm(self.blocks(self.stem(fold(heard)))).float()
        return norm(self.out(torch.cat([x.mean(1), (x.var(1) + 1e-4).sqrt()], -1)).float())
