"""One call of a method that is marked for export."""

import hashlib
import json
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from studio.runtime.onnx import int8
from studio.runtime.trees import map_tensors, tensors_in

_PRETRAINED_SETTINGS = ("model_type", "num_attention_heads", "hidden_act", "layer_norm_eps")


class MethodCall(NamedTuple):
    network: nn.Module
    method: str
    arguments: tuple[Any, ...]  # tensors, also inside tuples and lists

    @property
    def tensors(self) -> list[Tensor]:
        return tensors_in(self.arguments)

    @property
    def function(self) -> Any:
        """The method as it was written."""
        return getattr(type(self.network), self.method).__wrapped__

    @property
    def graph_name(self) -> str:
        """The same for all networks of these sizes, whatever their weights and however long the input."""
        modules = list(self.network.modules())
        sizes = {
            "weights": [(name, *weight.shape) for name, weight in self.network.named_parameters()],
            "inputs": [(len(x), x.dim()) for x in self.tensors],
            "int8": [int8.scheme_of(module) for module in modules if isinstance(module, nn.Linear)],
            "pretrained": [_settings_of(module) for module in modules if hasattr(module, "base_model_prefix")],
        }
        digest = hashlib.sha256(json.dumps(sizes).encode()).hexdigest()
        return f"{self.function.__qualname__}-{digest[:12]}"

    def in_torch(self) -> Any:
        return self.function(self.network, *self.arguments)

    def on(self, tensors: list[Tensor]) -> "MethodCall":
        """The same call with other tensors."""
        given = iter(tensors)
        return self._replace(arguments=map_tensors(lambda _: next(given), self.arguments))

    def on_zeros(self, shapes: list[list[int]]) -> "MethodCall":
        return self.on([torch.zeros(shape, dtype=x.dtype) for shape, x in zip(shapes, self.tensors, strict=True)])


def _settings_of(pretrained: nn.Module) -> list[object]:
    return [getattr(pretrained.config, name, None) for name in _PRETRAINED_SETTINGS]
