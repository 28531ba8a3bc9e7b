"""Fair queues in front of the models."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from studio.server.visitors.limits import Busy, Limits

# Hears a job's place (1 is next) again and again while it waits, then 0. It takes the job out by raising.
OnWaiting = Callable[[int], None]
_REPORT_SECONDS = 0.1


def unwatched(_: int) -> None:
    """The callback of a job whose place nobody is shown."""


@dataclass(frozen=True, eq=False)
class _Ticket:
    visitor: str
    address: str


class FairQueue:
    """Runs `slots` jobs at once, at most one of each visitor, going round the addresses and then their visitors."""

    def __init__(self, slots: int, limits: Limits) -> None:
        self._slots = slots
        self._limits = limits
        self._waiting: list[_Ticket] = []
        self._running: list[_Ticket] = []
        self._changed = threading.Condition()

    def __len__(self) -> int:
        return len(self._waiting) + len(self._running)

    @contextmanager
    def slot(
        self, visitor: str, address: str, *, admitted: bool = False, waiting: OnWaiting = unwatched
    ) -> Iterator[None]:
        """Waits for a slot. The rest of a job that is under way is `admitted`: a full queue does not refuse it."""
        ticket = _Ticket(visitor, address)
        waited = False
        with self._changed:
            if not admitted:
                self._admit(ticket)
            self._waiting.append(ticket)
        try:
            while place := self._place_or_start(ticket):
                waited = True
                waiting(place)
            if waited:
                waiting(0)
            yield
        finally:
            self._leave(ticket)

    def _admit(self, ticket: _Ticket) -> None:
        if sum(other.visitor == ticket.visitor for other in self._waiting) >= self._limits.waiting_per_visitor:
            raise Busy("your earlier jobs are still waiting. Let them finish")
        neighbours = sum(other.address == ticket.address for other in self._waiting)
        if neighbours >= self._limits.waiting_per_address or len(self._waiting) >= self._limits.waiting:
            raise Busy("the queue is full. Try again in a minute")

    def _place_or_start(self, ticket: _Ticket) -> int:
        """Waits a moment for a slot. Returns 0 if the job now has one, and otherwise its place."""
        with self._changed:
            if not self._changed.wait_for(lambda: self._next() is ticket, _REPORT_SECONDS):
                return self._order().index(ticket) + 1
            self._waiting.remove(ticket)
            self._running.append(ticket)
            self._changed.notify_all()
            return 0

    def _leave(self, ticket: _Ticket) -> None:
        with self._changed:
            if ticket in self._waiting:
                self._waiting.remove(ticket)
            else:
                self._running.remove(ticket)
                # A stable sort: whoever was just served goes to the back, behind their neighbours.
                self._waiting.sort(key=lambda other: (other.address == ticket.address, other.visitor == ticket.visitor))
            self._changed.notify_all()

    def _order(self) -> list[_Ticket]:
        held = Counter(ticket.address for ticket in self._running)
        return sorted(self._waiting, key=lambda ticket: held[ticket.address])

    def _next(self) -> _Ticket | None:
        if len(self._running) >= self._slots:
            return None
        served = {ticket.visitor for ticket in self._running}
        return next((ticket for ticket in self._order() if ticket.visitor not in served), None)
