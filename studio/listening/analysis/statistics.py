"""Intervals and tests for bounded, discrete ratings that share listeners and sentences.

The model is `score = mean + listener + sentence + noise`, with all three random. Everything works on many systems or
pairs at once, so the planner and the simulations run the very code that analyses a study.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse, special

from studio.listening.analysis.scales import Scale

ALPHA = 0.05
Floats = NDArray[np.float64]
Codes = NDArray[np.intp]  # 0, 1, 2 and so on, with none left out

_FEWEST, _FEWEST_CHOICES = 3, 6  # listeners, and sentences; five choices all fall one way once in 16 tries
_SMALL = 10
_LARGE = 20
_TINY = 1e-9


def fewest(scale: Scale) -> int:
    """How many listeners, and how many sentences, it takes to show a difference on this scale of differences."""
    return _FEWEST_CHOICES if scale.is_choice else _FEWEST


@dataclass(frozen=True, eq=False)
class Estimates:
    """Means, or differences of means. Each is seen three ways: across listeners, across sentences and across both."""

    mean: Floats  # (estimates,)
    variances: Floats  # (3, estimates): of the mean, seen each way
    counts: Floats  # (3, estimates): listeners, sentences and cells; fewer where some weigh more than others
    scale: Scale

    @classmethod
    def from_squares(cls, mean: Floats, squares: Floats, counts: Floats, scale: Scale) -> "Estimates":
        """`squares` adds up the squared contributions to the mean's error of each listener, sentence and cell.

        With a full table the variance across both is the textbook (MS_listeners + MS_sentences - MS_error) / N.
        """
        others = 1 - 1 / counts
        apart = others[0] + others[1] - others[2]  # the chance that two ratings share neither listener nor sentence
        single = np.where(others[:2] > _TINY, np.maximum(squares[:2], 0) / np.maximum(others[:2], _TINY), 0)
        crossed = (squares[0] + squares[1] - squares[2]) / np.maximum(apart, _TINY)
        return cls(mean, np.vstack([single, np.where(apart > _TINY, crossed, single.max(axis=0))]), counts, scale)

    def _errors(self, spare: Floats | float) -> tuple[Floats, Floats]:
        """Standard errors and degrees of freedom, each (3, estimates), with `spare` degrees given up."""
        levels = self.counts[:2]
        cells = self.counts[2]
        free = np.where(levels - 1 - spare > _TINY, levels - 1 - spare, np.inf)  # a lone level adds no variance
        # Ratings that happen to agree do not show that the next one will, so one is taken to be two steps away.
        single = np.maximum(self.variances[:2], (2 * self.scale.step / cells) ** 2) * (levels - 1) / free
        noise = np.maximum(self.variances[0] + self.variances[1] - self.variances[2], 0)
        both = np.maximum(single.sum(axis=0) - noise, single.max(axis=0))
        residual = np.maximum(cells + 1 - levels.sum(axis=0), levels.max(axis=0) - 1 + _TINY)
        satterthwaite = both**2 / ((single**2 / free).sum(axis=0) + noise**2 / residual + _TINY**4)
        joint = np.maximum(np.minimum(satterthwaite, cells - 1), free.min(axis=0))
        return np.sqrt(np.vstack([single, both])), np.vstack([free, joint])

    def _test_errors(self) -> tuple[Floats, Floats]:
        """A few means of bounded ratings are not normal, and a t-test of them finds too much. It gives up a degree."""
        errors, degrees = self._errors(np.clip((_LARGE - self.counts[:2]) / (_LARGE - _SMALL), 0, 1))
        enough = self.counts[:2].round() >= fewest(self.scale)
        return np.where(np.vstack([enough, enough.all(axis=0)]), errors, np.nan), degrees

    def _within(self, half: Floats) -> Floats:
        return np.clip([self.mean - half, self.mean + half], self.scale.low, self.scale.high)

    def intervals(self) -> Floats:
        """(2, estimates): the widest of a mean's three 95% intervals, inside the scale. NaN for a single rating."""
        errors, degrees = self._errors(0)
        widest = (_critical(degrees) * errors).max(axis=0)
        return self._within(np.where(self.counts[2] > 1 + _TINY, widest, np.nan))

    def p_values(self) -> Floats:
        """(3, estimates): two-sided tests against zero, of which all must pass. NaN where there are too few."""
        errors, degrees = self._test_errors()
        p = 2 * special.stdtr(degrees, -np.abs(self.mean) / errors)
        if self.scale.is_choice:  # never below the exact chance that all fall one way
            p[:2] = np.maximum(p[:2], 2 ** (1 - self.counts[:2]))
        return p

    def smallest_p_values(self) -> Floats:
        """(estimates,): what as many ratings would give if all lay at one end of the scale. NaN where too few."""
        unanimous = replace(
            self, mean=np.full_like(self.mean, self.scale.high), variances=np.zeros_like(self.variances)
        )
        return unanimous.p_values().max(axis=0)

    def difference_intervals(self) -> Floats:
        """(2, estimates): 95% intervals that leave out zero just when the tests pass, before any correction.

        Where there are too few ratings for a test, that is the whole scale.
        """
        errors, degrees = self._test_errors()
        margins = np.nan_to_num((_critical(degrees) * errors).max(axis=0), nan=np.inf)
        if self.scale.is_choice:
            margins = np.where(2 ** (1 - self.counts[:2].min(axis=0)) < ALPHA, margins, np.inf)
        return self._within(margins)


def _critical(degrees: Floats) -> Floats:
    return special.stdtrit(degrees, 1 - ALPHA / 2)


class Groups:
    """Ratings in groups, such as each system's, with what each listener, sentence and cell adds to a mean's error."""

    def __init__(self, scores: Floats, groups: Codes, listeners: Codes, items: Codes, scale: Scale) -> None:
        self._scale = scale
        weights = 1 / np.bincount(groups)[groups]
        self._means = np.bincount(groups, scores) / np.bincount(groups)
        errors = (scores - self._means[groups]) * weights
        clusters = listeners, items, pd.factorize(listeners * (items.max() + 1) + items)[0]
        self._errors = [sparse.csr_array((errors, (groups, codes))) for codes in clusters]
        self._squares = np.array([each.power(2).sum(axis=1) for each in self._errors])
        shares = [sparse.csr_array((weights, (groups, codes))).power(2).sum(axis=1) for codes in clusters]
        self._counts = (1 / np.array(shares)).round(6)

    def means(self) -> Estimates:
        return Estimates.from_squares(self._means, self._squares, self._counts, self._scale)

    def differences(self, a: Codes, b: Codes) -> Estimates:
        """Group `a` less group `b`. What a listener or a sentence adds to both cancels, as in a paired test."""
        shared = np.array([(each @ each.T)[a, b] for each in self._errors])
        squares = self._squares[:, a] + self._squares[:, b] - 2 * shared
        counts = np.minimum(self._counts[:, a], self._counts[:, b])
        return Estimates.from_squares(self._means[a] - self._means[b], squares, counts, self._scale.differences)


def holm(p_values: Floats, larger: int = 0) -> Floats:
    """Holm's step-down correction along the last axis, in a family with this many `larger` p-values besides."""
    order = np.argsort(p_values)
    stepped = np.take_along_axis(p_values, order, -1) * (larger + np.arange(order.shape[-1], 0, -1))
    return np.take_along_axis(np.minimum(np.maximum.accumulate(stepped, axis=-1), 1), np.argsort(order), -1)


def quartiles(scores: Floats) -> tuple[float, float, float]:
    """The medians of the lower half, of all and of the upper half. With an odd count, both halves hold the middle."""
    ordered = np.sort(scores)
    half = (len(scores) + 1) // 2
    return float(np.median(ordered[:half])), float(np.median(ordered)), float(np.median(ordered[-half:]))
