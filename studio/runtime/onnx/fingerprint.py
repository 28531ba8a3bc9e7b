"""What a method computes, as a value that can be stored beside its graph.

The method runs once while each of its torch calls is noted, with its plain arguments and where its tensors came from.
So a changed constant or operation changes the fingerprint, while comments, names and the weights' values do not.
"""

import hashlib
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from studio.runtime.onnx.call import MethodCall
from studio.runtime.trees import as_float32, map_tensors, tensors_in

_PRETRAINED = "pretrained"


class Fingerprint(NamedTuple):
    steps: str  # a digest
    numbers: list[float]  # apart from the digest, since their last bits differ between processors

    def matches(self, other: "Fingerprint") -> bool:
        return self.steps == other.steps and np.allclose(self.numbers, other.numbers, 1e-5, 1e-6, equal_nan=True)


def fingerprint(call: MethodCall) -> Fingerprint:
    """It depends on the shapes of the call's tensors, and not on their values."""
    with torch.no_grad(), torch.autocast("cpu", enabled=False), _Tracer(call) as tracer:
        result = call.in_torch()
    tracer.steps.append(tracer.describe(result))
    return Fingerprint(hashlib.sha256("\n".join(tracer.steps).encode()).hexdigest(), tracer.numbers)


class _Tracer(TorchFunctionMode):
    """A tensor that follows from the inputs or the weights has a name. Any other is a constant, known by its values.

    Of a pretrained part only what goes in is noted: each release of transformers spells the same network differently.
    """

    def __init__(self, call: MethodCall) -> None:
        super().__init__()
        self.steps: list[str] = []
        self.numbers: list[float] = []
        self._weights = {x: name for name, x in (*call.network.named_parameters(), *call.network.named_buffers())}
        self._names = self._weights | {x: f"input {index}" for index, x in enumerate(call.tensors)}
        self._given_to_pretrained: set[Tensor] = set()

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs = dict(sorted((kwargs or {}).items()))
        # Some processors keep the weights in bfloat16, which must leave no trace.
        result = function(*map_tensors(as_float32, args), **map_tensors(as_float32, kwargs))
        given = tensors_in([args, kwargs])
        made = given[:1] if function.__name__ == "__setitem__" else tensors_in(result)
        if made and _called_by_transformers(sys._getframe(1)):
            self._note_pretrained(given, made)
        elif made and any(x in self._names for x in given):
            self.steps.append(_name_of(function) + self.describe([args, list(kwargs.items())]))
            for index, x in enumerate(made):
                self._names.setdefault(x, f"result {index} of step {len(self.steps)}")
        return result

    def _note_pretrained(self, given: list[Tensor], made: list[Tensor]) -> None:
        for x in given:
            is_ours = self._names.get(x) != _PRETRAINED and x not in self._weights
            if is_ours and x not in self._given_to_pretrained:
                self._given_to_pretrained.add(x)
                self.steps.append(f"into {_PRETRAINED}: {self.describe(x)}")
        for x in made:
            self._names.setdefault(x, _PRETRAINED)

    def describe(self, value: Any) -> str:
        if isinstance(value, tuple | list):
            return f"({', '.join(map(self.describe, value))})"
        if isinstance(value, float):
            self.numbers.append(value)
            return "a number"
        if not isinstance(value, Tensor):
            return repr(value)
        if value in self._names:
            return self._names[value]
        values = value.flatten().double()
        self.numbers.append(values.abs().mean().item())
        self.numbers.append((values * torch.linspace(0, 1, len(values))).mean().item())
        return f"a constant of shape {tuple(value.shape)}"


def _name_of(function: Any) -> str:
    is_property = function.__name__ == "__get__"
    return function.__self__.__name__ if is_property else function.__name__


def _called_by_transformers(frame: FrameType) -> bool:
    while frame.f_back and frame.f_globals["__name__"].startswith("torch."):
        frame = frame.f_back
    return frame.f_globals["__name__"].startswith("transformers.")
