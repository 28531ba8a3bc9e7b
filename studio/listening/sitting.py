"""One listener's way through a study. Where they are follows from their stored answers and from nothing else."""

import re
import shutil
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from random import Random
from typing import Literal

from studio.core.errors import StudioError
from studio.listening.design.endings import Completion, Ending
from studio.listening.design.trials import PROMPTS, Stimulus, Trial
from studio.listening.json_files import Damaged, Record, names_in, read_record, write_record
from studio.listening.study import Study

HEADPHONE_ATTEMPTS = 3
DROPOUT_SECONDS = 20 * 60
MAX_BEEPS = 4  # in an ear
LISTENER_CODE = r"L[0-9a-f]{11}"  # the letter keeps a spreadsheet from reading a number
PARTICIPANT = "id:"  # starts the key of a listener whose link names them
_ANSWER_FILE = r"\d{4}\.json"
_COMMON_FIELDS = {"page", "time", "scores", "texts"}  # of a stored answer
_PAGE_FIELDS = {"consent": {"slot", "participant"}, "headphones": {"passed"}, "trial": {"role", "clips", "expected"}}

type Page = Literal["consent", "questionnaire", "level", "headphones", "trial", "comment", "done", "failed"]


@dataclass(frozen=True)
class Step:
    """The page that a listener has to answer next."""

    page: Page
    trial: Trial | None = None

    @property
    def is_last(self) -> bool:
        return self.page in ("done", "failed")

    @property
    def clips(self) -> list[Stimulus]:
        """The stored clips that the page plays, with any open reference first."""
        if self.page == "level":
            return [Stimulus(PROMPTS, "level")]
        if self.trial is None:
            return []
        if self.trial.reference:
            return [self.trial.reference, *self.trial.clips]
        return list(self.trial.clips)

    @property
    def sound_count(self) -> int:
        """The headphone check has one sound, which is made on request and is not among the clips."""
        return 1 if self.page == "headphones" else len(self.clips)


def _is_missed_check(answer: Record) -> bool:
    if not answer.get("expected"):
        return False
    lowest, highest = answer["expected"]
    return not lowest <= answer["scores"][0] <= highest


class Erased(StudioError):
    """A listener was erased in the middle of their sitting."""


def listener_code(study: Study, key: str) -> str:
    return "L" + study.sign("listener", key)[:11]


def _read_answer(path: Path) -> Record:
    answer = read_record(path)
    required = _COMMON_FIELDS | _PAGE_FIELDS.get(str(answer.get("page")), set())
    if required - answer.keys():
        raise Damaged(path)
    return answer


class Sitting:
    def __init__(self, study: Study, code: str, preview: bool = False) -> None:
        """A preview is kept in memory alone."""
        self.study = study
        self.code = code
        self.preview = preview
        self.answers: list[Record] = []  # one for each page that was sent, starting with the consent
        self._folder = study.listeners_folder / code

    def refresh(self) -> "Sitting":
        """Catches up with the disk, where another process may have erased this listener."""
        if self.preview:
            return self
        stored = len(names_in(self._folder, _ANSWER_FILE))
        was_erased = stored < len(self.answers)
        known = [] if was_erased else self.answers
        new = [_read_answer(self._answer_path(number)) for number in range(len(known), stored)]
        self._set_answers(known + new)
        return self

    def save(self, answer: Record) -> None:
        answer = {"time": time.time(), **answer}
        if not self.preview:
            write_record(self._answer_path(len(self.answers)), answer)
            if not self._answer_path(0).exists():
                shutil.rmtree(self._folder, ignore_errors=True)
                raise Erased(f"{self.code} was erased while answering.")
        self._set_answers([*self.answers, answer])

    def _answer_path(self, number: int) -> Path:
        return self._folder / f"{number:04}.json"

    def _set_answers(self, answers: list[Record]) -> None:
        # The first answer holds the slot, so with another one the cached trials are out of date.
        if answers[:1] != self.answers[:1]:
            self.__dict__.pop("trials", None)
        self.answers = answers

    def given(self, page: Page) -> list[Record]:
        """The answers that were given to this kind of page."""
        return [answer for answer in self.answers if answer["page"] == page]

    @property
    def slot(self) -> int:
        """This listener's place in the schedule, which decides their trials."""
        return self.answers[0]["slot"]

    @property
    def participant(self) -> str:
        return self.answers[0]["participant"]

    @property
    def ending(self) -> Ending | None:
        page = self.step.page
        if page in ("comment", "done"):
            too_many = self.study.misses_to_reject if self.study.manifest.own_attention_code else 1
            return "failed_attention" if self.misses("trap") >= too_many else "finished"
        return "failed_headphones" if page == "failed" else None

    @property
    def is_owed_pay(self) -> bool:
        """Whether the listener must be paid. Screening decides separately whether their ratings count."""
        return self.status == "finished" and self.misses("trap") < self.study.misses_to_reject

    @property
    def completion(self) -> Completion:
        return self.study.completion(self.ending, self.code, self.participant) if self.ending else Completion()

    @property
    def progress(self) -> tuple[int, int]:
        """Trials answered and trials in all, as the listener's page counts them."""
        practice = self.study.design.test.practice
        return max(0, len(self.given("trial")) - practice), len(self.trials) - practice

    @cached_property
    def trials(self) -> list[Trial]:
        return self.study.schedule.trials(self.slot)

    @property
    def step(self) -> Step:
        design = self.study.design
        if not self.answers:
            return Step("consent")
        if design.questionnaire and not self.given("questionnaire"):
            return Step("questionnaire")
        if not self.given("level"):
            return Step("level")
        attempts = self.given("headphones")
        if design.headphone_check and not any(attempt["passed"] for attempt in attempts):
            return Step("headphones" if len(attempts) < HEADPHONE_ATTEMPTS else "failed")
        answered = len(self.given("trial"))
        if answered < len(self.trials):
            return Step("trial", self.trials[answered])
        return Step("done" if self.given("comment") else "comment")

    @property
    def beeps(self) -> tuple[int, int]:
        """How many beeps the current headphone check has on the left and on the right. Never the same number."""
        random = Random(self.study.sign("beeps", self.code, len(self.answers)))
        left, right = random.sample(range(1, MAX_BEEPS + 1), 2)
        return left, right

    @property
    def status(self) -> Literal["finished", "failed", "in progress", "dropped out"]:
        if ending := self.ending:
            return "failed" if ending == "failed_headphones" else "finished"
        return "in progress" if time.time() - self.answers[-1]["time"] < DROPOUT_SECONDS else "dropped out"

    def misses(self, role: Literal["trap", "known"]) -> int:
        """How many checks of this role were answered wrongly."""
        return sum(_is_missed_check(answer) for answer in self.given("trial") if answer["role"] == role)

    @property
    def holds_slot(self) -> bool:
        """False once this listener's ratings can no longer be expected to count, so that another gets their trials."""
        return bool(self.answers) and self.status in ("finished", "in progress") and not self.misses("trap")


def read_sittings(study: Study, problems: list[str] | None = None) -> list[Sitting]:
    """Everyone who has consented, earliest first. `problems` is told of each whose files cannot be read."""
    sittings = []
    for code in names_in(study.listeners_folder, LISTENER_CODE):
        try:
            sittings.append(Sitting(study, code).refresh())
        except StudioError as error:
            if problems is not None:
                problems.append(f"Listener {code}{_participant_of(study, code)} is left out: {error}")
    return sorted((each for each in sittings if each.answers), key=lambda each: each.answers[0]["time"])


def _participant_of(study: Study, code: str) -> str:
    """Names a damaged sitting's participant, if that can be read, so that they can still be paid."""
    try:
        participant = read_record(study.listeners_folder / code / "0000.json").get("participant")
    except StudioError:
        return ""
    return f" (participant {participant})" if participant else ""


def erase(study: Study, listener: str) -> None:
    """Deletes all that is stored of the listener with this code or participant id, copies too. It reads no answer."""
    wanted = listener.strip()
    codes = {wanted.capitalize(), listener_code(study, PARTICIPANT + wanted)}
    names = [name for name in names_in(study.listeners_folder) if codes & set(re.findall(LISTENER_CODE, name))]
    if not names:
        raise StudioError(f"This study has no listener {wanted!r}. Give a listener code or a participant id.")
    try:
        for name in names:
            # Hidden first, so that the server never sees half of a listener.
            hidden = study.listeners_folder / f".erased-{time.time_ns()}"
            hidden.mkdir(exist_ok=True)
            (study.listeners_folder / name).rename(hidden / name)
        for folder in study.listeners_folder.glob(".erased-*"):
            shutil.rmtree(folder)
    except OSError as error:
        raise StudioError(f"{wanted} could not be erased ({error.strerror}). Check the disk and try again.") from error
