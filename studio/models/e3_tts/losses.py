"""The loss of the E3-TTS paper."""

from torch import Tensor

PADDING_WEIGHT = 0.1  # of the canvas after the utterance's end


def learned_variance_loss(squared_error: Tensor, log_variance: Tensor) -> Tensor:
    """E3-TTS's Eq. 6. At its best the variance is the expected error, so every noise level counts alike."""
    return (squared_error / log_variance.exp() + log_variance).mean()
