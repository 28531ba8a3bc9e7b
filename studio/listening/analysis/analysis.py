"""From ratings to screened figures for each system, and tests between them."""

import math
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from studio.core.errors import StudioError
from studio.listening.analysis.ratings import Ratings
from studio.listening.analysis.screening import IN_PROGRESS, screen
from studio.listening.analysis.statistics import ALPHA, Codes, Estimates, Floats, Groups, fewest, holm, quartiles
from studio.listening.design.kinds import ADDED_BY_MUSHRA

MAX_SYSTEMS = 500
_HANDFUL = 5


@dataclass(frozen=True)
class Summary:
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
class Comparison:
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
    comparisons: list[Comparison]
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
        """Each item's `mean` and `ratings` for each system. The items with the widest `gap` between two come first."""
        rows = counted(self.ratings, self.screening).groupby(["item", "system"]).score
        means = rows.agg(mean="mean", ratings="size").reset_index()
        rivals = ~means.system.isin(ADDED_BY_MUSHRA if self.ratings.mushra else ())
        contest = means[rivals] if means.system[rivals].nunique() > 1 else means
        gaps = contest.groupby("item")["mean"].agg(["min", "max"])
        gaps = gaps["max"] if self.ratings.side_by_side else gaps["max"] - gaps["min"]
        means = means.assign(gap=means.item.map(gaps), rival=means.index.isin(contest.index))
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


def counted(ratings: Ratings, screening: dict[str, str]) -> pd.DataFrame:
    """The ratings of those who passed. A comparison stands twice, once for each of its systems."""
    table = ratings.table[["listener", "system", "item", "score", "versus"]].astype({"score": float})
    kept = table[table.listener.map(screening) == ""]
    if ratings.side_by_side:
        kept = pd.concat([kept, kept.assign(system=kept.versus, versus=kept.system, score=0 - kept.score)])
    return kept


def analyze(ratings: Ratings) -> Analysis:
    if (count := len(ratings.systems)) > MAX_SYSTEMS:
        raise StudioError(f"There are {count} systems, and the limit is {MAX_SYSTEMS}. Check the `system` column.")
    screening, screening_notes = screen(ratings)
    notes = [*ratings.notes, *screening_notes]
    rows = counted(ratings, screening)
    if rows.empty:
        notes.append("No listener has finished and passed screening, so there are no figures.")
        return Analysis({}, [], screening, notes, ratings)

    names = list(rows.groupby("system").score.mean().sort_values(ascending=False, kind="stable").index)
    ranks = pd.Index(names)
    rows = rows.assign(
        listener=pd.factorize(rows.listener)[0],
        item=pd.factorize(rows.item)[0],
        system=ranks.get_indexer(rows.system),
        versus=ranks.get_indexer(rows.versus),
    )
    groups = _groups(rows, rows.system.to_numpy(), ratings)
    means = groups.means()
    intervals = means.difference_intervals() if ratings.side_by_side else means.intervals()
    systems = {
        name: Summary(mean, low, high, len(own), own.listener.nunique(), own.item.nunique(), *quartiles(own.score))
        for name, mean, (low, high), (_, own) in zip(
            names, means.mean.tolist(), _plain(intervals), rows.groupby("system"), strict=True
        )
    }
    comparisons = _compare(rows, groups, names, ratings)
    return Analysis(systems, comparisons, screening, notes + _cautions(systems, comparisons, ratings), ratings)


def _groups(rows: pd.DataFrame, groups: Codes, ratings: Ratings) -> Groups:
    return Groups(rows.score.to_numpy(), groups, rows.listener.to_numpy(), rows.item.to_numpy(), ratings.scale)


def _plain(figures: Floats) -> list[list[Any]]:
    """(figures, estimates) as a list for each estimate, with None for what is not known."""
    return [[value if math.isfinite(value) else None for value in each] for each in figures.T.tolist()]


def _compare(rows: pd.DataFrame, groups: Groups, names: list[str], ratings: Ratings) -> list[Comparison]:
    rows = rows[rows.system < rows.versus] if ratings.side_by_side else rows
    if len(names) < 2 or rows.empty:
        return []
    if ratings.side_by_side:
        met, pair = np.unique(rows.system * len(names) + rows.versus, return_inverse=True)
        (a, b) = np.divmod(met, len(names))
        differences = _groups(rows, pair, ratings).means()
        shares = [np.bincount(pair, np.sign(rows.score) == sign) / np.bincount(pair) for sign in (1, 0, -1)]
        preferred: list[Any] = list(map(tuple, _plain(np.array(shares))))
    else:
        a, b = np.triu_indices(len(names), 1)
        differences = groups.differences(a, b)
        preferred = [None] * len(a)
    p_values = differences.p_values()
    corrected = _corrected(p_values.max(axis=0))
    figures = _plain(np.vstack([differences.mean, differences.difference_intervals(), p_values, corrected]))
    lacking = _lacking(differences, corrected)
    fields: list[list[Any]] = [[names[a[n]], names[b[n]], *figures[n], lacking[n], preferred[n]] for n in range(len(a))]
    return [Comparison(*row) for row in fields]


def _corrected(p_values: Floats) -> Floats:
    """Holm's correction over the pairs that could be tested. The others stay NaN."""
    corrected = p_values.copy()
    tested = ~np.isnan(p_values)
    corrected[tested] = holm(p_values[tested])
    return corrected


def _lacking(differences: Estimates, corrected: Floats) -> list[str]:
    """What each pair has too few of, if even unanimous listeners could not have made it significant."""
    at_best = np.minimum(_corrected(differences.smallest_p_values()), corrected)
    possible = at_best < ALPHA
    listeners, sentences, _ = differences.counts
    scarcer = np.where((listeners <= sentences) | (listeners < fewest(differences.scale)), "listeners", "sentences")
    return np.where(possible, "", scarcer).tolist()


def _cautions(systems: dict[str, Summary], comparisons: list[Comparison], ratings: Ratings) -> list[str]:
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
    if lacking := sum(bool(each.too_few) for each in comparisons):
        needed = fewest(ratings.scale if ratings.side_by_side else ratings.scale.differences)
        which = "the systems differ" if lacking == len(comparisons) else f"{lacking} of the pairs differ"
        notes.append(
            f"There are too few ratings to tell whether {which}. It takes at least {needed} listeners and {needed} "
            "sentences to show that a difference would hold for others, and more with several pairs."
        )
    elif min(listeners, items) <= _HANDFUL and not all(each.significant for each in comparisons):
        few = "listeners" if listeners <= items else "sentences"
        notes.append(f"So few {few} show only a large difference: one that is not significant may still be real.")
    level = ALPHA / max(len(comparisons), 1)
    if local := [c for c in comparisons if c.too_few and c.p_listeners is not None and c.p_listeners < level]:
        pairs = "; ".join(f"{each.a} and {each.b}" for each in local[:_HANDFUL])
        more = f"; and {len(local) - _HANDFUL} more pairs" if local[_HANDFUL:] else ""
        notes.append(f"On the few sentences that they heard, listeners did tell apart {pairs}{more}.")
    return notes
