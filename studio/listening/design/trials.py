"""What a listener is given to rate."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

# Spoken prompts and degraded clips are stored as if they were conditions. No owner's name starts with a line break.
PROMPTS = "\nprompts"
DEGRADED = "\ndegraded"


class Stimulus(NamedTuple):
    condition: str
    item: str


@dataclass(frozen=True)
class Trial:
    """One page of rating. Only a `test` counts. A `trap` speaks its answer, and a `known` has an obvious one."""

    role: Literal["practice", "test", "trap", "known"]
    clips: tuple[Stimulus, ...]  # left to right
    reference: Stimulus | None = None  # the open reference, which is played and not rated
    expected: tuple[int, int] | None = None  # of a check: the range in which the (first) score should fall
