"""What the three mel systems' recipes share, the adversarial stage among it."""

from abc import abstractmethod
from typing import Any, ClassVar

import torch
from torch import Tensor
from torch.nn import functional as F

from studio.audio.spectral import mel_spectrogram
from studio.nn.acoustic import STEPS, TEMPERATURE, Decoded
from studio.nn.blocks import masked_mean
from studio.nn.reconstruction import Crop, Draw, decode, reconstruction_losses
from studio.training.critic import adversarial_losses
from studio.training.mel_critic import MelCritic, MelCriticConfig
from studio.training.optimiser import Optimiser
from studio.training.recipe import Data, Losses, Recipe

CROP_FRAMES = 256
_CRITIC_RATE = 4e-4


def prosody_loss(predicted: Tensor, true: Tensor, mask: Tensor) -> Tensor:
    """Duration, pitch and energy, equally weighted."""
    return 2 * masked_mean(F.smooth_l1_loss(predicted, true, reduction="none", beta=0.5), mask)


class MelSystemRecipe(Recipe):
    adversarial_weight: ClassVar[float] = 0.0  # above zero, a critic judges the first half of each batch

    def __init__(self, model: Any, data: Data, batch: int) -> None:
        super().__init__(model, data, batch)
        self.judged = (batch + 1) // 2
        if self.adversarial_weight:
            self.critic = MelCritic(MelCriticConfig()).to(self.device)

    def optimisers(self, rate: float) -> list[Optimiser]:
        if self.critic is None:
            return super().optimisers(rate)
        return [Optimiser(self.model, rate, 0.9), Optimiser(self.critic, _CRITIC_RATE, 0.8, clip=20)]

    def heard(self, audio: Tensor, degraded_share: float) -> Tensor:
        """The mel of a reference. Some are degraded and the target never is, so that noise is not taken for voice."""
        return mel_spectrogram(self.data.degrade(audio, degraded_share))

    def rendering_losses(
        self,
        rows: Tensor,
        text: Tensor,
        prosody: Tensor,
        style: Tensor,
        crop: Crop,
        voiced: Tensor,
        contour: Tensor | None = None,
    ) -> tuple[Losses, Tensor]:
        """The losses of rendering a crop from its true prosody, and the denoised mel.

        `contour` is the pitch that the decoder should choose, where that is not the pitch of the crop's sound.
        """
        renderer = self.model.acoustic.renderer
        with self.autocast():
            decoded, pitch = decode(renderer, text, prosody, self.data.corpus.durations[rows], crop, style)
            losses, denoised = reconstruction_losses(
                renderer, decoded, crop.mel, crop.inside, style, Draw.like(crop.mel)
            )
            if self.critic:
                losses |= self._judge(decoded, style, crop)
        missed = (pitch - (crop.pitch if contour is None else contour)).abs()
        return losses | {"contour": 2 * masked_mean(missed * (0.2 + voiced), crop.inside[..., 0])}, denoised

    def _judge(self, decoded: Decoded, style: Tensor, crop: Crop) -> Losses:
        """The critic sees the mel that synthesis really makes, and the gradient goes back through the sampler."""
        assert self.critic
        rows = slice(self.judged)
        real = crop.mel[rows]
        noise = TEMPERATURE * torch.randn_like(crop.mel[rows])
        made = self.model.acoustic.renderer.refine(Decoded(*(x[rows] for x in decoded)), style[rows], noise, STEPS)
        return adversarial_losses(
            self.critic, real, torch.where(crop.inside[rows], made, real), self.adversarial_weight
        )


class AdversarialStage(MelSystemRecipe):
    """Sharpens a trained model's renderer, and leaves its reading, its prosody and its voices as they are.

    The critic judges recorded speakers only. Kokoro's voices are already rendered as well as it reads them, and a
    critic that knows what rooms and microphones sound like would add their noise.
    """

    adversarial_weight = 0.1
    rate = 3e-4
    continues = True

    def __init__(self, model: Any, data: Data, batch: int) -> None:
        super().__init__(model, data, batch)
        corpus = data.corpus
        model.requires_grad_(False).acoustic.renderer.requires_grad_(True)
        recorded = corpus.fits & ~corpus.synthetic
        self.pools = (
            corpus.pool(recorded if recorded.any() else corpus.fits, built_in=0.3, synthetic=0.1, recorded=0.6),
            corpus.pool(corpus.fits, built_in=0.75, synthetic=0.05, recorded=0.2),
        )

    @abstractmethod
    def style(self, rows: Tensor) -> Tensor:
        """What tells the renderer who speaks."""

    def losses(self, bucket: int, held_out: bool) -> Losses:
        corpus = self.data.corpus
        counts = (self.judged, self.batch - self.judged)
        rows = torch.cat([pool.draw(count, held_out) for pool, count in zip(self.pools, counts, strict=True)])
        with torch.no_grad():
            style = self.style(rows)
            with self.autocast():
                text = self.model.acoustic.text.eval()(corpus.tokens[rows])
        return self.rendering_losses(rows, text, corpus.prosody[rows], style, *corpus.crop(rows, CROP_FRAMES))[0]
