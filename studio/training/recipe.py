"""What the training loop needs to know about a model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import torch
from torch import Tensor

from studio.core.errors import StudioError
from studio.core.paths import CHECKPOINTS
from studio.models.extender import Extender
from studio.nn.acoustic import AcousticConfig
from studio.nn.checkpoint import Model
from studio.runtime.precision import trains_in_bfloat16
from studio.training.corpus import Corpus
from studio.training.degrade import Degrader
from studio.training.optimiser import Optimiser

Losses = dict[str, Tensor]


@dataclass
class Data:
    """What a recipe learns from. Nothing is read until the recipe asks for it."""

    folders: Sequence[Path]
    noise: Path | None
    device: torch.device
    config: AcousticConfig | None = None

    @cached_property
    def corpus(self) -> Corpus:
        if not self.folders:
            raise StudioError("This model learns from speech. Name a prepared corpus with --corpus.")
        return Corpus(self.folders, self.device, self.config)

    @cached_property
    def degrade(self) -> Degrader:
        return Degrader(self.corpus, self.noise)


class Recipe(ABC):
    Network: ClassVar[type[Model]]
    settings: ClassVar[dict[str, Any]] = {}  # of the network's config, where they differ from its defaults
    rate: ClassVar[float] = 1.5e-3
    gpu_batch: ClassVar[int] = 128
    cpu_batch: ClassVar[int] = 8
    compiles: ClassVar[bool] = True  # whether its blocks go through `torch.compile` on a GPU
    continues: ClassVar[bool] = False  # whether it needs a trained model, whose voices it keeps
    captures: ClassVar[bool] = True  # whether its whole step can be a CUDA graph
    int8: ClassVar[bool] = False  # for the checkpoint; resuming always has the full weights
    full_band: ClassVar[bool] = False  # whether narrow recordings are extended before it learns from them
    buckets: Sequence[int] = (0,)  # batches of different shapes, taken in this order
    critic: Model | None = None  # learns from the loss named "critic", and from no other

    def __init__(self, model: Any, data: Data, batch: int) -> None:
        self.model = model
        self.data = data
        self.batch = batch
        self.device = data.device
        if self.full_band:
            data.corpus.extend(Extender.load(CHECKPOINTS / Extender.kind).frozen(self.device))

    @classmethod
    def build(cls, settings: dict[str, Any]) -> Model:
        try:
            config = cls.Network.Config(**cls.settings | settings)
        except TypeError as error:
            known = ", ".join(field.name for field in fields(cls.Network.Config))
            raise StudioError(f"This model has no such setting ({error}). It has: {known}.") from error
        return cls.Network(config)

    def optimisers(self, rate: float) -> list[Optimiser]:
        """The model's, then the critic's if there is one."""
        return [Optimiser(self.model, rate)]

    def autocast(self) -> torch.autocast:
        enabled = trains_in_bfloat16(self.device)
        return torch.autocast(self.device.type, torch.bfloat16, enabled=enabled, cache_enabled=False)

    def chance(self, share: float, *shape: int) -> Tensor:
        """A random mask of that shape, of which about `share` is true."""
        return torch.rand(shape, device=self.device) < share

    def dropout_mask(self, share: float, *shape: int) -> Tensor:
        """`chance` while the model trains, and all false while it is validated."""
        return self.chance(share if self.model.training else 0.0, *shape)

    @abstractmethod
    def losses(self, bucket: int, held_out: bool) -> Losses:
        """Draws a batch and returns its weighted losses. Shapes are fixed, and nothing is read back to the host."""

    def finish(self) -> None:  # noqa: B027
        """Stores in the model what is worked out rather than learned, such as its voices. Runs before each save."""
