"""Model-written, model-labelled descriptions of speaking styles, to tune PL-TTS's language model.

Plain statements of gender, pitch, speed and volume come from a grammar. Everything else is written out.
"""

import random

from studio.training.descriptions.description import Description
from studio.training.descriptions.grammar import Split
from studio.training.descriptions.writer import Writer
from studio.training.descriptions.written import varied, written

__all__ = ["Description", "descriptions", "plain_descriptions", "written"]

_PLAIN_SHARE = 0.18
_WORDINGS_SHARE = 0.25
_UNRELATED_SHARE = 0.1


def plain_descriptions(split: Split, count: int, seed: int = 0) -> list[Description]:
    """The frames and phrases of "held-out" never occur in "train"."""
    if split not in ("train", "held-out"):
        raise ValueError(f"There is no split {split!r}. Choose 'train' or 'held-out'.")
    rng = random.Random(f"{split} {seed}")
    return [Writer(split, rng).describe() for _ in range(count)]


def descriptions(split: Split, count: int, seed: int = 0) -> list[Description]:
    """`count` rows of every kind, in a random order."""
    rows = plain_descriptions(split, round(count * _PLAIN_SHARE), seed)
    rng = random.Random(seed)
    indirect = written(split, "moods", "axes", "emotions")
    wordings = written(split, "wordings") or indirect
    unrelated = written(split, "unrelated")

    def draw() -> Description:
        if rng.random() < _UNRELATED_SHARE:
            return rng.choice(unrelated)
        return rng.choice(wordings if rng.random() < _WORDINGS_SHARE else indirect)

    while len(rows) < count:
        rows.append(varied(draw(), draw(), rng))
    return rng.sample(rows, count)
