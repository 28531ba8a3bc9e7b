"""How large a study is: how many sentences each listener hears, and how long that takes."""

import math
from dataclasses import dataclass

from studio.core.errors import StudioError
from studio.listening.design.design import Design
from studio.listening.design.schedule import condition_sets, count_trials

MAX_TRIALS = 500  # of a listener
_TIRING_MINUTES = 20  # ITU-T P.800
_DEFAULT_MINUTES = 15
_ANSWER_SECONDS = 3  # for each score
_INTRODUCTION_SECONDS = 75  # consent, level and headphones
_QUESTION_SECONDS = 10


@dataclass(frozen=True)
class StudySize:
    design: Design
    sentences: int
    blocks: int  # sentences that a listener hears of each condition or pair
    minutes: float  # the estimated length of a sitting

    @property
    def figures(self) -> dict[str, str]:
        design = self.design
        sets = condition_sets(design)
        trials_in_block = {sum(name in conditions for conditions in sets) for name in design.rated}
        ratings = [trials * self.blocks * design.listeners for trials in sorted(trials_in_block)]
        return {
            "Sentences": str(self.sentences),
            "Trials per listener": str(count_trials(design, self.blocks)),
            "Ratings per system": " to ".join(map(str, ratings)),
            "Estimated minutes": str(math.ceil(self.minutes)),
        }

    @property
    def warnings(self) -> list[str]:
        warnings = []
        if (self.design.sentences_per_listener or 0) > self.sentences:
            warnings.append(f"There are only {self.sentences} sentences, so each listener hears all of them.")
        if self.minutes > _TIRING_MINUTES:
            warnings.append(f"A sitting of over {_TIRING_MINUTES} minutes tires listeners. Give each fewer sentences.")
        if self.blocks * self.design.listeners < self.sentences:
            needed = math.ceil(self.sentences / self.blocks)
            warnings.append(f"It takes {needed} listeners for every clip to be rated once.")
        return warnings


def size_study(design: Design, sentences: int, clip_seconds: float) -> StudySize:
    """The size of a study of this many sentences, whose clips last `clip_seconds` on average."""
    if design.sentences_per_listener:
        blocks = min(design.sentences_per_listener, sentences)
    else:
        blocks = _default_blocks(design, sentences, clip_seconds)
    trials = blocks * len(condition_sets(design))
    if trials > MAX_TRIALS:
        raise StudioError(
            f"A listener would get {trials} trials, and the limit is {MAX_TRIALS}. "
            "Use fewer conditions, or fewer sentences per listener."
        )
    return StudySize(design, sentences, blocks, _minutes(design, blocks, clip_seconds))


def _default_blocks(design: Design, sentences: int, clip_seconds: float) -> int:
    """As many as fit in a sitting of the default length."""
    most = min(sentences, MAX_TRIALS // len(condition_sets(design)))
    fitting = [count for count in range(2, most + 1) if _minutes(design, count, clip_seconds) <= _DEFAULT_MINUTES]
    blocks = max(fitting, default=1)
    if design.test.layout.side_by_side and 1 < blocks < sentences:
        blocks -= blocks % 2  # so that each listener hears each order equally often
    return blocks


def _minutes(design: Design, blocks: int, clip_seconds: float) -> float:
    test = design.test
    rated_clips = len(condition_sets(design)[0])
    played_clips = rated_clips + 1 if test.open_reference else rated_clips
    listening_seconds = played_clips * test.layout.plays * clip_seconds
    answering_seconds = test.layout.count_scores(rated_clips) * _ANSWER_SECONDS
    trials = test.practice + count_trials(design, blocks)
    introduction_seconds = _INTRODUCTION_SECONDS + _QUESTION_SECONDS * len(design.questionnaire)
    return (introduction_seconds + trials * (listening_seconds + answering_seconds)) / 60
