"""From ratings to screened figures for each system, and tests between them."""

import math
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from studio.core.errors import StudioError
from studio.listening.analysis.ratings import Ratings
from studio.listening.analysis.screening import IN_PROGRESS, counted_ratings, screen
from studio.listening.analysis.statistics import ALPHA, Codes, Estimates, Floats, Groups, fewest, holm, quartiles
from studio.listening.design.kinds import ADDED_BY_MUSHRA

MAX_SYSTEMS = 500
_HANDFUL = 5  # with no more listeners or sentences than this, a note says that the study is small
_NAMED_PAIRS = 5


@dataclass(frozen=True)
class Summary:
    """One system's scores."""

    mean: float
    ci_low: float | None
    ci_high: float | None
    n: int
    listeners: int
    items: int
    q1: float
    median: float
    q3: float


@dataclass(frozen=True)
class PairComparison:
    a: str
    b: str
    difference: float  # a minus b
    ci_low: float | None
    ci_high: float | None
    p_listeners: float | None
    p_items: float | None
    p_crossed: float | None  # across both at once
    p_holm: float | None  # the largest of the three, corrected
    too_few: str  # "listeners" or "sentences", where no ratings at all could have shown a difference
    preferred: tuple[float, float, float] | None  # shares for a, neither and b, where the two were heard side by side

    @property
    def significant(self) -> bool:
        return self.p_holm is not None and self.p_holm < ALPHA


@dataclass(frozen=True, eq=False)
class Analysis:
    systems: dict[str, Summary]  # best first
    comparisons: list[PairComparison]
    screening: dict[str, str]  # each listener's reason for exclusion; empty for those who passed
    notes: list[str]
    ratings: Ratings

    @property
    def passed(self) -> list[str]:
        return [listener for listener, reason in self.screening.items() if not reason]

    @property
    def excluded(self) -> dict[str, str]:
        return {listener: reason for listener, reason in self.screening.items() if reason not in ("", IN_PROGRESS)}

    @property
    def in_progress(self) -> list[str]:
        """Those whose ratings do not count yet."""
        return [listener for listener, reason in self.screening.items() if reason == IN_PROGRESS]

    @cached_property
    def table(self) -> pd.DataFrame:
        """Every rating, with `excluded` filled in."""
        return self.ratings.table.assign(excluded=self.ratings.table.listener.map(self.screening))

    @cached_property
    def by_sentence(self) -> pd.DataFrame:
        """Each item's `mean` and `ratings` for each system. The items with the widest `gap` between two come first.

        The gap is taken over the rows marked `rival`, which leaves out MUSHRA's reference and anchors where it can.
        """
        scores = counted_ratings(self.ratings, self.screening).groupby(["item", "system"]).score
        means = scores.agg(mean="mean", ratings="size").reset_index()
        rivals = means[~means.system.isin(ADDED_BY_MUSHRA)] if self.ratings.mushra else means
        if rivals.system.nunique() < 2:
            rivals = means
        highest = rivals.groupby("item")["mean"].max()
        lowest = rivals.groupby("item")["mean"].min()
        gaps = highest if self.ratings.side_by_side else highest - lowest
        means = means.assign(gap=means.item.map(gaps), rival=means.index.isin(rivals.index))
        return means.sort_values(["gap", "item", "mean"], ascending=[False, True, False], ignore_index=True)

    @property
    def sentences(self) -> pd.DataFrame:
        """The means of `by_sentence`, with a row for each item and a column for each system."""
        means = self.by_sentence.pivot(index="item", columns="system", values="mean")
        return means.reindex(index=self.by_sentence.item.unique(), columns=list(self.systems))

    def as_json(self) -> dict[str, Any]:
        return {
            "systems": {name: asdict(summary) for name, summary in self.systems.items()},
            "comparisons": [vars(each) | {"significant": each.significant} for each in self.comparisons],
            "listeners": {"passed": self.passed, "excluded": self.excluded, "in_progress": self.in_progress},
            "notes": self.notes,
        }


def analyze(ratings: Ratings) -> Analysis:
    count = len(ratings.systems)
    if count > MAX_SYSTEMS:
        raise StudioError(f"There are {count} systems, and the limit is {MAX_SYSTEMS}. Check the `system` column.")
    screening, screening_notes = screen(ratings)
    notes = [*ratings.notes, *screening_notes]
    rows = counted_ratings(ratings, screening)
    if rows.empty:
        notes.append("No listener has finished and passed screening, so there are no figures.")
        return Analysis({}, [], screening, notes, ratings)

    # From here on every name is a number, and the systems are numbered from the best.
    ranking = rows.groupby("system").score.mean().sort_values(ascending=False, kind="stable").index
    rows = rows.assign(
        listener=pd.factorize(rows.listener)[0],
        item=pd.factorize(rows.item)[0],
        system=ranking.get_indexer(rows.system),
        versus=ranking.get_indexer(rows.versus),
    )
    names = list(ranking)
    by_system = _groups(rows, rows.system.to_numpy(), ratings)
    systems = _summarize(rows, by_system, names, ratings)
    comparisons = _compare(rows, by_system, names, ratings)
    return Analysis(systems, comparisons, screening, notes + _cautions(systems, comparisons, ratings), ratings)


def _groups(rows: pd.DataFrame, groups: Codes, ratings: Ratings) -> Groups:
    return Groups(rows.score.to_numpy(), groups, rows.listener.to_numpy(), rows.item.to_numpy(), ratings.scale)


def _if_known(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def _summarize(rows: pd.DataFrame, by_system: Groups, names: list[str], ratings: Ratings) -> dict[str, Summary]:
    means = by_system.means()
    lows, highs = means.difference_intervals() if ratings.side_by_side else means.intervals()
    summaries = {}
    for number, own in rows.groupby("system"):
        q1, median, q3 = quartiles(own.score)
        summaries[names[number]] = Summary(
            mean=float(means.mean[number]),
            ci_low=_if_known(lows[number]),
            ci_high=_if_known(highs[number]),
            n=len(own),
            listeners=own.listener.nunique(),
            items=own.item.nunique(),
            q1=q1,
            median=median,
            q3=q3,
        )
    return summaries


def _compare(rows: pd.DataFrame, by_system: Groups, names: list[str], ratings: Ratings) -> list[PairComparison]:
    if ratings.side_by_side:
        rows = rows[rows.system < rows.versus]  # each comparison once
    if len(names) < 2 or rows.empty:
        return []
    preferred = {}
    if ratings.side_by_side:
        # A pair is tested on the trials in which it met.
        pairs_that_met, pair_of_row = np.unique(rows.system * len(names) + rows.versus, return_inverse=True)
        firsts, seconds = np.divmod(pairs_that_met, len(names))
        differences = _groups(rows, pair_of_row, ratings).means()
        preferred = _preferences(rows.score.to_numpy(), pair_of_row)
    else:
        firsts, seconds = np.triu_indices(len(names), 1)
        differences = by_system.differences(firsts, seconds)

    lows, highs = differences.difference_intervals()
    p_values = differences.p_values()
    p_listeners, p_items, p_crossed = p_values
    p_holm = _corrected(p_values.max(axis=0))
    too_few = _too_few(differences, p_holm)
    return [
        PairComparison(
            a=names[firsts[pair]],
            b=names[seconds[pair]],
            difference=float(differences.mean[pair]),
            ci_low=_if_known(lows[pair]),
            ci_high=_if_known(highs[pair]),
            p_listeners=_if_known(p_listeners[pair]),
            p_items=_if_known(p_items[pair]),
            p_crossed=_if_known(p_crossed[pair]),
            p_holm=_if_known(p_holm[pair]),
            too_few=too_few[pair],
            preferred=preferred.get(pair),
        )
        for pair in range(len(firsts))
    ]


def _preferences(scores: Floats, pair_of_score: Codes) -> dict[int, tuple[float, float, float]]:
    """For each pair, the shares of its ratings that prefer the first system, neither, and the second."""
    totals = np.bincount(pair_of_score)
    first = np.bincount(pair_of_score, scores > 0) / totals
    neither = np.bincount(pair_of_score, scores == 0) / totals
    second = np.bincount(pair_of_score, scores < 0) / totals
    return dict(enumerate(zip(first.tolist(), neither.tolist(), second.tolist(), strict=True)))


def _corrected(p_values: Floats) -> Floats:
    """Holm's correction over the pairs that could be tested. The others stay NaN."""
    corrected = p_values.copy()
    tested = ~np.isnan(p_values)
    corrected[tested] = holm(p_values[tested])
    return corrected


def _too_few(differences: Estimates, p_holm: Floats) -> list[str]:
    """What each pair has too few of, if even unanimous listeners could not have made it significant."""
    at_best = np.minimum(_corrected(differences.smallest_p_values()), p_holm)
    listeners, sentences, _ = differences.counts
    lacks_listeners = (listeners <= sentences) | (listeners < fewest(differences.scale))
    scarcer = np.where(lacks_listeners, "listeners", "sentences")
    return np.where(at_best < ALPHA, "", scarcer).tolist()


def _cautions(systems: dict[str, Summary], comparisons: list[PairComparison], ratings: Ratings) -> list[str]:
    """Notes on what these ratings cannot show."""
    notes = []
    listeners = min(each.listeners for each in systems.values())
    items = min(each.items for each in systems.values())
    if ratings.side_by_side:
        notes.append("A system's score is its mean advantage over those that it was heard beside; 0 is a draw.")
    else:
        if listeners == 1:
            notes.append("Where one listener rated a system, its interval cannot allow for other listeners.")
        if items == 1:
            notes.append("Where a system was rated on one sentence, its interval cannot allow for other sentences.")

    untestable = [each for each in comparisons if each.too_few]
    if untestable:
        needed = fewest(ratings.scale if ratings.side_by_side else ratings.scale.differences)
        which = "the systems" if len(untestable) == len(comparisons) else f"{len(untestable)} of the pairs"
        notes.append(
            f"There are too few ratings to tell whether {which} differ. It takes at least {needed} listeners and "
            f"{needed} sentences to show that a difference would hold for others, and more with several pairs."
        )
        notes += _told_apart(untestable, level=ALPHA / len(comparisons))
    elif min(listeners, items) <= _HANDFUL and not all(each.significant for each in comparisons):
        few = "listeners" if listeners <= items else "sentences"
        notes.append(f"So few {few} show only a large difference: one that is not significant may still be real.")
    return notes


def _told_apart(untestable: list[PairComparison], level: float) -> list[str]:
    """A note on the pairs that differ across listeners, though on too few sentences for that to hold for others."""
    pairs = [each for each in untestable if each.p_listeners is not None and each.p_listeners < level]
    if not pairs:
        return []
    named = [f"{each.a} and {each.b}" for each in pairs[:_NAMED_PAIRS]]
    if len(pairs) > _NAMED_PAIRS:
        named.append(f"and {len(pairs) - _NAMED_PAIRS} more pairs")
    return [f"On the few sentences that they heard, listeners did tell apart {'; '.join(named)}."]
