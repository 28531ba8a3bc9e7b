"""The Prosody page: what the model plans for each word, or in Japanese each mora, and an editor for it.

The browser holds which word is selected and all the changes (static/prosody.js), and sends the changes whole.
The controls are drawn once for a text, so nothing that the server does later can disturb a slider.
"""

import secrets
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import gradio as gr
from pydantic import BaseModel, ValidationError

from studio.core.errors import StudioError
from studio.server.failures import Stopped
from studio.systems.declarations import DECLARATIONS, PLANNER
from studio.ui.pages.prosody.chart import EDITED, TITLES, chart, columns_of
from studio.ui.tasks import Runner, Shell, Task
from studio.ui.views import heading, render, view
from studio.ui.widgets.cards import Card, board
from studio.ui.widgets.inputs import voice_picker

if TYPE_CHECKING:
    from studio.models.gst_bert_tts.plan import ProsodyPlan

_SUBTITLES = {
    "dictionary": "The accents that OpenJTalk's dictionary gives",
    "bert": "Predicted from the text and the speaker's style vector",
    "adaptor": "The speech model's own prediction, from the sounds alone",
    EDITED: "The first prediction with your changes",
}


class WordChange(BaseModel):
    semitones: float = 0.0
    decibels: float = 0.0
    stretch: float = 1.0
    accent: int | None = None
    reading: str | None = None


class _SentChanges(BaseModel):
    key: str  # of the words that they were made to
    changes: dict[int, WordChange]  # by the first spoken word of each column


@dataclass
class _ProsodyState:
    """What one tab is editing."""

    key: str = ""  # new for each text, so that changes never reach another's words
    text: str = ""
    voice: str | None = None
    interrupted: str | None = None  # a text whose prediction was stopped, perhaps by a change of voice
    plans: dict[str, "ProsodyPlan"] = field(default_factory=dict)  # by predictor, the default first
    changes: dict[int, WordChange] = field(default_factory=dict)
    cards: dict[str, Card] = field(default_factory=dict)

    @property
    def default_plan(self) -> "ProsodyPlan":
        return next(iter(self.plans.values()))

    def predict(self, task: Task, text: str, voice: str) -> None:
        task.say("Predicting")
        speaker = task.voice(voice)
        first = task.studio.prosody(text, speaker, model=PLANNER)
        names = task.app.systems[PLANNER].source.predictors(first.language)
        plans = {first.predictor: first}
        cards = {name: _card(name) for name in (*names, EDITED)}
        for name in names[1:]:
            task.say(f"Predicting: {TITLES[name]}")
            try:
                plans[name] = task.studio.prosody(text, speaker, name)
            except StudioError as error:  # such as a BERT that cannot be downloaded, which the others do not need
                cards[name].problem = task.app.explain(task.request, error)
        if not self.plans or _words(first) != _words(self.default_plan):
            self.key = secrets.token_hex(8)
            self.changes = {}
        self.text = text
        self.voice = voice
        self.plans = plans
        self.cards = cards

    def accept_changes(self, fields: dict[str, str]) -> None:
        """Those that the browser has now, if they were made to these words."""
        try:
            sent = _SentChanges.model_validate_json(fields.get("changes") or '{"key": "", "changes": {}}')
        except ValidationError as error:
            raise StudioError("These changes cannot be read. Reload the page to start again.") from error
        if sent.key == self.key and sent.changes != self.changes:
            self.changes = sent.changes
            self.cards[EDITED] = _card(EDITED)

    def series(self) -> dict[str, "ProsodyPlan"]:
        """The plans to plot and to speak: each predictor's, and the user's if anything is changed."""
        if not self.changes:
            return self.plans
        plan = self.default_plan
        columns = columns_of(plan)
        for first, change in self.changes.items():
            for word in columns.get(first, [first]):
                plan = plan.edit(word, **change.model_dump())
        return self.plans | {EDITED: plan}

    def board(self) -> str:
        return board(list(self.cards.values()))


def _words(plan: "ProsodyPlan") -> list[tuple[str, str]]:
    return [(word.typed, word.text) for word in plan.words]


def _card(name: str) -> Card:
    waiting = "Pick a word and change it" if name == EDITED else "Speaking…"
    return Card(TITLES[name], _SUBTITLES[name], waiting)


class ProsodyPage:
    def __init__(self, shell: Shell, tab: gr.Tab) -> None:
        heading(
            "Shape a sentence, word by word",
            f"In {DECLARATIONS[PLANNER].title}, BERT predicts pitch, loudness and length for the speaker, in place of "
            "the variance adaptor's own guess. Hear both, then pick a word and change it. Japanese is shown mora by "
            "mora, with its pitch accents.",
        )
        with gr.Row(elem_classes="sheet"):
            text = gr.Textbox(
                "I never said she took the last train home.", label="Text", max_lines=6, scale=7, min_width=280
            )
            voice = voice_picker(shell, tab)
        with gr.Row(elem_classes="actions"):
            button = gr.Button("Predict", variant="primary", scale=0, min_width=180)
        runner = Runner(shell, "prosody-status")
        with gr.Row(elem_id="prosody-editor"):
            self._chart = view(elem_id="prosody-score")
            self._controls = view(elem_id="prosody-controls")
        self._cards = view(elem_id="prosody-cards")

        state = shell.keep(_ProsodyState)
        controls = self._controls
        runner.on([button.click, text.submit], self._predict, [state, text, voice], fields_of=controls, replace=True)
        runner.on([controls.input, voice.input], self._update, [state, voice], fields_of=controls, replace=True)

    def _predict(self, task: Task, state: _ProsodyState, text: str, voice: str, fields: dict[str, str]) -> None:
        state.interrupted = None
        try:
            state.predict(task, text, voice)
        except Stopped:
            state.interrupted = text
            raise
        state.accept_changes(fields)
        japanese = state.default_plan.language == "ja"
        task.show({self._controls: render("prosody-controls", key=state.key, japanese=japanese)})
        self._speak(task, state)

    def _update(self, task: Task, state: _ProsodyState, voice: str, fields: dict[str, str]) -> None:
        """Brings the page up to the voice and the changes that the browser has now, whatever was stopped before."""
        if state.interrupted:
            self._predict(task, state, state.interrupted, voice, fields)
        elif state.plans and voice != state.voice:
            self._predict(task, state, state.text, voice, fields)
        elif state.plans:
            state.accept_changes(fields)
            self._speak(task, state)

    def _speak(self, task: Task, state: _ProsodyState) -> None:
        """Draws the plans, and says those that have no sound yet. The user's version goes first, and plays."""
        series = state.series()
        names = [EDITED, *state.plans] if EDITED in series else list(state.plans)
        silent = {name: state.cards[name] for name in names if not state.cards[name].sound}
        for name, card in silent.items():
            card.waiting = "Speaking…"
            card.autoplay = name == names[0]
        task.show({self._chart: chart(series, state.key), self._cards: state.board()})
        try:
            for name, card in silent.items():
                task.say("Speaking")
                plan = series[name]
                take = task.studio.speak(plan, model=PLANNER, predictor=plan.predictor, progress=task.report)
                task.fill_card(card, take, f"prosody-{name}")
                card.draw(take)
                task.show({self._cards: state.board()})
        finally:
            for card in silent.values():
                card.waiting = "Stopped"  # only a card with no sound shows this
            task.show({self._cards: state.board()})
