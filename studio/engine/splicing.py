"""New sound put into a recording, so that all the rest stays sample for sample."""

import numpy as np

from studio.audio import Samples
from studio.audio.channels import from_float, to_float

_FADE_SECONDS = 0.012

Patch = tuple[int, int, Samples | None]  # the samples that go, and what takes their place
Spans = tuple[tuple[float, float], ...]  # seconds


def spliced(original: np.ndarray, patches: list[Patch], rate: int) -> tuple[np.ndarray, Spans]:
    """(..., frames) of any sample format with the patches put in, and the spans that are new in it."""
    pieces = []
    spans = []
    copied = 0
    length = 0
    for start, end, new in patches:
        joined = from_float(_joined(new, original, start, end, rate), original.dtype)
        pieces += [original[..., copied:start], joined]
        length += start - copied
        spans.append((length / rate, (length + joined.shape[-1]) / rate))
        copied = end
        length += joined.shape[-1]
    return np.concatenate([*pieces, original[..., copied:]], -1), tuple(spans)


def _joined(new: Samples | None, original: np.ndarray, start: int, end: int, rate: int) -> Samples:
    """What goes between the frames before `start` and those from `end`. It fades from the one and into the other."""
    count = round(_FADE_SECONDS * rate)
    rise = np.linspace(0, 1, count, dtype=np.float32)
    onward, leading = (to_float(original.take(range(at, at + count), -1, mode="clip")) for at in (start, end - count))
    if new is None:
        return onward * (1 - rise) + leading * rise
    new = new.copy()
    new[..., :count] = onward * (1 - rise) + new[..., :count] * rise
    new[..., -count:] = new[..., -count:] * (1 - rise) + leading * rise
    return new
