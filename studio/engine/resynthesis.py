"""A recording rebuilt from its features, iteration by iteration."""

import math
import time
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from studio.audio import HOP
from studio.audio.clips import Clip, open_clip
from studio.audio.level import limit_peaks
from studio.audio.take import Take, finite
from studio.core.progress import OnProgress, ignore
from studio.models.loader import ModelLoader
from studio.models.wave_trainer_fit.vocoder import Vocoder
from studio.runtime.precision import reduced_precision
from studio.systems import arguments
from studio.systems.vocoders import vocoder_checkpoint

_LEAD = 20 * HOP  # of silence: the vocoders learned from recordings, none of which starts in mid-sound


@dataclass(frozen=True, eq=False)
class Trace:
    original: Take  # the input, at the vocoder's rate
    prior_db: np.ndarray | None  # (frames, bins) of the learned variance, from 0 to 12 kHz; WaveFit has none
    iterates: tuple[Take, ...]  # the initial noise first
    errors: tuple[float, ...]  # the mel-cepstral distortion of each, in dB


def rebuild(
    loader: ModelLoader,
    clip: Clip,
    features: str,
    iterations: int | None,
    vocoder: str,
    seed: int,
    progress: OnProgress,
    kept: slice,
) -> Trace:
    """A trace of the `kept` iterates, without their errors."""
    name = vocoder_checkpoint(vocoder, features)
    seed = arguments.seed_of(seed)
    iterations = arguments.optional_whole(iterations, "Iterations", arguments.MAX_ITERATIONS)
    audio = open_clip(clip).at()
    model = loader.get(Vocoder, name)
    began = time.perf_counter()
    generator = torch.Generator().manual_seed(seed)
    with torch.no_grad(), reduced_precision(loader.device):
        made, log_std = model.rebuild(torch.tensor(audio)[None], generator, iterations, progress)
    seconds = time.perf_counter() - began
    text = getattr(clip, "text", "")
    weights = loader.checkpoint(name).digest
    takes = (
        Take(limit_peaks(finite(x)), model=vocoder, text=text, seed=seed, compute_seconds=seconds, weights=weights)
        for x in made[kept].numpy()
    )
    prior = log_std.mul_(20 / math.log(10)).numpy() if model.network.config.trainable_prior else None
    return Trace(Take(audio, text=text), prior, tuple(takes), ())


@torch.no_grad()
def from_ssl_features(loader: ModelLoader, audio: Tensor, vocoder: str, generator: torch.Generator) -> Tensor:
    """(1, samples) of speech, rebuilt by that vocoder."""
    model = loader.get(Vocoder, vocoder_checkpoint(vocoder, "ssl"))
    with reduced_precision(loader.device):
        iterates, _ = model.rebuild(F.pad(audio.float().cpu(), (_LEAD, 0)), generator, None, ignore)
    return iterates[-1:, _LEAD:]
