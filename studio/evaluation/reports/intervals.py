"""95% intervals over the sentences of a run, as the columns `NAME`, `NAME low` and `NAME high`."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import stats

from studio.evaluation.reports.scoreboard import HIGH, LOW, Row

_TAIL = 0.025


def mos_columns(name: str, scores: Sequence[float]) -> Row:
    """Student's interval, within the scale. Scores that are all the same tell nothing of their spread."""
    mean = float(np.mean(scores))
    if len(set(scores)) < 2:
        return {name: round(mean, 2)}
    margin = stats.t.isf(_TAIL, len(scores) - 1) * stats.sem(scores)
    return _columns(name, mean, min(mean, max(1, mean - margin)), max(mean, min(5, mean + margin)), 2)


def error_rate_columns(name: str, errors: Sequence[int], words: Sequence[int]) -> Row:
    """In per cent, pooled over each sentence's errors and words.

    Errors are rare and come in bursts, where a bootstrap is too narrow, and has no width at all if there were none.
    This is the exact interval of a Poisson count, widened by how much more than that the sentences vary.
    """
    count = sum(errors)
    total = max(1, sum(words))
    sentences = len(errors)
    if sentences < 2:
        return {name: round(100 * count / total, 1)}
    variance = np.square(np.subtract(errors, np.multiply(words, count / total))).sum() * sentences / (sentences - 1)
    burst = max(1, variance / max(1, count)) * (stats.t.isf(_TAIL, sentences - 1) / stats.norm.isf(_TAIL)) ** 2
    low = stats.gamma.ppf(_TAIL, count / burst, scale=burst) if count else 0
    high = stats.gamma.isf(_TAIL, count / burst + 1, scale=burst)
    return _columns(
        name, 100 * count / total, 100 * low / total, min(100 * high / total, 100 * max(1, count / total)), 1
    )


def _columns(name: str, value: float, low: float, high: float, digits: int) -> Row:
    """The ends are rounded outwards."""
    unit = 10**digits
    return {
        name: round(value, digits),
        name + LOW: math.floor(low * unit) / unit,
        name + HIGH: math.ceil(high * unit) / unit,
    }
