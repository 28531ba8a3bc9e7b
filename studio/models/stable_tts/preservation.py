"""Prior preservation, which keeps fine-tuning on noisy clips from undoing what clean speech taught."""

from collections.abc import Callable

from torch import Tensor

from studio.nn import diffusion
from studio.nn.acoustic import START_TIME, STEPS

Velocity = Callable[[Tensor, Tensor], Tensor]  # a denoiser's, from a noisy residual and the time


def preservation_losses(tuned: Velocity, frozen: Velocity, noise: Tensor) -> list[Tensor]:
    """Stable-TTS Eq. 5: the tuned denoiser's mean squared distance from the frozen one.

    It is taken at each step of the frozen sampler's own path from `noise`, where its texture was learned.
    """
    losses = []

    def followed(noisy: Tensor, t: Tensor) -> Tensor:
        wanted = frozen(noisy, t)
        losses.append((tuned(noisy, t) - wanted).square().mean())
        return wanted

    diffusion.sample(followed, noise, START_TIME, STEPS)
    return losses
