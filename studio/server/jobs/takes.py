"""Finding the takes in a job's result, whatever its shape."""

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import fields, is_dataclass, replace
from typing import Any

from studio.audio.take import Take


def map_takes(value: Any, change: Callable[[Take], Take]) -> Any:
    """The value with every take in it changed, however deep. One that holds no take is returned as it is."""
    if isinstance(value, Take):
        return change(value)
    parts = _parts(value)
    changed = {key: map_takes(part, change) for key, part in parts.items()}
    if all(changed[key] is part for key, part in parts.items()):
        return value
    return _with_parts(value, changed)


def _parts(value: Any) -> dict[Any, Any]:
    """What a container holds, by field, key or index. Anything else holds nothing."""
    if is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in fields(value) if field.init}
    if isinstance(value, Mapping):
        return dict(value.items())
    if isinstance(value, list | tuple):
        return dict(enumerate(value))
    return {}


def _with_parts(container: Any, parts: dict[Any, Any]) -> Any:
    if hasattr(container, "_make"):  # a named tuple
        return container._make(parts.values())
    if isinstance(container, list | tuple):
        return type(container)(parts.values())
    if isinstance(container, dict):
        result = copy(container)  # so that a subclass keeps its attributes
        result.update(parts)
        return result
    if isinstance(container, Mapping):
        return parts
    return replace(container, **parts)
