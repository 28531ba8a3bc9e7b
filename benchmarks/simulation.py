"""Simulated listeners on the real scales, many studies at once, for the analysis's own code to judge."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from studio.listening.analysis.scales import Scale
from studio.listening.analysis.statistics import Codes, Estimates, Floats, Groups
from studio.listening.design.kinds import KINDS

NOISE = {"mos": 0.7, "ab": 1.0, "cmos": 1.0, "sliders": 14.0}  # its standard deviation, in points of each scale


@dataclass(frozen=True)
class Layout:
    """Who rates what: a value for each rating. In a paired test a system stands for a pair."""

    listeners: Codes
    systems: Codes
    items: Codes

    @classmethod
    def full(cls, listeners: int, systems: int, sentences: int) -> "Layout":
        return cls(*np.indices((listeners, systems, sentences)).reshape(3, -1))


def rate(kind: str, layout: Layout, means: Floats, effects: tuple[float, ...], studies: int, seed: int = 0) -> Floats:
    """(studies, ratings), rounded and cut to the scale. `means` are the systems' distances from its middle.

    `effects` are standard deviations in units of the noise's: of a listener's and a sentence's liking for one system,
    then of a listener's and a sentence's level for all systems, which a paired test does not have.
    """
    random = np.random.default_rng(seed)
    test = KINDS[kind]
    width = layout.systems.max() + 1
    factors = [layout.listeners * width + layout.systems, layout.items * width + layout.systems]
    factors += [] if test.layout.side_by_side else [layout.listeners, layout.items]
    latent = random.standard_normal((studies, len(layout.systems)), np.float32)
    for deviation, codes in zip(effects, factors, strict=False):
        latent += deviation * random.standard_normal((studies, codes.max() + 1), np.float32)[:, codes]
    low = test.scores[0]
    high = test.scores[-1]
    return np.rint((low + high) / 2 + means[layout.systems] + NOISE[kind] * latent).clip(low, high)


def judge(kind: str, layout: Layout, scores: Floats) -> tuple[Estimates, Estimates]:
    """Every study's means, and every study's differences, one study after another."""
    studies = np.arange(len(scores))[:, None]
    systems, listeners, items = (
        (studies * (codes.max() + 1) + codes).ravel() for codes in (layout.systems, layout.listeners, layout.items)
    )
    groups = Groups(scores.ravel(), systems, listeners, items, Scale.of(KINDS[kind]))
    if KINDS[kind].layout.side_by_side:
        return groups.means(), groups.means()
    width = layout.systems.max() + 1
    a, b = np.array(list(combinations(range(width), 2))).T
    return groups.means(), groups.differences((studies * width + a).ravel(), (studies * width + b).ravel())
