"""The Compare page's controls, and what each of them does."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import gradio as gr

from studio.core.errors import StudioError
from studio.systems import Settings, arguments
from studio.systems.style import AXES, parse_style, style_text
from studio.text import language_of
from studio.ui.pages.compare.runs import History, Run, Slot
from studio.ui.pages.compare.samples import FIRST_TEXT, examples_for
from studio.ui.pages.compare.settings import NewCard, Steering
from studio.ui.pages.compare.speaking import Comparison
from studio.ui.tasks import Runner, Shell, Task
from studio.ui.views import view
from studio.ui.widgets.cards import Card, board
from studio.ui.widgets.examples import Examples
from studio.ui.widgets.inputs import voice_picker

_MOST_ADDED = 8
_SLIDER_STEP = 0.05
_GONE = "Those cards are no longer kept. Press Speak."


class ComparePage:
    def __init__(self, shell: Shell, tab: gr.Tab, to_study: Callable[[Task, list[dict[str, Any]], str], None]) -> None:
        registry = shell.app.systems
        self._to_study = to_study
        with gr.Row(elem_classes="sheet"):
            with gr.Column(scale=5, min_width=300):
                text = gr.Textbox(FIRST_TEXT, label="Text", lines=5, max_lines=10, placeholder="Type anything")
            with gr.Column(scale=4, min_width=300):
                self._style = gr.Textbox(
                    label="Style, for PL-TTS", max_lines=1, placeholder="A mood, a character or a manner"
                )
                with gr.Row():
                    self.voice = voice_picker(shell, tab)
                    seed = gr.Number(0, label="Seed", precision=0, min_width=90, scale=1)
        with gr.Row(elem_classes="actions"):
            speak = gr.Button("Speak", variant="primary", scale=0, min_width=180)
            choices = [(system.title, name) for name, system in registry.items()]
            systems = gr.CheckboxGroup(
                choices, value=list(registry), label="Systems", show_label=False, elem_classes="inline"
            )
        said = [text, self._style, self.voice]
        examples = Examples(shell, said, examples_for(registry))
        runner = Runner(shell, "compare-status")
        self._cards = view(board([Slot(system).card("Press Speak") for system in registry.values()]), "compare-cards")
        self._steering = Steering(shell)
        self._new_card = NewCard(shell, tab)
        forms = Runner(shell, "compare-forms-status", queue_with=runner)  # the first may be far above them
        self._runners = (runner, forms)
        self._recent = view(elem_id="compare-recent")

        history = shell.keep(History)
        steering = self._steering
        common: list[Any] = [history, systems, seed, steering.speed, steering.lexicon, steering.saved]
        runner.on([speak.click, text.submit, self._style.submit], self._compare, [*common, *said], replace=True)
        forms.on([steering.button.click, steering.speed.submit], self._compare, [*common, *said], replace=True)
        examples.on_choice(runner, self._compare, common)
        forms.on([self._new_card.button.click], self._add, [history, *self._new_card.fields])
        runner.on([self._cards.input], self._set_by_hand, [history, self._style], self._cards, replace=True)
        runner.on([self._cards.select, self._recent.select], self._act, [history], at_once=True)

    def _compare(
        self,
        task: Task,
        history: History,
        names: list[str],
        seed: int | None,
        speed: float | None,
        lexicon: str | None,
        saved: str | None,
        text: str,
        style: str | None,
        voice: str,
    ) -> None:
        task.app.require_page(task.request, "compare")
        self._clear_statuses(task)
        if not names and not history.added:
            raise StudioError("No system is chosen. Tick at least one.")
        self._steering.keep(task, lexicon, saved)
        slots = [*map(Slot, task.app.systems.lineup(language_of(text), names)), *history.added]
        speed = arguments.speed_of(1 if speed is None else speed)
        run = Run(text, Settings(voice, (style or "").strip() or None, seed or 0, speed), lexicon or "")
        self._speak(task, history, run, slots)

    def _clear_statuses(self, task: Task) -> None:
        """Or an old refusal would stay on the line that this task does not use."""
        for runner in self._runners:
            runner.clear(task)

    def _add(self, task: Task, history: History, *fields: Any) -> None:
        task.app.require_owner(task.request)
        self._clear_statuses(task)
        slot = self._new_card.slot(task, *fields)
        if slot not in history.added and len(history.added) >= _MOST_ADDED:
            raise StudioError(f"There are {_MOST_ADDED} added cards already. Remove one first.")
        history.added = list(dict.fromkeys([*history.added, slot]))
        if history.shown:
            self._speak(task, history, history.shown, [slot])

    def _set_by_hand(self, task: Task, history: History, typed: str | None, sliders: dict[str, str]) -> None:
        """Values set by hand are written into the style, where they can be seen and the next Speak finds them."""
        place, _, moved = task.selected.partition(" ")
        if not (run := history.shown) or not (slot := history.slot(place)):
            raise StudioError(_GONE)
        style = parse_style(run.asked.style or "")
        drawn = run.cards[slot].style
        values = dict(style.values) if moved in AXES else {}
        for axis in AXES if moved in AXES else ():
            value = float(sliders[f"{place} {axis}"])
            if axis == moved or abs(value - drawn[axis].amount) > 0.7 * _SLIDER_STEP:  # moved in a task since stopped
                values[axis] = round(value, 2)
        written = style_text({"description": style.description, "gender": style.gender, **values})
        with suppress(StudioError):
            if parse_style(typed or "").description == style.description:  # or it is the next style, being typed
                task.show_unless_changed(self._style, typed, {self._style: written})
        run.asked = replace(run.asked, style=written or None)
        self._speak(task, history, run, [each for each, card in run.cards.items() if card.style])

    def _act(self, task: Task, history: History) -> None:
        action, _, which = task.selected.partition(" ")
        if not (run := history.shown):
            raise StudioError(_GONE)
        if action == "study":
            conditions = [
                {"name": slot.title, "system": slot.system.name, **settings, "voice": task.voice(settings.get("voice"))}
                for slot, card in list(run.cards.items())
                if card.sound and (settings := run.settings(slot))
            ]
            return self._to_study(task, conditions, run.text)
        with history.lock:
            if action == "show":
                history.shown = next((each for each in history.runs if each.key == which), run)
            elif action == "hide":
                history.hide_names()
            elif action == "reveal":
                history.blind = False
            elif action == "remove" and (slot := history.slot(which)):
                history.added = [each for each in history.added if each != slot]
                del run.cards[slot]
            self._draw(task, history)

    def _speak(self, task: Task, history: History, run: Run, slots: Sequence[Slot]) -> None:
        def show(cards: dict[Slot, Card]) -> None:
            with history.lock:
                for slot, card in cards.items():
                    gone = slot.own.given and slot not in history.added and slot not in run.cards
                    # A card that is spoken again stays as it is until there is something to take its place.
                    if not gone and (card.sound or card.problem or slot not in run.cards):
                        run.cards[slot] = card
                history.enter(run)
                self._draw(task, history)

        run.speaking = True
        try:
            Comparison(task, run, slots, history.spoken_before(run), show).speak()
        finally:
            run.speaking = False
            if history.blind and history.shown:
                self._draw(task, history)

    def _draw(self, task: Task, history: History) -> None:
        owner = task.app.is_owner(task.request)
        with history.lock:
            task.show({self._cards: history.board(owner), self._recent: history.recent()})
            if history.offered_to_owner is not owner:  # once, since Gradio builds a fold anew each time
                history.offered_to_owner = owner
                task.show({self._steering.fold: gr.Accordion(visible=True)})
                task.show({self._new_card.fold: gr.Accordion(visible=owner)})
