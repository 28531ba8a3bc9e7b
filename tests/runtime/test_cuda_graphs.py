"""CUDA graphs on the imitated GPU, which must first show that it can tell a fault."""

from contextlib import closing

import pytest
import torch

from studio.runtime.cuda_graphs import Graphed, GraphPool
from tests.imitated_cuda import CUDA, STREAMS, imitated_gpu


def captured(work):
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=torch.cuda.Stream()):
        work()
    return graph


def lose_a_workspace(x):
    lasting = captured(x.exp)
    for _ in range(STREAMS):
        captured(x.exp)
    lasting.replay()


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda x: x + torch.ones(3), "mixes devices"),
        (lambda x: x.numpy(), "NumPy"),
        (lambda x: captured(x.sum().item), "a wait for the GPU inside a capture"),
        (lambda x: captured(lambda: torch.tensor([1.0], device=CUDA)), "a copy between devices inside a capture"),
        (lose_a_workspace, "another of its stream was destroyed"),
    ],
)
def test_the_imitation_refuses_what_a_card_would(fault, message):
    with pytest.raises(AssertionError, match=message), imitated_gpu():
        fault(torch.ones(3, device=CUDA))


def test_a_shape_is_captured_on_its_second_call_and_results_outlast_the_next_replay():
    with imitated_gpu() as gpu:
        pool = GraphPool(CUDA)
        double = Graphed(lambda x: 2 * x, pool)
        square = Graphed(lambda x: x * x, pool)
        results = [f(torch.full((2,), float(value), device=CUDA)) for value in (1, 3, 5) for f in (double, square)]
        assert [result[0].item() for result in results] == [2, 1, 6, 9, 10, 25]
    assert (len(gpu.captures), len(set(gpu.captures)), gpu.replays) == (2, 1, 4)


def test_passing_graphs_never_take_the_stream_of_lasting_ones():
    with imitated_gpu() as gpu:
        x = torch.ones(2, device=CUDA)
        lasting = GraphPool(CUDA).capture(x.neg, rehearsals=1)
        for _ in range(3 * STREAMS):
            with closing(GraphPool(CUDA)) as passing:
                passing.capture(x.exp, rehearsals=1)()
        assert lasting().tolist() == [-1, -1]
    assert len(gpu.captures) == 1 + 3 * STREAMS


def test_with_no_stream_left_work_runs_as_it_is():
    with imitated_gpu() as gpu:
        x = torch.ones(2, device=CUDA)
        replays = [GraphPool(CUDA).capture(x.neg, rehearsals=1) for _ in range(STREAMS + 1)]
        assert replays[-1]().tolist() == [-1, -1]
    assert len(gpu.captures) == STREAMS
