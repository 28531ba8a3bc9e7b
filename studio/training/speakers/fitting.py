"""The speaker encoder's loss and its steps of training."""

import random
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from studio.audio.spectral import band_power
from studio.models.speaker_encoder import SpeakerEncoder
from studio.training.loop import rate_factor
from studio.training.optimiser import Optimiser
from studio.training.speakers.variation import Rooms, scaled_in_frequency

type Speaker = Sequence[Tensor]  # the (frames, MELS) mel of each of their recordings

_SPEAKERS_PER_SET = 20  # in a batch
_FRAMES = 160  # of a crop
_RATE = 6e-3
_SCALE = 15.0  # of the cosines
_MARGIN = 0.1
_WIDEST_SCALING = 0.12  # in log frequency


def _crop(speaker: Speaker) -> Tensor:
    """From any of the speaker's recordings. A short one goes round again."""
    mel = random.choice(speaker)
    first = random.randint(0, max(0, len(mel) - _FRAMES))
    return mel[(first + torch.arange(_FRAMES)) % len(mel)]


def draw_pairs(sets: Sequence[Sequence[Speaker]], rooms: Rooms) -> Tensor:
    """Two crops of each of some speakers, side by side: scaled alike, and each in a room of its own."""
    speakers = [each for speakers in sets for each in random.sample(speakers, min(len(speakers), _SPEAKERS_PER_SET))]
    crops = torch.stack([_crop(speaker) for speaker in speakers for _ in range(2)])
    scaling = torch.empty(len(speakers)).uniform_(-_WIDEST_SCALING, _WIDEST_SCALING)
    scaling *= torch.rand(len(speakers)) < 0.7
    return rooms(scaled_in_frequency(band_power(crops.float()), scaling.exp().repeat_interleave(2)))


def pair_loss(embeddings: Tensor) -> Tensor:
    """Each embedding must be nearer to the other of its pair than to any else, by a margin."""
    rows = torch.arange(len(embeddings))
    partners = rows ^ 1
    cosines = embeddings @ embeddings.T - _MARGIN * F.one_hot(partners)
    return F.cross_entropy(_SCALE * cosines.masked_fill(rows[:, None] == rows, -torch.inf), partners)


def fit(encoder: SpeakerEncoder, sets: Sequence[Sequence[Speaker]], rooms: Rooms, steps: int) -> None:
    """Each of the `sets` has an equal part in every batch."""
    optimiser = Optimiser(encoder.train(), _RATE, momentum=0.9)
    losses = []
    for step in range(steps):
        optimiser.rate.fill_(optimiser.peak * rate_factor(step, step / steps))
        loss = pair_loss(encoder(draw_pairs(sets, rooms)))
        optimiser.step(optimiser.gradient(loss))
        losses.append(loss.item())
        if len(losses) == 100:
            print(f"step {step + 1}: loss {sum(losses) / len(losses):.3f}", flush=True)
            losses = []
    encoder.eval()
