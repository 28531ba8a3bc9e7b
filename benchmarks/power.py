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
from benchmarks.simulation import NOISE, Layout, judge, rate
from studio.listening.analysis.analysis import analyze
from studio.listening.analysis.exports import analysis_exports
from studio.listening.analysis.power import Planner
from studio.listening.analysis.ratings import Ratings, read_ratings
from studio.listening.analysis.statistics import ALPHA, holm
from studio.listening.analysis.variances import Variances, fit_variances
from studio.listening.design.design import Design
from studio.listening.design.kinds import KINDS
from studio.listening.design.schedule import Schedule, units

# Systems, listeners, sentences, and sentences that a listener hears of each system or pair.
DESIGNS = [(2, 12, 10, 10), (3, 20, 12, 12), (4, 30, 40, 10), (5, 20, 100, 12), (3, 60, 30, 4), (2, 10, 60, 30)]


def scheduled(kind: str, size: tuple[int, int, int, int]) -> tuple[Design, Layout]:
    """Who would really hear what."""
    systems, listeners, sentences, blocks = size
    conditions = [{"name": str(n), "folder": str(n)} for n in range(systems)]
    design = Design.model_validate({"kind": kind, "conditions": conditions, "listeners": listeners})
    schedule = Schedule(design, list(map(str, range(sentences))), blocks, "seed")
    pairs = units(design)
    rows = []
    for slot in range(listeners):
        for trial in (each for each in schedule.trials(slot) if each.role == "test"):
            names = tuple(sorted(clip.condition for clip in trial.clips))
            rated = [pairs.index(names)] if design.test.layout.side_by_side else map(int, names)
            rows += [(slot, system, int(trial.clips[0].item)) for system in rated]
    return design, Layout(*np.array(rows).T)


def as_ratings(kind: str, layout: Layout, scores: np.ndarray) -> Ratings:
    versus = "other" if KINDS[kind].layout.side_by_side else ""
    table = pd.DataFrame({"listener": layout.listeners, "system": layout.systems, "item": layout.items}).astype(str)
    return Ratings(table.assign(score=scores, versus=versus, excluded=""), kind=KINDS[kind])


def compare(
    kind: str, size: tuple[int, int, int, int], studies: int, gap: float, pilots: int = 16
) -> tuple[float, ...]:
    """A true difference, the power planned for it from large pilots, and how often the analysis finds it.

    The first system lies `gap` times the noise above the others.
    """
    design, layout = scheduled(kind, size)
    paired = design.test.layout.side_by_side
    effects = EFFECTS["usual"]
    means = gap * NOISE[kind] * np.array(["0" in unit for unit in units(design)] if paired else np.arange(size[0]) == 0)
    trial = Layout.full(150, 1 if paired else 2, 150)
    fits = [fit_variances(as_ratings(kind, trial, each)) for each in rate(kind, trial, means, effects, pilots, seed=1)]
    variances = Variances(*np.mean([(each.own, each.shared) for each in fits], axis=0), "")
    differences = judge(kind, layout, rate(kind, layout, means, effects, studies))[1]
    found = holm(differences.p_values().max(axis=0).reshape(studies, -1))[:, 0] < ALPHA
    difference = differences.mean.reshape(studies, -1)[:, 0].mean()  # on the scale, once rounded and cut to it
    return difference, Planner.of(design, size[2], size[3], variances).power(difference), found.mean()


def time_analysis() -> None:
    for listeners, blocks in ((20, 12), (100, 100)):
        layout = scheduled("mos", (5, listeners, 100, blocks))[1]
        ratings = as_ratings("mos", layout, rate("mos", layout, np.linspace(-1, 1, 5), EFFECTS["usual"], 1)[0])
        start = time.process_time()
        analysis = analyze(ratings)
        middle = time.process_time()
        for make in analysis_exports(analysis).values():
            make()
        seconds = f"{middle - start:.3f} s, and {time.process_time() - middle:.2f} s for the exports (CPU)"
        print(f"5 systems, 100 sentences, {len(ratings.table)} ratings: {seconds}")


if __name__ == "__main__":
    if sys.argv[1:2] == ["fit"]:
        print(fit_variances(read_ratings(Path(sys.argv[2]))))
    elif sys.argv[1:] == ["time"]:
        time_analysis()
    else:
        print("Difference: planned power, simulated power")
        for kind, size in product(NOISE, DESIGNS):
            gaps = (0.35, 0.55) if KINDS[kind].layout.side_by_side else (0.5, 0.75)
            cells = (compare(kind, size, int(sys.argv[1]) if sys.argv[1:] else 2000, gap) for gap in gaps)
            print(f"{kind:8}{size!s:18}", *("{:6.2f}: {:.0%}, {:.0%}".format(*cell) for cell in cells), flush=True)
