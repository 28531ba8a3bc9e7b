"""Variance components: how much of the spread of ratings is the listeners', the sentences' and the residual."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from studio.core.errors import StudioError
from studio.listening.analysis.ratings import Ratings
from studio.listening.analysis.screening import counted_ratings, screen
from studio.listening.analysis.statistics import Floats
from studio.listening.design.kinds import ADDED_BY_MUSHRA, StudyKind

_FEWEST = 3  # listeners, and sentences
_CHOICE = 2 / 3  # the variance of A, B and no preference, each as likely as the others


@dataclass(frozen=True, eq=False)
class Variances:
    """Each array holds the variances of listeners, of sentences and of the residual."""

    own: Floats  # of one system's scores, or one pair's comparisons
    shared: Floats  # the part of those that all systems have in common, and that cancels in a difference
    source: str


# `python -m benchmarks.power fit RATINGS` on the 26,660 quality ratings of the Voice Conversion Challenge 2020.
_OWN = np.array([0.245, 0.115, 0.410])
_SHARED = np.array([0.184, 0.025, 0.019])


def default_variances(test: StudyKind) -> Variances:
    """MOS's are fitted. The other tests' follow from them, by the assumption that each one states."""
    source = "the MOS ratings of the Voice Conversion Challenge 2020"
    if not test.layout.side_by_side:
        points = test.layout.points_per_label
        scaled = f", at {points} points to a step" if points > 1 else ""
        return Variances(_OWN * points**2, _SHARED * points**2, source + scaled)
    difference = 2 * (_OWN - _SHARED)
    if test.scores[-1] > 1:
        return Variances(difference, np.zeros(3), f"{source}, with a comparison as the difference of two")
    return Variances(difference * _CHOICE / difference.sum(), np.zeros(3), f"{source}, scaled to three even choices")


def fit_variances(ratings: Ratings) -> Variances:
    """By moments: a variance is how much more alike two ratings are when they share a listener, or a sentence."""
    screening, _ = screen(ratings)
    rows = counted_ratings(ratings, screening)
    if ratings.side_by_side:
        rows = rows[rows.system < rows.versus]  # each comparison once
    elif ratings.mushra:  # the ends of the scale spread less than the systems that are to be compared
        rows = rows[~rows.system.isin(ADDED_BY_MUSHRA)]
    listeners = rows.listener.nunique()
    sentences = rows.item.nunique()
    if min(listeners, sentences) < _FEWEST:
        raise StudioError(
            f"The pilot has {listeners} listeners who passed screening, on {sentences} sentences. "
            f"Planning from it takes at least {_FEWEST} of each. Collect more, or plan without it."
        )

    groups = rows.groupby(["system", "versus"])
    rows = rows.assign(group=groups.ngroup(), error=rows.score - groups.score.transform("mean"))
    within_systems = _products(rows)
    own = _own_components(within_systems, total=(rows.error**2).mean())
    if not own.any():
        raise StudioError("The pilot's ratings do not vary at all. Collect more, or plan without it.")
    shared = np.zeros(3)
    if not ratings.side_by_side:
        across_systems = _products(rows.assign(group=0)) - within_systems
        shared = _shared_components(across_systems).clip(0, own)
    return Variances(own, shared, f"a pilot of {listeners} listeners and {sentences} sentences")


def _own_components(products: Floats, total: float) -> Floats:
    same_listener, same_sentence, _, unrelated = _covariances(products)
    of_listeners = max(same_listener - unrelated, 0)
    of_sentences = max(same_sentence - unrelated, 0)
    residual = max(total - unrelated - (of_listeners + of_sentences), 0)
    return np.array([of_listeners, of_sentences, residual], float)


def _shared_components(products: Floats) -> Floats:
    same_listener, same_sentence, same_both, unrelated = _covariances(products)
    of_listeners = same_listener - unrelated
    of_sentences = same_sentence - unrelated
    residual = same_both - unrelated - (of_listeners + of_sentences)
    return np.array([of_listeners, of_sentences, residual])


def _products(rows: pd.DataFrame) -> Floats:
    """(4, 2): the sum and the count of the products of two errors in one `group`.

    The rows are for two errors that share only a listener, only a sentence, both, and neither.
    """

    def sharing(*columns: str) -> Floats:
        # The square of a sum is the sum of the products of all its pairs.
        sums_and_sizes = rows.groupby(["group", *columns]).error.agg(["sum", "size"]).to_numpy(float)
        return (sums_and_sizes**2).sum(axis=0)

    listener = sharing("listener")
    sentence = sharing("item")
    both = sharing("listener", "item")
    return np.array([listener - both, sentence - both, both, sharing() - listener - sentence + both])


def _covariances(products: Floats) -> Floats:
    """Ratings of a kind that the design never pairs are taken to be unrelated."""
    sums, counts = products.T
    means = sums / np.maximum(counts, 1)
    return np.where(counts > 0, means, means[-1])
