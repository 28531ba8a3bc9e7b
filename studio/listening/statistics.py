"""Intervals and tests for ratings that share listeners and sentences."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

CONFIDENCE = 0.95
Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Estimate:
    mean: float
    ci_low: float | None  # None for a single rating
    ci_high: float | None


def crossed_mean(scores: Floats, listeners: NDArray, items: NDArray) -> Estimate:
    """The mean and its interval under `score = mean + listener + sentence + noise`, with all three random.

    The variances come from Henderson's method I, which suits any pattern of missing cells, and the degrees of
    freedom from Satterthwaite. With a full table the variance is (MS_listeners + MS_sentences - MS_error) / N.
    """
    mean = float(scores.mean())
    listeners, items = (np.unique(each, return_inverse=True)[1] for each in (listeners, items))
    _, first, cell, repeats = np.unique(
        listeners * (items.max() + 1) + items, return_index=True, return_inverse=True, return_counts=True
    )
    n = len(first)
    if n < 2:
        return Estimate(mean, None, None)
    # Repeats within a cell are not independent, so they make one observation, which keeps their weight in the mean.
    values, weights = np.bincount(cell, scores) / repeats, repeats / len(scores)
    values -= values.mean()
    # A factor with one level, or with a level for each observation, cannot be told from the mean or from the noise.
    factors = [codes[first] for codes in (listeners, items) if 1 < codes.max() + 1 < n]
    groupings = [*factors, np.arange(n)]
    squares = np.array([(np.bincount(codes, values) ** 2 / np.bincount(codes)).sum() for codes in groupings])
    freedom = np.array([codes.max() for codes in groupings], float)
    # Row g, column h: how much of factor h's variance the sum of squares between the levels of g is expected to hold.
    expected = np.array(
        [[(n if g is h else g.max() + 1) - (np.bincount(h) ** 2).sum() / n for h in groupings] for g in groupings]
    )
    for sums in (squares, freedom, expected):  # the total becomes the residual
        sums[-1] -= sums[:-1].sum(axis=0)
    shares = np.array([(np.bincount(codes, weights) ** 2).sum() for codes in groupings])
    terms = shares @ np.linalg.pinv(expected) * squares
    # Negative estimates of the components could otherwise leave less than independent ratings would have.
    variance = max(terms.sum(), shares[-1] * values.var(ddof=1))
    if variance < 1e-18:
        return Estimate(mean, mean, mean)
    degrees = np.clip(variance**2 / (terms**2 / np.maximum(freedom, 1)).sum(), min(g.max() for g in groupings), n - 1)
    half = float(special.stdtrit(degrees, (1 + CONFIDENCE) / 2) * np.sqrt(variance))
    return Estimate(mean, mean - half, mean + half)


def t_test(differences: Floats) -> float | None:
    """The two-sided p of a paired t-test. None with fewer than two differences."""
    n = len(differences)
    if n < 2:
        return None
    mean, error = abs(differences.mean()), differences.std(ddof=1) / np.sqrt(n)
    if error < 1e-12:
        return 1.0 if mean < 1e-12 else 0.0
    return float(2 * special.stdtr(n - 1, -mean / error))


def holm(p_values: Floats) -> Floats:
    """Holm's step-down correction, which holds the chance of any false finding to the stated level."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)
