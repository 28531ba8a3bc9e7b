"""PL-TTS on descriptions that no training and no choice has seen, with each of its readers of styles."""

from itertools import cycle
from pathlib import Path

import numpy as np

from studio.evaluation.harness import Harness, mean, percent
from studio.evaluation.inputs import read_lines
from studio.evaluation.judges.axes import direction
from studio.evaluation.reports.intervals import mos_columns, share_columns
from studio.evaluation.reports.scoreboard import Row, Table
from studio.evaluation.suites.style import SYSTEM, StyledSpeech
from studio.systems.checkpoints import with_other_readers
from studio.systems.style import AXES
from studio.training.descriptions.written import Description, parse

_MADE_BY = "model-written and held out."


def held_out(name: str) -> list[Description]:
    return [parse(line) for line in read_lines(Path(__file__).with_name("styles") / name)]


def measure(harness: Harness) -> list[Table]:
    everyday, moods, unrelated = (
        harness.sample(held_out(name)) for name in ("everyday.txt", "moods.tsv", "unrelated.txt")
    )
    registry = harness.studio.systems
    quality = []
    directions = []
    unchanged = []
    for system in (registry[SYSTEM], *with_other_readers(registry[SYSTEM], registry.checkpoints)):
        harness.record_weights(system.name)
        speech = StyledSpeech(harness, system.name)
        label: Row = {"System": system.title}
        quality.append(label | _quality(harness, speech, everyday))
        directions += [label | row for row in _directions(speech, moods)]
        unchanged.append(label | _unchanged(speech, unrelated))
    return [
        Table("Everyday descriptions", quality, f"{len(everyday)} descriptions, {_MADE_BY}"),
        Table("Moods and indirect wordings, %", directions, f"{len(moods)} descriptions, model-labelled, {_MADE_BY}"),
        Table("Text that says nothing of a voice", unchanged, f"{len(unrelated)} texts, {_MADE_BY}"),
    ]


def _quality(harness: Harness, speech: StyledSpeech, rows: list[Description]) -> Row:
    scores = sorted(harness.judges.mos(speech.speak([row.text for row in rows])))
    tenth_worst = scores[(len(scores) - 1) // 10]
    return {**mos_columns("Predicted MOS", scores), "Worst tenth, at most": round(tenth_worst, 2)}


def _directions(speech: StyledSpeech, rows: list[Description]) -> list[Row]:
    """Only a whole unit or more is scored, since "slightly" may rightly stay inside the normal class."""
    agreement: dict[str, list[int]] = {axis: [] for axis in AXES}
    for row, take in zip(rows, speech.speak([row.text for row in rows]), strict=True):
        found = speech.amounts(take)
        for axis, amount in row.amounts.items():
            if abs(amount) >= 1:
                agreement[axis].append(direction(amount) * direction(found[axis]))
    measured = {axis.capitalize(): np.array(signs) for axis, signs in agreement.items() if signs}
    table: list[Row] = []
    for name, sign in (("The stated direction", 1), ("The opposite direction", -1)):
        shares = {axis: percent(signs == sign) for axis, signs in measured.items()}
        pooled = share_columns("All", (np.concatenate(list(measured.values())) == sign).tolist())
        table.append({"Heard": name, **shares, "Mean": mean(list(shares.values()), 1), **pooled})
    return table


def _unchanged(speech: StyledSpeech, rows: list[Description]) -> Row:
    takes = speech.speak([row.text for row in rows])
    pairs = zip(takes, cycle(speech.lines))
    same = [np.array_equal(take.audio, speech.plain(*line).audio) for take, line in pairs]
    return share_columns("Unchanged sound %", same)
