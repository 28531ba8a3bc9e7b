"""How much of the spread of ratings is the listeners', the sentences' and chance's. A study is planned from these."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from studio.core.errors import StudioError
from studio.listening.analysis.analysis import counted
from studio.listening.analysis.ratings import Ratings
from studio.listening.analysis.screening import screen
from studio.listening.analysis.statistics import Floats
from studio.listening.design.kinds import ADDED_BY_MUSHRA, Kind

_FEWEST = 3  # listeners, and sentences
_CHOICE = 2 / 3  # the variance of A, B and no preference, each as likely as the others


@dataclass(frozen=True, eq=False)
class Variances:
    """Each array holds the variances of listeners, of sentences and of the rest."""

    own: Floats  # of one system's scores, or one pair's comparisons
    shared: Floats  # the part of those that all systems have in common, and that cancels in a difference
    source: str


# `python -m benchmarks.power fit RATINGS` on the 26,660 quality ratings of the Voice Conversion Challenge 2020.
_OWN = np.array([0.245, 0.115, 0.410])
_SHARED = np.array([0.184, 0.025, 0.019])


def default_variances(test: Kind) -> Variances:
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
    rows = counted(ratings, screen(ratings)[0])
    if ratings.side_by_side:
        rows = rows[rows.system < rows.versus]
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
    rows = rows.assign(group=groups.ngroup(), error=rows.score - groups.score.transform("mean"), everyone=0)
    within = _products(rows, "group")
    *alike, _, unrelated = _covariances(within)
    own = np.maximum(np.array(alike) - unrelated, 0)
    own = np.append(own, max((rows.error**2).mean() - unrelated - own.sum(), 0))
    if not own.any():
        raise StudioError("The pilot's ratings do not vary at all. Collect more, or plan without it.")
    shared = np.zeros(3)
    if not ratings.side_by_side:
        *alike, unrelated = _covariances(_products(rows, "everyone") - within)
        shared = np.array(alike) - unrelated
        shared[2] -= shared[:2].sum()
    return Variances(own, shared.clip(0, own), f"a pilot of {listeners} listeners and {sentences} sentences")


def _products(rows: pd.DataFrame, among: str) -> Floats:
    """(4, 2): the sum and the count of products of two errors that share only a listener, only a sentence, both, or
    neither."""

    def sharing(*columns: str) -> Floats:
        return (rows.groupby([among, *columns]).error.agg(["sum", "size"]).to_numpy(float) ** 2).sum(axis=0)

    listener = sharing("listener")
    sentence = sharing("item")
    both = sharing("listener", "item")
    return np.array([listener - both, sentence - both, both, sharing() - listener - sentence + both])


def _covariances(products: Floats) -> Floats:
    """Ratings of a kind that the design never pairs are taken to be unrelated."""
    sums, counts = products.T
    means = sums / np.maximum(counts, 1)
    return np.where(counts > 0, means, means[-1])
