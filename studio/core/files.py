"""Writing files: checking a name before the work starts, and writing so that no half-written file is ever found."""

import hashlib
import os
import re
import secrets
import shutil
import stat
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path

import psutil

from studio.core.errors import StudioError

_WINDOWS = os.name == "nt"
_PARTIAL = re.compile(r"\.(?:(\d{1,9})-)?[0-9a-f]{16}\.partial")  # the number is the writing process
_WAITS = (0.01, 0.05, 0.2, 0.5, 1.0)  # seconds
_NOT_ON_WINDOWS = re.compile(r'[<>:"/\\|?*\x00-\x1f]|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d) *(\.|$))', re.IGNORECASE)


def portable_name(name: str) -> str:
    """A name that one file or folder can have on every system. Two names may give the same one."""
    return _NOT_ON_WINDOWS.sub("_", name) or "_"


def check_suffix(path: Path, suffixes: Collection[str]) -> None:
    if path.suffix.lower() not in suffixes:
        raise StudioError(f"{path.name or path} has no known extension. End it with one of {', '.join(suffixes)}.")


def prepare_output(path: str | PathLike[str], suffixes: Collection[str] = ()) -> Path:
    """Call this before the work. It refuses a file that could not be written afterwards, and creates its folder."""
    path = Path(path)
    if suffixes:
        check_suffix(path, suffixes)
    if _WINDOWS and portable_name(path.name) != path.name:
        raise StudioError(f"Windows does not allow the name {path.name}. Use another.")
    with write_errors_explained(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):
            path.stat()  # fails for a name that is too long
        if path.is_dir():
            raise StudioError(f"{path} is a folder. Name a file inside it.")
        if path.exists() and not os.access(path, os.W_OK):
            raise StudioError(f"{path} is read-only. Name another file.")
        if not _is_stream(path):
            trial = _partial_beside(path.resolve())
            trial.write_bytes(b"")
            trial.unlink()
    sweep_partials(path.parent, below=False)
    return path


def write_file(path: str | PathLike[str], content: bytes | memoryview | str) -> Path:
    """`write_atomically` for content in memory. A failure raises `StudioError`. Text is written as UTF-8."""
    path = Path(path)
    data = content.encode() if isinstance(content, str) else content
    with write_errors_explained(path):
        write_atomically(path, lambda partial: partial.write_bytes(data))
    return path


def write_atomically(path: Path, write: Callable[[Path], object]) -> None:
    """A reader, or a run that was killed, finds the old file or the new one and never half of either.

    A file that is replaced keeps its permissions, and a new one gets the usual ones, whatever `write` gave it.

    A bucket mounted by hf-mount takes a file only from start to end, through one handle, so `write` must not seek
    or reopen it. In that mount's default mode the file is in the bucket when this returns. With its advanced writes
    the upload has only been scheduled.
    """
    if _is_stream(path):
        write(path)
        return
    path = path.resolve()  # a link goes on pointing at the file
    new_folders = [folder for folder in path.parents if not folder.exists()]
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = _partial_beside(path)
    try:
        if _is_private(path):
            partial.touch(mode=0o600)  # so that a secret cannot be read while it is written
        write(partial)
        _sync(partial)
        with suppress(OSError):  # some file systems have no permissions
            _set_permissions(partial, path)
        _replace(partial, path)
    except BaseException:
        with suppress(OSError):
            partial.unlink()
        raise
    for entry in (path, *new_folders):
        with suppress(OSError):  # Windows and some mounts cannot do it for a folder
            _sync(entry.parent)


def move_file(source: Path, path: Path) -> None:
    """Puts a finished file in place, with no copy unless `path` is a pipe or a link to another folder."""
    if _is_stream(path) or path.resolve().parent != source.resolve().parent:
        write_atomically(path, lambda partial: _copy(source, partial))
        source.unlink()
        return
    with suppress(OSError):  # there may be no file to replace
        shutil.copymode(path, source)
    _replace(source, path.resolve())


def _copy(source: Path, path: Path) -> None:
    """`shutil.copyfile` refuses a pipe."""
    with open(source, "rb") as original, open(path, "wb") as copy:
        shutil.copyfileobj(original, copy)


def sweep_partials(folder: Path, below: bool = True) -> None:
    """Removes the half-written files that killed processes left in a folder and, unless told not to, below it."""
    for path in folder.glob("**/.*.partial" if below else ".*.partial"):
        with suppress(OSError):
            if _is_abandoned(path):
                path.unlink()


def file_digest(path: Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def write_errors_explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        cause = "a file has its folder's name" if isinstance(error, FileExistsError) else getattr(error, "strerror", "")
        raise StudioError(
            f"{path.name} cannot be written ({cause or error}). Check its name, its folder and the free space."
        ) from error


def _is_stream(path: Path) -> bool:
    """A pipe or a device, which must be written to and never replaced."""
    return path.is_fifo() or path.is_char_device()


def _partial_beside(path: Path) -> Path:
    return path.with_name(f".{os.getpid()}-{secrets.token_hex(8)}.partial")


def _is_private(path: Path) -> bool:
    """Whether it exists, and only its owner may use it."""
    return path.exists() and not path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)


def _set_permissions(partial: Path, path: Path) -> None:
    if path.exists():
        shutil.copymode(path, partial)
    elif _is_private(partial):
        # safetensors renames a private temporary file into place. An empty file shows what a new one usually gets
        # here, since the umask cannot be read without changing it for every thread.
        trial = _partial_beside(path)
        trial.touch()
        try:
            shutil.copymode(trial, partial)
        finally:
            trial.unlink()


def _is_abandoned(path: Path) -> bool:
    named = _PARTIAL.fullmatch(path.name)
    if not named:
        return False  # it is another program's
    process = named[1]
    return process is None or not _may_be_writing(int(process), path)


def _may_be_writing(process: int, partial: Path) -> bool:
    """A process that began after the file was written has only inherited the writer's number, as in a container."""
    try:
        return bool(psutil.Process(process).create_time() < partial.stat().st_mtime + 1)
    except psutil.Error:
        return psutil.pid_exists(process)


def _sync(path: Path) -> None:
    # Windows syncs only a handle that may write, and hf-mount refuses one unless the file is emptied.
    handle = os.open(path, os.O_RDWR if _WINDOWS else os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)


def _replace(partial: Path, path: Path) -> None:
    """Windows refuses while a reader or a virus scanner has either file open, which seldom lasts."""
    if _WINDOWS:
        for seconds in _WAITS:
            with suppress(PermissionError):
                return os.replace(partial, path)
            time.sleep(seconds)
    os.replace(partial, path)
