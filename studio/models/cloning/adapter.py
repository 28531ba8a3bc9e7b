"""Low-rank adapters on the decoder and the denoiser. They go on copies: the shared weights never change."""

import copy
from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from studio.nn.acoustic import Renderer

RANK = 32


class LowRank(nn.Module):
    def __init__(self, base: nn.Linear, generator: torch.Generator) -> None:
        super().__init__()
        self.base = base
        (rows, columns) = base.weight.shape
        device = base.weight.device
        self.down = nn.Parameter((torch.randn(RANK, columns, generator=generator) / columns**0.5).to(device))
        self.up = nn.Parameter(torch.zeros(rows, RANK, device=device))

    def forward(self, x: Tensor) -> Tensor:
        return self.base(x) + F.linear(F.linear(x, self.down), self.up)


def adapted_layers(renderer: Renderer) -> dict[str, nn.Linear]:
    """All that shape the mel once the pitch is chosen. Pitch and timing stay with the clean prior."""
    prefixes = ("decoder.pitch_in", "decoder.late", "decoder.out", "denoiser.stem", "denoiser.blocks", "denoiser.out")
    linear = {name: layer for name, layer in renderer.named_modules() if isinstance(layer, nn.Linear)}
    return {name: layer for name, layer in linear.items() if name.startswith(prefixes)}


def _sharing_copy[Network: nn.Module](network: Network) -> Network:
    """New modules around the same tensors."""
    return copy.deepcopy(network, {id(tensor): tensor for tensor in (*network.parameters(), *network.buffers())})


def with_adapters(renderer: Renderer, generator: torch.Generator) -> Renderer:
    tuned = _sharing_copy(renderer)
    for name, layer in adapted_layers(tuned).items():
        tuned.set_submodule(name, LowRank(layer, generator))
    return tuned


def adapter_shapes(renderer: Renderer) -> dict[str, tuple[int, int]]:
    shapes = {}
    for name, layer in adapted_layers(renderer).items():
        shapes[f"{name}.down"] = (RANK, layer.in_features)
        shapes[f"{name}.up"] = (layer.out_features, RANK)
    return shapes


def weakened(tensors: Mapping[str, Tensor], strength: float) -> dict[str, Tensor]:
    """Tensors whose adapters change each layer so many times as much."""
    return {name: strength * tensor if name.endswith(".up") else tensor for name, tensor in tensors.items()}


def merged[Network: nn.Module](network: Network, tensors: Mapping[str, Tensor]) -> Network:
    """A copy with the adapters among `tensors` added in, which is as fast as the shared one."""
    tuned = _sharing_copy(network)
    for name in (name.removesuffix(".up") for name in tensors if name.endswith(".up")):
        layer = tuned.get_submodule(name)
        shared = layer.get_parameter("weight")
        with torch.autocast("cpu", enabled=False):
            weight = shared + tensors[f"{name}.up"] @ tensors[f"{name}.down"]
        layer.weight = nn.Parameter(weight.to(shared.dtype), requires_grad=False)
    return tuned
