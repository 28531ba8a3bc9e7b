"""Emotions as the change that actors make: to the prosody of each token, and to the layers of the decoder.

The change of prosody knows no words and no voices, so what twelve acted sentences teach holds for any text. The
decoder's is a low-rank adapter for each emotion, which adds to a cloned voice's own.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from studio.audio.spectral import MELS
from studio.nn.acoustic import AcousticConfig, Decoder
from studio.nn.blocks import STYLE_SIZE, ZeroLinear, conv_stack, norm
from studio.nn.checkpoint import Model
from studio.systems.style import EMOTIONS

_EDGE_TOKENS = 8  # the reach of an utterance's start and of its end
_TOKEN_WIDTH = 32
_STRENGTH = 0.7  # of the adapters at synthesis: the rest is mostly the roughness of the actors' recordings


@dataclass(frozen=True)
class ActingConfig:
    speech: str = ""  # the SHA-256 of the PL-TTS weights that it adapts
    text_width: int = AcousticConfig.text_width
    frame_width: int = AcousticConfig.frame_width
    emotions: Sequence[str] = EMOTIONS
    rank: int = 8
    actors: int = 96  # the most that it can learn from


def time_mean(x: Tensor, weight: Tensor) -> Tensor:
    """(batch, 1, channels) from (batch, time, channels), by a (batch, time, 1) weight."""
    return (x * weight).sum(1, keepdim=True) / weight.sum(1, keepdim=True).clamp(min=1e-6)


class ProsodyChange(nn.Module):
    """A sum of changes, each weighted by its amount. With every amount at zero it is exactly zero."""

    def __init__(self, amounts: int) -> None:
        super().__init__()
        self.stem = nn.Linear(6, _TOKEN_WIDTH)
        self.blocks = conv_stack(_TOKEN_WIDTH, 2, dropout=0.1)
        self.out = ZeroLinear(_TOKEN_WIDTH, 2 * amounts)

    def forward(self, prosody: Tensor, mask: Tensor, amounts: Tensor) -> Tensor:
        """What to add to (batch, tokens, 3) prosody, for (batch, amounts). Energy is left to the decoder."""
        before = mask.cumsum(1)
        count = before[:, -1:]
        place = [before / count, (before / _EDGE_TOKENS).tanh(), ((count - before) / _EDGE_TOKENS).tanh()]
        features = torch.cat([prosody - time_mean(prosody, mask), *place], -1)
        hidden = norm(self.blocks(self.stem(features), None, mask))
        # Scaled down, so that a step of the optimiser moves a change by little more than it moves the bias.
        changes = self.out(hidden / _TOKEN_WIDTH**0.5).float().unflatten(-1, (2, -1))
        return F.pad((changes * amounts[:, None, None]).sum(-1), (0, 1))


class Adapters(nn.Module):
    """Several low-rank adapters of one linear layer, side by side."""

    def __init__(self, layer: nn.Linear, count: int, rank: int) -> None:
        super().__init__()
        self.rank = rank
        self.down = nn.Parameter(torch.randn(count * rank, layer.in_features) / layer.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(layer.out_features, count * rank))

    def forward(self, x: Tensor, amounts: Tensor) -> Tensor:
        """What they add to the layer's output, for (batch, ..., inputs) and (batch, count) amounts."""
        gates = amounts.repeat_interleave(self.rank, 1).view(len(x), *[1] * (x.dim() - 2), -1)
        return F.linear(F.linear(x, self.down) * gates, self.up)


class Acting(Model):
    """After the emotions' adapters comes one for the actors' room. That, and all under `actor`, serve only training."""

    kind = "pl-tts-emotions"
    Config = ActingConfig

    def __init__(self, config: ActingConfig) -> None:
        super().__init__()
        self.config = config
        decoder = Decoder(config.text_width, config.frame_width)  # only for the shapes of its layers
        layers = {name: layer for name, layer in decoder.named_modules() if isinstance(layer, nn.Linear)}
        self.layer_names = list(layers)
        self.adapters = nn.ModuleList(Adapters(each, len(config.emotions) + 1, config.rank) for each in layers.values())
        self.prosody = ProsodyChange(len(config.emotions))
        self.actor_prosody = ProsodyChange(1)
        self.actor_styles = nn.Parameter(torch.zeros(config.actors, STYLE_SIZE))
        self.actor_spectra = nn.Parameter(torch.zeros(config.actors, 1, MELS))
        self.actor_echo = nn.Parameter(torch.tensor([0.0, *torch.linspace(-3, -8, 19)]))  # log power, frame by frame

    def adapters_for(self, amounts: Tensor) -> dict[str, Tensor]:
        """One adapter for each of the decoder's layers, which is the mix of (1, emotions) amounts."""
        gates = F.pad(_STRENGTH * amounts, (0, 1)).repeat_interleave(self.config.rank, 1)
        tensors = {}
        for name, adapters in zip(self.layer_names, self.adapters, strict=True):
            tensors[f"{name}.up"] = adapters.get_parameter("up") * gates
            tensors[f"{name}.down"] = adapters.get_parameter("down")
        return tensors
