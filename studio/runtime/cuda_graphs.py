"""CUDA graphs. These models are so small that launching their kernels one by one takes longer than running them."""

import weakref
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from studio.core.cache import fork_safe_lock
from studio.runtime.trees import map_tensors

_GRAPH_LOCK = fork_safe_lock()  # torch allows one capture at a time, and a graph has one set of inputs and outputs
_MOST_GRAPHS = 48  # of one function
_STREAMS = 32  # that `torch.cuda.Stream()` hands out in turn
_STREAMS_IN_USE: set[torch.cuda.Stream] = set()


class GraphPool:
    """CUDA graphs that share one memory pool and one stream, and are destroyed together.

    Destroying a graph frees the cuBLAS workspace of every graph that was captured on its stream
    (pytorch/pytorch#193402). So no two pools have the same stream: a clone's passing graphs cannot break the lasting
    ones that speak. Since they share memory, a graph's results must be copied before another of its pool replays.
    """

    def __init__(self, device: torch.device) -> None:
        self.device = device
        self._graphs: list[torch.cuda.CUDAGraph] = []
        self._streams: list[torch.cuda.Stream] = []  # one, from the first capture on
        self.close = weakref.finalize(self, _release, self._graphs, self._streams)

    def capture[T](self, work: Callable[[], T], rehearsals: int) -> Callable[[], T]:
        """`work` as one graph. Each call replays it, and returns the same tensors filled anew."""
        stream = self._stream()
        if stream is None:
            return work
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(rehearsals):  # libraries choose algorithms and take memory on first use
                work()
        stream.synchronize()
        memory = self._graphs[0].pool() if self._graphs else torch.cuda.graph_pool_handle()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, pool=memory, stream=stream, capture_error_mode="thread_local"):
            result = work()
        index = len(self._graphs)
        self._graphs.append(graph)

        def replay() -> T:
            self._graphs[index].replay()
            return result

        return replay

    def _stream(self) -> torch.cuda.Stream | None:
        """None if other pools have them all."""
        if not self._streams:
            streams = (torch.cuda.Stream(self.device) for _ in range(_STREAMS))
            free = next((stream for stream in streams if stream not in _STREAMS_IN_USE), None)
            if free is None:
                return None
            _STREAMS_IN_USE.add(free)
            self._streams.append(free)
        return self._streams[0]


def _release(graphs: list[torch.cuda.CUDAGraph], streams: list[torch.cuda.Stream]) -> None:
    graphs.clear()
    _STREAMS_IN_USE.difference_update(streams)


class Graphed:
    """A pure function of tensors and plain values. On CUDA, shapes that come a second time replay as a graph."""

    def __init__(self, function: Callable[..., Any], pool: GraphPool) -> None:
        self._function = function
        self._pool = pool
        self._seen: set[tuple[Any, ...]] = set()
        self._graphs: dict[tuple[Any, ...], tuple[list[Any], Callable[[], Any]]] = {}

    def __call__(self, *arguments: Any) -> Any:
        if not arguments[0].is_cuda:
            return self._function(*arguments)
        key = tuple(argument.shape if isinstance(argument, Tensor) else argument for argument in arguments)
        has_room = key in self._graphs or len(self._graphs) < _MOST_GRAPHS
        if key not in self._seen or not has_room:
            self._seen.add(key)
            return self._function(*arguments)
        with _GRAPH_LOCK, torch.cuda.device(arguments[0].device):
            if key not in self._graphs:
                slots = map_tensors(Tensor.clone, list(arguments))
                self._graphs[key] = slots, self._pool.capture(lambda: self._function(*slots), rehearsals=1)
            slots, replay = self._graphs[key]
            for slot, argument in zip(slots, arguments, strict=True):
                if isinstance(slot, Tensor):
                    slot.copy_(argument)
            return map_tensors(Tensor.clone, replay())


def padded(x: Tensor, step: int, device: torch.device, value: float = 0.0) -> Tensor:
    """`x` on the device. On CUDA its second axis grows to a multiple of `step`, so that few graphs are needed."""
    if device.type == "cuda":
        x = F.pad(x, (0, 0) * (x.dim() - 2) + (0, -x.shape[1] % step), value=value)
    return x.to(device)
