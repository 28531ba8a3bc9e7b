"""Variance-preserving diffusion (Stable-TTS Eq. 2-3, PL-TTS Eq. 1-3), with a network that predicts velocity."""

from collections.abc import Callable
from itertools import pairwise

import torch
from torch import Tensor

BETA_MIN = 0.05
BETA_MAX = 20.0


def alpha_sigma(t: Tensor) -> tuple[Tensor, Tensor]:
    """The scales of signal and noise at time `t`: sigma² = 1 - exp(-∫beta), for a linear beta."""
    integral = BETA_MIN * t + (BETA_MAX - BETA_MIN) * t * t / 2
    return (-integral / 2).exp()[:, None, None], (-(-integral).expm1()).sqrt()[:, None, None]


def diffuse(clean: Tensor, noise: Tensor, t: Tensor) -> tuple[Tensor, Tensor]:
    """The forward process at `t`, and the velocity that the network should predict from it."""
    alpha, sigma = alpha_sigma(t)
    return alpha * clean + sigma * noise, alpha * noise - sigma * clean


def separate(noisy: Tensor, velocity: Tensor, t: Tensor) -> tuple[Tensor, Tensor]:
    """The clean signal and the unit noise that a velocity implies. The score is minus that noise over sigma."""
    alpha, sigma = alpha_sigma(t)
    return alpha * noisy - sigma * velocity, sigma * noisy + alpha * velocity


def sample(velocity: Callable[[Tensor, Tensor], Tensor], x: Tensor, start: float, steps: int) -> Tensor:
    """Follows the probability-flow ODE from time `start` to zero."""
    for now, then in pairwise(torch.linspace(start, 0, steps + 1, device=x.device)[:, None]):
        x, _ = diffuse(*separate(x, velocity(x, now), now), then)
    return x
