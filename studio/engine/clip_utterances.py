"""A clip's utterances: its words cut at every pause, each piece with an embedding of who says it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import torch
from torch.nn import functional as F

from studio.audio import FRAME_RATE, HOP, Samples
from studio.audio.level import at_speech_level
from studio.audio.spectral import band_power, mel_of
from studio.models.loader import ModelLoader
from studio.models.samples import aligner_of
from studio.models.speaker_encoder import SpeakerEncoder
from studio.models.utterances import AlignedWord, time_words
from studio.text import normalize

_PAUSE = 10  # frames: one speaker may follow another after so short a gap
_LONGEST = 300  # frames: in speech with no pause, a turn may still end
_SHORTEST = 40  # frames: less tells nothing of its speaker
_MARGIN = 10  # frames of a pause that are kept at either end


@dataclass(frozen=True, eq=False)
class ClipUtterance:
    text: str  # as it is spoken, with numbers written out
    start: float  # seconds into its clip
    end: float
    embedding: Samples = field(repr=False)
    number: int = 0  # from 1, through all the clips that were examined together
    speaker: int = 1  # among those clips, 1 speaks the most

    @property
    def seconds(self) -> float:
        return self.end - self.start


def cut_words(words: list[AlignedWord]) -> Iterator[list[AlignedWord]]:
    """Cuts at the longest pause, and so on in each half. Where there is none, a long run is cut near its middle."""
    waiting = [words]
    while waiting:
        run = waiting.pop()
        at = _best_cut(run)
        if at:
            waiting += [run[at:], run[:at]]
        else:
            yield run


def _best_cut(run: list[AlignedWord]) -> int | None:
    start = run[0].start
    end = run[-1].end
    pauses = {
        at: after.start - before.end
        for at, (before, after) in enumerate(pairwise(run), 1)
        if min(before.end - start, end - after.start) >= _SHORTEST
    }
    if not pauses or (max(pauses.values()) < _PAUSE and end - start <= _LONGEST):
        return None
    return max(pauses, key=lambda at: (pauses[at], -abs(2 * run[at].start - start - end)))


@torch.no_grad()
@torch.autocast("cpu", enabled=False)
def find_utterances(
    loader: ModelLoader, recorded: Samples, aligned: Samples, transcript: str
) -> tuple[ClipUtterance, ...]:
    """The words are timed in `aligned`. The speaker is heard in both, since noise and cleaning each alter a voice."""
    words = time_words(aligner_of(loader), at_speech_level(aligned), normalize(transcript).split())
    runs = list(cut_words(words))
    middles = [(before[-1].end + after[0].start) // 2 for before, after in pairwise(runs)]
    power = band_power(torch.cat([mel_of(recorded[: len(aligned)]), mel_of(aligned)])).to(loader.device)
    encoder = loader.shipped(SpeakerEncoder)  # the thresholds in `models/speakers.py` are its own
    utterances = []
    for run, earliest, latest in zip(runs, [0, *middles], [*middles, len(aligned) // HOP], strict=True):
        start = max(earliest, run[0].start - _MARGIN)
        end = min(latest, run[-1].end + _MARGIN)
        heard = power[:, start:end]
        heard = F.pad(heard, (0, 0, 0, max(0, _SHORTEST - heard.shape[1])))
        embedding = F.normalize(encoder(heard).sum(0), dim=0).cpu().numpy()
        text = " ".join(word.text for word in run)
        utterances.append(ClipUtterance(text, start / FRAME_RATE, end / FRAME_RATE, embedding))
    return tuple(utterances)
