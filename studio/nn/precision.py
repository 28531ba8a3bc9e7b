"""Matrix products in bfloat16 on the CPUs that have instructions for it, where they run about twice as fast."""

import os
from functools import cache

import torch
from torch import nn


@cache
def _cpu_has_bfloat16() -> bool:
    return torch.cpu._is_avx512_bf16_supported() and os.environ.get("TTS_STUDIO_PRECISION") != "float32"


def is_lowered(device: torch.device) -> bool:
    return device.type == "cpu" and _cpu_has_bfloat16()


def lowered(device: torch.device) -> torch.autocast:
    """The context in which a model that went through `lower` runs. It holds for the calling thread alone."""
    return torch.autocast("cpu", torch.bfloat16, is_lowered(device), cache_enabled=False)


def lower(model: nn.Module, device: torch.device) -> None:
    """Stores the large matrices as they will be used, so that they are not converted at every call."""
    if is_lowered(device):
        for module in model.modules():
            if isinstance(module, nn.Linear):
                module.to(torch.bfloat16)
