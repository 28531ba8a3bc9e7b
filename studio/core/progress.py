"""How long jobs report. A callback stops its job by raising."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Progress:
    fraction: float
    message: str
    losses: Mapping[str, float] = field(default_factory=dict)


type OnProgress = Callable[[Progress], None]


def ignore(_: Progress) -> None:
    """The callback of a job that nobody watches."""
