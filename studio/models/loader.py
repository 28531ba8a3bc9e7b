"""The checkpoints of one studio, each loaded on first use and never changed."""

import copy
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

import torch

from studio.core.cache import Cache
from studio.core.checkpoint import Checkpoint, read_checkpoint
from studio.nn.checkpoint import Model
from studio.runtime.cuda_graphs import GraphPool
from studio.runtime.precision import reduce_weights

M = TypeVar("M", bound=Model)
T = TypeVar("T")
_RECENT_VOICES = 16


class ModelLoader:
    """A checkpoint is asked for by its role, which is the name of its folder unless `replacing` names another."""

    def __init__(self, folder: Path, device: torch.device) -> None:
        self.folder = folder
        self.device = device
        self.graphs = GraphPool(device)  # of all its models, which last as long as it does
        self.recent = Cache(_RECENT_VOICES)  # what has been worked out for the last few cloned voices
        self._replaced: dict[str, Path] = {}
        self._loaded = Cache()
        self._made = Cache()

    def replacing(self, folders: Mapping[str, Path]) -> "ModelLoader":
        """ModelLoader with other checkpoints in some roles. A network that both use is loaded once."""
        other = copy.copy(self)
        other._replaced = {**self._replaced, **folders}
        other._made = Cache()
        return other

    def checkpoint(self, role: str) -> Checkpoint:
        folder = self._replaced.get(role, self.folder / role)
        return self._loaded.get(folder, lambda: read_checkpoint(folder))

    def network(self, kind: type[M], role: str, exact: bool = False) -> M:
        """Unless it is `exact`, it must be run inside `precision.reduced_precision`."""
        folder = self.checkpoint(role).folder

        def load() -> M:
            network = kind.load(folder).frozen(self.device)
            if not exact:
                reduce_weights(network, self.device)
            return network

        return self._loaded.get((kind.__name__, folder), load)

    def get(self, kind: Callable[..., T], *settings: str) -> T:
        """The one `kind(loader, *settings)` of these parts."""
        return self._made.get((kind, settings), lambda: kind(self, *settings))
