"""What a listener may see and send. Nothing that leaves this module names a condition."""

import math
import threading
import time
from contextlib import suppress
from itertools import count
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from studio.core.errors import StudioError
from studio.listening.design.endings import Ending
from studio.listening.design.trials import PROMPTS, Stimulus
from studio.listening.json_files import Damaged, Record, names_in
from studio.listening.serve.playback import beeps_wav, stimulus_wav
from studio.listening.serve.sitting import (
    HEADPHONE_ATTEMPTS,
    LISTENER_CODE,
    MAX_BEEPS,
    PARTICIPANT,
    Sitting,
    Step,
    listener_code,
)
from studio.listening.study import Study

MAX_TEXT = 1000  # characters of a typed answer
_SPARE_SITTINGS, _SITTINGS_PER_PLANNED = 500, 5  # what bounds the disk that strangers can fill
_MAX_PREVIEWS = 20
_CLOCK_TOLERANCE = 0.8
_LOCKS = 64
_LAST_PAGES = ("done", "failed")


class Refusal(StudioError):
    """Names one of the study's texts. With a `view`, the sitting cannot go on, and that is its last page."""

    def __init__(self, status: int, text: str, view: Record | None = None) -> None:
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


class Proctor:
    """Runs one study for all its listeners."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self._sittings: dict[str, Sitting] = {}  # each is changed only by its own listener's requests
        self._previews: dict[str, Sitting] = {}
        self._joining = threading.Lock()
        self._locks = [threading.Lock() for _ in range(_LOCKS)]

    def show(self, key: str, preview: bool) -> Record:
        with self._lock(key):
            return self._view(self._sitting(key, preview), key)

    def audio(self, key: str, preview: bool, number: int, position: int) -> tuple[bytes, str]:
        """A clip of the listener's current page, and its receipt."""
        with self._lock(key):
            sitting = self._sitting(key, preview, number)
            step = sitting.step
            beeps = sitting.beeps
            if number != len(sitting.answers) or not 0 <= position < _count_sounds(step):
                raise Refusal(409, "not_current")
        if step.page == "headphones":
            wav = beeps_wav(*beeps, 2 * MAX_BEEPS)
        else:
            wav = stimulus_wav(self.study, _clips(step), position)
        return wav, self._receipt(sitting, number, position)

    def accept(self, key: str, preview: bool, answer: Answer) -> Record:
        """Stores the answer, and only then gives the next page. Sending the same answer again changes nothing."""
        with self._lock(key):
            sitting = self._sitting(key, preview, answer.number)
            sent = {"scores": answer.scores, "texts": answer.texts}
            if 0 <= answer.number < len(sitting.answers):
                if any(sitting.answers[answer.number][name] != value for name, value in sent.items()):
                    raise Refusal(409, "already_answered")
                return self._view(sitting, key)
            step = sitting.step
            if answer.number != len(sitting.answers) or step.page in _LAST_PAGES:
                raise Refusal(409, "not_current")
            record = {"page": step.page, **sent, **self._judge(sitting, step, answer)}
            if step.page == "consent":
                self._join(sitting, key, record | {"participant": _participant(key)})
            else:
                sitting.save(record)
            return self._view(sitting, key)

    def _lock(self, key: str) -> threading.Lock:
        return self._locks[hash(key) % _LOCKS]

    def _sitting(self, key: str, preview: bool, number: int = 0) -> Sitting:
        """`number` is of the page that the listener's browser shows."""
        code = listener_code(self.study, key)
        sitting = (self._previews if preview else self._sittings).get(code) or Sitting(self.study, code, preview)
        try:
            sitting.refresh()
        except Damaged as error:
            raise Refusal(403, "damaged", {"listener": code, **self._way_out("closed", key)}) from error
        if preview:
            return sitting
        if sitting.answers:
            self._sittings[code] = sitting
        elif number:
            raise Refusal(410, "erased", self._way_out("closed", key))
        # Whoever has come to an end can still fetch their completion code.
        if not sitting.ending and self.study.state != "open":
            view = {"listener": code if sitting.answers else None, **self._way_out("closed", key)}
            raise Refusal(403, "no_storage" if self.study.is_open else "closed", view)
        return sitting

    def _way_out(self, ending: Ending, key: str) -> Record:
        """For an ending that is not stored. Someone who came from no platform needs no way back to one."""
        if not (_participant(key) or ending in self.study.design.endings):
            return {}
        return self.study.completion(ending, participant=_participant(key)).model_dump()

    def _join(self, sitting: Sitting, key: str, record: Record) -> None:
        """Gives the lowest slot that nobody holds, which refills a dropout's before any new one is begun."""
        with self._joining:
            if sitting.preview:
                sitting.save(record | {"slot": 0})
                self._previews = dict([*self._previews.items(), (sitting.code, sitting)][-_MAX_PREVIEWS:])
                return
            present = names_in(self.study.listeners_folder, LISTENER_CODE)
            if len(present) >= _SPARE_SITTINGS + _SITTINGS_PER_PLANNED * self.study.design.listeners:
                raise Refusal(403, "full", self._way_out("closed", key))
            for code in [code for code in present if code not in self._sittings]:
                with suppress(StudioError):  # a damaged record must not shut everyone out; the owner's results name it
                    self._sittings.setdefault(code, Sitting(self.study, code).refresh())
            held = {each.slot for each in map(self._sittings.get, present) if each and each.holds_slot}
            sitting.save(record | {"slot": next(slot for slot in count() if slot not in held)})
            self._sittings[sitting.code] = sitting

    def _receipt(self, sitting: Sitting, number: int, position: int) -> str:
        return self.study.sign("receipt", sitting.code, number, position)

    def _judge(self, sitting: Sitting, step: Step, answer: Answer) -> Record:
        """Refuses an answer that does not fit its page, and gives what is stored beside one that does."""
        test = self.study.design.test
        questions = self.study.design.questionnaire
        trial = step.trial
        scores, allowed = (2, range(MAX_BEEPS + 1)) if step.page == "headphones" else (0, test.scores)
        if trial:
            scores = test.layout.count_scores(len(trial.clips))
        texts = {"questionnaire": len(questions), "comment": 1}.get(step.page, 0)
        if (len(answer.scores), len(answer.texts)) != (scores, texts) or any(n not in allowed for n in answer.scores):
            raise Refusal(422, "not_an_answer")
        if answer.receipts != [self._receipt(sitting, answer.number, n) for n in range(_count_sounds(step))]:
            raise Refusal(422, "listen_first")
        if step.page == "questionnaire":
            for question, text in zip(questions, answer.texts, strict=True):
                fits = text in question.choices if question.choices else bool(text.strip())
                if not fits and (text or not question.optional):
                    raise Refusal(422, "answer_questions")
        if step.page == "headphones":
            return {"passed": tuple(answer.scores) == sitting.beeps}
        if trial is None:
            return {}
        needed = sum(min(self.study.stimuli[clip].audible_seconds, test.layout.listen_seconds) for clip in _clips(step))
        # A clock that was set back must not hold anyone up.
        if 0 <= time.time() - sitting.answers[-1]["time"] < _CLOCK_TOLERANCE * needed:
            raise Refusal(422, "listen_first")
        return {"role": trial.role, "clips": trial.clips, "expected": trial.expected}

    def _view(self, sitting: Sitting, key: str) -> Record:
        design = self.study.design
        texts = self.study.texts
        step = sitting.step
        test = design.test
        view: Record = {"page": step.page, "number": len(sitting.answers), "sounds": _count_sounds(step)}
        if step.page == "consent":
            return view | {
                "text": texts["consent"],
                "minutes": math.ceil(self.study.manifest.minutes),
                "headphones": design.headphone_check,
                "declined": self._way_out("declined", key),
            }
        view |= {"listener": sitting.code, "max_text": MAX_TEXT}
        if step.page == "questionnaire":
            optional = texts["optional"]
            view["questions"] = [each.model_dump() | {"text": each.worded(optional)} for each in design.questionnaire]
        elif step.page == "headphones":
            view |= {"attempt": len(sitting.given("headphones")) + 1, "attempts": HEADPHONE_ATTEMPTS, "most": MAX_BEEPS}
        elif step.trial:
            practice = step.trial.role == "practice"
            done, trials = (len(sitting.given("trial")), test.practice) if practice else sitting.progress
            view |= {
                "layout": test.layout.name,
                "question": texts["question"],
                "labels": self.study.labels,
                "lowest": test.scores[0],
                "reference": test.open_reference,
                "listen_seconds": min(test.layout.listen_seconds, test.max_seconds),
                "practice": practice,
                "trial": done + 1,
                "trials": trials,
            }
        elif step.page in _LAST_PAGES:
            view |= sitting.completion.model_dump()
        return view


def _participant(key: str) -> str:
    return key.removeprefix(PARTICIPANT) if key.startswith(PARTICIPANT) else ""


def _clips(step: Step) -> list[Stimulus]:
    if step.trial:
        return [*([step.trial.reference] if step.trial.reference else []), *step.trial.clips]
    return [Stimulus(PROMPTS, "level")] if step.page == "level" else []


def _count_sounds(step: Step) -> int:
    return 1 if step.page == "headphones" else len(_clips(step))
