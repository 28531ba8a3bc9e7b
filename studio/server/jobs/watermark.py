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
_WINDOW_SECONDS = 0.3  # of the detector, which must find a single edited word
_STEP_SECONDS = 0.1  # from one such window to the next
_WINDOWS_PER_BATCH = 64
_BLOCK_THRESHOLD = 0.5
_WINDOW_THRESHOLD = 0.97
_SILENCE = 1e-3  # root mean square; the detector's answer on silence means nothing


def mark(take: Take) -> Take:
    """Marks a whole take or, if it is an edit, its new words. Every other sample stays as it was.

    Silence cannot carry the mark, nor can the join that a deletion leaves. A take with nothing else claims none.
    """
    generated = take.spans or [(0.0, take.seconds)]
    spans = [(begin, end) for begin, end in generated if _can_carry(take, begin, end)]
    if not spans:
        return take
    audio = take.audio.copy()
    rate = take.sample_rate
    peak = np.abs(audio).max(initial=1)  # an edited float file may pass full scale
    block = round(_BLOCK_SECONDS * rate)
    for begin, end in spans:
        start = round(begin * rate)
        stop = min(round(end * rate), len(audio))
        for left in range(start, stop, block):
            indices = np.arange(left, min(left + block, stop))
            from_edge = np.minimum(indices - start, stop - 1 - indices)
            fade = np.minimum(1, from_edge / (_FADE_SECONDS * rate))
            change = _change(take.audio, rate, left, len(indices))
            audio[indices] = np.clip(audio[indices] + fade * change, -peak, peak)
    note = NOTE if max(end - begin for begin, end in spans) >= _FINDABLE_SECONDS else BRIEF_NOTE
    return dataclasses.replace(take, audio=audio, notes=(*take.notes, note))


def _can_carry(take: Take, begin: float, end: float) -> bool:
    stretch = take.audio[round(begin * take.sample_rate) : round(end * take.sample_rate)]
    return end - begin > 2 * _FADE_SECONDS and bool(stretch.any())


def _change(audio: Samples, rate: int, start: int, count: int) -> Samples:
    """What Perth adds to a stretch. Taking the difference keeps the band above its own rate, and the length."""
    context = round(_CONTEXT_SECONDS * rate)
    before = min(start, context)
    piece = audio[start - before : start + count + context]
    padded = torch.from_numpy(np.pad(resample(piece, rate, RATE), WINDOW))
    added = perth().added(padded[None])[0, WINDOW:].numpy()
    return resample(added, RATE, rate)[before : before + count]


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
    marked = any(_scores(block[None]) > _BLOCK_THRESHOLD for block in blocks)

    batches = audio.unfold(0, window, step).split(_WINDOWS_PER_BATCH)
    found = torch.cat([_scores(batch) > _WINDOW_THRESHOLD for batch in batches])
    starts = (step * found.nonzero()[:, 0]).tolist()
    stretches = [(start / RATE, min(stop / RATE, recording.seconds)) for start, stop in _merged(starts, window)]
    return Detection(marked, stretches)


def _merged(starts: list[int], length: int) -> list[tuple[int, int]]:
    """The stretches that windows of one length cover, given their starts in order."""
    stretches: list[tuple[int, int]] = []
    for start in starts:
        if stretches and start <= stretches[-1][1]:
            stretches[-1] = (stretches[-1][0], start + length)
        else:
            stretches.append((start, start + length))
    return stretches


def _scores(batch: torch.Tensor) -> torch.Tensor:
    loudness = batch.square().mean(dim=1).sqrt()
    return perth().score(batch).where(loudness > _SILENCE, 0)
