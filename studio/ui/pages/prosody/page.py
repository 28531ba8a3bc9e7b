"""The Prosody page: what GST-BERT-TTS plans for each word, or in Japanese each mora, and an editor for it.

The browser holds which word is selected and all the changes (static/prosody.js), and sends the changes whole.
The controls are drawn once for a text, so nothing that the server does later can disturb a slider.
"""

import secrets
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import gradio as gr
from pydantic import BaseModel, ValidationError

from studio.core.errors import StudioError
from studio.ui.pages.prosody.chart import EDITED, TITLES, chart, columns_of
from studio.ui.tasks import Runner, Shell, Stopped, Task
from studio.ui.views import heading, render, view
from studio.ui.widgets.cards import Card, board
from studio.ui.widgets.inputs import voice_picker

if TYPE_CHECKING:
    from studio.models.gst_bert_tts.plan import ProsodyPlan

_MODEL = "gst-bert-tts"
_SUBTITLES = {
    "dictionary": "The accents that OpenJTalk's dictionary gives",
    "bert": "Predicted from the text and the speaker's style vector",
    "adaptor": "The speech model's own prediction, from the sounds alone",
    EDITED: "The first prediction with your changes",
}


class Change(BaseModel):
    semitones: float = 0.0
    decibels: float = 0.0
    stretch: float = 1.0
    accent: int | None = None
    reading: str | None = None


class _Sent(BaseModel):
    key: str
    changes: dict[int, Change]


@dataclass
class _Editor:
    key: str = ""  # new for each text, so that changes never reach another's words
    text: str = ""
    voice: str | None = None
    interrupted: str | None = None  # a text whose prediction was stopped, perhaps by a change of voice
    plans: dict[str, "ProsodyPlan"] = field(default_factory=dict)  # by predictor, the default first
    changes: dict[int, Change] = field(default_factory=dict)
    cards: dict[str, Card] = field(default_factory=dict)

    def predict(self, task: Task, text: str, voice: str) -> None:
        task.say("Predicting")
        speaker = task.voice(voice)
        first = task.studio.prosody(text, speaker, model=_MODEL)
        names = task.app.systems[_MODEL].source.predictors(first.language)
        plans = {first.predictor: first}
        cards = {name: _card(name) for name in (*names, EDITED)}
        for name in names[1:]:
            task.say(f"Predicting: {TITLES[name]}")
            try:
                plans[name] = task.studio.prosody(text, speaker, name)
            except StudioError as error:  # such as a BERT that cannot be downloaded, which the others do not need
                cards[name].problem = task.app.explain(task.request, error)
        if not self.plans or _words(first) != _words(next(iter(self.plans.values()))):
            self.key = secrets.token_hex(8)
            self.changes = {}
        self.text = text
        self.voice = voice
        self.plans = plans
        self.cards = cards

    def take_changes(self, fields: dict[str, str]) -> None:
        """Those that the browser has now, if they were made to these words."""
        try:
            sent = _Sent.model_validate_json(fields.get("changes") or '{"key": "", "changes": {}}')
        except ValidationError as error:
            raise StudioError("These changes cannot be read. Reload the page to start again.") from error
        if sent.key == self.key and sent.changes != self.changes:
            self.changes = sent.changes
            self.cards[EDITED] = _card(EDITED)

    def series(self) -> dict[str, "ProsodyPlan"]:
        plan = next(iter(self.plans.values()))
        columns = columns_of(plan)
        for first, change in self.changes.items():
            for word in columns.get(first, [first]):
                plan = plan.edit(word, **change.model_dump())
        return self.plans | ({EDITED: plan} if self.changes else {})


def _words(plan: "ProsodyPlan") -> list[tuple[str, str]]:
    return [(word.typed, word.text) for word in plan.words]


def _card(name: str) -> Card:
    return Card(TITLES[name], _SUBTITLES[name], "Pick a word and change it" if name == EDITED else "Speaking…")


def build(shell: Shell, tab: gr.Tab) -> None:
    heading(
        "Shape a sentence, word by word",
        "In GST-BERT-TTS, BERT predicts pitch, loudness and length for the speaker, in place of the variance "
        "adaptor's own guess. Hear both, then pick a word and change it. Japanese is shown mora by mora, with its "
        "pitch accents.",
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
        score = view(elem_id="prosody-score")
        controls = view(elem_id="prosody-controls")
    cards = view(elem_id="prosody-cards")
    kept = shell.keep(_Editor)

    def predict(task: Task, editor: _Editor, said: str, who: str, fields: dict[str, str]) -> None:
        editor.interrupted = None
        try:
            editor.predict(task, said, who)
        except Stopped:
            editor.interrupted = said
            raise
        editor.take_changes(fields)
        japanese = next(iter(editor.plans.values())).language == "ja"
        task.show({controls: render("prosody-controls", key=editor.key, japanese=japanese)})
        speak(task, editor)

    def update(task: Task, editor: _Editor, who: str, fields: dict[str, str]) -> None:
        """Brings the page up to the voice and the changes that the browser has now, whatever was stopped before."""
        if editor.interrupted:
            return predict(task, editor, editor.interrupted, who, fields)
        if not editor.plans:
            return None
        if who != editor.voice:
            return predict(task, editor, editor.text, who, fields)
        editor.take_changes(fields)
        return speak(task, editor)

    def speak(task: Task, editor: _Editor) -> None:
        """Draws the plans, and says those that have no sound yet. The listener's own goes first, and plays."""
        series = editor.series()
        names = sorted(series, key=lambda name: name != EDITED)
        silent = {name: editor.cards[name] for name in names if not editor.cards[name].sound}
        for card in silent.values():
            card.waiting = "Speaking…"
            card.autoplay = card is editor.cards[names[0]]
        task.show({score: chart(series, editor.key), cards: board(list(editor.cards.values()))})
        try:
            for name, card in silent.items():
                task.say("Speaking")
                plan = series[name]
                take = task.studio.speak(plan, model=_MODEL, predictor=plan.predictor, progress=task.report)
                task.fill(card, take, f"prosody-{name}")
                card.draw(take)
                task.show({cards: board(list(editor.cards.values()))})
        finally:
            for card in silent.values():
                card.waiting = "Stopped"
            task.show({cards: board(list(editor.cards.values()))})

    runner.on([button.click, text.submit], predict, [kept, text, voice], fields_of=controls, replace=True)
    runner.on([controls.input, voice.input], update, [kept, voice], fields_of=controls, replace=True)
