"""The Compare page's controls, and what each of them does."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import gradio as gr

from studio.audio.take import Understood
from studio.core.errors import StudioError
from studio.server.demos.sample import SAMPLE_CLONE
from studio.systems import Settings, System, arguments
from studio.systems.cast import needs
from studio.systems.declarations import DECLARATIONS
from studio.systems.style import AXES, parse_style, style_text
from studio.text import Lexicon, language_of
from studio.ui.pages.compare.cast import CastForm, as_chosen, cast_for, with_cast
from studio.ui.pages.compare.examples import FIRST_TEXT, cast_of, examples_for
from studio.ui.pages.compare.forms import NewCardForm, SettingsForm
from studio.ui.pages.compare.links import Link
from studio.ui.pages.compare.runs import CompareRun, History, Slot
from studio.ui.pages.compare.speaking import CardFiller
from studio.ui.tasks import Input, Runner, Shell, Task
from studio.ui.views import view
from studio.ui.widgets.cards import BoardLink, Card, board
from studio.ui.widgets.examples import Examples
from studio.ui.widgets.inputs import voice_picker

_MOST_ADDED = 8
_SLIDER_STEP = 0.05  # as in templates/style.html
_GONE = "Those cards are no longer kept. Press Speak."


class ComparePage:
    """`to_study` is given the conditions and the sentence for a new study."""

    def __init__(self, shell: Shell, tab: gr.Tab, to_study: Callable[[Task, list[dict[str, Any]], str], None]) -> None:
        self._to_study = to_study
        self._tabs = shell.tabs
        self._lay_out(shell, tab)
        self._connect(shell)

    def _lay_out(self, shell: Shell, tab: gr.Tab) -> None:
        registry = shell.app.systems
        with gr.Row(elem_classes="sheet"):
            with gr.Column(scale=5, min_width=300):
                self._text = gr.Textbox(FIRST_TEXT, label="Text", lines=5, max_lines=10, placeholder="Type anything")
            with gr.Column(scale=4, min_width=300):
                self._style = gr.Textbox(
                    label=f"Style, for {styled_models()}", max_lines=1, placeholder="A mood, a character or a manner"
                )
                self.voice = voice_picker(shell, tab)
        self._cast_form = CastForm(shell, tab, self._text)
        with gr.Row(elem_classes="actions"):
            self._button = gr.Button("Speak", variant="primary", scale=0, min_width=180)
        self._example_fields = [self._text, self._style, self.voice]
        self._examples = Examples(shell, self._example_fields, examples_for(registry))
        self._runner = Runner(shell, "compare-status")
        empty_cards = [Slot(system).card("Press Speak", shell.app.settings.pages) for system in registry.values()]
        self._cards = view(board(empty_cards), "compare-cards")
        self._settings = SettingsForm(shell)
        self._card_form = NewCardForm(shell, tab)
        # The forms have a status line of their own, since the first may be far above them.
        self._forms_runner = Runner(shell, "compare-forms-status", queue_with=self._runner)
        self._recent = view(elem_id="compare-recent")
        self._link = view(elem_id="compare-link", script="studio.links.attach(trigger)")

    def _connect(self, shell: Shell) -> None:
        history = shell.keep(History)
        runner = self._runner
        form = self._settings
        other_inputs: list[Input] = [
            history,
            form.systems,
            form.seed,
            form.speed,
            form.lexicon,
            form.saved,
            self._cast_form.chosen,
        ]
        inputs = [*other_inputs, *self._example_fields]
        runner.on([self._button.click, self._text.submit, self._style.submit], self._compare, inputs, replace=True)
        self._forms_runner.on(
            [form.button.click, form.speed.submit, form.seed.submit], self._compare, inputs, replace=True
        )
        self._examples.on_choice(runner, self._try_example, other_inputs)
        self._forms_runner.on([self._card_form.button.click], self._add_card, [history, *self._card_form.fields])
        runner.on([self._cards.input], self._set_by_hand, [history, self._style], fields_of=self._cards, replace=True)
        runner.on([self._cards.select, self._recent.select], self._click, [history], at_once=True)
        shell.opened(None, js="() => { studio.links.open(); }")
        runner.on([self._link.select], self._open_link, [history, *self._examples.inputs], replace=True)

    def _compare(
        self,
        task: Task,
        history: History,
        names: list[str],
        seed: int | None,
        speed: float | None,
        lexicon: str | None,
        saved: str | None,
        chosen_cast: str | None,
        text: str,
        style: str | None,
        voice: str,
    ) -> None:
        task.app.require_page(task.request, "compare")
        self._clear_statuses(task)
        self._settings.save_lexicon(task, lexicon, saved)
        asked = Settings(
            voice=voice,
            style=(style or "").strip() or None,
            seed=seed or 0,
            speed=arguments.speed_of(1 if speed is None else speed),
        )
        self._start(task, history, CompareRun(text, asked, cast=cast_for(text, chosen_cast)), names)

    def _try_example(self, task: Task, *values: Any) -> None:
        """As `_compare`, but an example that is a dialogue brings the voices of its names."""
        *settings, chosen_cast, text, style, voice = values
        if cast := cast_of(text):
            chosen_cast = with_cast(chosen_cast, cast)
            task.show({self._cast_form.chosen: chosen_cast})
        self._compare(task, *[*settings, chosen_cast, text, style, voice])

    def _open_link(self, task: Task, history: History, undo_stack: str, text: str, style: str, voice: str) -> None:
        """The form is filled first, so that whatever cannot be had here can be changed there."""
        app = task.app
        app.require_page(task.request, "compare")
        self._clear_statuses(task)
        task.show({self._tabs: gr.Tabs(selected="compare")})
        link = Link.parse(task.selected)
        missing_voices = link.voices_outside([*app.voice_names(task.request), SAMPLE_CLONE])
        new_voice = voice if link.voice in ("", *missing_voices) else link.voice
        self._examples.write_over(task, (link.text, link.style, new_voice), undo_stack, text, style, voice)
        task.show(
            {
                self._settings.seed: link.seed,
                self._settings.speed: link.speed,
                self._settings.systems: [name for name in app.systems if name in link.systems],
                self._cast_form.chosen: as_chosen(link.cast),
            }
        )
        if missing_voices:
            raise StudioError(f"This link's voice {missing_voices[0]!r} is not offered here. Pick another, and Speak.")
        asked = Settings(new_voice, link.style or None, arguments.seed_of(link.seed), arguments.speed_of(link.speed))
        run = CompareRun(link.text, asked, link.pronunciations, link.cast)
        self._start(task, history, run, link.systems)

    def _start(self, task: Task, history: History, run: CompareRun, names: list[str]) -> None:
        if not names and not history.added:
            task.show({self._settings.fold: gr.Accordion(open=True)})
            raise StudioError("No system is chosen. Tick at least one, under “More settings”.")
        lineup = _best_first(task, run, names)
        lexicon = task.studio.lexicon() | Lexicon(run.pronunciations)
        run.pronunciations = lexicon.used_in(run.text)
        self._speak(task, history, run, [Slot(system) for system in lineup] + history.added)

    def _clear_statuses(self, task: Task) -> None:
        """Without this, an old refusal would stay on the line that this task does not use."""
        self._runner.clear(task)
        self._forms_runner.clear(task)

    def _add_card(self, task: Task, history: History, *fields: Any) -> None:
        task.app.require_owner(task.request)
        self._clear_statuses(task)
        slot = self._card_form.slot(task, *fields)
        if slot not in history.added:
            if len(history.added) >= _MOST_ADDED:
                raise StudioError(f"There are {_MOST_ADDED} added cards already. Remove one first.")
            history.added.append(slot)
        if history.shown:
            self._speak(task, history, history.shown, [slot])

    def _set_by_hand(self, task: Task, history: History, typed: str | None, sliders: dict[str, str]) -> None:
        """Values set by hand are written into the style, where they can be seen and the next Speak finds them."""
        place, _, control = task.selected.partition(" ")
        run = history.shown
        slot = history.slot_at(place)
        if not run or not slot:
            raise StudioError(_GONE)
        style = parse_style(run.asked.style or "")
        values = {}  # they stay empty if the control is "Back to the description"
        if control in AXES:
            positions = {axis: float(sliders[f"{place} {axis}"]) for axis in AXES}
            values = dict(style.values) | _moved_sliders(positions, run.cards[slot].style, control)
        written = style_text({"description": style.description, "gender": style.gender, **values})
        with suppress(StudioError):
            # With another description in the box, the user is typing the next style, and the box is left alone.
            if parse_style(typed or "").description == style.description:
                task.show_unless_changed(self._style, typed, {self._style: written})
        run.asked = replace(run.asked, style=written or None)
        styled_slots = [each for each, card in run.cards.items() if card.has_sliders]
        self._speak(task, history, run, styled_slots)

    def _click(self, task: Task, history: History) -> None:
        """A button on the board, on a card or among the recent takes."""
        action, _, which = task.selected.partition(" ")
        run = history.shown
        if not run:
            raise StudioError(_GONE)
        if action == "study":
            self._to_study(task, _study_conditions(task, run), run.text)
            return
        with history.lock:
            match action:
                case "show":
                    history.show(which)
                case "hide":
                    history.hide_names()
                case "reveal":
                    history.blind = False
                case "remove":
                    history.remove_card(which)
            self._draw(task, history)

    def _speak(self, task: Task, history: History, run: CompareRun, slots: Sequence[Slot]) -> None:
        def show(cards: dict[Slot, Card]) -> None:
            with history.lock:
                for slot, card in cards.items():
                    if slot in run.cards:
                        # A card that is spoken again stays as it is until there is something to take its place.
                        if card.sound or card.problem:
                            run.cards[slot] = card
                    elif not slot.is_added or slot in history.added:  # an added card may have been removed since
                        run.cards[slot] = card
                history.add(run)
                self._draw(task, history)

        run.speaking = True
        try:
            CardFiller(task, run, slots, history.earlier_cards(run), show).fill()
        finally:
            run.speaking = False
            if history.blind and history.shown:
                self._draw(task, history)

    def _draw(self, task: Task, history: History) -> None:
        owner = task.app.is_owner(task.request)
        with history.lock:
            link = _link_to(task, history.shown) if history.shown else None
            task.show({self._cards: history.board(owner, link), self._recent: history.recent()})
            if history.forms_shown_to_owner is not owner:  # once, since Gradio builds a fold anew each time
                history.forms_shown_to_owner = owner
                task.show({self._card_form.fold: gr.Accordion(visible=owner)})


def _best_first(task: Task, run: CompareRun, names: list[str]) -> list[System]:
    """The systems that can do all that is asked stand first, so one of them is what is heard."""
    language = language_of(run.text, run.cast)
    asked = replace(run.asked.without_defaults, voice=task.voice(run.asked.given.get("voice")))
    needed = needs(run.text, asked, {name: task.voice(voice) or "" for name, voice in run.cast.items()})
    return sorted(task.app.systems.lineup(language, names), key=lambda system: system.shortfall(needed, language))


def _link_to(task: Task, run: CompareRun) -> BoardLink | None:
    link = run.link(list(task.app.systems))
    if not link.systems:
        return None
    clones = link.voices_outside([*task.app.systems.voices, SAMPLE_CLONE])
    private = [name for name in clones if name not in task.app.voice_store.shown()]
    caveat = f"Only you have the cloned voice “{private[0]}”, so others will be asked to pick one." if private else ""
    return BoardLink(link.url(task.app.address(task.request)), caveat)


def styled_models() -> str:
    """The titles of the models that take a style."""
    return " and ".join(model.title for model in DECLARATIONS.values() if "style" in model.takes)


def _moved_sliders(positions: Mapping[str, float], drawn: Mapping[str, Understood], latest: str) -> dict[str, float]:
    """The slider that was just moved, and any whose move started a task that has since been stopped."""
    moved = {}
    for axis, position in positions.items():
        # An untouched slider lies within half a step of what was drawn, since the browser rounds it to a step.
        was = drawn[axis].amount if axis in drawn else 0.0
        if axis == latest or abs(position - was) > 0.7 * _SLIDER_STEP:
            moved[axis] = round(position, 2)
    return moved


def _study_conditions(task: Task, run: CompareRun) -> list[dict[str, Any]]:
    conditions = []
    for slot, card in list(run.cards.items()):  # a copy, since another task may be adding cards
        if card.sound:
            settings = run.settings(slot)
            settings["voice"] = task.voice(settings.get("voice"))
            conditions.append({"name": slot.title, "system": slot.system.name, **settings})
    return conditions
