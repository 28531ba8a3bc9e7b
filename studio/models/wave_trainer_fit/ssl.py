"""Self-supervised features, and their way up to the vocoder's frame rate."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from studio.audio import SAMPLE_RATE
from studio.audio.level import SPEECH_DB
from studio.audio.spectral import MELS
from studio.core.errors import StudioError
from studio.nn.blocks import conv_stack, norm
from studio.nn.pretrained import load_frozen

SSL_RATE = 16_000  # Hz
WINDOW_FRAMES = 800  # these models normalise over time, so they always hear about 8 s at once


def window_gain(audio: Tensor) -> Tensor:
    """(batch, 1). The features say nothing of level, so the vocoder learns each window at one level."""
    return 10 ** (SPEECH_DB / 20) / audio.std(1, keepdim=True).clamp(min=1e-4)


class SSLFeatures(nn.Module):
    """One layer of a wav2vec2-family model (WavLM, XLS-R, HuBERT): a vector every 20 ms."""

    def __init__(self, name: str, layer: int) -> None:
        from torchaudio.transforms import Resample

        super().__init__()
        self.pretrained: Any = load_frozen(name).eval()
        encoder = self.pretrained.encoder
        if not 1 <= layer <= len(encoder.layers):
            raise StudioError(f"{name} has no layer {layer}. Choose one from 1 to {len(encoder.layers)}.")
        encoder.layers = encoder.layers[:layer]
        self.size = self.pretrained.config.hidden_size
        self.resample = Resample(SAMPLE_RATE, SSL_RATE)

    @torch.no_grad()
    def forward(self, audio: Tensor) -> Tensor:
        """(batch, frames * HOP) to (batch, frames / 2, size)."""
        with torch.autocast(audio.device.type, enabled=False):
            audio = norm(self.resample(audio) * 100)  # the factor lifts quiet audio clear of the norm's epsilon
        return self.pretrained(F.pad(audio, (40, 40))).last_hidden_state  # centres 25 ms windows on 20 ms frames


class Upsampler(nn.Module):
    """Doubles the rate with a transposed convolution, and estimates the mel that the rest of the vocoder reads."""

    def __init__(self, size: int, width: int) -> None:
        super().__init__()
        self.stem = nn.Linear(size, width)
        self.before = conv_stack(width, 3, dilated=True)
        self.double_rate = nn.ConvTranspose1d(width, width, 4, 2, 1)
        self.after = conv_stack(width, 2)
        self.mel = nn.Linear(width, MELS)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.before(self.stem(norm(features)))
        hidden = self.double_rate(hidden.mT).mT
        hidden = norm(self.after(hidden))
        return self.mel(hidden).float(), hidden
