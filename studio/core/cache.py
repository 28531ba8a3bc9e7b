"""State that threads share, and that survives a fork, as ZeroGPU makes one while other threads are speaking."""

import os
import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any

_CACHES: "weakref.WeakSet[Cache]" = weakref.WeakSet()


def fork_safe_lock() -> threading.Lock:
    """A lock that a fork waits for, so that the child never finds it held. Make one for a module, not for each call."""
    lock = threading.Lock()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)
    return lock


_LOCK = fork_safe_lock()  # guards every cache's tables, and is never held while a value is made


class Cache:
    """Makes each value once, however many threads ask, and without holding up those who ask for another."""

    def __init__(self, limit: int | None = None) -> None:
        self._limit = limit
        self._values: OrderedDict[Hashable, Any] = OrderedDict()
        self._making: dict[Hashable, threading.Lock] = {}
        _CACHES.add(self)

    def clear(self) -> None:
        with _LOCK:
            self._values.clear()

    def get[T](self, key: Hashable, make: Callable[[], T]) -> T:
        with _LOCK:
            if key in self._values:
                self._values.move_to_end(key)
                return self._values[key]
            making = self._making.setdefault(key, threading.Lock())
        try:
            with making:
                value = self._values.get(key)  # another thread may have made it meanwhile
                if value is None:
                    value = make()
                with _LOCK:
                    self._values[key] = value
                    if self._limit and len(self._values) > self._limit:
                        self._values.popitem(last=False)
                return value
        finally:
            self._making.pop(key, None)


def _forget_other_threads() -> None:
    """A child process has only the thread that forked, so the others' locks would never be released."""
    for cache in _CACHES:
        cache._making.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_other_threads)
