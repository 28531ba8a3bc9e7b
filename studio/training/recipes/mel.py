"""What the three mel systems' recipes share."""

from torch import Tensor
from torch.nn import functional as F

from studio.audio.spectral import mel_spectrogram
from studio.nn.blocks import masked_mean
from studio.nn.reconstruction import Crop, Draw, decode, reconstruction_losses
from studio.training.recipe import Losses, Recipe

CROP_FRAMES = 256


def prosody_loss(predicted: Tensor, true: Tensor, mask: Tensor) -> Tensor:
    """Duration, pitch and energy, equally weighted."""
    return 2 * masked_mean(F.smooth_l1_loss(predicted, true, reduction="none", beta=0.5), mask)


class MelSystemRecipe(Recipe):
    def heard(self, audio: Tensor, degraded_share: float) -> Tensor:
        """The mel of a reference. Some are degraded and the target never is, so that noise is not taken for voice."""
        return mel_spectrogram(self.data.degrade(audio, degraded_share))

    def rendering_losses(
        self, rows: Tensor, text: Tensor, prosody: Tensor, style: Tensor, crop: Crop, voiced: Tensor
    ) -> tuple[Losses, Tensor]:
        """The losses of rendering a crop from its true prosody, and the denoised mel."""
        renderer = self.model.acoustic.renderer
        with self.autocast():
            decoded, pitch = decode(renderer, text, prosody, self.data.corpus.durations[rows], crop, style)
            losses, denoised = reconstruction_losses(
                renderer, decoded, crop.mel, crop.inside, style, Draw.like(crop.mel)
            )
        contour = masked_mean((pitch - crop.pitch).abs() * (0.2 + voiced), crop.inside[..., 0])
        return losses | {"contour": 2 * contour}, denoised
