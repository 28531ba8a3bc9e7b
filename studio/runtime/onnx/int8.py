"""Linear layers as ONNX Runtime runs them: with one byte a weight, and an input that is quantised at every call."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from studio.runtime.instructions import has_avx512
from studio.runtime.trees import as_float32

_SMALLEST = 64  # a matrix with a shorter side stays in float32: it costs little, and often holds a sensitive output
_WIDE_OUTPUT = 500_000  # weights of an output layer that is too costly in float32
_LOUD_CHANNELS = 8


def quantise(matrix: Tensor, steps: int = 127) -> tuple[Tensor, Tensor]:
    """One byte a weight, and a (rows, 1) scale."""
    scale = matrix.abs().amax(1, keepdim=True).clamp(min=1e-8) / steps
    return (matrix / scale).round().to(torch.int8), scale


def scheme_of(layer: nn.Linear) -> str:
    """How a graph multiplies by this layer.

    An output layer reads a stream in which a few channels are a hundred times the rest, and one scale drowns those.
    """
    is_output = getattr(layer, "is_output", False)
    if min(layer.weight.shape) < _SMALLEST or layer.bias is None:
        return "float32"
    if not is_output:
        return "int8"
    return "float32" if layer.weight.numel() < _WIDE_OUTPUT else f"int8 but for {_LOUD_CHANNELS} channels"


def operands(module: nn.Module) -> dict[str, Tensor]:
    """A module's own tensors, as a graph takes them."""
    own = dict(module.named_parameters(recurse=False)) | dict(module.named_buffers(recurse=False))
    own = {name: as_float32(x.detach()) for name, x in own.items()}
    if not isinstance(module, nn.Linear):
        return own
    weight = own.pop("weight")
    scheme = scheme_of(module)
    if scheme != "float32":
        # Without VNNI, the sum of two full-range products would overflow its 16 bits.
        steps, scale = quantise(weight, 127 if has_avx512("vnni") else 63)
        own |= {"steps": steps.T, "scale": scale[:, 0]}
    if scheme != "int8":
        own["matrix"] = weight.T
    return own


class ExportedLinear(nn.Module):
    """Takes a linear layer's place while a graph is exported."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.width = layer.in_features
        for name, tensor in operands(layer).items():
            self.register_buffer(name, tensor)

    def forward(self, x: Tensor) -> Tensor:
        assert x.shape[-1] == self.width  # which fixes that axis in the graph
        own = dict(self.named_buffers())
        if "steps" not in own:
            return x @ own["matrix"] + own["bias"] if "bias" in own else x @ own["matrix"]
        if "matrix" not in own:
            return _product(x, **own)
        matrix = own.pop("matrix")
        loud = x.abs().amax((0, 1)).topk(_LOUD_CHANNELS).indices  # these stay in float32, as in LLM.int8()
        rest = x * torch.ones(len(matrix)).scatter(0, loud, 0.0)
        return _product(rest, **own) + x.index_select(2, loud) @ F.embedding(loud, matrix)


def _product(x: Tensor, steps: Tensor, scale: Tensor, bias: Tensor) -> Tensor:
    inputs = (x, steps, scale, None, bias)
    shape = (*x.shape[:-1], len(bias))
    return torch.onnx.ops.symbolic(
        "com.microsoft::DynamicQuantizeMatMul", inputs, dtype=x.dtype, shape=shape, version=1
    )
