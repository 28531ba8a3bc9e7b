"""Model-written descriptions of speaking styles, with what each one asks for, to tune PL-TTS's language model."""

import random

from studio.training.descriptions.grammar import Split
from studio.training.descriptions.writer import Description, Writer

__all__ = ["Description", "descriptions"]


def descriptions(split: Split, count: int, seed: int = 0) -> list[Description]:
    """`count` rows. The frames and phrases of "held-out" never occur in "train"."""
    if split not in ("train", "held-out"):
        raise ValueError(f"There is no split {split!r}. Choose 'train' or 'held-out'.")
    rng = random.Random(f"{split} {seed}")
    return [Writer(split, rng).describe() for _ in range(count)]
