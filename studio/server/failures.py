"""Turns the machine's own failures into messages that say what to do, and keeps its folders out of them."""

import errno
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from studio.core.errors import StudioError
from studio.core.paths import CHECKPOINTS, data_home
from studio.systems import SystemFailed

# From a root, a drive or a network share, up to the last separator.
_FOLDERS = re.compile(r"""(?<![\w:/\\.<])(?:[A-Za-z]:|\\)?[/\\](?:[^\s/\\'"()<>]+[/\\]+)+""")


class Failure(StudioError):
    """The fault is the server's, and not the request's."""


class Stopped(Exception):
    """What a callback raises to end its job at the caller's wish."""


@contextmanager
def explained() -> Iterator[None]:
    """Turns a full disk or a lack of memory into a `Failure`."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise Failure("The studio's disk is full. Its owner must free some space; then try again.") from error
    except (MemoryError, RuntimeError) as error:
        if not _is_out_of_memory(error):
            raise
        if torch := sys.modules.get("torch"):
            torch.cuda.empty_cache()
        raise Failure(
            "The studio ran out of memory. Try a shorter text or recording, or start it with --device cpu."
        ) from None  # the traceback would keep the failed job's tensors alive


def _is_out_of_memory(error: Exception) -> bool:
    """CUDA, Apple's GPU and the CPU's allocator each raise a RuntimeError in their own words."""
    return isinstance(error, MemoryError) or "out of memory" in str(error) or "allocate memory" in str(error)


def is_servers_fault(error: BaseException) -> bool:
    return isinstance(error, Failure | SystemFailed) or not isinstance(error, StudioError)


def without_folders(message: str) -> str:
    """The message as a visitor may read it: each of the server's paths is cut down to its last part."""
    known = {str(path) for path in (data_home(), CHECKPOINTS.parent, Path.home(), tempfile.gettempdir(), sys.prefix)}
    for folder in sorted(known, key=len, reverse=True):
        if " " in folder:  # the pattern takes a space for the end of a path
            message = message.replace(folder, "/server/folder")
    return _FOLDERS.sub("", message)
