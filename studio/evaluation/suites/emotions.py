"""Whether a judge that learned from other actors names the emotion that PL-TTS was asked for, and at what quality."""

from torch import stack

from studio.evaluation.harness import Harness, mean, percent
from studio.evaluation.judges.emotions import EmotionJudge
from studio.evaluation.reports.scoreboard import Row, Table
from studio.evaluation.suites.style import SYSTEM, StyledSpeech
from studio.systems.style import EMOTIONS

_WAYS = {"The word, through the axes alone": "{0}, {0}=0", "The word": "{0}", "Set by hand to 1": "{0}=1"}


def measure(harness: Harness) -> list[Table]:
    assert harness.ravdess
    judge = EmotionJudge(harness.ravdess, harness.judges.device)
    speech = StyledSpeech(harness)
    plain = speech.every_line(None)
    heard = stack([judge.hear(take) for take in plain])
    neutrals = [heard[[other.voice == take.voice for other in plain]].mean(0) for take in plain]
    named: list[Row] = []
    quality: list[Row] = []
    for way, style in _WAYS.items():
        shares = {}
        scores = {}
        for emotion in EMOTIONS:
            takes = speech.every_line(style.format(emotion))
            shares[emotion.capitalize()] = percent([name == emotion for name in judge.name(takes, neutrals)])
            scores[emotion.capitalize()] = mean(harness.judges.mos(takes))
        named.append({"Asked by": way, **shares, "Mean": mean(list(shares.values()), 1)})
        quality.append({"Asked by": way, **scores, "Mean": mean(list(scores.values()))})
    unseen = judge.on_unseen_actors()
    about_judge = f"Chance is 25%. The judge names {percent(unseen)}% of {len(unseen)} clips of unseen RAVDESS actors."
    takes_of = f"{len(plain)} takes a cell of {harness.title(SYSTEM)}."
    return [
        Table("Emotions named by the judge, %", named, f"{takes_of} {about_judge}"),
        Table("Predicted MOS of each emotion", quality, f"With no style it is {mean(harness.judges.mos(plain))}."),
    ]
