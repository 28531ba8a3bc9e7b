"""What checking a study turns up: all of it at once, and not so much that it cannot be read."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from studio.audio import Samples
from studio.core.errors import StudioError

_NAMED = 30
_SKETCH = 512  # samples
_SAME = 1 - 1e-6  # a correlation that leaves room only for rounding


def some(names: Sequence[str]) -> str:
    return ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED} more" if len(names) > _NAMED else "")


@dataclass
class Findings:
    problems: list[str] = field(default_factory=list)  # these stop the study
    warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._remarks: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._sketches: dict[tuple[str, int], list[tuple[str, np.ndarray]]] = defaultdict(list)

    @contextmanager
    def collecting(self, subject: str = "") -> Iterator[None]:
        """Keeps an error as a problem, and goes on."""
        try:
            yield
        except StudioError as error:
            self.problems.append(f"{subject}: {error}" if subject else str(error))

    def remark(self, subject: str, item: str, remark: str) -> None:
        """A warning that may hold for many items, and is given once."""
        self._remarks[subject, remark].append(item)

    def hear(self, condition: str, item: str, audio: Samples) -> None:
        """Remarks on conditions that have the same sound, at whatever level, since all are brought to one."""
        sketch = audio[:: len(audio) // _SKETCH + 1].astype(np.float64)
        sketch /= np.linalg.norm(sketch) or 1
        heard = self._sketches[item, len(audio)]
        if twin := next((other for other, known in heard if known @ sketch > _SAME), None):
            self.remark(
                f"{twin} and {condition}", item, "They have identical audio, so listeners cannot tell them apart."
            )
        heard.append((condition, sketch))

    def settle(self) -> tuple[str, ...]:
        """The warnings, unless there are problems, which are raised as one error."""
        if problems := list(dict.fromkeys(self.problems)):
            more = [f"There are {len(problems) - _NAMED} more faults."] if problems[_NAMED:] else []
            raise StudioError("\n".join(problems[:_NAMED] + more))
        remarks = [f"{subject} ({some(items)}): {remark}" for (subject, remark), items in self._remarks.items()]
        more = [f"There are {len(remarks) - _NAMED} more notes."] if remarks[_NAMED:] else []
        return (*self.warnings, *remarks[:_NAMED], *more)
