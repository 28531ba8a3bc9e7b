"""Finding the takes in a job's result, whatever its shape."""

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import fields, is_dataclass, replace
from typing import Any

from studio.audio.take import Take


def each_take(value: Any, change: Callable[[Take], Take]) -> Any:
    """The value with every take in it changed, however deep. One that holds no take is returned as it is."""
    if isinstance(value, Take):
        return change(value)
    parts: dict[Any, Any]
    if is_dataclass(value) and not isinstance(value, type):
        parts = {field.name: getattr(value, field.name) for field in fields(value) if field.init}
    elif isinstance(value, Mapping | list | tuple):
        parts = dict(value.items() if isinstance(value, Mapping) else enumerate(value))
    else:
        return value
    changed = {key: each_take(part, change) for key, part in parts.items()}
    if all(changed[key] is part for key, part in parts.items()):
        return value
    if isinstance(value, list | tuple):
        return getattr(value, "_make", type(value))(changed.values())
    if isinstance(value, dict):  # a subclass keeps what else it holds
        (kept := copy(value)).update(changed)
        return kept
    return changed if isinstance(value, Mapping) else replace(value, **changed)
