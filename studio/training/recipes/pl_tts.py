"""PL-TTS's speech model. It learns what each axis of the style vector means; `style.py` maps words onto them."""

import math
from typing import ClassVar

import torch
from torch import Tensor
from torch.nn import functional as F

from studio.audio.spectral import MEL_PER_DB, mel_spectrogram
from studio.core.errors import StudioError
from studio.models.pl_tts.losses import ssim
from studio.models.pl_tts.network import PLNetwork, effort_input
from studio.nn.acoustic import token_mask
from studio.nn.blocks import masked_mean
from studio.nn.prosody import ENERGY, ENERGY_PER_DB, PITCH
from studio.nn.reconstruction import Crop
from studio.systems.style import AXES, UNIT_DB, UNIT_SEMITONES, UNIT_SPEED, UNIT_SPREAD, WHISPER, WIDEST
from studio.training.manner import with_effort_and_size
from studio.training.recipe import Data, Losses
from studio.training.recipes.mel import CROP_FRAMES, MelSystemRecipe, prosody_loss

_EDGE = 2  # frames at each end of a crop, whose windows reach past it
_CHILD_SEMITONES = 1.5  # a reading that was raised by more may be given a child's size


class PLRecipe(MelSystemRecipe):
    """Pitch and speed are as the corpus was read. The other four axes are put on each batch."""

    Network = PLNetwork
    settings: ClassVar = {"learned_softness": True}

    def __init__(self, model: PLNetwork, data: Data, batch: int) -> None:
        super().__init__(model, data, batch)
        if tuple(model.config.axes) != AXES or not model.config.learned_softness:
            raise StudioError("This run has other axes than PL-TTS now learns. Start a new one from it, with --from.")
        self.pool = data.corpus.pool(data.corpus.fits, built_in=1, synthetic=0, recorded=0)
        self.units = data.corpus.column([UNIT_SEMITONES, math.log(UNIT_SPEED)]).float()

    def _amounts(self, share: float) -> Tensor:
        """(batch, 1): a value anywhere on an axis for a share of the rows, and zero for the rest."""
        return WIDEST * (2 * torch.rand(self.batch, 1, device=self.device) - 1) * self.chance(share, self.batch, 1)

    def _with_effort_and_size(self, rows: Tensor, crop: Crop, voiced: Tensor, effort: Tensor, size: Tensor) -> Crop:
        corpus = self.data.corpus
        effort = effort[..., None]
        size = size[..., None]
        at, _ = corpus.within(rows, crop.frames)
        audio = corpus.samples(at)
        mel = mel_spectrogram(with_effort_and_size(audio, crop.pitch, voiced, effort, size))
        changed = (effort != 0) | (size != 0)
        inner = F.pad(crop.inside[:, 2 * _EDGE :], (0, 0, _EDGE, _EDGE))
        return crop._replace(mel=torch.where(changed, mel, crop.mel), inside=torch.where(changed, inner, crop.inside))

    def losses(self, bucket: int, held_out: bool) -> Losses:
        """PL-TTS's Eq. 5: "prosody" holds the duration loss, and "mel" is Grad-TTS's prior loss."""
        corpus = self.data.corpus
        rows = self.pool.draw(self.batch, held_out)
        volume = self._amounts(share=0.6)
        liveliness = self._amounts(share=0.5)
        effort = self._amounts(share=0.4)
        size = self._amounts(share=0.3)
        effort = torch.where(self.chance(0.08, self.batch, 1), -WHISPER, effort)
        # A child is both high and small, which two separate draws would seldom give.
        is_high = corpus.shift[rows, :1] > _CHILD_SEMITONES
        child_size = -WIDEST * (1 - torch.rand_like(size) / 2)
        size = torch.where(is_high & self.chance(0.5, self.batch, 1), child_size, size)
        tokens = corpus.tokens[rows]
        durations = corpus.durations[rows]
        true = corpus.prosody[rows]
        mask = token_mask(tokens)
        crop, voiced = corpus.crop(rows, CROP_FRAMES)
        crop = self._with_effort_and_size(rows, crop, voiced, effort, size)
        crop = crop._replace(mel=crop.mel + UNIT_DB * MEL_PER_DB * volume[..., None])
        # Liveliness widens the pitch that is to be chosen. The sound is still rendered at the pitch that it has.
        centre = (true[..., PITCH] * durations).sum(1, keepdim=True) / durations.sum(1, keepdim=True)
        widening = UNIT_SPREAD * liveliness
        true[..., PITCH] += widening * (true[..., PITCH] - centre)
        contour = crop.pitch + widening * (crop.pitch - centre)
        true[..., ENERGY] += UNIT_DB * ENERGY_PER_DB * volume
        with self.autocast():
            text = self.model.acoustic.text(tokens)
            vector = torch.cat([corpus.shift[rows] / self.units, volume, liveliness, effort_input(effort), size], 1)
            speaker = self.model.speaker(corpus.voice[rows])
            register = self.model.register(corpus.voice[rows])
            predicted, style = self.model(text, mask, speaker, register, vector)
        losses, denoised = self.rendering_losses(rows, text, true, style, crop, voiced, contour)
        return losses | {
            "prosody": prosody_loss(predicted, true, mask),
            "ssim": masked_mean(1 - ssim(denoised, crop.mel), crop.inside),
            "l1": masked_mean((denoised - crop.mel).abs(), crop.inside),
        }


class PLAdversarial(PLRecipe):
    """The whole model goes on learning, and the critic judges its built-in voices, as it has no others."""

    adversarial_weight = 0.15
    rate = 3e-4
