"""Rendering a stretch of aligned speech and scoring the result: the core of training a mel system, and of cloning."""

from typing import NamedTuple

import torch
from torch import Tensor

from studio.nn import diffusion
from studio.nn.acoustic import LAST_TIME, RESIDUAL_SCALE, Decoded, Renderer
from studio.nn.blocks import masked_mean


class Crop(NamedTuple):
    """A stretch of each utterance in a batch."""

    frames: Tensor  # (batch, time), counted from the utterance's start
    inside: Tensor  # (batch, time, 1), false past its end
    mel: Tensor
    pitch: Tensor


class Draw(NamedTuple):
    """The random part of a diffusion loss."""

    t: Tensor
    noise: Tensor

    @classmethod
    def like(cls, mel: Tensor) -> "Draw":
        return cls(LAST_TIME * torch.rand(len(mel), device=mel.device), torch.randn_like(mel))


def decode(
    renderer: Renderer, text: Tensor, prosody: Tensor, durations: Tensor, crop: Crop, style: Tensor
) -> tuple[Decoded, Tensor]:
    """The mean mel at the true pitch, and the pitch that the decoder would have chosen."""
    hidden, pitch = renderer.decoder.spread(text, prosody, durations, crop.frames, style)
    return renderer.decoder.voice(hidden, crop.pitch, style), pitch


def reconstruction_losses(
    renderer: Renderer, decoded: Decoded, mel: Tensor, weight: Tensor, style: Tensor, draw: Draw
) -> tuple[dict[str, Tensor], Tensor]:
    """The diffusion loss (Stable-TTS Eq. 3, PL-TTS Eq. 3) and the mean's, and the mel that the denoiser implies."""
    mean = decoded.mean.detach()
    noisy, target = diffusion.diffuse(RESIDUAL_SCALE * (mel - mean), draw.noise, draw.t)
    velocity = renderer.denoiser(noisy, draw.t, decoded, style)
    losses = {
        "diffusion": masked_mean((velocity - target).square(), weight),
        "mel": 3 * masked_mean((decoded.mean - mel).abs(), weight),
    }
    return losses, mean + diffusion.separate(noisy, velocity, draw.t)[0] / RESIDUAL_SCALE
