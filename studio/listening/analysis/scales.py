"""The scale that scores lie on, which bounds an interval and says how coarse a rating is."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from studio.listening.design.kinds import Kind

_FINEST = 20  # steps: listeners set a slider to about the nearest five points
_USUAL = ((1, 5), (-3, 3), (0, 100))
_PLAIN = ((1, 5), (0, 1), (0, 5), (-1, 1), (-3, 3), (0, 10), (0, 100))
_SIDE_BY_SIDE = ((-1, 1), (-3, 3), (-100, 100))
_MOST = 0.75
_RARE = 0.02


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    step: float  # the smallest difference that a listener can be taken to mean

    @classmethod
    def between(cls, low: float, high: float, whole: bool = True) -> "Scale":
        return cls(low, high, max(whole, (high - low) / _FINEST))

    @classmethod
    def of(cls, test: Kind) -> "Scale":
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


def strays(scores: NDArray) -> tuple[Scale, NDArray[np.bool_]] | None:
    """The usual scale that nearly all the scores lie on, and the few that do not, such as a 99 for "no answer"."""
    for low, high in _USUAL:
        beyond = np.maximum(low - scores, scores - high)
        outside = beyond > 0
        if not outside.any():
            return None
        # Scores that carry on from an end of the scale belong to a longer one.
        if outside.mean() <= _RARE or (outside.mean() <= 1 - _MOST and beyond[outside].min() > 1):
            return Scale.between(low, high), outside
    return None


def infer_scale(scores: NDArray, side_by_side: bool) -> Scale:
    """The narrowest of the field's scales that holds every score."""
    lowest, highest = (float(scores.min()), float(scores.max())) if len(scores) else (0.0, 0.0)
    if found := strays(scores):
        usual = found[0]
        low = min(usual.low, lowest)
        high = max(usual.high, highest)
        return Scale(min(low, -high), max(high, -low), usual.step) if side_by_side else Scale(low, high, usual.step)
    for low, high in _SIDE_BY_SIDE if side_by_side else _PLAIN:
        if low <= lowest and highest <= high:
            return Scale.between(low, high, whole=bool((scores % 1 == 0).all()))
    return Scale(-math.inf, math.inf, (highest - lowest) / _FINEST or 1)
