"""Sharing the cores with ONNX Runtime and with other programs."""

import math
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from queue import SimpleQueue

import torch

from studio.core.cache import fork_safe_lock
from studio.core.progress import OnProgress, Progress

_SETTING = fork_safe_lock()


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    """Torch shares each of the calling thread's operations among this many. Other threads keep their number."""
    with _SETTING:
        usual = torch.get_num_threads()
        if count != usual:
            torch.set_num_threads(count)
            # That also became the number for threads yet to start. Another thread can put it back, and leave ours.
            restorer = threading.Thread(target=torch.set_num_threads, args=(usual,))
            restorer.start()
            restorer.join()
    try:
        yield
    finally:
        if count != usual:
            torch.set_num_threads(usual)


def side_by_side[T](
    jobs: Sequence[Callable[[OnProgress], T]], report: Callable[[int, Progress], None], device: torch.device
) -> list[T]:
    """Gives each job its own share of a CPU's cores, where they need never wait for each other.

    With too few cores, or on another device, they take turns. `report` is given a job's place and its progress, in the
    calling thread. An error from it stops them all.
    """
    share = torch.get_num_threads() // len(jobs)
    if device.type != "cpu" or not share:
        return [job(partial(report, index)) for index, job in enumerate(jobs)]
    steps: SimpleQueue[tuple[int, Progress] | None] = SimpleQueue()
    stopped = threading.Event()

    def run(index: int) -> T:
        def relay(step: Progress) -> None:
            if stopped.is_set():
                raise CancelledError
            steps.put((index, step))

        try:
            with torch_threads(share):
                return jobs[index](relay)
        finally:
            steps.put(None)

    with ThreadPoolExecutor(len(jobs)) as pool:
        results = [pool.submit(run, index) for index in range(len(jobs))]
        try:
            for _ in jobs:
                for step in iter(steps.get, None):
                    report(*step)
        finally:
            stopped.set()
    return [result.result() for result in results]


@cache
def shorten_spinning() -> None:
    """Makes torch's threads sleep between operations, where they would spin for milliseconds.

    Beside any other work that spinning makes small models up to twenty times slower. GNU OpenMP reads GOMP_SPINCOUNT
    only as torch loads, but it also cuts the spinning short once it has more threads than there are processors. So
    idle teams of threads are parked until it has.
    """
    helpers = torch.get_num_threads() - 1
    if sys.platform != "linux" or not helpers:
        return
    teams = math.ceil(len(os.sched_getaffinity(0)) / helpers)
    for _ in range(teams - 1):
        started = threading.Event()
        threading.Thread(target=_park, args=(started,), name="parked OpenMP team", daemon=True).start()
        started.wait()


def _park(started: threading.Event) -> None:
    try:
        torch.ones(1 << 17)  # large enough to be shared out
    finally:
        started.set()
    threading.Event().wait()
