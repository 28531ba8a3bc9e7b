"""A stand-in for an NVIDIA GPU, so that the CUDA path runs wherever the tests do.

The arithmetic is the CPU's, on tensors whose storage is tagged as the GPU's. What is imitated is the rules: devices
may not be mixed, a capture may not touch the host, a replay repeats the captured operations on the same memory, graphs
in one pool overwrite each other's results, and destroying a graph breaks the others of its stream. Timing, memory
limits, other threads, `torch.compile` and CUDA's own autocast lists are not imitated.
"""

import contextlib
import itertools
import traceback
import weakref
from pathlib import Path

import peft  # noqa: F401  Libraries probe the GPU as they are imported, and must find the real machine.
import pytest
import torch
import torch._dynamo
from torch import Tensor
from torch.optim import Optimizer
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes

import studio

CPU = torch.device("cpu")
CUDA = torch.device("cuda", 0)
PACKAGE = Path(studio.__file__).parent
STREAMS = 32
WAITS_FOR_THE_GPU = {"_local_scalar_dense", "nonzero", "masked_select", "equal", "_unique2", "bincount", "allclose"}
INDEXING = {"index", "index_put", "index_put_", "_index_put_impl_"}
TAKES_HOST_TENSORS = {"copy_", "set_", *INDEXING}
RESHAPES_IN_PLACE = {"squeeze_", "unsqueeze_", "transpose_", "t_", "detach_", "as_strided_"}
NO_DOUBLES_ON_APPLE = (
    "quantile(",  # torch ranks in doubles on every device but Apple's
    "self.model.generate(",  # and transformers keeps Whisper's times likewise
)


def storage_of(tensor):
    with torch._C.DisableTorchFunction():
        return tensor.untyped_storage()


def on_gpu(tensor):
    return getattr(storage_of(tensor), "on_gpu", False)


def tensors_among(values):
    for value in values:
        if isinstance(value, Tensor):
            yield value
        elif isinstance(value, list | tuple):
            yield from tensors_among(value)


class ImitatedGPU:
    def __init__(self):
        self.faults = set()  # what a real card would refuse, each with the studio's line that did it
        self.doubles = set()  # the studio's lines that put a float64 on it, which Apple's GPU would refuse
        self.graphs = weakref.WeakSet()
        self.streams = itertools.cycle([Stream() for _ in range(STREAMS)])
        self.captures = []  # the memory pool of each
        self.replays = 0
        self.compiled = []
        self.capturing = None
        self.makes_on_gpu = False  # where the running torch function puts new tensors
        self.moving = False
        self.last_replayed = weakref.WeakValueDictionary()  # by memory pool

    def fault(self, what):
        self.faults.add(f"{what}: {_calling_line()}")

    def note_double(self):
        line = _calling_line()
        if not any(call in line for call in NO_DOUBLES_ON_APPLE):
            self.doubles.add(line)

    def host_access(self, what):
        if self.capturing:
            self.fault(f"{what} inside a capture")

    @contextlib.contextmanager
    def making(self, gpu, moving=False):
        before = self.makes_on_gpu, self.moving
        self.makes_on_gpu = gpu
        self.moving = moving
        try:
            yield
        finally:
            self.makes_on_gpu, self.moving = before

    def move(self, tensor, gpu, dtype=None, copy=False):
        if on_gpu(tensor) != gpu:
            self.host_access("a copy between devices")
            copy = True
        with self.making(gpu, moving=True):
            return tensor.to(dtype or tensor.dtype, copy=copy)


def _calling_line():
    ours = [frame for frame in traceback.extract_stack() if Path(frame.filename).is_relative_to(PACKAGE)]
    return ours[-1].line if ours else "a test"


class Placement(TorchFunctionMode):
    """Answers where a tensor is, and obeys `device=` and `.to`."""

    def __init__(self, gpu):
        super().__init__()
        self.gpu = gpu

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        name = getattr(function, "__name__", "")
        if name == "__get__":
            return self._attribute(function, args[0])
        if name in ("_parse_to", "device"):
            return function(*args, **kwargs)
        if name in ("to", "cpu", "cuda") and not args[0].is_meta:
            return self._moved(name, *args, **kwargs)
        gpu = name in ("grad", "backward") or any(map(on_gpu, tensors_among([*args, *kwargs.values()])))
        if kwargs.get("device") is not None:
            gpu = torch.device(kwargs["device"]).type == "cuda"
            kwargs["device"] = CPU if gpu else kwargs["device"]
        if name in ("tensor", "as_tensor", "new_tensor") and gpu:  # made on the host, then sent
            with self.gpu.making(False):
                return self.gpu.move(function(*args, **kwargs), True)
        if gpu:
            self._check(name, args, kwargs)
        with self.gpu.making(gpu):
            return function(*args, **kwargs)

    def _attribute(self, getter, tensor):
        answers = {"device": CUDA, "is_cuda": True, "is_cpu": False}
        name = getattr(getter.__self__, "__name__", "")
        return answers[name] if name in answers and on_gpu(tensor) else getter(tensor)

    def _moved(self, name, tensor, *args, copy=False, **kwargs):
        if name != "to":
            return self.gpu.move(tensor, name == "cuda")
        if args and isinstance(args[0], Tensor):
            return self.gpu.move(tensor, on_gpu(args[0]), args[0].dtype, copy)
        device, dtype, *_ = torch._C._nn._parse_to(*args, **kwargs)
        return self.gpu.move(tensor, on_gpu(tensor) if device is None else device.type == "cuda", dtype, copy)

    def _check(self, name, args, kwargs):
        if name in ("numpy", "__array__"):
            self.gpu.fault("NumPy cannot read a GPU's tensor")
        if kwargs.get("generator") is not None:
            self.gpu.fault("the CPU's generator cannot draw on a GPU")
        if name == "tolist":
            self.gpu.host_access("a wait for the GPU")
        if name in ("__getitem__", "__setitem__"):
            indices = args[1] if isinstance(args[1], tuple) else (args[1],)
            if any(isinstance(index, list) for index in indices):
                self.gpu.host_access("a list as an index")


class Operations(TorchDispatchMode):
    """Checks each operation's devices, tags its results, and records it during a capture."""

    def __init__(self, gpu):
        super().__init__()
        self.gpu = gpu

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        gpu = self.gpu
        kwargs = kwargs or {}
        name = operation._schema.name.removeprefix("aten::")
        with torch._C.DisableTorchFunction():
            given = list(tensors_among([*args, *kwargs.values()]))
            runs_on_gpu = any(map(on_gpu, given))
            if runs_on_gpu and not gpu.moving:
                self._check(name, given, args, kwargs)
            result = operation(*args, **kwargs)
            made_on_gpu = gpu.makes_on_gpu if gpu.moving or not given else runs_on_gpu
            if not made_on_gpu and torch.Tag.nondeterministic_seeded in operation.tags:
                gpu.host_access("a draw on the CPU")
            outputs = list(tensors_among([result]))
            old = {storage_of(tensor)._cdata for tensor in given}
            new = [output for output in outputs if storage_of(output)._cdata not in old and not output.is_meta]
            if made_on_gpu:
                for output in new:
                    storage_of(output).on_gpu = True
                    if output.dtype in (torch.float64, torch.complex128):
                        gpu.note_double()
            if gpu.capturing and made_on_gpu and not operation.is_view and name not in RESHAPES_IN_PLACE:
                gpu.capturing.operations.append((operation, args, kwargs, outputs))
                gpu.capturing.memory += new
        return result

    def _check(self, name, given, args, kwargs):
        on_host = [tensor for tensor in given if not on_gpu(tensor) and tensor.dim() and tensor.numel()]
        if on_host and name not in TAKES_HOST_TENSORS:
            self.gpu.fault(f"{name} mixes devices")
        elif on_host and name in INDEXING and not on_gpu(args[0]):
            self.gpu.fault("the CPU's tensor is indexed by the GPU's")
        elif on_host:
            self.gpu.host_access("a copy between devices")
        by_mask = name in INDEXING and any(index.dtype == torch.bool for index in tensors_among(args[1]))
        of_unknown_size = name == "repeat_interleave" and "output_size" not in kwargs
        if name in WAITS_FOR_THE_GPU or by_mask or of_unknown_size:
            self.gpu.host_access("a wait for the GPU")


class Stream:
    def wait_stream(self, other):
        pass

    def synchronize(self):
        pass


class Graph:
    def __init__(self, gpu):
        self.gpu = gpu
        self.operations = []
        self.memory = []
        self.stream = None
        self.memory_pool = None
        self.has_workspace = True
        gpu.graphs.add(self)

    def pool(self):
        return self.memory_pool

    def replay(self):
        gpu = self.gpu
        gpu.replays += 1
        if not self.has_workspace:
            gpu.fault("a graph replays after another of its stream was destroyed")
        with _disable_current_modes(), torch._C.DisableTorchFunction(), torch.no_grad():
            if (before := gpu.last_replayed.get(self.memory_pool, self)) is not self:
                for tensor in filter(Tensor.is_floating_point, before.memory):
                    tensor.data.fill_(torch.nan)
            gpu.last_replayed[self.memory_pool] = self
            for operation, args, kwargs, outputs in self.operations:
                for output, value in zip(outputs, tensors_among([operation(*args, **kwargs)]), strict=True):
                    if output.data_ptr() != value.data_ptr():
                        output.data.copy_(value.reshape(output.shape))

    def __del__(self):
        for other in self.gpu.graphs:
            if other.stream is self.stream:
                other.has_workspace = False


class CurrentDevice(contextlib.nullcontext):
    """A class, as torch's is."""


@contextlib.contextmanager
def imitated_gpu(gpu=None):
    """In here this thread has a GPU. Anything that a real one would refuse fails the test on the way out."""
    gpu = gpu or ImitatedGPU()
    start_autocast = torch.autocast.__init__
    group_by_device = Optimizer._group_tensors_by_device_and_dtype

    @contextlib.contextmanager
    def capture(graph, pool=None, stream=None, capture_error_mode="global"):
        graph.stream = stream
        graph.memory_pool = pool or object()
        gpu.captures.append(graph.memory_pool)
        gpu.capturing = graph
        try:
            yield
        finally:
            gpu.capturing = None

    def autocast_on_the_cpu(autocast, device_type, *args, **kwargs):
        start_autocast(autocast, "cpu", *args, **kwargs)

    def grouped_by_imitated_device(*args, **kwargs):
        groups = group_by_device(*args, **kwargs)
        return {(group[0][0][0].device, dtype): group for (_, dtype), group in groups.items()}

    cuda = {
        "is_available": lambda: True,
        "get_device_name": lambda *_: "Imitated GPU",
        "device": CurrentDevice,
        "Stream": lambda *_: next(gpu.streams),
        "current_stream": Stream,
        "stream": contextlib.nullcontext,
        "CUDAGraph": lambda: Graph(gpu),
        "graph": capture,
        "graph_pool_handle": object,
        "is_current_stream_capturing": lambda: gpu.capturing is not None,
        "synchronize": lambda *_: None,
        "get_rng_state": lambda *_: None,
        "set_rng_state": lambda *_: None,
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, value in cuda.items():
            patch.setattr(torch.cuda, name, value)
        patch.setattr(torch.accelerator, "current_accelerator", lambda **_: None)  # or optimisers ask the real driver
        patch.setattr(Optimizer, "_group_tensors_by_device_and_dtype", staticmethod(grouped_by_imitated_device))
        patch.setattr(torch.autocast, "__init__", autocast_on_the_cpu)
        patch.setattr(torch.nn.Module, "compile", lambda module, **_: gpu.compiled.append(module))
        patch.setattr(torch, "set_float32_matmul_precision", lambda _: None)  # which would outlast the test
        with Placement(gpu), Operations(gpu):
            yield gpu
    assert not gpu.faults, "\n".join(sorted(gpu.faults))
