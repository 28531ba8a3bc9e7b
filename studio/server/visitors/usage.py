"""What the owner is told of the studio's use: a line in the log for each job, and counts by day. No text or audio."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from studio.core.errors import StudioError
from studio.core.files import write_file
from studio.server.failures import Stopped, is_servers_fault
from studio.server.visitors.access import Caller
from studio.server.visitors.limits import Busy

Outcome = Literal["done", "stopped", "refused", "busy", "error"]
_log = logging.getLogger(__name__)


class Day(BaseModel):
    format: Literal[1] = 1
    date: str  # in UTC, as 2027-01-31
    jobs: Counter[str] = Counter()  # by name
    outcomes: Counter[Outcome] = Counter()
    visitors: int = 0  # visits that asked for a job
    longest_queue: int = 0  # jobs, running and waiting
    longest_wait: float = 0.0  # seconds
    temporary_bytes: int = 0  # at their most
    stored_bytes: int = 0  # of voices, studies and votes, when last measured


@dataclass
class Timing:
    """Of one job, which adds its waits as it goes."""

    began: float = field(default_factory=time.monotonic)
    waited: float = 0.0
    queue_length: int = 0  # the longest that it met

    @contextmanager
    def waiting(self) -> Iterator[None]:
        joined = time.monotonic()
        try:
            yield
        finally:
            self.waited += time.monotonic() - joined


class Usage:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.RLock()
        self._days: dict[str, Day] = {}  # those that this process has added to
        self._saved: dict[str, str] = {}
        self._addresses: Counter[str] = Counter()  # today's, which never go to disk

    @contextmanager
    def job(self, name: str, caller: Caller) -> Iterator[Timing]:
        timing = Timing()
        outcome: Outcome = "done"
        try:
            yield timing
        except BaseException as error:
            outcome = _outcome(error)
            raise
        finally:
            self._count(name, caller, outcome, timing)

    def _count(self, name: str, caller: Caller, outcome: Outcome, timing: Timing) -> None:
        who = "owner" if caller.owner else "visitor"
        ran = time.monotonic() - timing.began - timing.waited
        _log.info("%s %s %s %s waited=%.2fs ran=%.2fs", name, outcome, who, caller.address, timing.waited, ran)
        with self._lock:
            day = self._today()
            day.jobs[name] += 1
            day.outcomes[outcome] += 1
            day.longest_queue = max(day.longest_queue, timing.queue_length)
            day.longest_wait = max(day.longest_wait, round(timing.waited, 2))
            if not caller.owner:
                self._addresses[caller.address] += 1
                if caller.visit.counted_on != day.date:
                    day.visitors += 1
                    caller.visit.counted_on = day.date

    def note_temporary_bytes(self, size: int) -> None:
        with self._lock:
            day = self._today()
            day.temporary_bytes = max(day.temporary_bytes, size)

    def note_stored_bytes(self, size: int) -> None:
        with self._lock:
            self._today().stored_bytes = size

    def days(self, most: int = 62) -> list[Day]:
        """The latest first."""
        with self._lock:
            self._today()
            saved = [path.stem for path in self._folder.glob("????-??-??.json")]
            dates = sorted({*self._days, *saved}, reverse=True)[:most]
            days = [self._days.get(date) or self._read(date) for date in dates]
            return [day.model_copy(deep=True) for day in days]

    def addresses(self, most: int = 20) -> list[tuple[str, int]]:
        """The addresses with the most jobs since midnight or the last start, with their counts."""
        with self._lock:
            self._today()
            return self._addresses.most_common(most)

    def save(self) -> None:
        with self._lock:
            texts = {date: day.model_dump_json() for date, day in self._days.items()}
        for date, text in texts.items():
            if text == self._saved.get(date):
                continue
            try:
                write_file(self._folder / f"{date}.json", text)
                self._saved[date] = text
            except StudioError as error:
                _log.warning("The use on %s is not saved yet: %s", date, error)

    def _today(self) -> Day:
        date = datetime.now(UTC).date().isoformat()
        if date not in self._days:
            self._days[date] = self._read(date)
            self._addresses.clear()
        return self._days[date]

    def _read(self, date: str) -> Day:
        path = self._folder / f"{date}.json"
        try:
            return Day.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            pass
        except (OSError, ValidationError):
            _log.warning("%s is damaged, so that day's counts start from nothing.", path)
        return Day(date=date)


def _outcome(error: BaseException) -> Outcome:
    if isinstance(error, Stopped | GeneratorExit):
        return "stopped"
    if is_servers_fault(error):
        return "error"
    return "busy" if isinstance(error, Busy) else "refused"
