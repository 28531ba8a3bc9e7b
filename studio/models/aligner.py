"""Forced alignment: a phoneme classifier on pairs of frames, and a monotonic search through its scores."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from studio.audio.spectral import MELS, log_amplitude
from studio.nn.blocks import conv_stack, fold, norm
from studio.nn.checkpoint import Model
from studio.text.symbols import EDGE, VOCABULARY

_BEAM = 512  # tokens; a longer text is searched in a moving window, so that the cost grows with the audio alone
_LOUD = 4.6  # 20 dB, as a log of power
_WORST_SCORE = -12.0  # so that one misheard frame cannot decide a path


def monotonic_search(scores: NDArray[np.float32], tokens: list[int]) -> NDArray[np.int64]:
    """The steps that each token gets on the best path through (steps, VOCABULARY) log scores: at least one."""
    steps = len(scores)
    count = len(tokens)
    ids = np.array(tokens)
    width = min(count, _BEAM)
    best = np.full(width + 1, -np.inf)  # best[1 + i] is for token first + i; best[0] is never reachable
    best[1] = scores[0, ids[0]]
    moved = np.zeros((steps, width), bool)
    firsts = np.zeros(steps, int)
    first = 0
    for step in range(1, steps):
        stay = best[1:]
        advance = best[:-1]
        must_hurry = count - first >= steps - step + 1
        if first + width < count and (stay.argmax() > width // 2 or must_hurry):  # the window moves on by a token
            first = first + 1
            stay = np.append(best[2:], -np.inf)
            advance = best[1:]
        moved[step] = advance > stay
        firsts[step] = first
        best[1:] = np.maximum(stay, advance) + scores[step, ids[first : first + width]]
    durations = np.zeros(count, np.int64)
    token = count - 1
    for step in reversed(range(steps)):
        durations[token] += 1
        token -= moved[step, token - firsts[step]]
    return durations


@dataclass(frozen=True)
class AlignerConfig:
    width: int = 192


class Aligner(Model):
    kind = "aligner"
    Config = AlignerConfig
    log_prior: Tensor  # of each symbol, over all frames

    def __init__(self, config: AlignerConfig) -> None:
        super().__init__()
        self.config = config
        self.stem = nn.Linear(2 * MELS, config.width)
        self.blocks = conv_stack(config.width, 5, dropout=0.1)
        self.out = nn.Linear(config.width, VOCABULARY)
        self.register_buffer("log_prior", torch.zeros(VOCABULARY))

    def forward(self, mel: Tensor) -> Tensor:
        return self.out(norm(self.blocks(self.stem(fold(mel))))).float().log_softmax(-1)

    @torch.no_grad()
    def evidence(self, mel: Tensor) -> Tensor:
        """Log scores with half the prior taken out, so that common symbols do not swallow their neighbours."""
        scores = self(mel) - self.log_prior / 2
        level = fold(2 * log_amplitude(mel)).logsumexp(-1)
        is_loud = level > level.amax(1, keepdim=True) - _LOUD
        scores[..., EDGE] -= 5 * is_loud  # what is loud is not silence
        return scores.log_softmax(-1).clamp(min=_WORST_SCORE)

    def scores(self, mel: Tensor) -> NDArray[np.float32]:
        """(frames / 2, VOCABULARY) for one clip."""
        return self.evidence(mel.to(self.log_prior.device))[0].cpu().numpy()
