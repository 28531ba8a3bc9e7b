"""One engine shared by many callers."""

import inspect
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import TYPE_CHECKING, Any

from studio.errors import StudioError
from studio.hosting.access import Caller
from studio.hosting.failures import explained
from studio.hosting.limits import Limits, Rate
from studio.hosting.turns import Lane

if TYPE_CHECKING:
    from studio.engine import Studio

_JOBS = {"speak", "compare", "prosody", "examine", "adapt", "transcribe", "edit", "resynthesize", "trace"}
_FACTS = {"device", "device_name", "device_note", "models", "voices", "pretrained"}


class Host:
    def __init__(self, make_studio: Callable[[], "Studio"], limits: Limits) -> None:
        self.limits, self.rate = limits, Rate()
        # Fine-tuning has a lane of its own, so that it never holds up speech.
        self.speech, self.tuning = Lane(2, limits), Lane(1, limits)
        self.state = "warming"  # then "ready", or "degraded" if a model failed to load
        self._make_studio = make_studio
        self._studio: Studio | None = None
        self._lock = threading.Lock()

    @property
    def studio(self) -> "Studio":
        with self._lock:
            if self._studio is None:
                self._studio = self._make_studio()
            return self._studio

    def warm(self) -> None:
        """Loads each system by itself, so that a broken one leaves the others."""
        state = "ready"
        for model in self.studio.models:
            try:
                with explained():
                    self.studio.warm([model])
            except StudioError as error:
                logging.getLogger(__name__).warning("%s is unavailable: %s", model, error)
                state = "degraded"
        self.state = state

    def spend(self, caller: Caller) -> None:
        if not caller.owner:
            limits = self.limits
            self.rate.spend({caller.name: limits.jobs_per_minute, caller.address: limits.address_jobs_per_minute})

    def run(self, caller: Caller, method: str, /, *args: Any, **kwargs: Any) -> Any:
        arguments = self._admit(caller, method, args, kwargs)
        tunes = method == "adapt" and arguments.get("steps") != 0
        with self._turn(self.tuning if tunes else self.speech, caller), explained():
            return getattr(self.studio, method)(**arguments)

    def stream(self, caller: Caller, /, *args: Any, **kwargs: Any) -> Iterator[Any]:
        """Takes one turn for each piece, so that a long text lets others through and a stalled page holds no slot."""
        arguments = self._admit(caller, "stream", args, kwargs)
        pieces, started = self.studio.stream(**arguments), False
        while True:
            with self._turn(self.speech, caller, started), explained():
                if (piece := next(pieces, None)) is None:
                    return
            started = True
            yield piece

    def _admit(self, caller: Caller, method: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        arguments = inspect.signature(getattr(self.studio, method)).bind(*args, **kwargs).arguments
        self.spend(caller)
        if not caller.owner:
            self.limits.check(arguments)
        return arguments

    def _turn(self, lane: Lane, caller: Caller, admitted: bool = False) -> AbstractContextManager[None]:
        return nullcontext() if caller.owner else lane.turn(caller.name, caller.address, admitted)


class HostedStudio:
    """Stands in for `Studio` on behalf of one caller."""

    def __init__(self, host: Host, caller: Caller) -> None:
        self._host, self._caller = host, caller

    def __getattr__(self, name: str) -> Any:
        if name == "stream":
            return partial(self._host.stream, self._caller)
        if name in _JOBS:
            return partial(self._host.run, self._caller, name)
        if name in _FACTS:
            return getattr(self._host.studio, name)
        raise AttributeError(f"{name} is not offered to visitors")
