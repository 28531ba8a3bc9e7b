"""A study's stored answers as tables: its ratings, its listeners and its progress."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime

import pandas as pd

from studio.listening.analysis.analysis import Analysis, analyze
from studio.listening.analysis.description import record_exports
from studio.listening.analysis.exports import Exports, analysis_exports
from studio.listening.analysis.paper import methods
from studio.listening.analysis.ratings import COLUMNS, Ratings
from studio.listening.analysis.screening import IN_PROGRESS
from studio.listening.serve.sitting import Sitting, read_sittings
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
        return analysis_exports(self.analysis, self.listeners, self.study) | record_exports(self.study)


def read_results(study: Study) -> Results:
    sittings = read_sittings(study, damaged := list[str]())
    analysis = analyze(_ratings(study, sittings, *damaged))
    screening = analysis.screening
    return Results(analysis, _listeners(study, sittings, screening), _progress(study, sittings, screening), study)


def study_ratings(study: Study) -> Ratings:
    """For planning another study."""
    return _ratings(study, read_sittings(study))


def _fault(sitting: Sitting) -> str:
    """ITU-T P.808: a sitting counts only if it is whole, and every spoken instruction was followed."""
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


def _ratings(study: Study, sittings: list[Sitting], *damaged: str) -> Ratings:
    """The counted trials, without practice and checks."""
    rows = []
    faults = {sitting.code: _fault(sitting) for sitting in sittings}
    for sitting in sittings:
        tests = [answer for answer in sitting.given("trial") if answer["role"] == "test"]
        for trial, answer in enumerate(tests, 1):
            names = [name for name, _ in answer["clips"]]
            item = answer["clips"][0][1]
            # Of a pair only the second clip gets a row, with the first as its `versus`.
            unscored = len(names) - len(answer["scores"])
            versus = names[0] if unscored else ""
            for place, score in enumerate(answer["scores"], unscored):
                rating = sitting.code, names[place], item, score, versus, faults[sitting.code]
                rows.append((*rating, sitting.participant, trial, place + 1, _when(answer["time"])))
    table = pd.DataFrame(rows, columns=[*COLUMNS, "participant", "trial", "position", "time"])
    table["kind"] = study.design.kind
    rated = set(table.listener)
    unrated = {code: fault for code, fault in faults.items() if code not in rated}
    notes = list(damaged)
    if doubtful := [sitting.code for sitting in sittings if not faults[sitting.code] and sitting.misses("known")]:
        notes.append(f"These listeners misjudged a clip of known quality, and still count: {', '.join(doubtful)}.")
    test = study.design.test
    return Ratings(table, test.anchored, test, unrated, tuple(notes), study.manifest.items, len(damaged))


def _listeners(study: Study, sittings: list[Sitting], screening: dict[str, str]) -> pd.DataFrame:
    questions = [f"Q: {question.text}" for question in study.design.questionnaire]
    rows = []
    for sitting in sittings:
        started = sitting.answers[0]["time"]
        last = sitting.answers[-1]["time"]
        typed = {answer["page"]: answer["texts"] for answer in sitting.answers}
        rows.append(
            {
                "listener": sitting.code,
                "participant": sitting.participant,
                "status": sitting.status,
                "trials": "{} of {}".format(*sitting.progress),
                "screening": _verdict(screening[sitting.code]),
                "approve": "yes" if sitting.is_owed_pay else "no",
                "started": _when(started),
                "minutes": round((last - started) / 60, 1),
                "completion code": sitting.completion.code or "",
                **dict(zip(questions, typed.get("questionnaire", [""] * len(questions)), strict=True)),
                "comment": typed.get("comment", [""])[0],
            }
        )
    return pd.DataFrame(rows)


def _progress(study: Study, sittings: list[Sitting], screening: dict[str, str]) -> dict[str, str]:
    statuses = Counter(sitting.status for sitting in sittings)
    passed = sum(not reason for reason in screening.values())
    return {
        "Finished and passed": f"{passed} of {study.design.listeners}",
        "In progress": str(statuses["in progress"]),
        "Dropped out": str(statuses["dropped out"]),
        "Screened out": str(statuses["finished"] + statuses["failed"] - passed),
    }
