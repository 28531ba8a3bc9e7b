"""Tensors inside tuples, lists and dicts."""

from collections.abc import Callable
from typing import Any

from torch import Tensor


def map_tensors(function: Callable[[Tensor], Any], tree: Any) -> Any:
    if isinstance(tree, dict):
        return {key: map_tensors(function, value) for key, value in tree.items()}
    if isinstance(tree, tuple | list):
        rebuild = getattr(tree, "_make", type(tree))  # a named tuple is made from an iterable by `_make`
        return rebuild(map_tensors(function, branch) for branch in tree)
    return function(tree) if isinstance(tree, Tensor) else tree


def tensors_in(tree: Any) -> list[Tensor]:
    found: list[Tensor] = []
    map_tensors(found.append, tree)
    return found


def as_float32(x: Tensor) -> Tensor:
    """Whole numbers and masks stay as they are."""
    return x.float() if x.is_floating_point() else x
