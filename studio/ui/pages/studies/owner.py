"""The guard on every task of these pages."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from studio.ui.tasks import Task


def owner_only(work: Callable[..., str | None]) -> Callable[..., str | None]:
    """Makes a task's work refuse anyone but the owner, before it does anything."""

    @wraps(work)
    def guarded(task: Task, *values: Any) -> str | None:
        task.app.require_owner(task.request)
        return work(task, *values)

    return guarded
