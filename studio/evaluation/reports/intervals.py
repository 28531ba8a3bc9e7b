"""95% intervals over the sentences of a run, as the columns `NAME`, `NAME low` and `NAME high`."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import stats

from studio.evaluation.reports.scoreboard import HIGH, LOW, Row

_TAIL = 0.025


def mean_columns(
    name: str, values: Sequence[float], digits: int = 2, scale: tuple[float, float] = (-math.inf, math.inf)
) -> Row:
    """Student's interval, within the scale. Values that are all the same tell nothing of their spread."""
    mean = float(np.mean(values))
    if len(set(values)) < 2:
        return {name: round(mean, digits)}
    margin = stats.t.isf(_TAIL, len(values) - 1) * stats.sem(values)
    # A predictor's mean can itself lie off the scale, and the interval always holds it.
    least, most = scale
    low = max(mean - margin, min(least, mean))
    high = min(mean + margin, max(most, mean))
    return _columns(name, mean, low, high, digits)


def mos_columns(name: str, scores: Sequence[float]) -> Row:
    return mean_columns(name, scores, scale=(1, 5))


def share_columns(name: str, outcomes: Sequence[bool]) -> Row:
    """In per cent, with Wilson's interval, which takes the outcomes to be independent."""
    test = stats.binomtest(int(sum(outcomes)), len(outcomes))
    low, high = test.proportion_ci(1 - 2 * _TAIL, "wilson")
    return _columns(name, 100 * float(test.statistic), 100 * low, 100 * high, digits=1)


def error_rate_columns(name: str, errors: Sequence[int], words: Sequence[int]) -> Row:
    """In per cent, pooled over each sentence's errors and words.

    Errors are rare and come in bursts, where a bootstrap is too narrow, and has no width at all if there were none.
    This is the exact interval of a Poisson count, widened by how much more than that the sentences vary.
    """
    count = sum(errors)
    total = max(1, sum(words))
    sentences = len(errors)
    rate = 100 * count / total
    if sentences < 2:
        return {name: round(rate, 1)}
    residuals = np.subtract(errors, np.multiply(words, count / total))
    variance = np.square(residuals).sum() * sentences / (sentences - 1)
    overdispersion = max(1, variance / max(1, count))
    small_sample = (stats.t.isf(_TAIL, sentences - 1) / stats.norm.isf(_TAIL)) ** 2
    burst = overdispersion * small_sample
    fewest = stats.gamma.ppf(_TAIL, count / burst, scale=burst) if count else 0
    most = stats.gamma.isf(_TAIL, count / burst + 1, scale=burst)
    ceiling = max(100, rate)  # inserted words can take a rate past 100%
    return _columns(name, rate, 100 * fewest / total, min(100 * most / total, ceiling), digits=1)


def _columns(name: str, value: float, low: float, high: float, digits: int) -> Row:
    """The ends are rounded outwards."""
    unit = 10**digits
    return {
        name: round(value, digits),
        name + LOW: math.floor(low * unit) / unit,
        name + HIGH: math.ceil(high * unit) / unit,
    }
