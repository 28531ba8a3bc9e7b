"""Files that are made once and kept, so that only the first visitor waits for them."""

import hashlib
import shutil
import threading
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from studio.core.checkpoint import WEIGHTS
from studio.core.files import file_digest
from studio.core.progress import OnProgress, Progress
from studio.server.failures import explained

_GLANCE_SECONDS = 0.25


class Shelf:
    """A file belongs to one set of weights. Those of any other are deleted."""

    def __init__(self, folder: Path, checkpoints: Path) -> None:
        self._root = folder
        self._checkpoints = checkpoints
        self._locks: dict[str, threading.Lock] = {}

    def file(self, recipe: object, suffix: str, write: Callable[[Path], object], progress: OnProgress) -> Path:
        """The file of a recipe, which `write` makes atomically if it is not there. Whoever comes second waits."""
        name = _digest(repr(recipe)) + suffix
        lock = self._locks.setdefault(name, threading.Lock())
        while not lock.acquire(timeout=_GLANCE_SECONDS):
            progress(Progress(0.0, "Someone else asked for this first, and it is being made"))
        try:
            with explained():
                path = self._folder / name
                if not path.exists():
                    write(path)
            return path
        finally:
            lock.release()

    @cached_property
    def _folder(self) -> Path:
        weights = [file_digest(path) for path in sorted(self._checkpoints.glob(f"*/{WEIGHTS}"))]
        folder = self._root / _digest(" ".join(weights))
        for other in self._root.glob("*"):
            if other != folder:
                shutil.rmtree(other, ignore_errors=True)
        return folder


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
