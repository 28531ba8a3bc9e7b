"""What a listener is given to rate."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

PROMPTS, DEGRADED = "\nprompts", "\ndegraded"  # stand-ins for conditions; no owner's name starts with a line break


class Stimulus(NamedTuple):
    condition: str
    item: str


@dataclass(frozen=True)
class Trial:
    role: Literal["practice", "test", "trap", "known"]
    clips: tuple[Stimulus, ...]  # left to right
    reference: Stimulus | None = None  # the open one
    expected: tuple[int, int] | None = None  # of a check: the range in which the (first) score should fall
