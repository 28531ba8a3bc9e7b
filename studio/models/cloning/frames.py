"""What fine-tuning learns from: the speaker's own frames, and those on which it must stay close to the frozen model."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import torch
from torch import Tensor

from studio.audio.spectral import MEL_PER_DB
from studio.models.samples import Sample
from studio.nn.acoustic import Acoustic, Decoded, Renderer
from studio.nn.blocks import fold, take, unfold
from studio.nn.prosody import measure_prosody
from studio.nn.timbre import HEARD_BANDS

_CLEAR_DB = 6.0  # above the noise floor
_LEAST_PRESERVED = 0.1  # the prior's weight in bins that the clips can teach


class Frames(NamedTuple):
    """Utterances end to end, as far as the frozen layers take them. A batch is a stretch of this."""

    hidden: Tensor  # (1, frames / 2, width)
    pitch: Tensor  # (1, frames, 1)
    mel: Tensor
    weight: Tensor  # of each bin

    @classmethod
    def of(cls, acoustic: Acoustic, style: Tensor, *utterance: Tensor) -> "Frames":
        """From one utterance's tokens, durations, mel and pitch."""
        tokens, durations, mel, pitch = (x.to(style.device)[None] for x in utterance)
        with torch.autocast("cpu", enabled=False):
            prosody = measure_prosody(mel, pitch, durations)
        frames = torch.arange(mel.shape[1], device=mel.device)[None]
        hidden, _ = acoustic.renderer.decoder.spread(acoustic.text(tokens), prosody, durations, frames, style)
        return cls(hidden, pitch[..., None], mel, torch.ones_like(mel))

    @classmethod
    def joined(cls, pieces: Iterable["Frames"]) -> "Frames":
        return cls(*(torch.cat(x, 1) for x in zip(*pieces, strict=True)))

    def stretch(self, first: Tensor, length: int) -> "Frames":
        """`first` counts pairs of frames, and the stretch goes round the end."""
        pairs = (first[:, None] + torch.arange(length // 2, device=first.device)) % self.hidden.shape[1]
        return Frames(take(self.hidden, pairs), *(unfold(take(fold(x), pairs)) for x in self[1:]))

    def decode(self, renderer: Renderer, style: Tensor) -> Decoded:
        return renderer.decoder.voice(self.hidden, self.pitch[..., 0], style)


def audible(mel: Tensor, floor: Tensor) -> Tensor:
    """From 0 for a bin that this noise would cover, to 1 for one that stands clear of it."""
    return ((mel - floor.to(mel.device)) / (_CLEAR_DB * MEL_PER_DB)).clamp(0, 1)


def speaker_frames(network: Any, samples: list[Sample], style: Tensor) -> Frames:
    pieces = []
    for sample in samples:
        tokens = torch.tensor(network.config.token_ids(sample.utterance.phonemes))
        durations = torch.tensor(sample.utterance.durations)
        piece = Frames.of(network.acoustic, style, tokens, durations, sample.mel, sample.pitch)
        weight = audible(piece.mel, sample.floor)
        weight[..., HEARD_BANDS:] = 0  # the extender makes these, and the adapters are better spent on the rest
        pieces.append(piece._replace(weight=weight))
    return Frames.joined(pieces)


def as_prior(frames: Frames, renderer: Renderer, style: Tensor, samples: list[Sample]) -> Frames:
    """What the frozen model makes of some frames, weighted most where the clips' noise would cover it."""
    mean = frames.decode(renderer, style).mean
    floor = torch.stack([sample.floor for sample in samples]).mean(0)
    return frames._replace(mel=mean, weight=1 - (1 - _LEAST_PRESERVED) * audible(mean, floor))
