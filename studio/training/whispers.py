"""Whispers, which few corpora have, for the models that must not take one for noise."""

import torch
from torch import Tensor

from studio.systems.style import WHISPER
from studio.training.corpus import Corpus
from studio.training.manner import with_effort_and_size

_ROWS_PER_WHISPER = 16


def with_whispers(corpus: Corpus, at: Tensor) -> Tensor:
    """The audio of (batch, time) frames. A few rows are anywhere from breathy to whispered, as PL-TTS makes them."""
    audio = corpus.samples(at)
    few = len(at) // _ROWS_PER_WHISPER
    if few:
        at = at[:few]
        effort = -WHISPER * (0.6 + 0.6 * torch.rand(few, 1, 1, device=corpus.device))
        size = torch.zeros_like(effort)
        audio[:few] = with_effort_and_size(audio[:few], corpus.pitch[at], corpus.voiced[at], effort, size)
    return audio
