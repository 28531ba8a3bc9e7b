"""What the engine asks of a speaking model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import torch
from torch import Tensor

from studio.audio.take import Understood
from studio.models.loader import ModelLoader
from studio.systems.request import Request
from studio.text import LONGEST_CHUNK, Chunk


class Speech(NamedTuple):
    audio: Tensor  # (1, samples)
    times: Sequence[tuple[float, float]]  # the start and end of each of the chunk's words, in seconds
    levelled: bool = False  # some words' loudness was asked for, so the whole must not be levelled again


@dataclass(frozen=True)
class Synthesizer:
    """A model set up for one request: its voice and style are worked out once, and serve every chunk."""

    say: Callable[[Chunk, torch.Generator], Speech]
    voice: str
    inputs: tuple[str, ...] = ("text", "voice")
    notes: tuple[str, ...] = ()
    style: Mapping[str, Understood] = field(default_factory=dict)
    keeps_level: bool = False  # its loudness was asked for, so it is not matched to the others'
    longest: int = LONGEST_CHUNK  # characters in a chunk
    follows_words: bool = True  # whether it obeys a word's changes and a pronunciation that is given


class SpeechModel(ABC):
    def __init__(self, loader: ModelLoader) -> None:
        self.loader = loader
        self.device = loader.device

    @abstractmethod
    def synthesizer(self, request: Request) -> Synthesizer: ...
