"""The planner against simulated studies: python -m benchmarks.power [STUDIES]

`python -m benchmarks.power fit RATINGS` prints a file's variances, and `... time` times an analysis.
"""

import sys
import time
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.intervals import EFFECTS
from benchmarks.simulation import NOISE, Assignment, judge, rate
from studio.listening.analysis.analysis import analyze
from studio.listening.analysis.exports import analysis_exports
from studio.listening.analysis.power import Planner
from studio.listening.analysis.ratings import Ratings
from studio.listening.analysis.ratings_file import read_ratings
from studio.listening.analysis.statistics import ALPHA, holm
from studio.listening.analysis.variances import Variances, fit_variances
from studio.listening.design.design import Design
from studio.listening.design.kinds import KINDS
from studio.listening.design.schedule import Schedule, condition_sets

# Systems, listeners, sentences, and sentences that a listener hears of each system or pair.
DESIGNS = [(2, 12, 10, 10), (3, 20, 12, 12), (4, 30, 40, 10), (5, 20, 100, 12), (3, 60, 30, 4), (2, 10, 60, 30)]


def scheduled(kind: str, size: tuple[int, int, int, int]) -> tuple[Design, Assignment]:
    """Who would really hear what."""
    systems, listeners, sentences, blocks = size
    conditions = [{"name": str(n), "folder": str(n)} for n in range(systems)]
    design = Design.model_validate({"kind": kind, "conditions": conditions, "listeners": listeners})
    schedule = Schedule(design, list(map(str, range(sentences))), blocks, "seed")
    pairs = condition_sets(design)
    rows = []
    for slot in range(listeners):
        for trial in (each for each in schedule.trials(slot) if each.role == "test"):
            names = tuple(sorted(clip.condition for clip in trial.clips))
            rated = [pairs.index(names)] if design.test.layout.side_by_side else map(int, names)
            rows += [(slot, system, int(trial.clips[0].item)) for system in rated]
    return design, Assignment(*np.array(rows).T)


def as_ratings(kind: str, assignment: Assignment, scores: np.ndarray) -> Ratings:
    versus = "other" if KINDS[kind].layout.side_by_side else ""
    table = pd.DataFrame(
        {"listener": assignment.listeners, "system": assignment.systems, "item": assignment.items}
    ).astype(str)
    return Ratings(table.assign(score=scores, versus=versus, excluded=""), kind=KINDS[kind])


def compare(
    kind: str, size: tuple[int, int, int, int], studies: int, gap: float, pilots: int = 16
) -> tuple[float, float, float]:
    """A true difference, the power planned for it from large pilots, and how often the analysis finds it.

    The first system lies `gap` times the noise above the others.
    """
    _, _, sentences, blocks = size
    design, assignment = scheduled(kind, size)
    paired = design.test.layout.side_by_side
    effects = EFFECTS["usual"]
    if paired:
        has_first_system = ["0" in pair for pair in condition_sets(design)]
    else:
        has_first_system = [name == "0" for name in design.rated]
    means = np.where(has_first_system, gap * NOISE[kind], 0)

    pilot = Assignment.full(150, 1 if paired else 2, 150)
    pilot_scores = rate(kind, pilot, means, effects, pilots, seed=1)
    fits = [fit_variances(as_ratings(kind, pilot, scores)) for scores in pilot_scores]
    own = np.mean([fit.own for fit in fits], axis=0)
    shared = np.mean([fit.shared for fit in fits], axis=0)
    planner = Planner.of(design, sentences, blocks, Variances(own, shared, source="simulated pilots"))

    _, differences = judge(kind, assignment, rate(kind, assignment, means, effects, studies))
    p_values = differences.p_values().max(axis=0).reshape(studies, -1)  # (studies, pairs)
    found = holm(p_values)[:, 0] < ALPHA
    difference = differences.mean.reshape(studies, -1)[:, 0].mean()  # on the scale, once rounded and cut to it
    return difference, planner.power(difference), found.mean()


def time_analysis() -> None:
    for listeners, blocks in ((20, 12), (100, 100)):
        _, assignment = scheduled("mos", (5, listeners, 100, blocks))
        (scores,) = rate("mos", assignment, np.linspace(-1, 1, 5), EFFECTS["usual"], studies=1)
        ratings = as_ratings("mos", assignment, scores)
        start = time.process_time()
        analysis = analyze(ratings)
        middle = time.process_time()
        for make in analysis_exports(analysis).values():
            make()
        seconds = f"{middle - start:.3f} s, and {time.process_time() - middle:.2f} s for the exports (CPU)"
        print(f"5 systems, 100 sentences, {len(ratings.table)} ratings: {seconds}")


def report_power(studies: int) -> None:
    print("Difference: planned power, simulated power")
    for kind, size in product(NOISE, DESIGNS):
        gaps = (0.35, 0.55) if KINDS[kind].layout.side_by_side else (0.5, 0.75)
        cells = []
        for gap in gaps:
            difference, planned, simulated = compare(kind, size, studies, gap)
            cells.append(f"{difference:6.2f}: {planned:.0%}, {simulated:.0%}")
        print(f"{kind:8}{size!s:18}", *cells, flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["fit"]:
        print(fit_variances(read_ratings(Path(sys.argv[2]))))
    elif sys.argv[1:] == ["time"]:
        time_analysis()
    else:
        report_power(int(sys.argv[1]) if sys.argv[1:] else 2000)
