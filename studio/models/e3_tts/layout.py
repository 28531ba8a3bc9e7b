"""How a text and a known part of the waveform are laid on E3-TTS's canvas."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

CHARACTERS = "_^ abcdefghijklmnopqrstuvwxyz,;:'?!.-*"  # padding, edge, ..., a hidden character
HIDDEN = len(CHARACTERS) - 1
MAX_FRAMES = 1092  # the paper's 10.92 s
MAX_CHARACTERS = 192  # with the two edges
COARSE = 4  # frames in one step of the U-Net's coarsest level


def spell(text: str, network: Any) -> tuple[list[int], list[int], list[int]]:
    """The characters between two edges, BERT's subwords, and the subword that each character belongs to."""
    encoded = network.tokenizer(text, return_offsets_mapping=True)
    owners = [0] * (len(text) + 1) + [len(encoded["input_ids"]) - 1]
    for index, (start, end) in enumerate(encoded["offset_mapping"]):
        owners[start + 1 : end + 1] = [index] * (end - start)
    return network.config.token_ids(text.lower()), encoded["input_ids"], owners


class CanvasLayout(NamedTuple):
    """Each is (batch, 3): the start of the span to generate, its end, and the end of the utterance.

    Outside the span the waveform is known. In plain synthesis the span is everything.
    """

    characters: Tensor
    frames: Tensor

    def places(self, count: int) -> Tensor:
        """(batch, count): the frame near which each character is expected, if each stretch is read evenly."""
        index = torch.arange(count, device=self.frames.device)[None, :, None] + 0.5
        lengths = _stretch_lengths(self.characters)[:, None]
        starts = self.characters[:, None] - lengths
        progress = ((index - starts) / lengths.clamp(min=1)).clamp(0, 1)  # through each of the three stretches
        return (progress * _stretch_lengths(self.frames)[:, None]).sum(-1)

    def known(self, canvas: int) -> Tensor:
        """(batch, canvas), true where the waveform is given."""
        frame = torch.arange(canvas, device=self.frames.device)
        start, end, total = self.frames.split(1, 1)
        return (frame < start) | ((frame >= end) & (frame < total))


def _stretch_lengths(ends: Tensor) -> Tensor:
    return ends.diff(prepend=torch.zeros_like(ends[:, :1]))
