"""Power analysis: what a design will be able to show, before anyone is paid to listen."""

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
from studio.listening.design.design import Design
from studio.listening.design.kinds import StudyKind
from studio.listening.design.schedule import condition_sets
from studio.listening.design.size import StudySize

POWER = 0.8
_MOST_LISTENERS = 2000
_DRAWS = 6000  # simulated pairs; every count up to _MOST_DIFFERING divides it
_MOST_DIFFERING = 4  # pairs; with more systems, Holm's later steps hardly differ from its first
_TRUSTED_PILOT = 10  # listeners


@dataclass(frozen=True)
class Planner:
    """Draws the variances that studies of one size would find, and puts them to the analysis's own tests.

    It supposes that one system stands apart and the rest are equal. An array of three holds a figure for listeners,
    one for sentences and one for the residual, as in `Variances`.
    """

    test: StudyKind
    systems: int
    pairs: int  # how many Holm's correction is over
    differing: int  # how many of those pairs really differ
    listeners: int
    sentences: int
    blocks: int  # sentences that a listener hears of each system or pair
    variances: Variances

    @classmethod
    def of(cls, design: Design, sentences: int, blocks: int, variances: Variances) -> "Planner":
        systems = len(design.rated)
        paired = design.test.layout.side_by_side
        return cls(
            test=design.test,
            systems=systems,
            pairs=len(condition_sets(design)) if paired else math.comb(systems, 2),
            differing=1 if paired and design.reference else min(systems - 1, _MOST_DIFFERING),
            listeners=design.listeners,
            sentences=sentences,
            blocks=blocks,
            variances=variances,
        )

    @property
    def scale(self) -> Scale:
        """The scale of a difference between two systems."""
        return Scale.of(self.test) if self._is_paired else Scale.of(self.test).differences

    def margin(self) -> float:
        """Half the usual width of the 95% interval of a system's mean or, in a paired test, of a pair's difference."""
        unbounded_below = replace(self.scale, low=-math.inf)
        around_zero = self._draw(self.variances.own, np.zeros(3), unbounded_below)
        lows, _ = around_zero.difference_intervals() if self._is_paired else around_zero.intervals()
        return -float(np.median(lows))

    def power(self, difference: float) -> float:
        """The chance that a pair which differs by this much is found."""
        drawn = replace(self._null_differences, mean=self._null_differences.mean + difference)
        p_values = drawn.p_values().max(axis=0).reshape(-1, self.differing)  # (studies, differing pairs)
        corrected = holm(p_values, larger=self.pairs - self.differing)
        return float(np.mean(corrected < ALPHA))

    def detectable(self) -> float | None:
        """The smallest difference that is found four times in five, if one on the scale is."""
        candidates = np.linspace(0, self.scale.high, 2001).tolist()
        found = bisect_left(candidates, POWER, key=self.power)
        return candidates[found] if found < len(candidates) else None

    def listeners_for(self, difference: float) -> int | None:
        """The fewest listeners that find this difference four times in five. None if the sentences are too few."""
        counts = range(1, _MOST_LISTENERS + 1)
        found = bisect_left(counts, POWER, key=lambda count: replace(self, listeners=count).power(difference))
        return counts[found] if found < len(counts) else None

    @property
    def _is_paired(self) -> bool:
        return self.test.layout.side_by_side

    @property
    def _counts(self) -> Floats:
        """One system's listeners, sentences and ratings. Sentences count for less if they are rated unevenly."""
        ratings = self.listeners * self.blocks
        laps, spare = divmod(ratings, self.sentences)
        squared_ratings = spare * (laps + 1) ** 2 + (self.sentences - spare) * laps**2  # summed over the sentences
        return np.array([self.listeners, ratings**2 / squared_ratings, ratings], float)

    @cached_property
    def _null_differences(self) -> Estimates:
        """What each drawn study would find between equal systems."""
        components, leaks = self._difference_variances()
        noise = np.random.default_rng(1).standard_normal((_DRAWS // self.differing, self.differing + 1))
        errors = noise[:, 1:]  # (studies, differing pairs)
        if not self._is_paired:  # a study's pairs all share the error of the system that stands apart
            errors = (noise[:, :1] - errors) / math.sqrt(2)
        standard_error = math.sqrt(self._variance_of_mean(components))
        means = standard_error * (errors.ravel() - errors.mean()) / errors.std()
        return replace(self._draw(components, leaks, self.scale), mean=means)

    def _difference_variances(self) -> tuple[Floats, Floats]:
        """The variance components of a difference between two systems, and the leaks that `_draw` takes."""
        own = self.variances.own
        shared = self.variances.shared
        components = own if self._is_paired else 2 * (own - shared)
        if self.test.layout.shares_sentences:
            return components, np.zeros(3)
        # A listener hears two systems on different sentences, so less of what the systems share cancels.
        leaks = 2 * shared * self._unmatched(self.blocks)
        # The last lap of the sentences is incomplete, so some of the sentences' variance stays in the mean.
        ratings = self.listeners * self.blocks
        spare = ratings % self.sentences
        in_the_mean = 2 * shared[1] * spare * self._unmatched(spare) / ratings**2
        from_last_lap = in_the_mean * self._counts[1]
        leaks[1] -= from_last_lap
        return components + np.array([0, from_last_lap, leaks[2]]), leaks

    def _unmatched(self, blocks: int) -> float:
        """The share of one system's sentences, in a run of the schedule's blocks, that another is not heard on."""
        return 1 - max(blocks * self.systems / self.sentences - 1, 0) / (self.systems - 1)

    def _variance_of_mean(self, components: Floats) -> float:
        return float((components / self._counts).sum())

    def _expected(self, components: Floats, leaks: Floats, scale: Scale) -> Estimates:
        """The variances that the analysis would find on average, from the expected sums of squares."""
        listeners, sentences, ratings = self._counts
        of_listeners, of_sentences, residual = components
        # Each factor adds to the other's squares too, once for every rating.
        listeners_each = (of_listeners + leaks[0]) / ratings
        sentences_each = (of_sentences + leaks[1]) / ratings
        by_listener = of_listeners / listeners + sentences_each
        by_sentence = of_sentences / sentences + listeners_each
        by_cell = listeners_each + sentences_each
        about_true_mean = np.array([by_listener, by_sentence, by_cell]) + residual / ratings
        squares = about_true_mean - self._variance_of_mean(components) / self._counts
        return Estimates.from_squares(np.zeros(1), squares[:, None], self._counts[:, None], scale)

    def _draw(self, components: Floats, leaks: Floats, scale: Scale) -> Estimates:
        """Studies with a mean of zero, whose variances scatter about the expected ones as chi-squares do.

        `leaks` are variances that cancel in the mean, and still show across the other factor.
        """
        listeners, sentences, ratings = self._counts
        residual_degrees = max(ratings + 1 - (listeners + sentences), listeners, sentences)
        degrees = np.array([max(listeners - 1, 1), max(sentences - 1, 1), residual_degrees])[:, None]
        scatter = np.random.default_rng(0).chisquare(degrees, (3, _DRAWS)) / degrees
        by_listener, by_sentence, by_both = self._expected(components, leaks, scale).variances[:, 0]
        residual = by_listener + by_sentence - by_both
        drawn_listener = scatter[0] * by_listener
        drawn_sentence = scatter[1] * by_sentence
        drawn_both = drawn_listener + drawn_sentence - scatter[2] * residual
        variances = np.array([drawn_listener, drawn_sentence, drawn_both])
        return Estimates(np.zeros(_DRAWS), variances, self._counts[:, None].repeat(_DRAWS, axis=1), scale)


@dataclass(frozen=True)
class Forecast:
    figures: dict[str, str]
    notes: tuple[str, ...]
    listeners_needed: int | None = None  # who finish and pass screening


def forecast(size: StudySize, pilot: Ratings | None = None, difference: float | None = None) -> Forecast:
    """`difference` is one that the owner wants to be able to show, in points of the test's scale."""
    test = size.design.test
    variances = _pilot_variances(pilot, test) if pilot else default_variances(test)
    planner = Planner.of(size.design, size.sentences, size.blocks, variances)
    if difference is not None and not 0 < difference <= planner.scale.high:
        raise StudioError(f"The difference to detect must be above 0 and at most {planner.scale.high:g}. Change it.")
    digits = test.decimals
    margin = planner.margin()
    figures = {"Expected 95% interval": f"±{margin:.{digits}f}" if margin < planner.scale.high else "the whole scale"}
    notes = [f"The forecast takes its variances from {variances.source}."]
    if pilot and pilot.table.listener.nunique() < _TRUSTED_PILOT:
        notes.append("So small a pilot gives only a rough guide.")
    if not planner.pairs:
        return Forecast(figures, tuple(notes))

    detectable = planner.detectable()
    figures["Smallest detectable difference"] = "none" if detectable is None else f"{detectable:.{digits}f}"
    correction = f", with Holm's correction for {planner.pairs} pairs" if planner.pairs > 1 else ""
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


def _pilot_variances(pilot: Ratings, test: StudyKind) -> Variances:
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
