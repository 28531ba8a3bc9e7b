"""Few-shot fine-tuning with the prior-preservation loss (Stable-TTS Eq. 5).

The clips teach what stands clear of their noise. What that noise would cover is held by the prior.
"""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing
from typing import Any, NamedTuple

import torch
from torch import Tensor

from studio.audio.spectral import MEL_PER_DB, MELS
from studio.core.progress import OnProgress, Progress
from studio.models.cloning.adapter import with_adapters
from studio.models.samples import Sample
from studio.nn import diffusion
from studio.nn.acoustic import LAST_TIME, START_TIME, STEPS, TEMPERATURE, Acoustic, Decoded, Renderer
from studio.nn.blocks import fold, take, unfold
from studio.nn.prosody import measure_prosody
from studio.nn.reconstruction import Draw, reconstruction_losses
from studio.runtime.cuda_graphs import Graphed, GraphPool
from studio.runtime.precision import reduced_precision

DEFAULT_STEPS = 400
RATE = 4e-3
STYLE_RATE = 2e-2
_DIFFUSION_WEIGHT = 0.4  # cleaning smooths the clips, and a denoiser that learned only from them would lose texture
_DENOISER_EVERY = 8  # steps
_KEPT_TEXTURE = 1.0  # the weight of Eq. 5 at each step of the sampler
_CROP = 256
_CLEAR_DB = 6.0  # above the noise floor
_LEAST_PRESERVED = 0.1  # the prior's weight in bins that the clips can teach


class Frames(NamedTuple):
    """Utterances end to end, as far as the frozen layers take them. A batch is a stretch of this."""

    hidden: Tensor  # (1, frames / 2, width)
    pitch: Tensor  # (1, frames, 1)
    mel: Tensor
    weight: Tensor  # of each bin

    @classmethod
    def of(cls, acoustic: Acoustic, style: Tensor, *utterance: Tensor) -> "Frames":
        """From one utterance's tokens, durations, mel and pitch."""
        tokens, durations, mel, pitch = (x.to(style.device)[None] for x in utterance)
        with torch.autocast("cpu", enabled=False):
            prosody = measure_prosody(mel, pitch, durations)
        frames = torch.arange(mel.shape[1], device=mel.device)[None]
        hidden, _ = acoustic.renderer.decoder.spread(acoustic.text(tokens), prosody, durations, frames, style)
        return cls(hidden, pitch[..., None], mel, torch.ones_like(mel))

    @classmethod
    def joined(cls, pieces: Iterable["Frames"]) -> "Frames":
        return cls(*(torch.cat(x, 1) for x in zip(*pieces, strict=True)))

    def stretch(self, first: Tensor, length: int) -> "Frames":
        """`first` counts pairs of frames, and the stretch goes round the end."""
        pairs = (first[:, None] + torch.arange(length // 2, device=first.device)) % self.hidden.shape[1]
        return Frames(take(self.hidden, pairs), *(unfold(take(fold(x), pairs)) for x in self[1:]))

    def decode(self, renderer: Renderer, style: Tensor) -> Decoded:
        return renderer.decoder.voice(self.hidden, self.pitch[..., 0], style)


def audible(mel: Tensor, floor: Tensor) -> Tensor:
    """From 0 for a bin that this noise would cover, to 1 for one that stands clear of it."""
    return ((mel - floor.to(mel.device)) / (_CLEAR_DB * MEL_PER_DB)).clamp(0, 1)


def speaker_frames(network: Any, samples: list[Sample], style: Tensor) -> Frames:
    pieces = []
    for sample in samples:
        tokens = torch.tensor(network.config.token_ids(sample.utterance.phonemes))
        durations = torch.tensor(sample.utterance.durations)
        piece = Frames.of(network.acoustic, style, tokens, durations, sample.mel, sample.pitch)
        # Above the recording's bandwidth nothing is known, so the model's own guess stands in.
        guess = piece.decode(network.acoustic.renderer, style).mean
        recorded = sample.recorded.to(style.device)
        weight = recorded * audible(piece.mel, sample.floor)
        pieces.append(piece._replace(mel=guess.lerp(piece.mel, recorded), weight=weight))
    return Frames.joined(pieces)


def as_prior(material: Frames, renderer: Renderer, style: Tensor, samples: list[Sample]) -> Frames:
    """What the frozen model makes of some material, weighted most where the clips' noise would cover it."""
    mean = material.decode(renderer, style).mean
    floor = torch.stack([sample.floor for sample in samples]).mean(0)
    return material._replace(mel=mean, weight=1 - (1 - _LEAST_PRESERVED) * audible(mean, floor))


def _part(decoded: Decoded, start: int, stop: int) -> Decoded:
    return Decoded(decoded.hidden[:, start // 2 : stop // 2], decoded.mean[:, start:stop], decoded.pitch[:, start:stop])


def preservation_loss(tuned: Tensor, frozen: Tensor) -> Tensor:
    """Eq. 5: the tuned denoiser's distance from the frozen one, on prior speech."""
    return (tuned - frozen).square().mean()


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

    def _gradients(
        self, places: Tensor, t: Tensor, noise: Tensor, denoising: bool
    ) -> tuple[dict[str, Tensor], tuple[Tensor | None, ...]]:
        own = self.own.stretch(places[:1], _CROP)
        style = self.style + self.shift
        prior = self.prior and self.prior.stretch(places[1:], _CROP // 2)
        with reduced_precision(self.device):
            # End to end in one pass, which on so few frames costs little more than either alone.
            both = Frames.joined([own, prior] if prior else [own]).decode(self.tuned, style)
            losses = self._own_losses(own, _part(both, 0, _CROP), style, Draw(t, noise[:1]) if denoising else None)
            if prior:
                after = _part(both, _CROP, 2 * _CROP)
                start = noise[1:, : _CROP // 2] if denoising else None
                losses["prior preservation"] = self._preservation(prior, after, style, start)
        total = torch.stack(list(losses.values())).sum()
        learned = [*self.adapters.values(), self.shift]
        gradients = torch.autograd.grad(total, learned, allow_unused=True)
        return {name: loss.detach() for name, loss in losses.items()}, gradients

    def _own_losses(self, own: Frames, decoded: Decoded, style: Tensor, draw: Draw | None) -> dict[str, Tensor]:
        # Of a bin under the noise, the recording says only that the voice was no louder than this.
        missed = decoded.mean - own.mel
        losses = {"mel": 3 * torch.lerp(missed.relu(), missed.abs(), own.weight).mean()}
        if draw:
            found, _ = reconstruction_losses(self.tuned, decoded, own.mel, own.weight, style, draw)
            losses["diffusion"] = _DIFFUSION_WEIGHT * found["diffusion"]
        return losses

    def _preservation(self, prior: Frames, after: Decoded, style: Tensor, noise: Tensor | None) -> Tensor:
        """The denoiser is held at each step of the frozen sampler's own path, where its texture was learned."""
        losses = [1.5 * (prior.weight * (after.mean - prior.mel).abs()).mean()]
        if noise is not None:
            before = prior.decode(self.frozen, self.style)

            def velocity(noisy: Tensor, t: Tensor) -> Tensor:
                frozen = self.frozen.denoiser(noisy, t, before, self.style)
                losses.append(_KEPT_TEXTURE * preservation_loss(self.tuned.denoiser(noisy, t, after, style), frozen))
                return frozen

            diffusion.sample(velocity, TEMPERATURE * noise, START_TIME, STEPS)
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
            for parameter, gradient in zip([*self.adapters.values(), self.shift], found, strict=True):
                parameter.grad = None if gradient is None else gradient.contiguous()
            for group in optimiser.param_groups:
                group["lr"] = group["peak"] * min((step + 1) / 10, 1, 2 * (steps - step) / steps)
            optimiser.step()
            for name, loss in losses.items():
                recent[name].append(loss)
            if (step + 1) % _DENOISER_EVERY == 0 or step + 1 == steps:
                means = {name: torch.stack(values).mean().item() for name, values in recent.items()}
                progress(Progress((step + 1) / steps, f"Fine-tuning, step {step + 1} of {steps}", means))
                recent.clear()
