"""The guard on every task of these pages."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from studio.ui.tasks import Task


def owners(work: Callable[..., str | None]) -> Callable[..., str | None]:
    @wraps(work)
    def guarded(task: Task, *values: Any) -> str | None:
        task.app.require_owner(task.request)
        return work(task, *values)

    return guarded
