"""Fills the Compare page's cards, in the order that gets sound to the listener soonest."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from contextvars import copy_context
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any

from studio.audio.take import Take, join_takes
from studio.core.errors import StudioError
from studio.server.failures import Stopped
from studio.systems import LanguageNotSpoken, OutsideSource
from studio.ui.pages.compare.runs import CompareRun, Slot
from studio.ui.tasks import Task
from studio.ui.widgets.cards import Card

_STREAMED_FROM = 160  # characters; a shorter text is ready whole about as soon as its first sentence would be
_HEAD_START = 5.0  # seconds for which an outside system has the processor to itself, so that its timing is fair
_SPEAKING = "Speaking…"
_EARLIER_TAKE = "This is the earlier take, since the new one was not finished."


@dataclass(eq=False)
class _CardStream:
    """One system on its way through a long text."""

    slot: Slot
    remaining: Iterator[Take]
    pieces: list[Take] = field(default_factory=list)
    compute_seconds: float = 0.0

    def share_left(self, text: str) -> float:
        spoken = sum(len(piece.text) + 1 for piece in self.pieces)  # with the space after each
        return max(0, 1 - spoken / len(text))


class CardFiller:
    """Speaks a run's text on new cards for `slots`. `show` is called with them as they change, once one has sound.

    A card that is stopped or fails is replaced by its `earlier` one, unless it has got further.
    """

    def __init__(
        self,
        task: Task,
        run: CompareRun,
        slots: Sequence[Slot],
        earlier: Mapping[Slot, Card],
        show: Callable[[dict[Slot, Card]], None],
    ) -> None:
        self._earlier = earlier
        self._task = task
        self._run = run
        self._text = run.text
        self._show = show
        pages = task.app.pages(task.request)
        self._cards = {slot: slot.card(_SPEAKING, pages) for slot in slots}
        self._unplotted: dict[Slot, Take] = {}  # a card is shown as soon as it has sound, and its plot follows
        names = dict.fromkeys([*(run.settings(slot).get("voice") for slot in slots), *run.cast.values()])
        self._voices = {name: task.voice(name) for name in names}  # now, so that none is fitted again between cards

    def fill(self) -> None:
        local_slots = [slot for slot in self._cards if not _is_outside(slot)]
        outside_slots = [slot for slot in self._cards if _is_outside(slot)]
        try:
            if self._task.app.zero_gpu:
                self._speak_together(local_slots)
            elif len(self._text) < _STREAMED_FROM:
                self._speak_in_turn(local_slots)
            else:
                self._stream(local_slots)
            self._speak_outside(outside_slots)
        finally:
            self._mark_stopped()
            if self._has_sound():
                self._restore_earlier()
            self._draw_plots()
        if not self._has_sound():
            reasons = {card.problem or card.waiting for card in self._cards.values()}
            if len(reasons) == 1:  # then the input is at fault: say so once, and leave the last cards up
                raise StudioError(reasons.pop())
            self._show(self._cards)

    def _has_sound(self) -> bool:
        return any(card.sound for card in self._cards.values())

    def _options(self, slot: Slot) -> dict[str, Any]:
        options = self._run.settings(slot)
        options["voice"] = self._voices[options.get("voice")]
        options["cast"] = {speaker: self._voices[voice] for speaker, voice in self._run.cast.items()}
        options["lexicon"] = self._run.pronunciations
        return options

    def _mark_stopped(self) -> None:
        for card in self._cards.values():
            if card.waiting == _SPEAKING:
                card.waiting = "Stopped"

    def _restore_earlier(self) -> None:
        for slot, earlier in self._earlier.items():
            card = self._cards.get(slot)
            if card and (card.growing or not card.sound):
                notes = list(dict.fromkeys([*earlier.notes, _EARLIER_TAKE]))
                self._cards[slot] = replace(earlier, notes=notes, problem=card.problem, autoplay=False)
                self._unplotted.pop(slot, None)

    # Whole takes.

    def _speak_in_turn(self, slots: list[Slot]) -> None:
        for done, slot in enumerate(slots):
            self._task.say(f"{slot.title} is speaking", done / len(self._cards))
            self._speak_whole(slot)

    def _speak_whole(self, slot: Slot) -> None:
        with self._failing_alone(slot):
            options = self._options(slot)
            take = self._task.studio.speak(self._text, slot.system.name, progress=self._task.check, **options)
            self._finish(slot, take)

    def _speak_together(self, slots: list[Slot]) -> None:
        """On ZeroGPU every call queues again. So one call is tried, and only what it leaves out is spoken alone."""
        by_name = {slot.system.name: slot for slot in slots if not slot.is_added}
        if by_name:
            self._task.say("Waiting for a GPU")
            options: dict[str, Any] = {}
            for slot in by_name.values():
                options |= self._options(slot)
            with suppress(StudioError):
                takes = self._task.studio.compare(
                    self._text, models=list(by_name), progress=self._task.report, **options
                )
                for name, slot in by_name.items():
                    if name in takes:
                        self._finish(slot, takes[name])
        self._speak_in_turn([slot for slot in slots if not self._cards[slot].sound])

    def _speak_outside(self, slots: list[Slot]) -> None:
        """They come last and each has a thread, since one may hang until its timeout."""
        if not slots:
            return
        self._draw_plots()
        with ThreadPoolExecutor(len(slots), "outside card") as threads:
            futures = {}
            for slot in slots:
                self._task.say(f"{slot.title} is speaking")
                futures[slot] = threads.submit(copy_context().run, self._speak_whole, slot)
                wait([futures[slot]], _HEAD_START)
                self._draw_plots()
            late = [slot.title for slot, future in futures.items() if not future.done()]
            if late:
                self._task.say(f"Waiting for {', '.join(late)}")
            for future in futures.values():
                future.result()

    # A long text, sentence by sentence.

    def _stream(self, slots: list[Slot]) -> None:
        streams = []
        for slot in slots:
            with self._failing_alone(slot):
                options = self._options(slot)
                pieces = self._task.studio.stream(self._text, slot.system.name, progress=self._task.check, **options)
                streams.append(_CardStream(slot, pieces))
        self._task.say("Speaking", 0.0)
        try:
            self._take_turns(streams)
        finally:
            for stream in streams:
                if self._cards[stream.slot].growing:
                    self._cut_short(stream)

    def _take_turns(self, streams: list[_CardStream]) -> None:
        """The systems share the time evenly, so each card soon has a beginning and a slow one holds nobody back."""
        active = list(streams)
        while active:
            stream = min(active, key=lambda each: each.compute_seconds)
            active.remove(stream)
            with self._failing_alone(stream.slot):
                if self._advance(stream):
                    active.append(stream)
            self._task.check()
            if self._task.redraw_is_due:
                left = sum(each.share_left(self._text) for each in active)
                self._task.say("Speaking", 1 - left / len(streams))

    def _advance(self, stream: _CardStream) -> bool:
        """Speaks one more piece, and says whether there was one."""
        started = time.perf_counter()
        piece = next(stream.remaining, None)
        stream.compute_seconds += time.perf_counter() - started
        if piece is None:
            self._finish(stream.slot, join_takes(stream.pieces, self._text))
            stream.pieces.clear()
            self._draw_plots()
            return False
        stream.pieces.append(piece)
        # The player gets the take so far each time that it has doubled, which costs two copies of it in all.
        published = self._cards[stream.slot].sound
        seconds = sum(each.seconds for each in stream.pieces)
        if published is None or seconds >= 2 * published.seconds:
            self._grow(stream)
        return True

    def _grow(self, stream: _CardStream) -> None:
        take = join_takes(stream.pieces, self._text)
        card = self._cards[stream.slot]
        key = card.sound.key if card.sound else None
        card.sound = self._task.publish(take, stream.slot.system.name, key)
        card.growing = True
        card.describe(take)
        self._present(stream.slot, take)
        if not any(map(self._awaits_first_piece, self._cards)):
            self._draw_plots()

    def _awaits_first_piece(self, slot: Slot) -> bool:
        card = self._cards[slot]
        return not _is_outside(slot) and not card.sound and card.waiting == _SPEAKING

    def _cut_short(self, stream: _CardStream) -> None:
        take = join_takes(stream.pieces, self._text)
        earlier = self._earlier.get(stream.slot)
        earlier_is_longer = earlier and earlier.sound and earlier.sound.seconds > take.seconds
        if not earlier_is_longer:
            self._finish(stream.slot, replace(take, notes=(*take.notes, "This ends before the text does.")))

    # Showing the cards.

    def _finish(self, slot: Slot, take: Take) -> None:
        self._task.fill_card(self._cards[slot], take, slot.title)
        self._cards[slot].has_sliders = "style" in slot.system.takes and not _is_outside(slot)
        self._present(slot, take)

    def _present(self, slot: Slot, take: Take) -> None:
        """Shows a card's new sound. It plays by itself, unless one before it does or may yet."""
        before = takewhile(lambda other: other != slot, self._cards)
        leads = not any(self._cards[other].waiting == _SPEAKING and not self._cards[other].sound for other in before)
        if leads and not any(card.autoplay for card in self._cards.values()):
            self._cards[slot].autoplay = True
        self._cards[slot].plot = None
        self._unplotted[slot] = take
        self._show_if_any_sound()

    def _draw_plots(self) -> None:
        while self._unplotted:
            slot, take = self._unplotted.popitem()
            self._cards[slot].draw(take)
        self._show_if_any_sound()

    def _show_if_any_sound(self) -> None:
        if self._has_sound():
            self._show(self._cards)

    @contextmanager
    def _failing_alone(self, slot: Slot) -> Iterator[None]:
        """An error goes on this slot's card, and the other systems carry on."""
        card = self._cards[slot]
        try:
            yield
        except Stopped:
            raise
        except LanguageNotSpoken as error:
            card.waiting = str(error)
            self._show_if_any_sound()
        except Exception as error:
            card.waiting = ""
            card.problem = self._task.app.explain(self._task.request, error)
            self._show_if_any_sound()


def _is_outside(slot: Slot) -> bool:
    return isinstance(slot.system.source, OutsideSource)
