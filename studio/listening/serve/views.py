"""What the listener's browser is told about a page, for `static/pages.js` to draw. No view names a condition."""

import math

from studio.listening.design.endings import Ending
from studio.listening.json_files import Record
from studio.listening.serve.answers import MAX_TEXT
from studio.listening.sitting import HEADPHONE_ATTEMPTS, MAX_BEEPS, Sitting
from studio.listening.study import Study


def current_view(sitting: Sitting, participant: str) -> Record:
    study = sitting.study
    step = sitting.step
    view: Record = {"page": step.page, "number": len(sitting.answers), "sounds": step.sound_count}
    if step.page == "consent":
        return view | _consent_view(study, participant)
    view |= {"listener": sitting.code, "max_text": MAX_TEXT}
    if step.page == "questionnaire":
        optional = study.texts["optional"]
        view["questions"] = [each.model_dump() | {"text": each.worded(optional)} for each in study.design.questionnaire]
    elif step.page == "headphones":
        view |= {"attempt": len(sitting.given("headphones")) + 1, "attempts": HEADPHONE_ATTEMPTS, "most": MAX_BEEPS}
    elif step.trial:
        view |= _trial_view(sitting, is_practice=step.trial.role == "practice")
    elif step.is_last:
        view |= sitting.completion.model_dump()
    return view


def exit_view(study: Study, ending: Ending, participant: str) -> Record:
    """The code and redirect of an ending that is not stored. Someone from no platform needs no way back to one."""
    if not (participant or ending in study.design.endings):
        return {}
    return study.completion(ending, participant=participant).model_dump()


def _consent_view(study: Study, participant: str) -> Record:
    return {
        "text": study.texts["consent"],
        "minutes": math.ceil(study.manifest.minutes),
        "headphones": study.design.headphone_check,
        "declined": exit_view(study, "declined", participant),
    }


def _trial_view(sitting: Sitting, *, is_practice: bool) -> Record:
    study = sitting.study
    test = study.design.test
    if is_practice:
        answered = len(sitting.given("trial"))
        total = test.practice
    else:
        answered, total = sitting.progress
    return {
        "layout": test.layout.name,
        "question": study.texts["question"],
        "labels": study.labels,
        "lowest": test.scores[0],
        "reference": test.open_reference,
        "listen_seconds": min(test.layout.listen_seconds, test.max_seconds),
        "practice": is_practice,
        "trial": answered + 1,
        "trials": total,
    }
