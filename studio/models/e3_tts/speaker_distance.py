"""The E3-TTS paper's measure of how far one set of speakers lies from another."""

import numpy as np


def frechet_speaker_distance(a: np.ndarray, b: np.ndarray) -> float:
    """E3-TTS's Eq. 7, ‖μa - μb‖² + Tr(Ca + Cb - 2 √(Ca Cb)), for two sets of embeddings: (clips, channels).

    With C = XᵀX, the trace of the root is the sum of the singular values of Xa Xbᵀ. That stays exact with fewer
    clips than channels, where the covariances are singular and a matrix root is unstable.
    """
    x_a = _covariance_factor(a)
    x_b = _covariance_factor(b)
    trace = np.square(x_a).sum() + np.square(x_b).sum() - 2 * np.linalg.norm(x_a @ x_b.T, "nuc")
    return float(np.square(a.mean(0) - b.mean(0)).sum() + trace)


def _covariance_factor(embeddings: np.ndarray) -> np.ndarray:
    """The X for which XᵀX is their covariance."""
    centred = (embeddings - embeddings.mean(0)).astype(np.float64)
    return centred / np.sqrt(max(len(embeddings) - 1, 1))
