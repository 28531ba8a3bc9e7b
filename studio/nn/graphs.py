"""CUDA graphs. These models are so small that launching their kernels one by one takes longer than running them."""

from collections.abc import Callable
from typing import TypeVar

import torch

T = TypeVar("T")


def capture(work: Callable[[], T], rehearsals: int = 2) -> Callable[[], T]:
    """`work` as one graph. Each call replays it, and returns the same tensors filled anew."""
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(rehearsals):  # libraries choose algorithms and take memory on first use
            work()
    stream.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
        result = work()

    def replay() -> T:
        graph.replay()
        return result

    return replay
