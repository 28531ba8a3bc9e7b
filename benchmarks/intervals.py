"""Whether intervals and tests keep their word on simulated studies: python -m benchmarks.intervals [STUDIES]"""

import sys
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import special

from benchmarks.simulation import NOISE, Assignment, judge, rate
from studio.listening.analysis.statistics import ALPHA
from studio.listening.design.kinds import KINDS

# In units of the noise: a listener's and a sentence's liking for one system, then their levels for all.
EFFECTS = {
    "none": (0, 0, 0, 0),
    "usual": (0.3, 0.4, 0.6, 0.3),
    "listeners": (1, 0, 1, 0),
    "sentences": (0, 1, 0, 1),
    "both": (1, 1, 1, 1),
    "both, doubled": (2, 2, 0, 0),
}
SMALL = list(product(range(2, 11), range(1, 11)))  # listeners, sentences
LARGE = [(20, 10), (15, 30), (30, 40), (40, 5)]


@dataclass(frozen=True)
class Outcomes:
    """The share of simulated studies in which each thing happens."""

    found: float  # the analysis finds a difference
    found_plainly: float  # two plain t-tests, across listeners and across sentences, both do
    covered: float  # the interval holds the middle of the scale
    misshapen: float  # the interval has no width, or leaves the scale


def simulate(kind: str, size: tuple[int, int], effects: str, studies: int, gap: float = 0, seed: int = 0) -> Outcomes:
    """Studies of two systems that are `gap` times the noise apart."""
    listeners, sentences = size
    paired = KINDS[kind].layout.side_by_side
    assignment = Assignment.full(listeners, 1 if paired else 2, sentences)
    scores = rate(kind, assignment, np.array([gap * NOISE[kind], 0]), EFFECTS[effects], studies, seed)
    means, differences = judge(kind, assignment, scores)
    low, high = differences.difference_intervals() if paired else means.intervals()
    scale = means.scale
    middle = (scale.low + scale.high) / 2
    well_formed = (scale.low <= low) & (low < high) & (high <= scale.high)
    with np.errstate(all="ignore"):
        t_values = abs(differences.mean) / differences.variances[:2] ** 0.5
        p_listeners, p_sentences = 2 * special.stdtr(differences.counts[:2] - 1, -t_values)
    return Outcomes(
        found=np.mean(differences.p_values().max(axis=0) < ALPHA),
        found_plainly=np.mean(np.fmax(p_listeners, p_sentences) < ALPHA),
        covered=np.mean((low <= middle) & (middle <= high)),
        misshapen=np.mean(~well_formed),
    )


def report_small(kind: str, effects: str, studies: int) -> None:
    outcomes = {size: simulate(kind, size, effects, studies, seed=seed) for seed, size in enumerate(SMALL)}
    worst_three = sorted(SMALL, key=lambda size: outcomes[size].found)[-3:]
    found, worst = max((simulate(kind, size, effects, 10 * studies, seed=100).found, size) for size in worst_three)
    plain = max(each.found_plainly for each in outcomes.values())
    covered = min(each.covered for (_, sentences), each in outcomes.items() if sentences > 1)
    misshapen = sum(each.misshapen for each in outcomes.values())
    print(
        f"{kind:8}{effects:14} false findings {found:.1%} at {worst} (two plain t-tests: {plain:.0%}); "
        f"least coverage {covered:.1%}; misshapen {misshapen:g}"
    )


def report_large(kind: str, effects: str, size: tuple[int, int], studies: int) -> None:
    listeners, sentences = size
    of_listeners, of_sentences, *_ = EFFECTS[effects]
    variance = (of_listeners**2 + 1 / sentences) / listeners + (of_sentences**2 + 1 / listeners) / sentences
    gap = 3 * variance**0.5 * (1 if kind == "ab" else 2**0.5)  # about three standard errors of a difference
    equal = simulate(kind, size, effects, studies)
    apart = simulate(kind, size, effects, studies, gap)
    shown = [f"{each.found:.1%} ({each.found_plainly:.1%})" for each in (equal, apart)]
    print(f"{kind:8}{effects:8}{size!s:10}{equal.covered:.1%}", *shown, sep="  ")


def main(studies: int) -> None:
    print("Equal systems, 2-10 listeners by 1-10 sentences. The worst three sizes are drawn again, ten times as often.")
    for kind, effects in product(NOISE, EFFECTS):
        report_small(kind, effects, studies)
    print("Larger studies: coverage, false findings and power (in brackets, those of two plain t-tests).")
    for kind, effects, size in product(["mos", "ab"], ["none", "usual", "both"], LARGE):
        report_large(kind, effects, size, studies)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
