"""Few-shot fine-tuning with the prior-preservation loss (Eq. 5)."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from studio.audio.spectral import MEL_PER_DB, MELS
from studio.catalog import VOICES
from studio.models.samples import Sample, habits_of, reference_mel
from studio.models.stable_tts.adapter import with_adapters
from studio.models.stable_tts.network import StableNetwork
from studio.nn import diffusion
from studio.nn.acoustic import LAST_TIME, RESIDUAL_SCALE, Decoded
from studio.nn.blocks import fold, masked_mean, take, unfold
from studio.nn.graphs import Graphed
from studio.nn.precision import lowered
from studio.nn.prosody import measure_prosody
from studio.nn.reconstruction import Draw, reconstruction_losses
from studio.progress import OnProgress, Progress
from studio.text.symbols import token_ids

DEFAULT_STEPS = 300
RATE, STYLE_RATE, PRESERVATION = 2e-3, 1e-2, 0.5
_CROP = 256
_TRUSTED_DB = 6.0  # a bin from which cleaning took more than this was mostly noise


class Material(NamedTuple):
    """Utterances end to end, as far as the frozen layers take them. A batch is a stretch of this."""

    hidden: Tensor  # (1, frames / 2, width)
    pitch: Tensor  # (1, frames, 1)
    mel: Tensor
    weight: Tensor  # of each bin for the mean
    texture_weight: Tensor  # and for the diffusion
    style: Tensor  # (1, frames / 2, STYLE_SIZE)

    def stretch(self, first: Tensor, length: int) -> "Material":
        """`first` counts pairs of frames, and the stretch goes round the end."""
        pairs = (first[:, None] + torch.arange(length // 2, device=first.device)) % self.hidden.shape[1]
        frames = (take(fold(x), pairs) for x in self[1:5])
        return Material(take(self.hidden, pairs), *map(unfold, frames), take(self.style, pairs[:, :1])[:, 0])


def _material(network: StableNetwork, rows: list[tuple[Tensor, ...]]) -> Material:
    """Each row holds one utterance's tokens, durations, mel, pitch, style and two weights."""
    pieces = []
    for row in rows:
        tokens, durations, mel, pitch, style, weight, texture = (x.to(network.voice_habits.device)[None] for x in row)
        with torch.autocast("cpu", enabled=False):
            prosody = measure_prosody(mel, pitch, durations)
        frames = torch.arange(mel.shape[1], device=mel.device)[None]
        hidden, _ = network.acoustic.renderer.decoder.spread(
            network.acoustic.text(tokens), prosody, durations, frames, style
        )
        pieces.append((hidden, pitch[..., None], mel, weight, texture, style[:, None].expand(-1, hidden.shape[1], -1)))
    return Material(*(torch.cat(x, 1) for x in zip(*pieces, strict=True)))


def _own_material(network: StableNetwork, samples: list[Sample], style: Tensor) -> Material:
    rows = []
    for sample in samples:
        tokens, durations = torch.tensor(token_ids(sample.utterance.phonemes)), torch.tensor(sample.utterance.durations)
        # Where noise covered the voice, the cleaner's guess still says how loud it was, but nothing of its texture.
        trust = (1 - sample.removed / (_TRUSTED_DB * MEL_PER_DB)).clamp(min=0)
        weights = (0.4 + 0.6 * trust) * sample.recorded, trust * sample.recorded
        rows.append((tokens, durations, sample.mel, sample.pitch, style[0], *weights))
    return _material(network, rows)


def _prior_material(network: StableNetwork) -> Material:
    priors, styles = network.priors, network.style(network.voice_timbres, network.voice_habits)
    rows = []
    for index, durations in enumerate(priors.durations):
        frames = int(durations.sum())
        mel, pitch = priors.mel[index, :frames], priors.pitch[index, :frames]
        rows.append(
            (priors.tokens[index], durations, mel, pitch, styles[index % len(VOICES)], *torch.ones(2, frames, MELS))
        )
    return _material(network, rows)


def preservation_loss(tuned: tuple[Tensor, Tensor], frozen: tuple[Tensor, Tensor]) -> Tensor:
    """Eq. 5 on the denoiser's output, and its like on the decoder's. Each argument is (velocity, mean)."""
    return (tuned[0] - frozen[0]).square().mean() + 3 * (tuned[1] - frozen[1]).abs().mean()


class Tuning:
    def __init__(
        self, network: StableNetwork, samples: list[Sample], preserve: bool, generator: torch.Generator
    ) -> None:
        self.network, self.generator, self.device = network, generator, network.voice_habits.device
        with torch.no_grad(), lowered(self.device):
            self.timbre, self.habits = zero_shot(network, samples)
            self.own = _own_material(network, samples, network.style(self.timbre, self.habits))
            self.prior = _prior_material(network) if preserve else None
        self.renderer = with_adapters(network.acoustic.renderer, generator)
        self.shift = torch.zeros_like(self.timbre, requires_grad=True)
        self.adapters = {name: p for name, p in self.renderer.named_parameters() if p.requires_grad}

    def _gradients(self, places: Tensor, t: Tensor, noise: Tensor) -> tuple[dict[str, Tensor], tuple[Tensor, ...]]:
        with lowered(self.device):
            own = self.own.stretch(places[:1], _CROP)
            style = own.style + self.shift
            decoded = self.renderer.decoder.voice(own.hidden, own.pitch[..., 0], style)
            losses, _ = reconstruction_losses(
                self.renderer, decoded, own.mel, own.texture_weight, style, Draw(t[:1], noise[:1])
            )
            losses["mel"] = 3 * masked_mean((decoded.mean - own.mel).abs(), own.weight)
            if self.prior:
                prior = self.prior.stretch(places[1:], _CROP // 2)
                losses["prior preservation"] = PRESERVATION * self._preservation(prior, t[1:], noise[1:, : _CROP // 2])
        gradients = torch.autograd.grad(torch.stack(list(losses.values())).sum(), [*self.adapters.values(), self.shift])
        return {name: loss.detach() for name, loss in losses.items()}, gradients

    def _preservation(self, prior: Material, t: Tensor, noise: Tensor) -> Tensor:
        frozen, given = self.network.acoustic.renderer, (prior.hidden, prior.pitch[..., 0], prior.style)
        before: Decoded = frozen.decoder.voice(*given)
        after: Decoded = self.renderer.decoder.voice(*given)
        noisy, _ = diffusion.diffuse(RESIDUAL_SCALE * (prior.mel - before.mean), noise, t)
        return preservation_loss(
            (self.renderer.denoiser(noisy, t, after, prior.style), after.mean),
            (frozen.denoiser(noisy, t, before, prior.style), before.mean),
        )

    def run(self, steps: int, progress: OnProgress) -> dict[str, np.ndarray]:
        """The voice's tensors. All chance comes from the generator, so other work cannot change the result."""
        groups = [{"params": list(self.adapters.values()), "peak": RATE}, {"params": [self.shift], "peak": STYLE_RATE}]
        optimiser, gradients = torch.optim.Adam(groups, betas=(0.9, 0.98), fused=True), Graphed(self._gradients)
        recent: list[dict[str, Tensor]] = []
        for step in range(steps):
            places = torch.randint(1 << 30, (2,), generator=self.generator)
            t = LAST_TIME * torch.rand(2, generator=self.generator)
            noise = torch.randn(2, _CROP, MELS, generator=self.generator)
            with torch.enable_grad():
                losses, found = gradients(*(x.to(self.device) for x in (places, t, noise)))
            for parameter, gradient in zip([*self.adapters.values(), self.shift], found, strict=True):
                parameter.grad = gradient.contiguous()
            for group in optimiser.param_groups:
                group["lr"] = group["peak"] * min((step + 1) / 10, 1, 2 * (steps - step) / steps)
            optimiser.step()
            recent.append(losses)
            if len(recent) == 5 or step + 1 == steps:
                means = {name: torch.stack([row[name] for row in recent]).mean().item() for name in losses}
                progress(Progress((step + 1) / steps, f"Fine-tuning, step {step + 1} of {steps}", means))
                recent = []
        return as_arrays({"timbre": self.timbre, "habits": self.habits, "shift": self.shift, **self.adapters})


def zero_shot(network: StableNetwork, samples: list[Sample]) -> tuple[Tensor, Tensor]:
    """The timbre and the habits."""
    device = network.voice_habits.device
    return network.timbre(reference_mel(samples).to(device)), habits_of(samples).to(device)


def as_arrays(tensors: dict[str, Tensor]) -> dict[str, np.ndarray]:
    return {name: tensor.detach().half().cpu().numpy() for name, tensor in tensors.items()}
