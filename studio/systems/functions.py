"""A Python function, or a transformers pipeline, as a system. The loaders run in its worker."""

import asyncio
import hashlib
import inspect
import os
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from importlib import import_module, util
from pathlib import Path
from types import ModuleType
from typing import Any

from studio.core.errors import StudioError
from studio.core.files import file_digest
from studio.systems.protocol import OutsideSource
from studio.systems.results import seconds_allowed
from studio.systems.worker import Loaded, Worker

_LOAD_SECONDS = 120
_DOWNLOAD_SECONDS = 1800


class _WorkerSource(OutsideSource):
    def __init__(self, loader: Callable[[], Loaded], folder: Path, timeout: float, load_seconds: float) -> None:
        self._new_worker = partial(Worker, loader, folder, max(timeout, load_seconds))
        self._workers: dict[int, Worker] = {}
        self._timeout = timeout
        self._has_tried_loading = False

    @property
    def _worker(self) -> Worker:
        """Each process has its own, since a fork must not share its parent's pipes."""
        return self._workers.setdefault(os.getpid(), self._new_worker())

    def _loaded(self) -> Worker:
        """The worker, started if it can be. Code that fails to load takes no inputs, and says why when called."""
        has_failed = self._has_tried_loading and not self._worker.weights
        if not has_failed:
            with suppress(StudioError):
                self.load()
        return self._worker

    def load(self) -> None:
        try:
            self._worker.start()
        finally:
            self._has_tried_loading = True

    def weights(self, language: str) -> str:
        return self._loaded().weights

    def speak(self, text: str, **inputs: Any) -> tuple[Any, int]:
        return self._worker.speak(text, inputs, seconds_allowed(self._timeout, text))


class FunctionSource(_WorkerSource):
    """A function is given those inputs that it has parameters for."""

    CAN_TAKE = frozenset({"voice", "style", "seed", "speed", "steps", "phonemes"})

    def __init__(
        self, module: Path | str, function: str, folder: Path, timeout: float, clones: bool, weights: Path | None
    ) -> None:
        super().__init__(partial(_load_function, module, function, weights), folder, timeout, _LOAD_SECONDS)
        self.paths = tuple(path for path in (module, weights) if isinstance(path, Path))
        self._clones = clones

    @property
    def takes(self) -> frozenset[str]:  # type: ignore[override]
        takes = self._loaded().takes
        return takes | {"clone"} if self._clones and "voice" in takes else takes


class PipelineSource(_WorkerSource):
    kind = "pipeline"
    takes = frozenset({"seed"})
    longest = 200  # such models are trained on sentences, and some cut a longer text short

    def __init__(self, model: Path | str, folder: Path, timeout: float) -> None:
        super().__init__(partial(_load_pipeline, str(model)), folder, timeout, _DOWNLOAD_SECONDS)
        self.paths = (model,) if isinstance(model, Path) else ()


def _digest(files: Iterable[Path], label: str = "") -> str:
    return hashlib.sha256(" ".join([label, *map(file_digest, sorted(files))]).encode()).hexdigest()


def _import(place: Path | str) -> ModuleType:
    """A module, from its file or by its name."""
    if isinstance(place, str):
        sys.path.insert(0, str(Path.cwd()))
        return import_module(place)
    sys.path.insert(0, str(place.parent))
    spec: Any = util.spec_from_file_location(place.stem, place)
    module = util.module_from_spec(spec)
    sys.modules.setdefault(place.stem, module)
    spec.loader.exec_module(module)
    return module


def _load_function(place: Path | str, name: str, weights: Path | None) -> Loaded:
    module = _import(place)
    function = getattr(module, name, None)
    if not callable(function):
        raise StudioError(f"{module.__name__} has no function called {name}.")
    parameters = list(inspect.signature(function).parameters.values())[1:]  # the first is the text
    required = {parameter.name for parameter in parameters if parameter.default is parameter.empty}

    def speak(text: str, **inputs: Any) -> Any:
        """Where nothing is asked for, a parameter's default holds."""
        arguments = {key: value for key, value in inputs.items() if value is not None or key in required}
        made = function(text, **arguments)
        return asyncio.run(made) if inspect.iscoroutine(made) else made

    files = [Path(inspect.getfile(module))]
    if weights:
        files += [weights, *weights.rglob("*")]
    takes = FunctionSource.CAN_TAKE & {parameter.name for parameter in parameters}
    return Loaded(speak, takes, weights=_digest(filter(Path.is_file, files), label=name))


def _load_pipeline(model: str) -> Loaded:
    # Left on, `use_kernels` would download native code from the hub as soon as the model is on a GPU. The variable
    # reaches what a pipeline loads by itself, such as SpeechT5's vocoder, and holds only in this worker.
    os.environ["USE_HUB_KERNELS"] = "NO"
    loading = {"use_kernels": False}
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    pipeline = transformers.pipeline("text-to-speech", model, model_kwargs=loading)  # type: ignore[call-overload]

    def speak(text: str, seed: int) -> tuple[Any, int]:
        transformers.set_seed(seed % 2**32)
        made = pipeline(text)
        return made["audio"], made["sampling_rate"]

    folder = Path(str(transformers.utils.cached_file(model, "config.json"))).parent
    return Loaded(speak, PipelineSource.takes, _digest([*folder.glob("*.safetensors"), *folder.glob("*.bin")]))
