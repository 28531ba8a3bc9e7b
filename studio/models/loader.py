"""The models of one studio, each loaded on first use and never changed."""

import copy
from collections.abc import Callable, Hashable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

import torch

from studio.audio.voice import Voice
from studio.core.cache import Cache
from studio.core.checkpoint import Checkpoint, read_checkpoint
from studio.core.errors import StudioError
from studio.core.paths import CHECKPOINTS
from studio.nn.checkpoint import Model
from studio.runtime.cuda_graphs import GraphPool
from studio.runtime.precision import reduce_weights
from studio.systems import System
from studio.systems.checkpoints import CheckpointSource
from studio.systems.declarations import DECLARATIONS

_RECENT_VOICES = 5
_KEPT_OF_A_VOICE = 12  # one comparison works out seven things


class ModelLoader:
    """A checkpoint is asked for by its role, which is the name of its folder unless `replacing` names another."""

    def __init__(self, folder: Path, device: torch.device) -> None:
        self.folder = folder
        self.device = device
        self.graphs = GraphPool(device)  # of all its models, which last as long as it does
        self._recent_voices = Cache(_RECENT_VOICES)
        self._networks = Cache()  # and checkpoints; these are shared with the loaders that `replacing` gives
        self._instances = Cache()
        self._replaced: dict[str, Path] = {}

    def model_of(self, system: System, language: str) -> Any:
        """The speaking model behind a system, with that system's checkpoints for the language."""
        if not isinstance(system.source, CheckpointSource):
            raise StudioError(f"{system.title} is not one of the papers' models. Choose one that is.")
        roles = system.source.roles(language)
        others = {role: folder for role, folder in roles.items() if folder != self.folder / role}
        loader = self._instances.get(tuple(others.items()), lambda: self.replacing(others)) if others else self
        return loader.model(system.source.kind)

    def model(self, name: str) -> Any:
        """The speaking model of a declaration. Its package is imported only now."""
        module, _, class_name = DECLARATIONS[name].model.partition(":")
        package = name.replace("-", "_")
        return self.get(getattr(import_module(f"studio.models.{package}.{module}"), class_name))

    def replacing(self, folders: Mapping[str, Path]) -> "ModelLoader":
        """A loader with other checkpoints in some roles. A network that both use is loaded once."""
        other = copy.copy(self)
        other._replaced = {**self._replaced, **folders}
        other._instances = Cache()
        return other

    def checkpoint(self, role: str) -> Checkpoint:
        folder = self._replaced.get(role, self.folder / role)
        return self._networks.get(folder, lambda: read_checkpoint(folder))

    def network[M: Model](self, kind: type[M], role: str, exact: bool = False) -> M:
        """Unless it is `exact`, it must be run inside `reduced_precision`."""
        folder = self.checkpoint(role).folder

        def load() -> M:
            network = kind.load(folder).frozen(self.device)
            if not exact:
                reduce_weights(network, self.device)
            return network

        key: tuple[type, Path] = (kind, folder)
        return self._networks.get(key, load)

    def shipped[M: Model](self, kind: type[M]) -> M:
        """A small network that is the same whatever the studio's checkpoints, and runs in full precision."""
        return self._networks.get(kind.kind, lambda: kind.load(CHECKPOINTS / kind.kind).frozen(self.device))

    def of_voice[T](self, voice: Voice, key: Hashable, make: Callable[[], T]) -> T:
        """What is worked out from a cloned voice's clips. It is kept for the last few voices."""
        return self._recent_voices.get(voice.clips_identity, lambda: Cache(_KEPT_OF_A_VOICE)).get(key, make)

    def forget_voices(self) -> None:
        self._recent_voices.clear()

    def get[T](self, kind: Callable[..., T], *settings: str) -> T:
        """This loader's one instance of `kind(loader, *settings)`."""
        return self._instances.get((kind, settings), lambda: kind(self, *settings))
