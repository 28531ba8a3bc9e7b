"""Fills the Compare page's cards, in the order that gets sound to the listener soonest."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from contextvars import copy_context
from dataclasses import dataclass, field, replace
from typing import Any

from studio.audio.take import Take, join_takes
from studio.core.errors import StudioError
from studio.systems import LanguageNotSpoken, OutsideSource
from studio.ui.pages.compare.runs import Run, Slot
from studio.ui.tasks import Stopped, Task
from studio.ui.widgets.cards import Card

_STREAMED_FROM = 160  # characters; a shorter text is ready whole about as soon as its first sentence would be
_HEAD_START = 5.0  # seconds for which an outside system has the processor to itself, so that its timing is fair
_SPEAKING = "Speaking…"
_KEPT = "This is the earlier take, since the new one was not finished."


@dataclass(eq=False)
class _Reading:
    """One system on its way through a long text."""

    slot: Slot
    stream: Iterator[Take]
    pieces: list[Take] = field(default_factory=list)
    spent: float = 0.0  # seconds of waiting for it


class Comparison:
    """Speaks a run's text on new cards for `slots`. `show` is called with them as they change, once one has sound.

    A card that is stopped or fails gives way to its `earlier` one, unless it has got further.
    """

    def __init__(
        self,
        task: Task,
        run: Run,
        slots: Sequence[Slot],
        earlier: Mapping[Slot, Card],
        show: Callable[[dict[Slot, Card]], None],
    ) -> None:
        self._earlier = earlier
        self._task = task
        self._run = run
        self._text = run.text
        self._show = show
        self._cards = {slot: slot.card(_SPEAKING) for slot in slots}
        self._undrawn: dict[Slot, Take] = {}
        names = dict.fromkeys(run.settings(slot).get("voice") for slot in slots)
        self._voices = {name: task.voice(name) for name in names}  # now, so that none is fitted again between cards
        self._styled = any("style" in slot.system.takes for slot in [*run.cards, *slots] if not _is_outside(slot))

    def _options(self, slot: Slot) -> dict[str, Any]:
        options = self._run.settings(slot)
        if self._styled and "style" not in slot.system.takes:  # "Used" says so, without a note on every other card
            options.pop("style", None)
        return options | {"voice": self._voices[options.get("voice")]}

    def speak(self) -> None:
        ours = [slot for slot in self._cards if not _is_outside(slot)]
        try:
            if self._task.app.zero_gpu:
                self._speak_together(ours)
            elif len(self._text) < _STREAMED_FROM:
                self._speak_in_turn(ours)
            else:
                self._stream(ours)
            self._speak_outside([slot for slot in self._cards if slot not in ours])
        finally:
            for card in self._cards.values():
                card.waiting = "Stopped" if card.waiting == _SPEAKING else card.waiting
            if any(card.sound for card in self._cards.values()):
                self._keep_earlier()
            self._draw()
        if not any(card.sound for card in self._cards.values()):
            reasons = {card.problem or card.waiting for card in self._cards.values()}
            if len(reasons) == 1:  # the input's fault, then: say it once, and leave the last cards up
                raise StudioError(reasons.pop())
            self._show(self._cards)

    def _keep_earlier(self) -> None:
        for slot, earlier in self._earlier.items():
            card = self._cards.get(slot)
            if card and (card.growing or not card.sound):
                notes = list(dict.fromkeys([*earlier.notes, _KEPT]))
                self._cards[slot] = replace(earlier, notes=notes, problem=card.problem, autoplay=False)
                self._undrawn.pop(slot, None)

    def _speak_in_turn(self, slots: list[Slot]) -> None:
        for done, slot in enumerate(slots):
            self._task.say(f"{slot.title} is speaking", done / len(self._cards))
            self._speak_whole(slot)

    def _speak_whole(self, slot: Slot) -> None:
        with self._failing_alone(slot):
            options = self._options(slot)
            self._finish(
                slot, self._task.studio.speak(self._text, slot.system.name, progress=self._task.check, **options)
            )

    def _speak_together(self, slots: list[Slot]) -> None:
        """On ZeroGPU every call queues again. Only a failure is worth the wait of finding whose it is."""
        plain = {slot.system.name: slot for slot in slots if not slot.own.given}
        if plain:
            self._task.say("Waiting for a GPU")
            options = {name: value for slot in plain.values() for name, value in self._options(slot).items()}
            with suppress(StudioError):
                takes = self._task.studio.compare(self._text, models=list(plain), progress=self._task.report, **options)
                for name in takes.keys() & plain.keys():
                    self._finish(plain[name], takes[name])
        self._speak_in_turn([slot for slot in slots if not self._cards[slot].sound])

    def _speak_outside(self, slots: list[Slot]) -> None:
        """They come last and each has a thread, since one may hang until its timeout."""
        if not slots:
            return
        self._draw()
        with ThreadPoolExecutor(len(slots), "outside card") as threads:
            started = []
            for slot in slots:
                self._task.say(f"{slot.title} is speaking")
                started.append(threads.submit(copy_context().run, self._speak_whole, slot))
                wait(started[-1:], _HEAD_START)
                self._draw()
            if late := [slot.title for slot, each in zip(slots, started, strict=True) if not each.done()]:
                self._task.say(f"Waiting for {', '.join(late)}")
            for each in started:
                each.result()

    def _stream(self, slots: list[Slot]) -> None:
        """The systems share the time evenly, so each card soon has a beginning and a slow one holds nobody back."""
        readings = []
        for slot in slots:
            with self._failing_alone(slot):
                readings.append(
                    _Reading(
                        slot,
                        self._task.studio.stream(
                            self._text, slot.system.name, progress=self._task.check, **self._options(slot)
                        ),
                    )
                )
        active = list(readings)
        self._task.say("Speaking", 0.0)
        try:
            while active:
                reading = min(active, key=lambda reading: reading.spent)
                active.remove(reading)
                with self._failing_alone(reading.slot):
                    if self._advance(reading):
                        active.append(reading)
                self._task.check()
                if self._task.due:
                    left = sum(max(0, 1 - sum(len(p.text) + 1 for p in r.pieces) / len(self._text)) for r in active)
                    self._task.say("Speaking", 1 - left / len(readings))
        finally:
            for reading in readings:
                if self._cards[reading.slot].growing:
                    take = join_takes(reading.pieces, self._text)
                    self._cut_short(reading.slot, take)

    def _cut_short(self, slot: Slot, take: Take) -> None:
        earlier = self._earlier.get(slot)
        if not (earlier and earlier.sound and earlier.sound.seconds > take.seconds):
            self._finish(slot, replace(take, notes=(*take.notes, "This ends before the text does.")))

    def _advance(self, reading: _Reading) -> bool:
        """Speaks one more piece, and says whether there was one."""
        started = time.perf_counter()
        piece = next(reading.stream, None)
        reading.spent += time.perf_counter() - started
        if piece is None:
            self._finish(reading.slot, join_takes(reading.pieces, self._text))
            reading.pieces.clear()
            self._draw()
            return False
        reading.pieces.append(piece)
        card = self._cards[reading.slot]
        # The player gets the take so far each time that it has doubled, which costs two copies of it in all.
        if card.sound is None or sum(piece.seconds for piece in reading.pieces) >= 2 * card.sound.seconds:
            take = join_takes(reading.pieces, self._text)
            card.sound = self._task.sound(take, reading.slot.system.name, card.sound.key if card.sound else None)
            card.growing = True
            card.describe(take)
            self._present(reading.slot, take)
            if all(each.sound or each.waiting != _SPEAKING or _is_outside(slot) for slot, each in self._cards.items()):
                self._draw()
        return True

    def _finish(self, slot: Slot, take: Take) -> None:
        self._task.fill(self._cards[slot], take, slot.title)
        self._present(slot, take)

    def _present(self, slot: Slot, take: Take) -> None:
        if not any(card.autoplay for card in self._cards.values()):
            self._cards[slot].autoplay = True
        self._cards[slot].plot = None
        self._undrawn[slot] = take
        self._update()

    def _draw(self) -> None:
        while self._undrawn:
            slot, take = self._undrawn.popitem()
            self._cards[slot].draw(take)
        self._update()

    def _update(self) -> None:
        if any(card.sound for card in self._cards.values()):
            self._show(self._cards)

    @contextmanager
    def _failing_alone(self, slot: Slot) -> Iterator[None]:
        card = self._cards[slot]
        try:
            yield
            return
        except Stopped:
            raise
        except LanguageNotSpoken as lack:
            card.waiting = str(lack)
        except Exception as error:
            card.waiting = ""
            card.problem = self._task.app.explain(self._task.request, error)
        self._update()


def _is_outside(slot: Slot) -> bool:
    return isinstance(slot.system.source, OutsideSource)
