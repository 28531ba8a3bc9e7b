"""What the recipes of the systems that make mels share, and their adversarial stage."""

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
    full_band = True
    adversarial_weight: ClassVar[float] = 0.0  # above zero, a critic judges the first half of each batch

    def __init__(self, model: Any, data: Data, batch: int) -> None:
        super().__init__(model, data, batch)
        self.critic_rows = (batch + 1) // 2
        if self.adversarial_weight:
            self.critic = MelCritic(MelCriticConfig()).to(self.device)

    def optimisers(self, rate: float) -> list[Optimiser]:
        if self.critic is None:
            return super().optimisers(rate)
        return [Optimiser(self.model, rate, momentum=0.9), Optimiser(self.critic, _CRITIC_RATE, momentum=0.8, clip=20)]

    def reference_mel(self, audio: Tensor, degraded_share: float) -> Tensor:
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
            draw = Draw.like(crop.mel)
            losses, denoised = reconstruction_losses(renderer, decoded, crop.mel, crop.inside, style, draw)
            if self.critic:
                losses |= self._critic_losses(decoded, style, crop)
        if contour is None:
            contour = crop.pitch
        error = (pitch - contour).abs()
        losses["contour"] = 2 * masked_mean(error * (0.2 + voiced), crop.inside[..., 0])
        return losses, denoised

    def _critic_losses(self, decoded: Decoded, style: Tensor, crop: Crop) -> Losses:
        """The critic sees the mel that synthesis really makes, and the gradient goes back through the sampler."""
        assert self.critic
        rows = slice(self.critic_rows)
        real = crop.mel[rows]
        noise = TEMPERATURE * torch.randn_like(real)
        decoded = Decoded(*(part[rows] for part in decoded))
        made = self.model.acoustic.renderer.refine(decoded, style[rows], noise, STEPS)
        made = torch.where(crop.inside[rows], made, real)  # so that the padding gives nothing away
        return adversarial_losses(self.critic, real, made, self.adversarial_weight)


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
        model.requires_grad_(False)
        model.acoustic.renderer.requires_grad_(True)
        recorded = corpus.fits & ~corpus.synthetic
        for_critic = recorded if recorded.any() else corpus.fits
        self.critic_pool = corpus.pool(for_critic, built_in=0.3, synthetic=0.1, recorded=0.6)
        self.pool = corpus.pool(corpus.fits, built_in=0.75, synthetic=0.05, recorded=0.2)

    @abstractmethod
    def style(self, rows: Tensor) -> Tensor:
        """What tells the renderer who speaks."""

    def stored_or_heard(self, rows: Tensor, stored: Tensor, heard: Tensor) -> Tensor:
        """A built-in voice has the vector that is stored for it, as at synthesis. Another's is heard in a reference."""
        voice = self.data.corpus.voice[rows]
        return torch.where(voice[:, None] >= 0, stored[voice], heard)

    def losses(self, bucket: int, held_out: bool) -> Losses:
        corpus = self.data.corpus
        for_critic = self.critic_pool.draw(self.critic_rows, held_out)
        others = self.pool.draw(self.batch - self.critic_rows, held_out)
        rows = torch.cat([for_critic, others])
        with torch.no_grad():
            style = self.style(rows)
            with self.autocast():
                text = self.model.acoustic.text.eval()(corpus.tokens[rows])
        crop, voiced = corpus.crop(rows, CROP_FRAMES)
        losses, _ = self.rendering_losses(rows, text, corpus.prosody[rows], style, crop, voiced)
        return losses
