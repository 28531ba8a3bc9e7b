"""A recording rebuilt from its features, iteration by iteration."""

from dataclasses import dataclass

import numpy as np

from studio.errors import StudioError
from studio.take import Take

_CHECKPOINTS = {
    ("wave-trainer-fit", "mel"): "wave-trainer-fit",
    ("wave-trainer-fit", "ssl"): "wave-trainer-fit-ssl",
    ("wavefit", "ssl"): "wavefit-ssl",
}


@dataclass(frozen=True, eq=False)
class Trace:
    original: Take  # the input, at the vocoder's rate
    prior_db: np.ndarray | None  # (frames, bins) of the learned variance, from 0 to 12 kHz; WaveFit has none
    iterates: tuple[Take, ...]  # the initial noise first
    errors: tuple[float, ...]  # the mel-cepstral distortion of each, in dB


def checkpoint_for(vocoder: str, features: str) -> str:
    for key, name in _CHECKPOINTS.items():
        if key == (vocoder, features):
            return name
    choices = "; ".join(f"{name} with {kind}" for name, kind in _CHECKPOINTS)
    raise StudioError(f"There is no vocoder {vocoder!r} for the features {features!r}. Choose from: {choices}.")
