"""What a listener's browser sends for a page, and the checks that it must pass before it is stored."""

import time
from collections.abc import Sequence
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from studio.core.errors import StudioError
from studio.listening.design.design import Design, Question
from studio.listening.json_files import Record
from studio.listening.sitting import MAX_BEEPS, Sitting, Step

MAX_TEXT = 1000  # characters of a typed answer
_CLOCK_TOLERANCE = 0.8  # the share of a trial's listening time that must have passed on the server's clock


class Refusal(StudioError):
    """A request that is refused. `text` names the study's text that explains why.

    With a `view`, even an empty one, the sitting cannot go on, and the browser shows that as its last page.
    """

    def __init__(self, status: int, text: str, *, view: Record | None = None) -> None:
        super().__init__(text)
        self.status = status
        self.text = text
        self.view = view


class Answer(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    number: int  # of the page that it answers
    scores: list[int] = []
    texts: list[Annotated[str, Field(max_length=MAX_TEXT)]] = []
    receipts: list[str] = []  # one comes with each clip; the page hands it back once the clip has been heard


def receipt(sitting: Sitting, number: int, position: int) -> str:
    """Proof that this listener fetched the sound at this position on this page."""
    return sitting.study.sign("receipt", sitting.code, number, position)


def checked_record(sitting: Sitting, answer: Answer) -> Record:
    """What is stored for an answer to the sitting's current page. An answer that does not fit it is refused."""
    design = sitting.study.design
    step = sitting.step
    if not _has_right_shape(answer, step, design):
        raise Refusal(422, "not_an_answer")
    if answer.receipts != [receipt(sitting, answer.number, position) for position in range(step.sound_count)]:
        raise Refusal(422, "listen_first")

    record: Record = {"page": step.page, "scores": answer.scores, "texts": answer.texts}
    if step.page == "questionnaire":
        _check_questionnaire(design.questionnaire, answer.texts)
    elif step.page == "headphones":
        record["passed"] = tuple(answer.scores) == sitting.beeps
    elif step.trial:
        _check_listening_time(sitting, step)
        record |= {"role": step.trial.role, "clips": step.trial.clips, "expected": step.trial.expected}
    return record


def _has_right_shape(answer: Answer, step: Step, design: Design) -> bool:
    score_count = 0
    text_count = 0
    allowed = design.test.scores
    if step.trial:
        score_count = design.test.layout.count_scores(len(step.trial.clips))
    elif step.page == "headphones":
        score_count = 2  # the beeps in each ear
        allowed = range(MAX_BEEPS + 1)
    elif step.page == "questionnaire":
        text_count = len(design.questionnaire)
    elif step.page == "comment":
        text_count = 1
    has_right_counts = len(answer.scores) == score_count and len(answer.texts) == text_count
    return has_right_counts and all(score in allowed for score in answer.scores)


def _check_questionnaire(questions: Sequence[Question], texts: Sequence[str]) -> None:
    for question, text in zip(questions, texts, strict=True):
        is_skipped = question.optional and not text
        is_answered = text in question.choices if question.choices else bool(text.strip())
        if not (is_answered or is_skipped):
            raise Refusal(422, "answer_questions")


def _check_listening_time(sitting: Sitting, step: Step) -> None:
    study = sitting.study
    most_of_a_clip = study.design.test.layout.listen_seconds
    needed = sum(min(study.stimuli[clip].audible_seconds, most_of_a_clip) for clip in step.clips)
    elapsed = time.time() - sitting.answers[-1]["time"]
    # A negative time means that the clock was set back, which must not hold anyone up.
    if 0 <= elapsed < _CLOCK_TOLERANCE * needed:
        raise Refusal(422, "listen_first")
