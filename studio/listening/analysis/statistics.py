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
type Floats = NDArray[np.float64]
type Codes = NDArray[np.intp]  # 0, 1, 2 and so on, with none left out

_FEWEST = 3  # listeners, and as many sentences
_FEWEST_CHOICES = 6  # five choices all fall one way once in 16 tries
# A test gives up one degree of freedom with up to _SMALL listeners or sentences, and none from _LARGE on.
_SMALL = 10
_LARGE = 20
_TINY = 1e-9  # keeps divisions finite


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
        bessel = 1 - 1 / counts  # (n - 1) / n, which is also the chance that two ratings differ in that factor
        corrected = np.maximum(squares[:2], 0) / np.maximum(bessel[:2], _TINY)
        one_way = np.where(bessel[:2] > _TINY, corrected, 0)
        unrelated = bessel[0] + bessel[1] - bessel[2]  # the chance that two ratings share neither factor
        crossed = (squares[0] + squares[1] - squares[2]) / np.maximum(unrelated, _TINY)
        two_way = np.where(unrelated > _TINY, crossed, one_way.max(axis=0))
        return cls(mean, np.vstack([one_way, two_way]), counts, scale)

    def _errors(self, degrees_given_up: Floats | float = 0) -> tuple[Floats, Floats]:
        """Standard errors and degrees of freedom, each (3, estimates)."""
        levels = self.counts[:2]
        cells = self.counts[2]
        degrees = levels - 1 - degrees_given_up
        degrees = np.where(degrees > _TINY, degrees, np.inf)  # so that a lone level adds no variance

        # Ratings that happen to agree do not show that the next one will, so one is taken to be two steps away.
        least_variance = (2 * self.scale.step / cells) ** 2
        one_way = np.maximum(self.variances[:2], least_variance) * (levels - 1) / degrees
        residual = np.maximum(self.variances[0] + self.variances[1] - self.variances[2], 0)
        two_way = np.maximum(one_way.sum(axis=0) - residual, one_way.max(axis=0))

        # Satterthwaite's (1946) degrees of freedom, kept between those of the scarcer factor and those of the cells.
        residual_degrees = np.maximum(cells + 1 - levels.sum(axis=0), levels.max(axis=0) - 1 + _TINY)
        uncertainty = (one_way**2 / degrees).sum(axis=0) + residual**2 / residual_degrees + _TINY**4
        satterthwaite = two_way**2 / uncertainty
        two_way_degrees = np.maximum(np.minimum(satterthwaite, cells - 1), degrees.min(axis=0))
        return np.sqrt(np.vstack([one_way, two_way])), np.vstack([degrees, two_way_degrees])

    def _test_errors(self) -> tuple[Floats, Floats]:
        """As `_errors`, for a test. An error is NaN where there are too few listeners or sentences.

        A few means of bounded ratings are not normal, and a t-test of them finds too much, so it gives up a degree.
        """
        smallness = np.clip((_LARGE - self.counts[:2]) / (_LARGE - _SMALL), 0, 1)
        errors, degrees = self._errors(degrees_given_up=smallness)
        enough_of_each = self.counts[:2].round() >= fewest(self.scale)
        testable = np.vstack([enough_of_each, enough_of_each.all(axis=0)])
        return np.where(testable, errors, np.nan), degrees

    def _around_mean(self, margins: Floats) -> Floats:
        return np.clip([self.mean - margins, self.mean + margins], self.scale.low, self.scale.high)

    def intervals(self) -> Floats:
        """(2, estimates): the widest of a mean's three 95% intervals, inside the scale. NaN for a single rating."""
        errors, degrees = self._errors()
        widest = (_critical(degrees) * errors).max(axis=0)
        return self._around_mean(np.where(self.counts[2] > 1 + _TINY, widest, np.nan))

    def p_values(self) -> Floats:
        """(3, estimates): two-sided tests against zero, of which all must pass. NaN where there are too few."""
        errors, degrees = self._test_errors()
        p = 2 * special.stdtr(degrees, -np.abs(self.mean) / errors)
        if self.scale.is_choice:
            p[:2] = np.maximum(p[:2], _unanimous_p(self.counts[:2]))
        return p

    def smallest_p_values(self) -> Floats:
        """(estimates,): what as many ratings would give if all lay at one end of the scale. NaN where too few."""
        top_of_scale = np.full_like(self.mean, self.scale.high)
        unanimous = replace(self, mean=top_of_scale, variances=np.zeros_like(self.variances))
        return unanimous.p_values().max(axis=0)

    def difference_intervals(self) -> Floats:
        """(2, estimates): 95% intervals that leave out zero just when the tests pass, before any correction.

        Where there are too few ratings for a test, that is the whole scale.
        """
        errors, degrees = self._test_errors()
        margins = np.nan_to_num((_critical(degrees) * errors).max(axis=0), nan=np.inf)
        if self.scale.is_choice:
            could_pass = _unanimous_p(self.counts[:2].min(axis=0)) < ALPHA
            margins = np.where(could_pass, margins, np.inf)
        return self._around_mean(margins)


def _unanimous_p(choices: Floats) -> Floats:
    """The sign test's p when this many choices all fall one way. No test of choices can honestly give less."""
    return 2 ** (1 - choices)


def _critical(degrees: Floats) -> Floats:
    return special.stdtrit(degrees, 1 - ALPHA / 2)


class Groups:
    """Ratings in groups, such as each system's, with what each listener, sentence and cell adds to a mean's error."""

    def __init__(self, scores: Floats, groups: Codes, listeners: Codes, items: Codes, scale: Scale) -> None:
        self._scale = scale
        sizes = np.bincount(groups)
        self._means = np.bincount(groups, scores) / sizes
        weights = 1 / sizes[groups]
        errors = (scores - self._means[groups]) * weights
        cells, _ = pd.factorize(listeners * (items.max() + 1) + items)

        def summed(values: Floats) -> list[sparse.csr_array]:
            """(groups, levels): the values added up by listener, by sentence and by cell."""
            return [sparse.csr_array((values, (groups, levels))) for levels in (listeners, items, cells)]

        self._errors = summed(errors)
        self._squares = _sums_of_squares(self._errors)
        self._counts = (1 / _sums_of_squares(summed(weights))).round(6)  # Kish's effective number of levels

    def means(self) -> Estimates:
        return Estimates.from_squares(self._means, self._squares, self._counts, self._scale)

    def differences(self, a: Codes, b: Codes) -> Estimates:
        """Group `a` less group `b`. What a listener or a sentence adds to both cancels, as in a paired test."""
        shared = np.array([(each @ each.T)[a, b] for each in self._errors])
        squares = self._squares[:, a] + self._squares[:, b] - 2 * shared
        counts = np.minimum(self._counts[:, a], self._counts[:, b])
        return Estimates.from_squares(self._means[a] - self._means[b], squares, counts, self._scale.differences)


def _sums_of_squares(tables: list[sparse.csr_array]) -> Floats:
    return np.array([table.power(2).sum(axis=1) for table in tables])


def holm(p_values: Floats, *, larger: int = 0) -> Floats:
    """Holm's (1979) step-down correction along the last axis, in a family with this many `larger` p-values besides.

    statsmodels has it too, but corrects one family at a time, and the planner corrects thousands at once.
    """
    order = np.argsort(p_values)
    ascending = np.take_along_axis(p_values, order, axis=-1)
    remaining = larger + np.arange(order.shape[-1], 0, -1)
    corrected = np.minimum(np.maximum.accumulate(ascending * remaining, axis=-1), 1)
    return np.take_along_axis(corrected, np.argsort(order), axis=-1)


def quartiles(scores: Floats) -> tuple[float, float, float]:
    """Tukey's hinges, with the median between them. Each is a half's median, and an odd middle score is in both."""
    ordered = np.sort(scores)
    half = (len(scores) + 1) // 2
    return float(np.median(ordered[:half])), float(np.median(ordered)), float(np.median(ordered[-half:]))
