"""Whether intervals and tests keep their word on simulated studies: python -m benchmarks.intervals [STUDIES]"""

import sys
from itertools import product

import numpy as np
from scipy import special

from benchmarks.simulation import NOISE, Layout, judge, rate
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


def study(kind: str, size: tuple[int, int], effects: str, studies: int, gap: float = 0, seed: int = 0) -> dict:
    """The shares of studies of two systems, `gap` times the noise apart, in which each thing happens."""
    paired = KINDS[kind].layout.side_by_side
    layout = Layout.full(size[0], 1 if paired else 2, size[1])
    scores = rate(kind, layout, np.array([gap * NOISE[kind], 0]), EFFECTS[effects], studies, seed)
    means, differences = judge(kind, layout, scores)
    low, high = differences.difference_intervals() if paired else means.intervals()
    middle = (means.scale.low + means.scale.high) / 2
    with np.errstate(all="ignore"):
        plain = 2 * special.stdtr(differences.counts[:2] - 1, -abs(differences.mean) / differences.variances[:2] ** 0.5)
    return {
        "found": np.mean(differences.p_values().max(axis=0) < ALPHA),
        "found by two plain t-tests": np.mean(np.fmax(*plain) < ALPHA),
        "covered": np.mean((low <= middle) & (middle <= high)),
        "misshapen": np.mean(~((means.scale.low <= low) & (low < high) & (high <= means.scale.high))),
    }


def main(studies: int) -> None:
    print("Equal systems, 2-10 listeners by 1-10 sentences. The worst three sizes are drawn again, ten times as often.")
    for kind, effects in product(NOISE, EFFECTS):
        shares = {size: study(kind, size, effects, studies, seed=n) for n, size in enumerate(SMALL)}
        worst = sorted(SMALL, key=lambda size: shares[size]["found"])[-3:]
        found, size = max((study(kind, size, effects, 10 * studies, seed=100)["found"], size) for size in worst)
        plain = max(each["found by two plain t-tests"] for each in shares.values())
        covered = min(each["covered"] for size, each in shares.items() if size[1] > 1)
        print(
            f"{kind:8}{effects:14} false findings {found:.1%} at {size} (two plain t-tests: {plain:.0%}); "
            f"least coverage {covered:.1%}; misshapen {sum(each['misshapen'] for each in shares.values()):g}"
        )
    print("Larger studies: coverage, false findings and power (in brackets, those of two plain t-tests).")
    for kind, effects, size in product(["mos", "ab"], ["none", "usual", "both"], LARGE):
        spread = sum((EFFECTS[effects][n] ** 2 + 1 / size[1 - n]) / size[n] for n in (0, 1)) ** 0.5
        gap = 3 * spread * (1 if kind == "ab" else 2**0.5)
        null, real = (study(kind, size, effects, studies, each) for each in (0, gap))
        shown = (f"{each['found']:.1%} ({each['found by two plain t-tests']:.1%})" for each in (null, real))
        print(f"{kind:8}{effects:8}{size!s:10}{null['covered']:.1%}", *shown, sep="  ")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
