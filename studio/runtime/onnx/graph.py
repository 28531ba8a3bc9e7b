"""An exported graph. It holds no weights, so it serves every checkpoint of its sizes."""

import gzip
import json
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor, nn

from studio.runtime.onnx.call import MethodCall
from studio.runtime.onnx.fingerprint import Fingerprint, fingerprint
from studio.runtime.onnx.int8 import operands

Session = Callable[[list[Tensor]], list[Tensor]]
_MOST_THREADS = 8


class Graph(NamedTuple):
    model: bytes
    weights: list[str]  # the names of those that it needs
    shapes: list[list[int]]  # of the inputs that it was exported with
    fingerprint: Fingerprint  # of its method, on inputs of those shapes

    def to_bytes(self) -> bytes:
        header = json.dumps([self.weights, self.shapes, self.fingerprint])
        return gzip.compress(header.encode() + b"\n" + self.model, mtime=0)

    @classmethod
    def from_bytes(cls, content: bytes) -> "Graph":
        header, model = gzip.decompress(content).split(b"\n", 1)
        weights, shapes, stored = json.loads(header)
        return cls(model, weights, shapes, Fingerprint(*stored))

    def computes(self, call: MethodCall) -> bool:
        """Whether the call's method still does what it did when this was exported."""
        try:
            return fingerprint(call.on_zeros(self.shapes)).matches(self.fingerprint)
        except (RuntimeError, IndexError, ValueError):  # it no longer takes those shapes
            return False

    def open(self, network: nn.Module, threads: int) -> Session:
        """The graph with this network's weights, in ONNX Runtime."""
        import onnxruntime

        operands_of = cache(lambda path: operands(network.get_submodule(path)))
        values = []
        for weight in self.weights:
            path, _, name = weight.rpartition(".")
            values.append(onnxruntime.OrtValue.ortvalue_from_numpy(operands_of(path)[name].contiguous().numpy()))
        options = onnxruntime.SessionOptions()
        options.add_external_initializers(self.weights, values)
        options.intra_op_num_threads = min(threads, _MOST_THREADS)
        options.enable_mem_pattern = False  # no two sentences are of one length
        options.add_session_config_entry("session.force_spinning_stop", "1")  # another session needs the cores next
        session = onnxruntime.InferenceSession(self.model, options, providers=["CPUExecutionProvider"])
        names = [given.name for given in session.get_inputs()]

        def run(tensors: list[Tensor]) -> list[Tensor]:
            given = {name: x.contiguous().numpy() for name, x in zip(names, tensors, strict=True)}
            return list(map(torch.from_numpy, session.run(None, given)))

        return run
