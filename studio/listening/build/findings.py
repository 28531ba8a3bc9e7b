"""What checking a study turns up: all of it at once, and not so much that it cannot be read."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from studio.audio import Samples
from studio.core.errors import StudioError

_MOST_SHOWN = 30
_FINGERPRINT_SAMPLES = 512
_IDENTICAL = 1 - 1e-6  # a correlation that leaves room only for rounding


def listed(names: Sequence[str]) -> str:
    """The names with commas between them. Of a long list, the rest are only counted."""
    shown = ", ".join(names[:_MOST_SHOWN])
    if len(names) > _MOST_SHOWN:
        return f"{shown} and {len(names) - _MOST_SHOWN} more"
    return shown


def _shortened(lines: list[str], what: str) -> list[str]:
    if len(lines) > _MOST_SHOWN:
        return [*lines[:_MOST_SHOWN], f"There are {len(lines) - _MOST_SHOWN} more {what}."]
    return lines


class Findings:
    def __init__(self) -> None:
        self.problems: list[str] = []  # these stop the study
        self.warnings: list[str] = []
        self._remarks: dict[tuple[str, str], list[str]] = defaultdict(list)  # the items, by subject and remark
        # Each condition with its clip's fingerprint, by the clip's item and length.
        self._fingerprints: dict[tuple[str, int], list[tuple[str, np.ndarray]]] = defaultdict(list)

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

    def note_if_identical(self, condition: str, item: str, audio: Samples) -> None:
        """Remarks on a clip that sounds like another condition's. Its level is ignored, since all are levelled."""
        stride = len(audio) // _FINGERPRINT_SAMPLES + 1
        fingerprint = audio[::stride].astype(np.float64)
        fingerprint /= np.linalg.norm(fingerprint) or 1
        earlier = self._fingerprints[item, len(audio)]
        for other, other_fingerprint in earlier:
            if other_fingerprint @ fingerprint > _IDENTICAL:
                remark = "They have identical audio, so listeners cannot tell them apart."
                self.remark(f"{other} and {condition}", item, remark)
                break
        earlier.append((condition, fingerprint))

    def warnings_or_raise(self) -> tuple[str, ...]:
        """The warnings, unless there are problems, which are raised as one error."""
        if self.problems:
            distinct = list(dict.fromkeys(self.problems))
            raise StudioError("\n".join(_shortened(distinct, "faults")))
        remarks = [f"{subject} ({listed(items)}): {remark}" for (subject, remark), items in self._remarks.items()]
        return (*self.warnings, *_shortened(remarks, "notes"))
