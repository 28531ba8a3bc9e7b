"""What comes back from an outside system: its sound, checked, or its failure, with no secret in it."""

import os
import re
import threading
from collections.abc import Callable
from concurrent.futures import Future
from math import ceil
from numbers import Real
from typing import Any

import numpy as np

from studio.audio import Samples
from studio.core.errors import StudioError

LOWEST_RATE = 4000  # Hz
HIGHEST_RATE = 384_000
SHORTEST = 0.02  # seconds
LONGEST = 3600
_MOST_CHANNELS = 8
_TIMED_CHARACTERS = 500  # a timeout is for this much text
_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD", re.I)


def checked_sound(result: Any) -> tuple[Samples, int]:
    """Mono float samples and their rate, from an array, a tensor or a list, of floats or of PCM."""
    if not isinstance(result, tuple | list) or len(result) != 2:
        raise StudioError(f"It must return (samples, rate), not {type(result).__name__}.")
    rate = _checked_rate(result[1])
    array = _checked_array(result[0])
    seconds = max(array.shape) / rate if array.size else 0
    if not SHORTEST <= seconds <= LONGEST:
        raise StudioError(f"Its sound lasts {seconds:.3g} seconds, and must last from {SHORTEST} to {LONGEST:,}.")
    if not np.isfinite(array).all():
        raise StudioError("Some of its samples are not numbers (NaN or infinity).")
    if array.dtype.kind == "u":  # unsigned PCM is silent at the middle of its range
        array = array - 2.0 ** (8 * array.itemsize - 1)
    channel_axis = int(np.argmin(array.shape))
    mono = array.mean(channel_axis) if array.ndim == 2 else array.astype(np.float64)
    full_scale = max(np.abs(mono).max(), 1)
    return (mono / full_scale).astype(np.float32), rate


def _checked_rate(rate: Any) -> int:
    if not isinstance(rate, Real):
        raise StudioError(f"It must return (samples, rate), in that order, and its rate is {type(rate).__name__}.")
    if not LOWEST_RATE <= float(rate) <= HIGHEST_RATE or rate % 1:
        raise StudioError(f"Its rate must be a whole number from {LOWEST_RATE:,} to {HIGHEST_RATE:,} Hz, not {rate}.")
    return int(float(rate))


def _checked_array(samples: Any) -> np.ndarray:
    """Numbers in one dimension, or in two if there are several channels."""
    if hasattr(samples, "detach"):  # a tensor
        if samples.is_floating_point():
            samples = samples.float()
        samples = samples.detach().cpu()
    try:
        array = np.atleast_1d(np.squeeze(samples))
    except ValueError as error:
        raise StudioError("Its samples are pieces of different lengths. Join them into one array.") from error
    if array.dtype.kind not in "fiu":
        raise StudioError(f"Its samples must be real numbers, not {array.dtype.name}.")
    if array.ndim > 2 or (array.ndim == 2 and min(array.shape) > _MOST_CHANNELS):
        raise StudioError(f"Its samples have the shape {array.shape}, which is not that of a waveform.")
    return array


def without_secrets(message: str, *secrets: str) -> str:
    """One short line, less the given secrets and those of the environment."""
    hidden = {value for name, value in os.environ.items() if _SECRET_NAME.search(name) and len(value) >= 8}
    for secret in sorted(filter(None, hidden | set(secrets)), key=len, reverse=True):
        message = message.replace(secret, "[hidden]")
    line = " ".join(message.split())
    return line if len(line) <= 400 else line[:399] + "…"


def in_background[T](call: Callable[[], T]) -> "Future[T]":
    """Runs on a thread that can be given up on: unlike a pool's, it does not hold the program open."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def seconds_allowed(timeout: float, text: str) -> float:
    return timeout * ceil(len(text) / _TIMED_CHARACTERS)


def too_slow(seconds: float) -> StudioError:
    return StudioError(f"It gave no answer in {seconds:g} seconds. If it is only slow, raise its `timeout`.")
