"""Runs jobs on ZeroGPU, where the card exists only inside a forked worker that may serve several visitors in turn."""

import logging
import multiprocessing
import os
import queue
import threading
from collections.abc import Callable, Generator, Mapping
from contextlib import closing
from functools import cache
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING, Any

from studio.core.errors import StudioError
from studio.core.progress import Progress, ignore
from studio.server.failures import Failure, Stopped, explained

if TYPE_CHECKING:
    from studio.engine.studio import Studio

CPU_NOTE = "Made on the CPU, because no GPU was free or your GPU quota is spent."
_VARIABLE = "SPACES_ZERO_GPU"
_MakeStudio = Callable[[str], "Studio"]  # given a device
_Messages = Generator[Any, None, None]  # a job's progress, and then its result or its StudioError


class NoGPU(Exception):
    """The platform refused or lost the job, so the CPU should do it."""


def on_zero_gpu() -> bool:
    return os.environ.get(_VARIABLE, "").lower() in ("1", "t", "true")


class ZeroGPU:
    """Make it before the server starts: the platform looks for GPU functions then."""

    def __init__(self, make_studio: _MakeStudio, device: str) -> None:
        """`make_studio` must be one that can be pickled."""
        import spaces

        self._make_studio = make_studio
        studio = cache(make_studio)  # called only in workers. Voices are values, so one leaves no trace for the next.

        def work(job: str, arguments: dict[str, Any], seconds: int) -> _Messages:
            yield from _messages_of(lambda: studio(device), job, arguments)

        self._work = spaces.GPU(duration=lambda job, arguments, seconds: seconds)(work)

    def run(self, job: str, arguments: Mapping[str, Any], seconds: int) -> Any:
        def messages(sent: dict[str, Any]) -> _Messages:
            try:
                yield from self._work(job, sent, seconds)
            except Exception as error:  # one class stands for a spent quota, no free card and a dead worker
                logging.getLogger(__name__).warning("ZeroGPU did not run %s: %s", job, getattr(error, "title", error))
                raise NoGPU from error

        return _result_of(messages, arguments)

    def run_in_subprocess(self, job: str, arguments: Mapping[str, Any]) -> Any:
        """Trains on the CPU, in a fresh process that `spaces` has not patched.

        In this one, `spaces` claims a card, which an optimiser then reaches for. A backward pass also counts the CUDA
        devices, after which a forked worker could not use its own.
        """

        def messages(sent: dict[str, Any]) -> _Messages:
            context = multiprocessing.get_context("spawn")
            ours, theirs = context.Pipe(duplex=False)
            process = context.Process(target=_run_in_child, args=(self._make_studio, job, sent, theirs), daemon=True)
            process.start()
            theirs.close()
            try:
                while isinstance(message := ours.recv(), Progress):
                    yield message
                yield message
            except EOFError:
                raise Failure("Fine-tuning on the CPU broke off. Try again, or with fewer clips.") from None
            finally:
                process.kill()
                process.join()
                ours.close()

        return _result_of(messages, arguments)


def _run_in_child(make_studio: _MakeStudio, job: str, arguments: dict[str, Any], pipe: Connection) -> None:
    os.environ.update({_VARIABLE: "false", "CUDA_VISIBLE_DEVICES": ""})
    for message in _messages_of(lambda: make_studio("cpu"), job, arguments):
        pipe.send(message)


def _result_of(start: Callable[[dict[str, Any]], _Messages], arguments: Mapping[str, Any]) -> Any:
    """A callback cannot be pickled, so progress comes back as messages and is reported from here."""
    progress = arguments.get("progress", ignore)
    picklable = {name: value for name, value in arguments.items() if name != "progress"}
    with closing(start(picklable)) as messages:
        for message in messages:  # read to the end, or `spaces` would not keep the worker for the next job
            if isinstance(message, Progress):
                progress(message)
    if isinstance(message, StudioError):
        raise message
    return message


def _messages_of(studio: Callable[[], "Studio"], job: str, arguments: dict[str, Any]) -> _Messages:
    """Runs a job. A StudioError is sent as a result, because `spaces` drops the message of what is raised."""
    messages: queue.SimpleQueue[Any] = queue.SimpleQueue()
    stopped = threading.Event()

    def report(progress: Progress) -> None:
        if stopped.is_set():
            raise Stopped
        messages.put(progress)

    def run() -> None:
        try:
            with explained():
                messages.put(getattr(studio(), job)(**arguments, progress=report))
        except BaseException as error:  # whatever ends this thread, its reader must not wait for ever
            messages.put(error)

    thread = threading.Thread(target=run)
    thread.start()
    try:
        while isinstance(message := messages.get(), Progress):
            yield message
        if isinstance(message, BaseException) and not isinstance(message, StudioError):
            raise message
        yield message
    finally:
        stopped.set()
        thread.join()
