"""How a trial sets out its clips and takes its scores.

The schedule, the server, the planner and the analysis ask a layout for all that differs between them. A new one is a
class here, a page of the same name in `serve/static/trials.js`, and a kind in `kinds.py` that uses it.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import combinations
from random import Random

from studio.listening.design.trials import DEGRADED, PROMPTS, Stimulus, Trial

_SPOKEN_NUMBERS = 5  # the answers that there are prompts for


class Layout(ABC):
    """The defaults are those of a trial that is answered with one choice from a scale."""

    name: str  # of its page
    heard: str  # ends "each listener heard ten sentences ...", in a paper's methods
    min_conditions = 2
    max_conditions: float = math.inf  # how many can be rated, counting any anchors
    side_by_side = False  # whether a score compares two clips, and says how much better the second is
    shares_sentences = True  # whether a listener hears the conditions that are compared on the same sentences
    has_known_trial = True  # whether each attention check comes with a trial whose answer is known
    listen_seconds = math.inf  # how much of each clip must be heard
    plays = 1  # how often a listener is expected to play each clip
    points_per_label = 1  # how many scores each label of the scale covers

    @abstractmethod
    def condition_sets(self, rated: Sequence[str], reference: str | None) -> list[tuple[str, ...]]:
        """The sets of conditions that make a trial."""

    def count_scores(self, clips: int) -> int:
        """How many scores answer a trial of this many clips. They belong to its last clips."""
        return 1

    def traps(self, scores: range) -> dict[str, tuple[int, int]]:
        """The attention checks (P.808's trapping trials): each spoken prompt, and the range of scores that obey it."""
        return {f"answer-{number}": (score, score) for number, score in enumerate(scores[:_SPOKEN_NUMBERS], 1)}

    def with_prompt(self, clips: Sequence[Stimulus], prompt: str) -> tuple[Stimulus, ...]:
        """A usual trial's clips, with a spoken instruction in the place of the one that gets the first score."""
        return (*clips[1:], Stimulus(PROMPTS, prompt))

    def known_trial(self, clean: Stimulus, scores: range, random: Random) -> Trial:
        """A trial whose answer is known (P.808's gold trial), made with the degraded copy of a clip."""
        return Trial("known", (Stimulus(DEGRADED, clean.item),), expected=(scores[0], scores[1]))


class Single(Layout):
    """One clip, and one score."""

    name = "single"
    heard = "from each condition"
    min_conditions = 1
    shares_sentences = False

    def condition_sets(self, rated: Sequence[str], reference: str | None) -> list[tuple[str, ...]]:
        return [(name,) for name in rated]


class Pair(Layout):
    """Two clips, and one score that compares them."""

    name = "pair"
    heard = "for each pair of conditions"
    side_by_side = True

    def condition_sets(self, rated: Sequence[str], reference: str | None) -> list[tuple[str, ...]]:
        """With a reference, each condition meets only that."""
        return [pair for pair in combinations(rated, 2) if reference is None or reference in pair]

    def known_trial(self, clean: Stimulus, scores: range, random: Random) -> Trial:
        degraded = Stimulus(DEGRADED, clean.item)
        if random.random() < 0.5:
            return Trial("known", (degraded, clean), expected=(1, scores[-1]))
        return Trial("known", (clean, degraded), expected=(scores[0], -1))


class Sliders(Layout):
    """Every condition at once, each with a slider from 0 to 100. Listeners switch freely between them."""

    name = "sliders"
    heard = "in all conditions"
    max_conditions = 12  # ITU-R BS.1534-3
    has_known_trial = False
    listen_seconds = 2.0
    plays = 2
    points_per_label = 20

    def condition_sets(self, rated: Sequence[str], reference: str | None) -> list[tuple[str, ...]]:
        return [tuple(rated)]

    def count_scores(self, clips: int) -> int:
        return clips

    def traps(self, scores: range) -> dict[str, tuple[int, int]]:
        return {"lowest": (0, 10), "highest": (90, 100)}

    def with_prompt(self, clips: Sequence[Stimulus], prompt: str) -> tuple[Stimulus, ...]:
        return (Stimulus(PROMPTS, prompt), *clips[1:])
