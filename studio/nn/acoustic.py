"""Phonemes to mels: the backbone of Stable-TTS, PL-TTS and GST-BERT-TTS, each of which has its own weights for it.

The decoder and the denoiser work on pairs of frames. The decoder predicts a pitch contour and adds that pitch's
harmonic pattern to a smooth envelope, so the mean is already sharp and diffusion has only the texture left to make.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from studio.audio import MAX_F0, MIN_F0, SAMPLE_RATE
from studio.audio.spectral import BINS, MELS, N_FFT, bins_to_bands
from studio.nn import diffusion
from studio.nn.blocks import SequenceEncoder, ZeroLinear, conv_stack, fold, fourier, norm, take, time_network, unfold
from studio.nn.checkpoint import SpeechConfig
from studio.nn.prosody import PITCH, to_log_f0, token_at
from studio.runtime.onnx.sessions import exported
from studio.text.symbols import PAD, SYMBOLS, VOCABULARY

STEPS = 2  # of sampling
TEMPERATURE = 0.6
RESIDUAL_SCALE = 4.0  # brings mel - mean to about unit variance
LAST_TIME = 0.6  # of the diffusion in training; the residual is all but drowned by then
START_TIME = 0.4  # of sampling
_PITCHES = 1024


@dataclass(frozen=True)
class AcousticConfig(SpeechConfig):
    symbols: str = SYMBOLS
    text_width: int = 192
    frame_width: int = 320

    @property
    def vocabulary(self) -> int:
        return max(VOCABULARY, len(self.symbols))


def token_mask(tokens: Tensor) -> Tensor:
    return (tokens != PAD)[..., None]


def harmonic_patterns() -> Tensor:
    """(_PITCHES, MELS): the log mel of a flat pulse train, for pitches from MIN_F0 to MAX_F0."""
    spacing = torch.logspace(math.log10(MIN_F0), math.log10(MAX_F0), _PITCHES)[:, None] * N_FFT / SAMPLE_RATE
    bins = torch.arange(BINS)
    distance = bins - (bins / spacing).round().clamp(min=1) * spacing
    lobes = (-distance.square() / 0.72).exp() * spacing / 1.5  # a Gaussian fit to the Hann window's main lobe
    return (lobes @ bins_to_bands(lobes.device) + 0.02).log() / 2


class TextEncoder(nn.Module):
    def __init__(self, vocabulary: int, width: int) -> None:
        super().__init__()
        self.embed = nn.Embedding(vocabulary, width)
        self.layers = SequenceEncoder(width, 4, dropout=0.1)

    @exported
    def forward(self, tokens: Tensor) -> Tensor:
        """(batch, tokens) to (batch, tokens, text_width)."""
        return self.layers(self.embed(tokens), token_mask(tokens))


class VarianceAdaptor(nn.Module):
    """Predicts each token's duration, pitch and energy."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.blocks = conv_stack(width, 4, styled=True, dilated=True, dropout=0.1)
        self.out = ZeroLinear(width, 3)

    @exported
    def forward(self, text: Tensor, mask: Tensor, style: Tensor) -> Tensor:
        """(batch, tokens, text_width), its (batch, tokens, 1) mask and a (batch, STYLE_SIZE) to (batch, tokens, 3)."""
        return self.out(norm(self.blocks(text, style, mask))).float()


class Decoded(NamedTuple):
    hidden: Tensor  # (batch, frames / 2, frame_width)
    mean: Tensor  # (batch, frames, MELS)
    pitch: Tensor  # (batch, frames), as predicted


class Decoder(nn.Module):
    patterns: Tensor

    def __init__(self, text_width: int, width: int) -> None:
        super().__init__()
        self.prosody_in = nn.Linear(3, text_width)
        self.lift = nn.Linear(2 * (text_width + 3), width)
        self.early = conv_stack(width, 2, styled=True)
        self.contour = ZeroLinear(width, 2)
        self.pitch_in = nn.Linear(2 * MELS + 2, width)
        self.late = conv_stack(width, 3, styled=True)
        self.out = ZeroLinear(width, 4 * MELS)
        self.register_buffer("patterns", harmonic_patterns(), persistent=False)

    def spread(
        self, text: Tensor, prosody: Tensor, durations: Tensor, frames: Tensor, style: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Tokens to the given (batch, time) frames: a hidden state and a pitch contour."""
        token = token_at(durations, frames)
        left = (durations.cumsum(1).gather(1, token) - frames).clamp(min=1)
        token_pitch = prosody[..., PITCH].gather(1, token)
        step = 5 * token_pitch.diff(prepend=token_pitch[:, :1])
        share_left = left / durations.gather(1, token).clamp(min=1)
        place = torch.stack([share_left, (left / 10).tanh(), step], -1)
        hidden, contour = self._shape(text, prosody, token, place, style)
        return hidden, token_pitch + 0.2 * contour

    @exported
    def _shape(
        self, text: Tensor, prosody: Tensor, token: Tensor, place: Tensor, style: Tensor
    ) -> tuple[Tensor, Tensor]:
        framed = torch.cat([take(text + self.prosody_in(prosody), token), place], -1)
        hidden = self.early(self.lift(fold(framed)), style)
        return hidden, self.contour(norm(hidden)).float().flatten(1)

    @exported
    def voice(self, hidden: Tensor, pitch: Tensor, style: Tensor) -> Decoded:
        """The mean mel at a given pitch."""
        row = (to_log_f0(pitch) - math.log(MIN_F0)) / math.log(MAX_F0 / MIN_F0) * (_PITCHES - 1)
        pattern = fold(self.patterns[row.nan_to_num().round().long().clamp(0, _PITCHES - 1)])
        hidden = self.late(hidden + self.pitch_in(torch.cat([pattern, fold(pitch[..., None])], -1)), style)
        envelope, voicing = self.out(norm(hidden)).float().chunk(2, -1)
        return Decoded(hidden, unfold(envelope + 0.5 * voicing.sigmoid() * pattern), pitch)


class Denoiser(nn.Module):
    """Predicts the velocity of the noisy residual, RESIDUAL_SCALE * (mel - mean)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.time = time_network()
        self.stem = nn.Linear(4 * MELS, width)
        self.blocks = conv_stack(width, 6, styled=True, dilated=True)
        self.out = ZeroLinear(width, 2 * MELS)

    @exported
    def forward(self, noisy: Tensor, t: Tensor, decoded: Decoded, style: Tensor) -> Tensor:
        """`noisy` and the result are (batch, frames, MELS), `t` is (batch,) and `style` (batch, STYLE_SIZE)."""
        x = decoded.hidden + self.stem(torch.cat([fold(noisy), fold(decoded.mean.detach())], -1))
        x = self.blocks(x, F.silu(self.time(fourier(t)) + style))
        return unfold(self.out(norm(x)).float())


class Renderer(nn.Module):
    """The decoder and the denoiser: what turns tokens with their prosody into a mel, and what a cloned voice tunes."""

    def __init__(self, text_width: int, width: int) -> None:
        super().__init__()
        self.decoder = Decoder(text_width, width)
        self.denoiser = Denoiser(width)

    def refine(self, decoded: Decoded, style: Tensor, noise: Tensor, steps: int) -> Tensor:
        residual = diffusion.sample(lambda x, t: self.denoiser(x, t, decoded, style), noise, START_TIME, steps)
        return decoded.mean + residual / RESIDUAL_SCALE

    def forward(
        self,
        text: Tensor,
        prosody: Tensor,
        durations: Tensor,
        pitch_shift: Tensor,
        style: Tensor,
        noise: Tensor,
        steps: int,
    ) -> Tensor:
        """A (batch, frames, MELS) mel from noise of that shape.

        `text` is (batch, tokens, text_width), `prosody` (batch, tokens, 3) and `durations` (batch, tokens).
        `pitch_shift`, (batch, frames), is added to the pitch.
        """
        return self.refine(self.decode(text, prosody, durations, pitch_shift, style), style, noise, steps)

    def decode(self, text: Tensor, prosody: Tensor, durations: Tensor, pitch_shift: Tensor, style: Tensor) -> Decoded:
        frames = torch.arange(pitch_shift.shape[1], device=pitch_shift.device).expand(len(pitch_shift), -1)
        hidden, pitch = self.decoder.spread(text, prosody, durations, frames, style)
        return self.decoder.voice(hidden, pitch + pitch_shift, style)


class Acoustic(nn.Module):
    def __init__(self, config: AcousticConfig) -> None:
        super().__init__()
        self.text = TextEncoder(config.vocabulary, config.text_width)
        self.adaptor = VarianceAdaptor(config.text_width)
        self.renderer = Renderer(config.text_width, config.frame_width)
