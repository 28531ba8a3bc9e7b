"""Each visitor's temporary files: one folder apiece, capped, and deleted after they leave."""

import secrets
import shutil
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from studio.core.errors import StudioError
from studio.server.visitors.limits import MB, Busy, Limits

_PREFIX = "tts-studio-files-"
_EMPTY_VISIT_SHARE = 0.02  # of the usual lingering. Any request can start a visit, so an empty one is not kept long.


@dataclass(eq=False)
class Visit:
    folder: Path
    has_cookie: bool  # without one, a file's unguessable address is all that can protect it
    signed_in: bool = False
    sessions: set[str] = field(default_factory=set)  # Gradio's, one for each page load
    lexicon: str = ""  # their pronunciation list, as typed
    counted_on: str = ""  # the last day on which it was counted as a visitor
    voices: list[Path] = field(default_factory=list)  # files that are never evicted
    files: dict[Path, int] = field(default_factory=dict)  # sizes, least recently used first
    reserved: int = 0  # bytes on their way
    needed: Counter[Path] = field(default_factory=Counter)  # by running jobs
    connections: int = 0
    seen: float = field(default_factory=time.monotonic)

    @property
    def size(self) -> int:
        return sum(self.files.values()) + self.reserved


class Visits:
    def __init__(self, limits: Limits) -> None:
        _clear_abandoned()
        self.root = Path(tempfile.mkdtemp(prefix=f"{_PREFIX}{psutil.Process().pid}-")).resolve()
        self.folder = self.root / "visits"  # the rest of `root` is Gradio's cache
        self._limits = limits
        self._by_key: dict[str, Visit] = {}
        self._lock = threading.RLock()

    def __len__(self) -> int:
        return len(self._by_key)

    @property
    def size(self) -> int:
        with self._lock:
            return sum(visit.size for visit in self._by_key.values())

    def get(self, cookie: str | None, session: str | None = None) -> Visit:
        """The visit of a cookie or, without one, of a load of the page. With neither it is a new one."""
        key = f"cookie {cookie}" if cookie else f"session {session or secrets.token_hex(16)}"
        with self._lock:
            if key not in self._by_key:
                self._by_key[key] = Visit(self.folder / secrets.token_hex(16), has_cookie=bool(cookie))
            self._by_key[key].seen = time.monotonic()
            return self._by_key[key]

    def is_signed_in(self, cookie: str | None) -> bool:
        visit = self._by_key.get(f"cookie {cookie}") if cookie else None
        return visit is not None and visit.signed_in

    def may_read(self, visit: Visit, path: Path) -> bool:
        holder = self._holder(path)
        return holder is not None and (holder is visit or not holder.has_cookie)

    def join(self, visit: Visit, session: str) -> None:
        """Ties a Gradio session, with its state and its stream of results, to the first visitor who used it."""
        with self._lock:
            others = (other for other in self._by_key.values() if other is not visit and other.has_cookie)
            if any(session in other.sessions for other in others):
                raise StudioError("This page belongs to another visit. Reload it.")
            visit.sessions.add(session)

    @contextmanager
    def hold(self, visit: Visit, paths: Iterable[Path] = ()) -> Iterator[None]:
        """Keeps a visit, and the files that its job reads, from being deleted."""
        with self._lock:
            holders = {path: self._holder(path) for path in paths}
            held = [(holder, path) for path, holder in holders.items() if holder]
            visit.connections += 1
            for holder, path in held:
                holder.needed[path] += 1
                holder.files[path] = holder.files.pop(path)  # it is now the most recently used
        try:
            yield
        finally:
            with self._lock:
                visit.connections -= 1
                visit.seen = time.monotonic()
                for holder, path in held:
                    holder.needed -= Counter([path])
                    holder.seen = visit.seen

    @contextmanager
    def new_folder(self, visit: Visit, size: int, *, owner: bool) -> Iterator[Path]:
        """Makes room for `size` bytes and gives a folder to write them in. A failure leaves nothing behind."""
        folder = visit.folder / secrets.token_hex(8)
        allowance = self._limits.disk_bytes if owner else self._limits.visitor_bytes
        with self._lock:
            self._make_room(visit, size, allowance)
            visit.reserved += size
        written = {}
        try:
            folder.mkdir(parents=True)
            yield folder
            written = {path: path.stat().st_size for path in folder.rglob("*") if path.is_file()}
        finally:
            if not written:
                shutil.rmtree(folder, ignore_errors=True)
            with self._lock:
                visit.reserved -= size
                visit.files.update(written)

    def discard(self, visit: Visit, path: Path) -> None:
        with self._lock:
            del visit.files[path]
            path.unlink(missing_ok=True)
            for folder in path.parents:
                if folder == visit.folder or not folder.exists() or any(folder.iterdir()):
                    break
                folder.rmdir()

    def sweep(self) -> list[Visit]:
        """Deletes the data of everybody who has left, and returns their visits."""
        with self._lock:
            keys = [key for key, visit in self._by_key.items() if self._has_left(visit)]
            gone = [self._by_key.pop(key) for key in keys]
            # This takes in what an earlier sweep could not delete, as on Windows while a file is open.
            left = set(self.folder.glob("*")) - {visit.folder for visit in self._by_key.values()}
        for folder in left:
            shutil.rmtree(folder, ignore_errors=True)
        return gone

    def discard_all(self, visit: Visit) -> None:
        for path in list(visit.files):
            self.discard(visit, path)

    def close(self) -> None:
        shutil.rmtree(self.root, ignore_errors=True)

    def _has_left(self, visit: Visit) -> bool:
        if visit.connections or visit.needed:
            return False
        linger = self._limits.linger_seconds
        if not (visit.files or visit.sessions or visit.signed_in or visit.counted_on):
            linger *= _EMPTY_VISIT_SHARE
        return time.monotonic() - visit.seen > linger

    def _holder(self, path: Path) -> Visit | None:
        with self._lock:
            return next((visit for visit in self._by_key.values() if path in visit.files), None)

    def _make_room(self, visit: Visit, size: int, allowance: int) -> None:
        while visit.size + size > allowance:
            if size > allowance or not self._evict([visit]):
                raise StudioError(f"Your files would pass {allowance // MB} MB. Forget a voice or use smaller files.")
        while self.size + size > self._limits.disk_bytes:
            largest_first = sorted(self._by_key.values(), key=lambda other: -other.size)
            if not self._evict(largest_first):
                raise Busy("its temporary storage is full. Try again in a few minutes")

    def _evict(self, visits: Iterable[Visit]) -> bool:
        """Deletes the first file that can be spared, and returns whether there was one."""
        for visit in visits:
            for path in visit.files:
                if path not in visit.needed and path not in visit.voices:
                    self.discard(visit, path)
                    return True
        return False


def _clear_abandoned() -> None:
    """A killed server cannot delete its visitors' files, so the next one does."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}[0-9]*-*"):
        process_id = int(folder.name.removeprefix(_PREFIX).split("-")[0])
        if not psutil.pid_exists(process_id):
            shutil.rmtree(folder, ignore_errors=True)
