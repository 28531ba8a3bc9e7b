"""The watermark on speech that may be in a real person's voice: putting it on a take, and finding it again."""

import dataclasses
import math

import numpy as np
import torch

from studio.audio import Samples
from studio.audio.files import Recording, resample
from studio.audio.take import Take
from studio.server.jobs.perth import RATE, WINDOW, perth

NOTE = "This speech carries a watermark, which `tts-studio detect` finds."
BRIEF_NOTE = "The generated sound carries a watermark, but is so short that `tts-studio detect` may miss it."
_FINDABLE_SECONDS = 0.4  # the shortest span in which finding it has been measured
_BLOCK_SECONDS = 30.0  # at a time, to bound memory
_FADE_SECONDS = 0.01
_CONTEXT_SECONDS = 0.25  # Perth's receptive field reaches 0.15 s to each side
_WINDOW_SECONDS, _STEP_SECONDS = 0.3, 0.1  # of the detector, which must find a single edited word
_WINDOW_THRESHOLD = 0.97
_SILENCE = 1e-3  # root mean square; the detector's answer on silence means nothing


def mark(take: Take) -> Take:
    """Marks a whole take or, if it is an edit, its new words. Every other sample stays as it was.

    Silence cannot carry the mark, nor can the join that a deletion leaves. A take with nothing else claims none.
    """
    spans = [span for span in take.spans or [(0.0, take.seconds)] if _can_carry(take, *span)]
    if not spans:
        return take
    audio = take.audio.copy()
    rate = take.sample_rate
    peak = np.abs(audio).max(initial=1)  # an edited float file may pass full scale
    for begin, end in spans:
        start = round(begin * rate)
        stop = min(round(end * rate), len(audio))
        block = round(_BLOCK_SECONDS * rate)
        for left in range(start, stop, block):
            at = np.arange(left, min(left + block, stop))
            fade = np.minimum(1, np.minimum(at - start, stop - 1 - at) / (_FADE_SECONDS * rate))
            audio[at] = np.clip(audio[at] + fade * _change(take.audio, rate, left, len(at)), -peak, peak)
    note = NOTE if max(end - begin for begin, end in spans) >= _FINDABLE_SECONDS else BRIEF_NOTE
    return dataclasses.replace(take, audio=audio, notes=(*take.notes, note))


def _can_carry(take: Take, begin: float, end: float) -> bool:
    stretch = take.audio[round(begin * take.sample_rate) : round(end * take.sample_rate)]
    return end - begin > 2 * _FADE_SECONDS and bool(stretch.any())


def _change(audio: Samples, rate: int, start: int, count: int) -> Samples:
    """What Perth adds to a stretch. Taking the difference keeps the band above its own rate, and the length."""
    before = min(start, round(_CONTEXT_SECONDS * rate))
    piece = audio[start - before : start + count + round(_CONTEXT_SECONDS * rate)]
    padded = torch.from_numpy(np.pad(resample(piece, rate, RATE), WINDOW))
    return resample(perth().added(padded[None])[0, WINDOW:].numpy(), RATE, rate)[before : before + count]


@dataclasses.dataclass(frozen=True)
class Detection:
    marked: bool  # Perth's own verdict, on half a minute at a time
    # Seconds where short windows find it, as they must for an edited word. Noise can fool so short a window.
    stretches: list[tuple[float, float]]


def detect(recording: Recording) -> Detection:
    window = round(_WINDOW_SECONDS * RATE)
    step = round(_STEP_SECONDS * RATE)
    audio = torch.from_numpy(recording.at(RATE))
    audio = torch.nn.functional.pad(audio, (0, max(step, window - len(audio))))
    blocks = audio.tensor_split(math.ceil(len(audio) / (_BLOCK_SECONDS * RATE)))
    found = torch.cat([_scores(batch) > _WINDOW_THRESHOLD for batch in audio.unfold(0, window, step).split(64)])
    stretches: list[tuple[int, int]] = []
    for start in (step * found.nonzero()[:, 0]).tolist():
        joins = stretches and start <= stretches[-1][1]
        stretches.append((stretches.pop()[0] if joins else start, start + window))
    return Detection(
        any(_scores(block[None]) > 0.5 for block in blocks),
        [(start / RATE, min(stop / RATE, recording.seconds)) for start, stop in stretches],
    )


def _scores(batch: torch.Tensor) -> torch.Tensor:
    return perth().score(batch).where(batch.square().mean(dim=1).sqrt() > _SILENCE, 0)
