"""A study's stored answers as tables: its ratings, its listeners and its progress."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

import pandas as pd

from studio.listening.analysis.analysis import Analysis, analyze
from studio.listening.analysis.description import description_exports
from studio.listening.analysis.exports import Exports, analysis_exports
from studio.listening.analysis.methods import methods
from studio.listening.analysis.ratings import COLUMNS, Ratings
from studio.listening.analysis.screening import IN_PROGRESS
from studio.listening.design.trials import Stimulus
from studio.listening.sitting import Sitting, read_sittings
from studio.listening.study import Study


@dataclass(frozen=True, eq=False)
class Results:
    analysis: Analysis
    listeners: pd.DataFrame  # one row each, with what they typed
    progress: dict[str, str]
    study: Study

    @property
    def methods(self) -> str:
        return methods(self.analysis, self.study)

    @property
    def exports(self) -> Exports:
        return analysis_exports(self.analysis, self.listeners, self.study) | description_exports(self.study)


def read_results(study: Study) -> Results:
    damaged: list[str] = []
    sittings = read_sittings(study, problems=damaged)
    analysis = analyze(_ratings(study, sittings, damaged))
    listeners = pd.DataFrame([_listener_row(sitting, analysis.screening[sitting.code]) for sitting in sittings])
    return Results(analysis, listeners, _progress(study, sittings, passed=len(analysis.passed)), study)


def study_ratings(study: Study) -> Ratings:
    """A study's ratings without their analysis, to serve as the pilot of another."""
    return _ratings(study, read_sittings(study), damaged=[])


def _reason_to_exclude(sitting: Sitting) -> str:
    """Empty if the sitting counts. By ITU-T P.808 it must be whole, with every spoken instruction followed."""
    if sitting.status == "failed":
        return "failed the headphone check"
    if missed := sitting.misses("trap"):
        return f"failed {missed} of {sum(trial.role == 'trap' for trial in sitting.trials)} attention checks"
    return {"in progress": IN_PROGRESS, "dropped out": "did not finish"}.get(sitting.status, "")


def _verdict(reason: str) -> str:
    if reason == IN_PROGRESS:
        return "not yet"
    return f"excluded: {reason}" if reason else "passed"


def _when(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


def _ratings(study: Study, sittings: list[Sitting], damaged: list[str]) -> Ratings:
    """`damaged` has a note for each listener whose answers cannot be read."""
    reasons = {sitting.code: _reason_to_exclude(sitting) for sitting in sittings}
    rows = [row for sitting in sittings for row in _rating_rows(sitting, reasons[sitting.code])]
    table = pd.DataFrame(rows, columns=[*COLUMNS, "participant", "trial", "position", "time"])
    table["kind"] = study.design.kind
    rated = set(table.listener)
    notes = list(damaged)
    if doubtful := [sitting.code for sitting in sittings if not reasons[sitting.code] and sitting.misses("known")]:
        notes.append(f"These listeners misjudged a clip of known quality, and still count: {', '.join(doubtful)}.")
    return Ratings(
        table,
        mushra=study.design.test.anchored,
        kind=study.design.test,
        unrated={code: reason for code, reason in reasons.items() if code not in rated},
        notes=tuple(notes),
        texts=study.manifest.items,
        unreadable=len(damaged),
    )


def _rating_rows(sitting: Sitting, excluded: str) -> Iterator[tuple]:
    """A row for each score of the trials that count, which leaves out the practice and the checks."""
    tests = [answer for answer in sitting.given("trial") if answer["role"] == "test"]
    for trial, answer in enumerate(tests, 1):
        clips = [Stimulus(*clip) for clip in answer["clips"]]
        # Of a pair only the second clip gets a row, with the first as its `versus`.
        unscored = len(clips) - len(answer["scores"])
        versus = clips[0].condition if unscored else ""
        for index, score in enumerate(answer["scores"], unscored):
            rating = (sitting.code, clips[index].condition, clips[0].item, score, versus, excluded)
            yield (*rating, sitting.participant, trial, index + 1, _when(answer["time"]))


def _listener_row(sitting: Sitting, excluded: str) -> dict[str, object]:
    questions = [f"Q: {question.text}" for question in sitting.study.design.questionnaire]
    typed = {answer["page"]: answer["texts"] for answer in sitting.answers}
    replies = typed.get("questionnaire", [""] * len(questions))
    started = sitting.answers[0]["time"]
    last_seen = sitting.answers[-1]["time"]
    answered, trials = sitting.progress
    return {
        "listener": sitting.code,
        "participant": sitting.participant,
        "status": sitting.status,
        "trials": f"{answered} of {trials}",
        "screening": _verdict(excluded),
        "approve": "yes" if sitting.is_owed_pay else "no",
        "started": _when(started),
        "minutes": round((last_seen - started) / 60, 1),
        "completion code": sitting.completion.code or "",
        **dict(zip(questions, replies, strict=True)),
        "comment": typed.get("comment", [""])[0],
    }


def _progress(study: Study, sittings: list[Sitting], passed: int) -> dict[str, str]:
    statuses = Counter(sitting.status for sitting in sittings)
    return {
        "Finished and passed": f"{passed} of {study.design.listeners}",
        "In progress": str(statuses["in progress"]),
        "Dropped out": str(statuses["dropped out"]),
        "Screened out": str(statuses["finished"] + statuses["failed"] - passed),
    }
