"""Simulated listeners on the real scales, many studies at once, for the analysis's own code to judge."""

from dataclasses import dataclass

import numpy as np

from studio.listening.analysis.scales import Scale
from studio.listening.analysis.statistics import Codes, Estimates, Floats, Groups
from studio.listening.design.kinds import KINDS

NOISE = {"mos": 0.7, "ab": 1.0, "cmos": 1.0, "sliders": 14.0}  # its standard deviation, in points of each scale


@dataclass(frozen=True)
class Assignment:
    """Who rates what: a value for each rating. In a paired test a system stands for a pair."""

    listeners: Codes
    systems: Codes
    items: Codes

    @classmethod
    def full(cls, listeners: int, systems: int, sentences: int) -> "Assignment":
        return cls(*np.indices((listeners, systems, sentences)).reshape(3, -1))


def rate(
    kind: str, assignment: Assignment, means: Floats, effects: tuple[float, ...], studies: int, seed: int = 0
) -> Floats:
    """(studies, ratings), rounded and cut to the scale. `means` are the systems' distances from its middle.

    `effects` are standard deviations in units of the noise's: of a listener's and a sentence's liking for one system,
    then of a listener's and a sentence's level for all systems, which a paired test does not have.
    """
    random = np.random.default_rng(seed)
    test = KINDS[kind]
    width = assignment.systems.max() + 1
    factors = [assignment.listeners * width + assignment.systems, assignment.items * width + assignment.systems]
    if not test.layout.side_by_side:
        factors += [assignment.listeners, assignment.items]
    latent = random.standard_normal((studies, len(assignment.systems)), np.float32)
    for deviation, codes in zip(effects, factors, strict=False):
        latent += deviation * random.standard_normal((studies, codes.max() + 1), np.float32)[:, codes]
    low = test.scores[0]
    high = test.scores[-1]
    return np.rint((low + high) / 2 + means[assignment.systems] + NOISE[kind] * latent).clip(low, high)


def judge(kind: str, assignment: Assignment, scores: Floats) -> tuple[Estimates, Estimates]:
    """Every study's means, and every study's differences, one study after another."""
    studies = np.arange(len(scores))[:, None]

    def for_each_study(codes: Codes) -> Codes:
        """The codes over again for each study, numbered on so that no two studies share one."""
        return (studies * (codes.max() + 1) + codes).ravel()

    groups = Groups(
        scores.ravel(),
        groups=for_each_study(assignment.systems),
        listeners=for_each_study(assignment.listeners),
        items=for_each_study(assignment.items),
        scale=Scale.of(KINDS[kind]),
    )
    if KINDS[kind].layout.side_by_side:
        return groups.means(), groups.means()
    width = assignment.systems.max() + 1
    a, b = np.triu_indices(width, 1)
    return groups.means(), groups.differences((studies * width + a).ravel(), (studies * width + b).ravel())
