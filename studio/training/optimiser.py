"""Muon on the hidden matrices and Adam on the rest. `torch.optim.Muon` cannot join a CUDA graph, so it is here."""

from itertools import groupby
from typing import Any

import torch
from torch import Tensor, distributed, nn

from studio.runtime.precision import trains_in_bfloat16


def orthogonalise(matrices: Tensor) -> Tensor:
    """Five Newton-Schulz steps, which bring the singular values of each (batch, rows, columns) matrix near one."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalise(matrices.mT).mT
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    x = x.bfloat16() if trains_in_bfloat16(x.device) else x
    for _ in range(5):
        gram = x @ x.mT
        x = 3.4445 * x + (2.0315 * gram @ gram - 4.775 * gram) @ x
    return x.float()


def _shape(parameter: Tensor) -> tuple[int, ...]:
    return tuple(parameter.shape)


class Optimiser:
    def __init__(
        self, model: nn.Module, rate: float, momentum: float = 0.95, clip: float = 1.0, decay: float = 0.05
    ) -> None:
        self.parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
        device = self.parameters[0].device
        self.peak = rate
        self.momentum = momentum
        self.clip = clip
        self.decay = decay
        self.rate = torch.zeros((), device=device)  # a tensor, so that a captured step sees it change
        linear = [module.weight for module in model.modules() if type(module) is nn.Linear]
        hidden = [weight for weight in linear if weight.requires_grad and min(weight.shape) >= 64]
        # Matrices of one shape are orthogonalised in one batch.
        hidden.sort(key=_shape)
        self.groups: list[list[Tensor]] = [list(group) for _, group in groupby(hidden, _shape)]
        self.velocities = [torch.zeros(len(group), *group[0].shape, device=device) for group in self.groups]
        hidden_ids = set(map(id, hidden))
        rest = [parameter for parameter in self.parameters if id(parameter) not in hidden_ids]
        betas = (min(momentum, 0.9), 0.98)
        self.adam = torch.optim.Adam(rest, self.rate, betas, fused=True, capturable=device.type == "cuda")

    def gradient(self, loss: Tensor, keep_graph: bool = False) -> Tensor:
        """Flat, averaged over all processes, and clipped. A batch that overflows counts for nothing."""
        parts = torch.autograd.grad(loss, self.parameters, retain_graph=keep_graph, materialize_grads=True)
        flat = torch.cat([part.flatten() for part in parts])
        if distributed.is_initialized():
            distributed.all_reduce(flat)
            flat /= distributed.get_world_size()
        norm = flat.norm()
        clipped = flat * (self.clip / (norm + 1e-6)).clamp(max=1)
        return torch.where(norm.isfinite(), clipped, 0)

    @torch.no_grad()
    def step(self, gradient: Tensor) -> None:
        parts = gradient.split([parameter.numel() for parameter in self.parameters])
        for parameter, part in zip(self.parameters, parts, strict=True):
            parameter.grad = part.view_as(parameter)
        for group, velocity in zip(self.groups, self.velocities, strict=True):
            stacked = torch.stack([weight.grad for weight in group])  # type: ignore[misc]
            velocity.lerp_(stacked, 1 - self.momentum)
            # The factor gives the update the size of Adam's, so that one rate serves both.
            size = self.rate * 0.2 * max(group[0].shape) ** 0.5
            update = orthogonalise(stacked.lerp(velocity, self.momentum)) * size
            torch._foreach_mul_(group, 1 - self.rate * self.decay)
            torch._foreach_sub_(group, list(update.contiguous().unbind()))
        self.adam.step()

    def state(self) -> dict[str, Any]:
        return {"velocities": self.velocities, "adam": self.adam.state_dict()["state"]}

    def restore(self, state: dict[str, Any]) -> None:
        for velocity, saved in zip(self.velocities, state["velocities"], strict=True):
            velocity.copy_(saved)
        self.adam.load_state_dict(self.adam.state_dict() | {"state": state["adam"]})
        self.adam.param_groups[0]["lr"] = self.rate  # loading made a copy of it
