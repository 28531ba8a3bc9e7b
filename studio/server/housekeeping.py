"""What a running server does by the clock: it deletes departed visitors' data, and keeps count of its use."""

import logging
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from studio.core.files import sweep_partials
from studio.server.context import AppContext
from studio.server.gradio.privacy import PrivateCache
from studio.server.memory import release_freed

_ROUND_SECONDS = 10.0


@dataclass
class _Chore:
    name: str
    work: Callable[[], object]
    every: float = 0.0  # seconds; with 0 it is done in each round
    due: float = 0.0
    failing: bool = False

    def do_if_due(self) -> None:
        """A failure costs this chore one turn, and the other chores nothing. A run of failures is logged once."""
        now = time.monotonic()
        if now < self.due:
            return
        self.due = now + self.every
        try:
            self.work()
        except Exception:
            if not self.failing:
                logging.getLogger(__name__).exception("%s failed", self.name)
            self.failing = True
        else:
            self.failing = False


def keep_house(app: AppContext, cache: PrivateCache, closed: threading.Event) -> None:
    """Returns when the server has `closed`."""
    chores = [
        _Chore("Measuring temporary files", lambda: app.usage.note_temporary_bytes(app.visits.size)),
        _Chore("Deleting the data of visitors who have left", lambda: _forget_departed(app, cache)),
        _Chore("Deleting stray copies of files", cache.delete_strays),
        _Chore("Measuring what is stored", lambda: app.usage.note_stored_bytes(_folder_bytes(app.home)), every=3600),
        _Chore("Saving the day's use", app.usage.save, every=60),
        _Chore("Releasing memory", release_freed),
    ]
    _Chore("Deleting half-written files", lambda: sweep_partials(app.home)).do_if_due()
    while not closed.wait(min(_ROUND_SECONDS, app.limits.linger_seconds / 2)):
        for chore in chores:
            chore.do_if_due()


def _forget_departed(app: AppContext, cache: PrivateCache) -> None:
    departed = app.visits.sweep()
    cache.forget_sessions(session for visit in departed for session in visit.sessions)
    app.host.job_rate.forget_idle()
    app.host.request_rate.forget_idle()
    if any(visit.voices for visit in departed):
        app.voice_store.clear_memory()
        app.host.forget_voices()


def _folder_bytes(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):  # it was deleted under the walk
                total += Path(parent, name).stat().st_size
    return total
