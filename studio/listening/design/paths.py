"""The owner's own audio: folders, zips, and paths that must stay within what was handed over."""

import os
import shutil
import tempfile
import unicodedata
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path, PurePath, PurePosixPath

from studio.audio.files import EXTENSIONS
from studio.core.errors import StudioError

MAX_MEMBERS = 50_000
MAX_UNPACKED_BYTES = 8 * 10**9
_MAX_RATIO = 100  # of unpacked to packed size; zipping barely halves speech
_ALWAYS_FINE_BYTES = 20 * 10**6


def item_key(name: str) -> str:
    """What two names must share to match. Letter case, accent encoding and a number's leading zeros do not count."""
    key = unicodedata.normalize("NFC", name).strip().casefold()
    if key.isdecimal():
        return key.lstrip("0") or "0"
    return key


def is_audio(name: str | Path) -> bool:
    return str(name).lower().endswith(EXTENSIONS)


def is_clutter(path: PurePath) -> bool:
    """Whether this is hidden, or is something that an operating system leaves in folders."""
    return any(part.startswith(".") or part in ("__MACOSX", "Thumbs.db", "desktop.ini") for part in path.parts)


def contents(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not is_clutter(PurePath(path.name)))


def innermost(folder: Path) -> Path:
    """Looks through folders that only wrap another, as zipping a folder leaves them."""
    inside = contents(folder)
    while len(inside) == 1 and inside[0].is_dir() and not inside[0].is_symlink():
        folder = inside[0]
        inside = contents(folder)
    return folder


def unpack(archive: Path, scratch: Path) -> Path:
    """Extracts a zip into a new folder under `scratch`, unless it reaches outside it or is far larger than it looks."""
    target = Path(tempfile.mkdtemp(dir=scratch))
    try:
        with zipfile.ZipFile(archive) as zipped:
            members = zipped.infolist()
            allowed = min(MAX_UNPACKED_BYTES, _ALWAYS_FINE_BYTES + _MAX_RATIO * archive.stat().st_size)
            if len(members) > MAX_MEMBERS or sum(member.file_size for member in members) > allowed:
                raise StudioError(
                    f"{archive.name} would unpack to over {allowed // 10**6} MB or {MAX_MEMBERS} files. "
                    "Zip only the study's clips."
                )
            for member in members:
                _extract(zipped, member, target, archive.name)
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError) as error:
        raise StudioError(f"{archive.name} cannot be unpacked ({error}). Zip it again, with no password.") from error
    return innermost(target)


def path_inside(folder: Path, name: str) -> Path | None:
    """Where a file that came with this relative path belongs, unless the path leads out of the folder."""
    relative = PurePosixPath(name.replace("\\", "/"))
    path = folder / relative
    if ".." in relative.parts or not path.is_relative_to(folder):
        return None
    return path


def _extract(zipped: zipfile.ZipFile, member: zipfile.ZipInfo, target: Path, archive: str) -> None:
    path = path_inside(target, member.filename)
    if path is None:
        raise StudioError(f"{archive} holds {member.filename}, which lies outside it. Zip the folder again.")
    # The other methods are unpacked without regard to the declared size.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise StudioError(f"{archive} uses an unusual compression. Zip it again with the standard one, Deflate.")
    if member.filename.endswith(("/", "\\")) or is_clutter(path.relative_to(target)):
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipped.open(member) as source, open(path, "xb") as file:
        shutil.copyfileobj(source, file)


@dataclass(frozen=True)
class Sources:
    """Where a design's paths lead."""

    base: Path  # what relative paths start from
    scratch: Path  # where zips are unpacked
    confined: bool = True  # whether paths must stay under `base`

    def path(self, name: str) -> Path:
        try:
            return self._checked(self.base / os.path.expanduser(name.replace("\\", "/")), name)
        except (OSError, ValueError, RuntimeError) as error:
            raise StudioError(f"{name!r} is not a usable path. Correct it.") from error

    def _checked(self, path: Path, name: str) -> Path:
        resolved = path.resolve()
        if self.confined and not any(resolved.is_relative_to(root.resolve()) for root in (self.base, self.scratch)):
            raise StudioError(f"{name} lies outside the study's own folder. Put it beside the study file.")
        if not (resolved.is_file() or resolved.is_dir()):
            raise StudioError(f"{name} was not found. Correct the path, or add the file.")
        return path

    def folder(self, name: str) -> list[Path]:
        """What a folder or a zip holds."""
        path = self.path(name)
        try:
            folder = innermost(path) if path.is_dir() else unpack(path, self.scratch)
            return [self._checked(each, each.name) for each in contents(folder)]
        except OSError as error:
            raise StudioError(f"{name} cannot be read ({error.strerror}). Check its permissions.") from error
