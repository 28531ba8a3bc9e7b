"""Other people's code runs in a process of its own, which can be ended if it hangs and replaced if it crashes.

Whatever processes that code has started end with it.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import psutil

from studio.core.errors import StudioError
from studio.systems.results import checked_sound, in_background, too_slow, without_secrets


class Loaded(NamedTuple):
    """What a loader makes inside the worker."""

    speak: Callable[..., Any]
    takes: frozenset[str]
    weights: str


class Worker:
    """Serves one call at a time. `takes` and `weights` are those of the code that it loaded last."""

    def __init__(self, loader: Callable[[], Loaded], folder: Path, load_seconds: float) -> None:
        self._loader = loader
        self._folder = folder
        self._load_seconds = load_seconds
        self._process: subprocess.Popen[bytes] | None = None
        self._end: Callable[[], object] = lambda: None
        self._lock = threading.Lock()
        self.takes = frozenset[str]()
        self.weights = ""

    def start(self) -> None:
        if self._is_running() and self.weights:
            return
        with self._lock:
            self._start()

    def speak(self, text: str, inputs: dict[str, Any], seconds: float) -> Any:
        if not self._lock.acquire(timeout=seconds):
            raise too_slow(seconds)
        try:
            self._start()
            return self._ask((text, inputs), seconds)
        finally:
            self._lock.release()

    def _is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def _start(self) -> None:
        if self._is_running():
            return
        self._end()  # one that died between calls may have left children
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"import {__name__} as worker; worker.serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=self._folder,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            start_new_session=True,  # Ctrl-C is the studio's to handle
        )
        self._end = weakref.finalize(self, _end, self._process)
        self.weights = ""
        try:
            self.takes, self.weights = self._ask(self._loader, self._load_seconds)
        except StudioError:
            self._end()
            raise

    def _ask(self, message: object, seconds: float) -> Any:
        process: Any = self._process

        def exchange() -> Any:
            _send(process.stdin, message)
            return pickle.load(process.stdout)

        try:
            answer = in_background(exchange).result(seconds)
        except TimeoutError:
            self._end()
            raise too_slow(seconds) from None
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            self._end()
            raise StudioError(f"Its process ended with code {process.returncode}.") from error
        if isinstance(answer, StudioError):
            raise answer
        return answer


def _end(process: "subprocess.Popen[bytes]") -> None:
    if process.poll() is None:
        _kill_descendants(process.pid)
    _kill_group(process.pid)
    process.kill()
    process.wait()


def _kill_descendants(pid: int) -> None:
    """This finds those that have left the worker's process group, and all of them on Windows, which has none."""
    with suppress(psutil.Error):
        for child in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                child.kill()


def _kill_group(pid: int) -> None:
    """This finds those whose parent has ended, as after a crash."""
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):  # nobody is left in it
            os.killpg(pid, signal.SIGKILL)


def _send(pipe: BinaryIO, message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def serve() -> None:
    """The worker's side. What its code prints goes to the terminal, and it ends when the studio does."""
    # The pipes move to new descriptors, so that the code can neither read nor print into them.
    requests = os.fdopen(os.dup(0), "rb")
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    loaded: Loaded | None = None

    def receive() -> Any:
        try:
            return pickle.load(requests)
        except EOFError:
            _kill_descendants(os.getpid())
            _kill_group(os.getpid())
            os._exit(0)

    waiting = in_background(receive)
    while True:
        request = waiting.result()
        waiting = in_background(receive)  # so that the studio's end is noticed even while the code hangs
        answer: object
        try:
            if loaded is None:  # the first request is the loader
                loaded = request()
                answer = loaded.takes, loaded.weights
            else:
                text, inputs = request
                answer = checked_sound(loaded.speak(text, **inputs))
        except StudioError as error:
            answer = StudioError(without_secrets(str(error)))
        except BaseException as error:  # sys.exit too
            for line in traceback.format_exc().splitlines():
                print(without_secrets(line), file=sys.stderr)
            answer = StudioError(f"{type(error).__name__}: {without_secrets(str(error))}")
        sys.stdout.flush()
        _send(answers, answer)
