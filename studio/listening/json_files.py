"""Versioned JSON files that survive a kill. Each is written whole, since a mounted bucket has no locks or appends."""

import json
import os
import re
from pathlib import Path
from typing import Any

from studio.core.errors import StudioError
from studio.core.files import write_atomically

type Record = dict[str, Any]

# What reading raises when a file is absent, is not JSON, or is not an object with a `format`.
_DAMAGE = (FileNotFoundError, IsADirectoryError, ValueError, KeyError, AttributeError, TypeError, RecursionError)


class Damaged(StudioError):
    """A stored file is missing or is not what was written, so trying again will not help."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"{path.name} is missing or damaged. Restore it from a copy.")


def write_record(path: Path, record: Record, version: int = 1) -> None:
    """Returns once the record is on disk. A reader sees all of it or no file."""
    text = json.dumps({"format": version, **record}, indent=1, allow_nan=False)
    write_atomically(path, lambda partial: partial.write_bytes(text.encode()))


def read_record(path: Path, newest: int = 1) -> Record:
    """Reads a record of any format up to `newest`. Errors leave out the folder, since a visitor may see them."""
    try:
        record: Record = json.loads(path.read_bytes())
        version = record.pop("format")
    except _DAMAGE as error:
        raise Damaged(path) from error
    except OSError as error:
        raise StudioError(f"{path.name} cannot be read ({error.strerror}). Check the disk.") from error
    if version not in range(1, newest + 1):
        raise StudioError(
            f"{path.name} has format {version}, and this version reads up to {newest}. Update TTS Studio."
        )
    return record


def names_in(folder: Path, pattern: str = r"[^.].*") -> list[str]:
    """The names in a folder that match the pattern whole. A folder that is not there holds nothing."""
    try:
        return sorted(filter(re.compile(pattern).fullmatch, os.listdir(folder)))
    except (FileNotFoundError, NotADirectoryError):
        return []


def is_lasting(path: Path) -> bool:
    """Whether files here outlive a restart. A Space keeps only what lies on a mounted volume."""
    if not os.environ.get("SPACE_ID"):
        return True
    path = path.resolve()
    below_root = [path, *path.parents][:-1]
    return any(os.path.ismount(folder) for folder in below_root)


def require_lasting(path: Path) -> None:
    if not is_lasting(path):
        raise StudioError(
            "This Space's disk is wiped at every restart, and the answers would go with it. Mount a storage bucket "
            "in the Space's settings, and set the variable TTS_STUDIO_HOME to a folder on it."
        )
