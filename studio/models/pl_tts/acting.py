"""Emotions as the change that actors make: to the prosody of each token, and to the decoder's mean mel.

The networks hear only what the speech model would have done with no emotion, relative to the utterance's own means.
They know no words and no voices, so what twelve acted sentences teach holds for any text and for a cloned voice.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from studio.audio import SAMPLE_RATE
from studio.audio.spectral import BINS, MEL_PER_DB, MELS, bins_to_bands
from studio.nn.blocks import ZeroLinear, conv_stack, norm
from studio.nn.checkpoint import Model
from studio.nn.prosody import to_log_f0
from studio.systems.style import EMOTIONS

ACTED_BANDS = 85  # those under 7.5 kHz, which a recording at 16 kHz holds. The rest change as the last of them does.
_SMOOTHING = 9  # bands over which a mel is averaged to lose its harmonics
_HEARD_BANDS = 20  # of a frame's outline, which is all that the network hears of it
_ZONES = 6  # of the spectrum, each with its own depth of harmonics and its own shift of formants
_HARMONICS = (-1.0, 0.0, 1.0, 2.0)  # octaves above the pitch, at which the voice's source can be louder or softer
_EDGE_TOKENS = 8  # the reach of an utterance's start and of its end
_LOUDNESS_FOCUS = 4.0  # how strongly an utterance's usual spectrum is that of its loud frames
_DB_HEARD = 35  # a frame that is further below the usual spectrum is a pause
_DB_FADE = 15
_TOKEN_WIDTH = 32


@dataclass(frozen=True)
class ActingConfig:
    emotions: Sequence[str] = EMOTIONS
    width: int = 96
    knots: int = 24  # of the change to the spectrum's envelope


def band_hz() -> Tensor:
    """(MELS,): the middle of each band."""
    with torch.autocast("cpu", enabled=False):
        return torch.linspace(0, SAMPLE_RATE / 2, BINS) @ bins_to_bands(torch.device("cpu"))


def _curves(knots: int) -> Tensor:
    """(knots, MELS) triangles that sum to one, evenly spaced over the acted bands."""
    place = torch.arange(MELS).clamp(max=ACTED_BANDS - 1) * (knots - 1) / (ACTED_BANDS - 1)
    return (1 - (place - torch.arange(knots)[:, None]).abs()).clamp(min=0)


def _smoothed(mel: Tensor) -> Tensor:
    return F.avg_pool1d(mel, _SMOOTHING, 1, _SMOOTHING // 2, count_include_pad=False)


def time_mean(x: Tensor, weight: Tensor) -> Tensor:
    """(batch, 1, channels) from (batch, time, channels), by a (batch, time, 1) weight."""
    return (x * weight).sum(1, keepdim=True) / weight.sum(1, keepdim=True).clamp(min=1e-6)


def usual_spectrum(mel: Tensor, inside: Tensor) -> Tensor:
    """(batch, 1, MELS): the smooth mean of the louder frames."""
    loudness = mel[..., :ACTED_BANDS].mean(-1, keepdim=True)
    return _smoothed(time_mean(mel, inside * (_LOUDNESS_FOCUS * loudness).exp()))


class Change(nn.Module):
    """A sum of changes, each weighted by its amount. With every amount at zero it is exactly zero."""

    def __init__(self, inputs: int, width: int, outputs: int, amounts: int) -> None:
        super().__init__()
        self.stem = nn.Linear(inputs, width)
        self.blocks = conv_stack(width, 2, dropout=0.1)
        self.out = ZeroLinear(width, outputs * amounts)

    def forward(self, features: Tensor, mask: Tensor, amounts: Tensor) -> Tensor:
        """(batch, time, inputs), its (batch, time, 1) mask and (batch, amounts) to (batch, time, outputs)."""
        hidden = norm(self.blocks(self.stem(features), None, mask))
        # Scaled down, so that a step of the optimiser moves a change by little more than it moves the bias.
        changes = self.out(hidden / hidden.shape[-1] ** 0.5).float().unflatten(-1, (-1, amounts.shape[1]))
        return (changes * amounts[:, None, None]).sum(-1)


class ProsodyChange(nn.Module):
    def __init__(self, amounts: int) -> None:
        super().__init__()
        self.change = Change(6, _TOKEN_WIDTH, 2, amounts)

    def forward(self, prosody: Tensor, mask: Tensor, amounts: Tensor) -> Tensor:
        """What to add to (batch, tokens, 3) prosody. Energy is left to `SpectrumChange`."""
        before = mask.cumsum(1)
        count = before[:, -1:]
        place = [before / count, (before / _EDGE_TOKENS).tanh(), ((count - before) / _EDGE_TOKENS).tanh()]
        features = torch.cat([prosody - time_mean(prosody, mask), *place], -1)
        return F.pad(self.change(features, mask, amounts), (0, 1))


class SpectrumChange(nn.Module):
    """It can reshape the envelope, move formants, deepen harmonics and weigh the lowest ones. It adds no noise."""

    envelope: Tensor
    zones: Tensor
    log_hz: Tensor
    harmonics: Tensor

    def __init__(self, config: ActingConfig, amounts: int) -> None:
        super().__init__()
        self.sizes = [config.knots, _ZONES, _ZONES, len(_HARMONICS)]
        self.change = Change(_HEARD_BANDS + 1, config.width, sum(self.sizes), amounts)
        self.register_buffer("envelope", _curves(config.knots), persistent=False)
        self.register_buffer("zones", _curves(_ZONES), persistent=False)
        self.register_buffer("log_hz", band_hz().log(), persistent=False)
        self.register_buffer("harmonics", torch.tensor(_HARMONICS)[:, None], persistent=False)

    def forward(self, mel: Tensor, pitch: Tensor, inside: Tensor, amounts: Tensor) -> Tensor:
        """What to add to a (batch, frames, MELS) mel of that (batch, frames) pitch."""
        smooth = _smoothed(mel)
        outline = F.adaptive_avg_pool1d(smooth - usual_spectrum(mel, inside), _HEARD_BANDS)
        features = torch.cat([outline, pitch[..., None] - time_mean(pitch[..., None], inside)], -1)
        envelope, depth, shift, source = self.change(features, inside, amounts).split(self.sizes, -1)
        slope = _SMOOTHING * _smoothed(smooth.diff(dim=-1, prepend=smooth[..., :1]))
        octaves = (self.log_hz - to_log_f0(pitch)[..., None]).exp().log2()
        near_harmonics = (1 - (octaves[..., None, :] - self.harmonics).abs()).clamp(min=0)
        # Pauses stay as they are, so that no noise of the actors' room can be learned.
        sounding = ((_DB_HEARD * MEL_PER_DB + outline.mean(-1, keepdim=True)) / (_DB_FADE * MEL_PER_DB)).clamp(0, 1)
        return sounding * (
            envelope @ self.envelope
            + (depth @ self.zones) * (mel - smooth)
            + (shift @ self.zones) * slope
            + (source[..., None] * near_harmonics).sum(-2)
        )


class Changes(nn.Module):
    def __init__(self, config: ActingConfig, amounts: int) -> None:
        super().__init__()
        self.prosody = ProsodyChange(amounts)
        self.spectrum = SpectrumChange(config, amounts)


class Acting(Model):
    """Synthesis uses only `emotions`. In training, the rest takes up how actors in a room differ from a clean voice."""

    kind = "pl-tts-emotions"
    Config = ActingConfig

    def __init__(self, config: ActingConfig) -> None:
        super().__init__()
        self.config = config
        self.emotions = Changes(config, len(config.emotions))
        self.actors = Changes(config, 1)
        self.echo = nn.Parameter(torch.tensor([0.0, *torch.linspace(-3, -8, 19)]))  # log power, frame by frame
