"""The loss that the PL-TTS paper adds to Grad-TTS's."""

import torch
from torch import Tensor
from torch.nn import functional as F

_MEL_RANGE = 3.0


def ssim(a: Tensor, b: Tensor, window: int = 7) -> Tensor:
    """Structural similarity around each bin of two (batch, frames, bands) mels. PL-TTS's Eq. 4 is 1 less its mean."""
    # The index is defined for positive images.
    a = a + _MEL_RANGE / 2
    b = b + _MEL_RANGE / 2
    moments = torch.stack([a, b, a * a, b * b, a * b], 1)
    mean_a, mean_b, aa, bb, ab = F.avg_pool2d(moments, window, 1, window // 2, count_include_pad=False).unbind(1)
    c1 = (0.01 * _MEL_RANGE) ** 2
    c2 = (0.03 * _MEL_RANGE) ** 2
    means = mean_a.square() + mean_b.square()
    product = mean_a * mean_b
    return (2 * product + c1) * (2 * (ab - product) + c2) / ((means + c1) * (aa + bb - means + c2))
