"""Lower precision on a CPU: int8 for the exported methods, and bfloat16 for the rest where there are instructions."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import nn

from studio.runtime.instructions import has_avx512
from studio.runtime.onnx.sessions import fast_path

_EXACT = os.environ.get("TTS_STUDIO_PRECISION") == "float32"


def _may_reduce(device: torch.device) -> bool:
    return device.type == "cpu" and not _EXACT


def matrix_type(device: torch.device) -> torch.dtype:
    return torch.bfloat16 if _may_reduce(device) and has_avx512("bf16") else torch.float32


def trains_in_bfloat16(device: torch.device) -> bool:
    return device.type == "cuda" or matrix_type(device) == torch.bfloat16


@contextmanager
def reduced_precision(device: torch.device, exported: bool = False) -> Iterator[list[str]]:
    """The context in which a model that went through `reduce_weights` runs. It holds for the calling thread alone.

    With `exported`, the methods marked so run in ONNX Runtime, where no gradient or hook reaches them. The list that
    this gives gets a note if any of them could not.
    """
    in_bfloat16 = torch.autocast("cpu", torch.bfloat16, matrix_type(device) == torch.bfloat16, cache_enabled=False)
    with fast_path(exported and _may_reduce(device)) as notes, in_bfloat16:
        yield notes


def reduce_weights(model: nn.Module, device: torch.device) -> None:
    """Stores the large matrices as they will be used, so that they are not converted at every call."""
    for module in model.modules():
        if isinstance(module, nn.Linear):
            module.to(matrix_type(device))
