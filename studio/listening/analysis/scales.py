"""The scale that scores lie on, which bounds an interval and says how coarse a rating is."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from studio.listening.design.kinds import StudyKind

_MOST_STEPS = 20  # listeners set a slider to about the nearest five points
# The ends of the field's scales, in the order in which they are tried.
_USUAL = ((1, 5), (-3, 3), (0, 100))
_ABSOLUTE = ((1, 5), (0, 1), (0, 5), (-1, 1), (-3, 3), (0, 10), (0, 100))
_SIDE_BY_SIDE = ((-1, 1), (-3, 3), (-100, 100))
# The largest share of scores that can be outliers: wherever they lie, and if they lie well clear of the scale.
_RARE = 0.02
_MINORITY = 0.25


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    step: float  # the smallest difference that a listener can be taken to mean

    @classmethod
    def between(cls, low: float, high: float, *, whole_numbers: bool = True) -> "Scale":
        step = (high - low) / _MOST_STEPS
        return cls(low, high, max(step, 1) if whole_numbers else step)

    @classmethod
    def of(cls, test: StudyKind) -> "Scale":
        return cls.between(test.scores[0], test.scores[-1])

    @property
    def differences(self) -> "Scale":
        return Scale(self.low - self.high, self.high - self.low, self.step)

    @property
    def is_choice(self) -> bool:
        """Whether a difference on this scale has a direction and no size, as in an A/B test."""
        return self.high <= self.step

    @property
    def is_bounded(self) -> bool:
        return math.isfinite(self.high)

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}"


def find_outliers(scores: NDArray) -> tuple[Scale, NDArray[np.bool_]] | None:
    """The usual scale that nearly all the scores lie on, and the few that do not, such as a 99 for "no answer"."""
    for low, high in _USUAL:
        beyond = np.maximum(low - scores, scores - high)
        outside = beyond > 0
        if not outside.any():
            return None
        # Scores that carry on from an end of the scale belong to a longer one.
        are_clear_of_scale = beyond[outside].min() > 1
        if outside.mean() <= (_MINORITY if are_clear_of_scale else _RARE):
            return Scale.between(low, high), outside
    return None


def infer_scale(scores: NDArray, *, side_by_side: bool) -> Scale:
    """The narrowest of the field's scales that holds every score."""
    lowest = float(scores.min()) if len(scores) else 0.0
    highest = float(scores.max()) if len(scores) else 0.0
    if found := find_outliers(scores):  # the scale is stretched to hold them, and keeps its step
        usual, _ = found
        low = min(usual.low, lowest)
        high = max(usual.high, highest)
        if side_by_side:
            reach = max(high, -low)
            return Scale(-reach, reach, usual.step)
        return Scale(low, high, usual.step)
    for low, high in _SIDE_BY_SIDE if side_by_side else _ABSOLUTE:
        if low <= lowest and highest <= high:
            return Scale.between(low, high, whole_numbers=bool((scores % 1 == 0).all()))
    return Scale(-math.inf, math.inf, (highest - lowest) / _MOST_STEPS or 1)
