"""Whether a graph computes what torch does.

Rounding activations to int8 moves a result by several per cent, which would hide a real fault. So for this check the
graph multiplies in float32, and torch is given the weights that int8 can hold. Then only float32's rounding is left.
"""

import copy

import onnx
import torch
from onnx.helper import make_node
from torch import nn

from studio.runtime.onnx.call import MethodCall
from studio.runtime.onnx.graph import Graph
from studio.runtime.onnx.int8 import operands
from studio.runtime.trees import tensors_in

TOLERANCE = 1e-4


@torch.no_grad()
@torch.autocast("cpu", enabled=False)
def relative_error(graph: Graph, call: MethodCall) -> float:
    """Of the output that differs most."""
    call = call._replace(network=_with_int8_weights(call.network))
    session = graph._replace(model=_with_float_products(graph.model)).open(call.network, threads=1)
    pairs = zip(session(call.tensors), tensors_in(call.in_torch()), strict=True)
    errors = [(found - wanted).norm() / wanted.norm().clamp(min=1e-12) for found, wanted in pairs]
    return torch.stack(errors).nan_to_num(torch.inf).max().item()


def _with_int8_weights(network: nn.Module) -> nn.Module:
    rounded = copy.deepcopy(network).float()
    for layer in rounded.modules():
        if isinstance(layer, nn.Linear) and "steps" in (own := operands(layer)):
            layer.weight.copy_((own["steps"] * own["scale"]).T)
    return rounded


def _with_float_products(serialized: bytes) -> bytes:
    model = onnx.load_from_string(serialized)
    nodes = []
    for node in model.graph.node:
        if node.op_type != "DynamicQuantizeMatMul":
            nodes.append(node)
            continue
        x, steps, scale, _, bias = node.input
        (y,) = node.output
        nodes += [
            make_node("Cast", [steps], [f"{y}.steps"], to=onnx.TensorProto.FLOAT),
            make_node("Mul", [f"{y}.steps", scale], [f"{y}.matrix"]),
            make_node("MatMul", [x, f"{y}.matrix"], [f"{y}.product"]),
            make_node("Add", [f"{y}.product", bias], [y]),
        ]
    del model.graph.node[:]
    model.graph.node.extend(nodes)
    return model.SerializeToString()
