"""Runs one study for all its listeners: admits them, gives each their next page and its audio, and stores answers."""

import threading
from contextlib import suppress
from dataclasses import dataclass
from itertools import count

from studio.core.errors import StudioError
from studio.listening.json_files import Damaged, Record, names_in
from studio.listening.serve.answers import Answer, Refusal, checked_record, receipt
from studio.listening.serve.playback import beeps_wav, stimulus_wav
from studio.listening.serve.views import current_view, exit_view
from studio.listening.sitting import LISTENER_CODE, MAX_BEEPS, PARTICIPANT, Sitting, listener_code
from studio.listening.study import Study

# These two limit a study's sittings, so that strangers cannot fill the disk.
_SPARE_SITTINGS = 500
_SITTINGS_PER_PLANNED = 5
_MAX_PREVIEWS = 20
_LOCKS = 64


@dataclass(frozen=True)
class Listener:
    """Whom a request comes from."""

    key: str  # `id:` and a participant id, or else a random key that the browser keeps
    preview: bool

    @property
    def participant(self) -> str:
        return self.key.removeprefix(PARTICIPANT) if self.key.startswith(PARTICIPANT) else ""


class Proctor:
    def __init__(self, study: Study) -> None:
        self.study = study
        self._sittings: dict[str, Sitting] = {}  # each is changed only by its own listener's requests
        self._previews: dict[str, Sitting] = {}
        self._joining = threading.Lock()
        self._locks = [threading.Lock() for _ in range(_LOCKS)]

    def show(self, listener: Listener) -> Record:
        with self._lock(listener):
            return current_view(self._sitting(listener), listener.participant)

    def audio(self, listener: Listener, number: int, position: int) -> tuple[bytes, str]:
        """A sound of the listener's current page, and its receipt."""
        with self._lock(listener):
            sitting = self._sitting(listener, number)
            step = sitting.step
            left, right = sitting.beeps
            if number != len(sitting.answers) or not 0 <= position < step.sound_count:
                raise Refusal(409, "not_current")
        if step.page == "headphones":
            wav = beeps_wav(left, right, slots=2 * MAX_BEEPS)
        else:
            wav = stimulus_wav(self.study, step.clips, position)
        return wav, receipt(sitting, number, position)

    def accept(self, listener: Listener, answer: Answer) -> Record:
        """Stores the answer, and only then gives the next page. Sending the same answer again changes nothing."""
        with self._lock(listener):
            sitting = self._sitting(listener, answer.number)
            if 0 <= answer.number < len(sitting.answers):
                stored = sitting.answers[answer.number]
                if stored["scores"] != answer.scores or stored["texts"] != answer.texts:
                    raise Refusal(409, "already_answered")
            elif answer.number != len(sitting.answers) or sitting.step.is_last:
                raise Refusal(409, "not_current")
            elif sitting.step.page == "consent":
                self._admit(listener, sitting, checked_record(sitting, answer))
            else:
                sitting.save(checked_record(sitting, answer))
            return current_view(sitting, listener.participant)

    def _lock(self, listener: Listener) -> threading.Lock:
        return self._locks[hash(listener.key) % _LOCKS]

    def _sitting(self, listener: Listener, page_number: int = 0) -> Sitting:
        """The listener's sitting as it is on disk, if it can go on. `page_number` is the one that the browser shows."""
        code = listener_code(self.study, listener.key)
        known = self._previews if listener.preview else self._sittings
        sitting = known.get(code) or Sitting(self.study, code, preview=listener.preview)
        try:
            sitting.refresh()
        except Damaged as error:
            raise Refusal(403, "damaged", view={"listener": code, **self._closed_view(listener)}) from error
        if listener.preview:
            return sitting
        if sitting.answers:
            self._sittings[code] = sitting
        elif page_number:
            raise Refusal(410, "erased", view=self._closed_view(listener))
        # Whoever has come to an end can still fetch their completion code.
        if not sitting.ending and self.study.state != "open":
            view = {"listener": code if sitting.answers else None, **self._closed_view(listener)}
            raise Refusal(403, "no_storage" if self.study.is_open else "closed", view=view)
        return sitting

    def _closed_view(self, listener: Listener) -> Record:
        return exit_view(self.study, "closed", listener.participant)

    def _admit(self, listener: Listener, sitting: Sitting, consent: Record) -> None:
        """Stores a newcomer's consent, with their slot in the schedule."""
        consent = consent | {"participant": listener.participant}
        with self._joining:
            if listener.preview:
                sitting.save(consent | {"slot": 0})
                self._previews[sitting.code] = sitting
                if len(self._previews) > _MAX_PREVIEWS:
                    oldest = next(iter(self._previews))
                    del self._previews[oldest]
                return
            codes = names_in(self.study.listeners_folder, LISTENER_CODE)
            if len(codes) >= _SPARE_SITTINGS + _SITTINGS_PER_PLANNED * self.study.design.listeners:
                raise Refusal(403, "full", view=self._closed_view(listener))
            sitting.save(consent | {"slot": self._lowest_free_slot(codes)})
            self._sittings[sitting.code] = sitting

    def _lowest_free_slot(self, codes: list[str]) -> int:
        """Taking the lowest refills a dropout's slot before any new one is begun."""
        held = set()
        for code in codes:
            if code not in self._sittings:
                with suppress(StudioError):  # a damaged record must not shut everyone out; the owner's results name it
                    self._sittings.setdefault(code, Sitting(self.study, code).refresh())
            sitting = self._sittings.get(code)
            if sitting and sitting.holds_slot:
                held.add(sitting.slot)
        return next(slot for slot in count() if slot not in held)
