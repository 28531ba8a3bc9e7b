"""How often the 95% interval holds the truth, on simulated studies: python benchmarks/intervals.py [STUDIES]"""

import sys

import numpy as np

from studio.listening.statistics import crossed_mean

# Listeners, sentences, and sentences that each listener rates.
DESIGNS = [(8, 8, 8), (20, 10, 10), (15, 30, 30), (30, 40, 10), (100, 120, 4), (40, 5, 5), (5, 40, 40)]
# Standard deviations of listeners, sentences and noise.
EFFECTS = [(0.5, 0.3, 0.7), (0.3, 0.6, 0.6), (0.8, 0.15, 0.5), (0.2, 0.2, 1.0)]


def coverage(design: tuple[int, int, int], effects: tuple[float, float, float], studies: int) -> tuple[float, float]:
    """The share of studies covered by this interval, and by 1.96 sd / sqrt(n)."""
    random = np.random.default_rng(0)
    listeners, sentences, each = design
    who = np.repeat(np.arange(listeners), each)
    covered = naive = 0
    for _ in range(studies):
        what = random.random((listeners, sentences)).argsort()[:, :each].ravel()
        scores = random.normal(0, effects[0], listeners)[who] + random.normal(0, effects[1], sentences)[what]
        scores += random.normal(0, effects[2], len(who))
        estimate = crossed_mean(scores, who, what)
        covered += (estimate.ci_low or 0) <= 0 <= (estimate.ci_high or 0)
        naive += abs(scores.mean()) <= 1.96 * scores.std(ddof=1) / len(scores) ** 0.5
    return covered / studies, naive / studies


if __name__ == "__main__":
    studies = int(sys.argv[1]) if sys.argv[1:] else 2000
    print("listeners, sentences, each".ljust(28), *(str(effects).ljust(17) for effects in EFFECTS))
    for design in DESIGNS:
        shares = (coverage(design, effects, studies) for effects in EFFECTS)
        print(str(design).ljust(28), *(f"{ours:.1%} ({naive:.0%})".ljust(17) for ours, naive in shares))
