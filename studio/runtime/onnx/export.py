"""From a call to its ONNX graph. As a program, it reads the call from one file and writes the graph to another."""

import copy
import logging
import sys
import warnings
from pathlib import Path
from typing import Any

import onnx
import torch
from onnxscript import ir, optimizer
from torch import Tensor, nn

from studio.runtime.onnx.call import MethodCall
from studio.runtime.onnx.fingerprint import fingerprint
from studio.runtime.onnx.graph import Graph
from studio.runtime.onnx.int8 import ExportedLinear
from studio.runtime.onnx.verify import TOLERANCE, relative_error
from studio.runtime.trees import tensors_in

_ROOT = "network."


class _Method(nn.Module):
    """What the exporter is shown: tensors in, and tensors out."""

    def __init__(self, call: MethodCall) -> None:
        super().__init__()
        self.network = copy.deepcopy(call.network).float()
        copied = call._replace(network=self.network)
        copied.in_torch()  # fills any caches with real tensors
        self.run = lambda tensors: copied.on(tensors).in_torch()
        for name, layer in list(self.network.named_modules()):
            if isinstance(layer, nn.Linear):
                self.network.set_submodule(name, ExportedLinear(layer))

    def forward(self, tensors: list[Tensor]) -> list[Tensor]:
        return tensors_in(self.run(tensors))


@torch.no_grad()
@torch.autocast("cpu", enabled=False)
def export(call: MethodCall) -> Graph:
    """Its inputs are the call's tensors in order, of which the first axes and those of size one are fixed."""
    shapes = [list(x.shape) for x in call.tensors]
    graph = Graph(*_traced(call), shapes, fingerprint(call.on_zeros(shapes)))
    if (error := relative_error(graph, call)) > TOLERANCE:
        raise RuntimeError(f"The graph {call.graph_name} differs from torch by {error:.2g} of its result.")
    return graph


def _traced(call: MethodCall) -> tuple[bytes, list[str]]:
    """The model, and the weights that it needs by their names in the network."""
    tensors = call.tensors
    free = [{axis: torch.export.Dim.AUTO for axis in range(1, x.dim()) if x.shape[axis] > 1} for x in tensors]
    shown = _Method(call).eval()
    for name in ("torch.onnx", "onnxscript"):
        logging.getLogger(name).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            shown,
            ([x.clone(memory_format=torch.contiguous_format) for x in tensors],),
            input_names=[f"input{index}" for index in range(len(tensors))],
            dynamic_shapes=(free,),
            opset_version=20,
            optimize=False,
            verbose=False,
            dynamo=True,
        )
    assert program
    graph = program.model.graph
    known = dict(shown.named_parameters()) | dict(shown.named_buffers())
    weights = [graph.initializers.pop(name) for name in list(graph.initializers) if name in known]
    for weight in weights:  # as inputs, they cannot be folded into the graph
        weight.const_value = None
        graph.inputs.append(weight)
    _keep_tiny_constants(program.model)
    optimizer.optimize_ir(program.model)
    del graph.inputs[len(tensors) :]
    for weight in filter(ir.Value.uses, weights):
        assert weight.name and weight.dtype and weight.shape
        weight.name = weight.name.removeprefix(_ROOT)
        weight.const_value = ir.ExternalTensor("weights", 0, None, weight.dtype, shape=weight.shape, name=weight.name)
        graph.register_initializer(weight)
    return _bare(ir.to_proto(program.model)), [str(weight.name) for weight in weights if weight.uses()]


def _keep_tiny_constants(model: ir.Model) -> None:
    """The optimiser takes a scalar under 1e-8 for zero, and would drop the floor under a logarithm. Not so a vector."""
    optimizer.fold_constants_ir(model)
    for node in model.graph:
        if node.op_type not in ("Add", "Sub"):
            continue
        for place, value in enumerate(node.inputs):
            constant = ir.convenience.get_const_tensor(value) if value else None
            if constant is not None and constant.numpy().ndim == 0 and 0 < abs(constant.numpy()) <= 1e-8:
                vector = ir.node("Constant", [], {"value": ir.tensor(constant.numpy()[None])})
                model.graph.insert_before(node, vector)
                node.replace_input_with(place, vector.outputs[0])


def _bare(model: onnx.ModelProto) -> bytes:
    """Without the exporter's notes, which hold paths."""
    graph = model.graph
    parts: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer]
    for part in parts:
        part.ClearField("metadata_props")
    return model.SerializeToString()


if __name__ == "__main__":
    call_file, graph_file = map(Path, sys.argv[1:])
    graph_file.write_bytes(export(torch.load(call_file, weights_only=False)).to_bytes())
