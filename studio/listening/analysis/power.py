"""What a design will be able to show, before anyone is paid to listen."""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from studio.core.errors import StudioError
from studio.listening.analysis.ratings import Ratings
from studio.listening.analysis.scales import Scale
from studio.listening.analysis.statistics import ALPHA, Estimates, Floats, fewest, holm
from studio.listening.analysis.variances import Variances, default_variances, fit_variances
from studio.listening.build.plan import Plan
from studio.listening.design.design import Design
from studio.listening.design.kinds import Kind
from studio.listening.design.schedule import units

POWER = 0.8
_MOST_LISTENERS = 2000
_DRAWS = 6000  # of a pair; a multiple of each count up to _MOST_APART
_MOST_APART = 4  # pairs; with more systems, Holm's later steps hardly differ from its first
_TRUSTED_PILOT = 10  # listeners


@dataclass(frozen=True)
class Planner:
    """Draws the variances that studies of one size would find, and puts them to the analysis's own tests."""

    test: Kind
    systems: int
    pairs: int  # that Holm's correction is over
    apart: int  # pairs that differ, when one system stands apart and the rest are equal
    listeners: int
    sentences: int
    blocks: int  # sentences that a listener hears of each system or pair
    variances: Variances

    @classmethod
    def of(cls, design: Design, sentences: int, blocks: int, variances: Variances) -> "Planner":
        systems = len(design.rated)
        paired = design.test.layout.side_by_side
        pairs = len(units(design)) if paired else math.comb(systems, 2)
        apart = 1 if paired and design.reference else min(systems - 1, _MOST_APART)
        return cls(design.test, systems, pairs, apart, design.listeners, sentences, blocks, variances)

    @property
    def scale(self) -> Scale:
        """Of a difference."""
        return Scale.of(self.test) if self.test.layout.side_by_side else Scale.of(self.test).differences

    def interval(self) -> float:
        """Half the usual width of the 95% interval of a system's mean or, in a paired test, of a pair's difference."""
        estimates = self._draw(self.variances.own, np.zeros(3), replace(self.scale, low=-math.inf))[1]
        low = estimates.difference_intervals()[0] if self.test.layout.side_by_side else estimates.intervals()[0]
        return -float(np.median(low))

    def power(self, difference: float) -> float:
        """The chance that a pair which differs by this much is found."""
        drawn = replace(self._differences, mean=self._differences.mean + difference)
        corrected = holm(drawn.p_values().max(axis=0).reshape(-1, self.apart), self.pairs - self.apart)
        return float(np.mean(corrected < ALPHA))

    def detectable(self) -> float | None:
        """The smallest difference that is found four times in five, if one on the scale is."""
        candidates = np.linspace(0, self.scale.high, 2001).tolist()
        found = bisect_left(candidates, POWER, key=self.power)
        return candidates[found] if found < len(candidates) else None

    def listeners_for(self, difference: float) -> int | None:
        """None where no number would do, since the sentences are too few."""
        counts = range(1, _MOST_LISTENERS + 1)
        found = bisect_left(counts, POWER, key=lambda count: replace(self, listeners=count).power(difference))
        return counts[found] if found < len(counts) else None

    @cached_property
    def _differences(self) -> Estimates:
        """What each drawn study would find between equal systems."""
        own = self.variances.own
        shared = self.variances.shared
        parts = own if self.test.layout.side_by_side else 2 * (own - shared)
        leaks = np.zeros(3)
        if not self.test.layout.shares_sentences:
            # Listeners hear two systems on different sentences, and the last lap of the sentences is incomplete.
            ratings = self.listeners * self.blocks
            spare = ratings % self.sentences
            leaks = 2 * shared * self._unmatched(self.blocks)
            uneven = 2 * shared[1] * spare * self._unmatched(spare) / ratings**2
            parts = parts + np.array([0, uneven * self._counts[1], leaks[2]])
            leaks[1] -= uneven * self._counts[1]
        error, estimates = self._draw(parts, leaks, self.scale)
        chance = np.random.default_rng(1).standard_normal((_DRAWS // self.apart, self.apart + 1))
        # Outside paired tests, every pair has the luck of the system that stands apart.
        luck = chance[:, 1:] if self.test.layout.side_by_side else (chance[:, :1] - chance[:, 1:]) / math.sqrt(2)
        return replace(estimates, mean=error * (luck.ravel() - luck.mean()) / luck.std())

    def _unmatched(self, blocks: int) -> float:
        """The share of one system's sentences, in a run of the schedule's blocks, that another is not heard on."""
        return 1 - max(blocks * self.systems / self.sentences - 1, 0) / (self.systems - 1)

    @property
    def _counts(self) -> Floats:
        ratings = self.listeners * self.blocks
        laps, spare = divmod(ratings, self.sentences)
        sentences = ratings**2 / (spare * (laps + 1) ** 2 + (self.sentences - spare) * laps**2)
        return np.array([self.listeners, sentences, ratings], float)

    def _draw(self, parts: Floats, leaks: Floats, scale: Scale) -> tuple[float, Estimates]:
        """`leaks` are variances that cancel in the mean, and still show across the other factor."""
        counts = self._counts
        variance = float((parts / counts).sum())
        diagonal = (parts[:2] + leaks[:2]) / counts[2]
        squares = np.append(parts[:2] / counts[:2] + diagonal[::-1], diagonal.sum()) + parts[2] / counts[2]
        expected = Estimates.from_squares(np.zeros(1), (squares - variance / counts)[:, None], counts[:, None], scale)
        by_listener, by_sentence, both = expected.variances[:, 0]
        degrees = np.maximum([*(counts[:2] - 1), counts[2] + 1 - counts[:2].sum()], [1, 1, counts[:2].max()])[:, None]
        drawn = np.random.default_rng(0).chisquare(degrees, (3, _DRAWS)) / degrees
        drawn *= np.array([by_listener, by_sentence, by_listener + by_sentence - both])[:, None]
        drawn[2] = drawn[0] + drawn[1] - drawn[2]
        return math.sqrt(variance), Estimates(np.zeros(_DRAWS), drawn, counts[:, None].repeat(_DRAWS, 1), scale)


@dataclass(frozen=True)
class Forecast:
    figures: dict[str, str]
    notes: tuple[str, ...]
    listeners_needed: int | None = None  # who finish and pass screening


def forecast(plan: Plan, pilot: Ratings | None = None, difference: float | None = None) -> Forecast:
    """`difference` is one that the owner wants to be able to show, in points of the test's scale."""
    design = plan.design
    test = plan.design.test
    variances = _pilot_variances(pilot, test) if pilot else default_variances(test)
    planner = Planner.of(design, len(plan.items), plan.blocks, variances)
    if difference is not None and not 0 < difference <= planner.scale.high:
        raise StudioError(f"The difference to detect must be above 0 and at most {planner.scale.high:g}. Change it.")
    digits = test.decimals
    half = planner.interval()
    figures = {"Expected 95% interval": f"±{half:.{digits}f}" if half < planner.scale.high else "the whole scale"}
    notes = [f"The forecast takes its variances from {variances.source}."]
    if pilot and pilot.table.listener.nunique() < _TRUSTED_PILOT:
        notes.append("So small a pilot gives only a rough guide.")
    if not planner.pairs:
        return Forecast(figures, tuple(notes))

    detectable = planner.detectable()
    figures["Smallest detectable difference"] = "none" if detectable is None else f"{detectable:.{digits}f}"
    correction = f", with Holm's correction for {planner.pairs} pairs" * (planner.pairs > 1)
    notes.append(f"Detectable means found in {POWER:.0%} of such studies{correction}, if all pass screening.")
    if detectable is None:
        least = fewest(planner.scale)
        notes.append(f"This study is too small to show any difference. Use well over {least} listeners and sentences.")
    if difference is None:
        return Forecast(figures, tuple(notes))

    needed = planner.listeners_for(difference)
    figures[f"Chance of detecting {difference:g}"] = f"{min(planner.power(difference), 0.99):.0%}"
    figures[f"Listeners needed for {difference:g}"] = str(needed or f"over {_MOST_LISTENERS}")
    if needed is None:
        notes.append(f"More listeners cannot show a difference of {difference:g} on so few sentences. Add sentences.")
    return Forecast(figures, tuple(notes), needed)


def _pilot_variances(pilot: Ratings, test: Kind) -> Variances:
    found = pilot.scale
    wanted = Scale.of(test)
    if (found.low, found.high, pilot.side_by_side) != (wanted.low, wanted.high, test.layout.side_by_side):
        scores = pilot.table.score
        holds = f"scores from {scores.min():g} to {scores.max():g}" if len(scores) else "no ratings"
        versus = ", with a `versus` column" if test.layout.side_by_side else ""
        raise StudioError(
            f"The pilot has {holds}, and {test.title} runs from {wanted}{versus}. Give a pilot of the same test."
        )
    return fit_variances(pilot)
