"""Few-shot fine-tuning with the prior-preservation loss (Stable-TTS Eq. 5).

The clips teach what stands clear of their noise. What that noise would cover is held by the prior.
"""

from collections import defaultdict
from contextlib import closing

import torch
from torch import Tensor

from studio.audio.spectral import MELS
from studio.core.progress import OnProgress, Progress
from studio.models.cloning.adapter import with_adapters
from studio.models.cloning.frames import Frames
from studio.models.stable_tts.preservation import preservation_losses
from studio.nn.acoustic import LAST_TIME, TEMPERATURE, Decoded, Renderer
from studio.nn.reconstruction import Draw, reconstruction_losses
from studio.runtime.cuda_graphs import Graphed, GraphPool
from studio.runtime.precision import reduced_precision

DEFAULT_STEPS = 400
RATE = 4e-3
STYLE_RATE = 2e-2
_DIFFUSION_WEIGHT = 0.4  # cleaning smooths the clips, and a denoiser that learned only from them would lose texture
_DENOISER_EVERY = 8  # steps
_CROP = 256  # frames
_WARM_UP_STEPS = 10


def _part(decoded: Decoded, start: int, stop: int) -> Decoded:
    return Decoded(decoded.hidden[:, start // 2 : stop // 2], decoded.mean[:, start:stop], decoded.pitch[:, start:stop])


class Tuning:
    """Every step teaches the decoder the voice's spectrum. The denoiser, which holds the texture, learns in fewer."""

    def __init__(
        self, frozen: Renderer, style: Tensor, own: Frames, prior: Frames | None, generator: torch.Generator
    ) -> None:
        self.frozen = frozen
        self.style = style
        self.own = own
        self.prior = prior
        self.generator = generator
        self.device = style.device
        self.tuned = with_adapters(frozen, generator)
        self.shift = torch.zeros_like(style, dtype=torch.float32, requires_grad=True)
        self.adapters = {name: p for name, p in self.tuned.named_parameters() if p.requires_grad}
        self.learned = [*self.adapters.values(), self.shift]

    def _gradients(
        self, places: Tensor, t: Tensor, noise: Tensor, denoising: bool
    ) -> tuple[dict[str, Tensor], tuple[Tensor | None, ...]]:
        """One step's losses and gradients, on stretches from the two `places`. It is pure, so it can be a graph."""
        style = self.style + self.shift
        own = self.own.stretch(places[:1], _CROP)
        prior = self.prior.stretch(places[1:], _CROP // 2) if self.prior else None
        draw = Draw(t, noise[:1]) if denoising else None
        prior_noise = noise[1:, : _CROP // 2] if denoising else None
        with reduced_precision(self.device):
            # End to end in one pass, which on so few frames costs little more than either alone.
            decoded = Frames.joined([own, prior] if prior else [own]).decode(self.tuned, style)
            losses = self._own_losses(own, _part(decoded, 0, _CROP), style, draw)
            if prior:
                decoded_prior = _part(decoded, _CROP, 2 * _CROP)
                losses["prior preservation"] = self._preservation(prior, decoded_prior, style, prior_noise)
        total = torch.stack(list(losses.values())).sum()
        gradients = torch.autograd.grad(total, self.learned, allow_unused=True)
        return {name: loss.detach() for name, loss in losses.items()}, gradients

    def _own_losses(self, own: Frames, decoded: Decoded, style: Tensor, draw: Draw | None) -> dict[str, Tensor]:
        # Of a bin under the noise, the recording says only that the voice was no louder than this.
        missed = decoded.mean - own.mel
        losses = {"mel": 3 * torch.lerp(missed.relu(), missed.abs(), own.weight).mean()}
        if draw:
            found, _ = reconstruction_losses(self.tuned, decoded, own.mel, own.weight, style, draw)
            losses["diffusion"] = _DIFFUSION_WEIGHT * found["diffusion"]
        return losses

    def _preservation(self, prior: Frames, decoded: Decoded, style: Tensor, noise: Tensor | None) -> Tensor:
        """The decoder's mean is held to the frozen one's and, with `noise`, the denoiser too."""
        losses = [1.5 * (prior.weight * (decoded.mean - prior.mel).abs()).mean()]
        if noise is not None:
            frozen_decoded = prior.decode(self.frozen, self.style)
            losses += preservation_losses(
                tuned=lambda noisy, t: self.tuned.denoiser(noisy, t, decoded, style),
                frozen=lambda noisy, t: self.frozen.denoiser(noisy, t, frozen_decoded, self.style),
                noise=TEMPERATURE * noise,
            )
        return torch.stack(losses).sum()

    def run(self, steps: int, progress: OnProgress) -> dict[str, Tensor]:
        """The voice's tensors. All chance comes from the generator, so other work cannot change the result."""
        with closing(GraphPool(self.device)) as graphs:
            self._train(Graphed(self._gradients, graphs), steps, progress)
        return {"shift": self.shift, **self.adapters}

    def _train(self, gradients: Graphed, steps: int, progress: OnProgress) -> None:
        groups = [{"params": list(self.adapters.values()), "peak": RATE}, {"params": [self.shift], "peak": STYLE_RATE}]
        optimiser = torch.optim.Adam(groups, betas=(0.9, 0.98), fused=True)
        recent: dict[str, list[Tensor]] = defaultdict(list)
        for step in range(steps):
            places = torch.randint(1 << 30, (2,), generator=self.generator)
            t = LAST_TIME * torch.rand(1, generator=self.generator)
            noise = torch.randn(2, _CROP, MELS, generator=self.generator)
            with torch.enable_grad():
                drawn = (x.to(self.device) for x in (places, t, noise))
                losses, found = gradients(*drawn, step % _DENOISER_EVERY == 0)
            for parameter, gradient in zip(self.learned, found, strict=True):
                parameter.grad = None if gradient is None else gradient.contiguous()
            warming_up = (step + 1) / _WARM_UP_STEPS
            cooling_down = 2 * (steps - step) / steps
            for group in optimiser.param_groups:
                group["lr"] = group["peak"] * min(warming_up, 1, cooling_down)
            optimiser.step()
            for name, loss in losses.items():
                recent[name].append(loss)
            if (step + 1) % _DENOISER_EVERY == 0 or step + 1 == steps:
                means = {name: torch.stack(values).mean().item() for name, values in recent.items()}
                progress(Progress((step + 1) / steps, f"Fine-tuning, step {step + 1} of {steps}", means))
                recent.clear()
