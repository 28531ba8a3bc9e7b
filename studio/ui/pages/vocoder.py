"""The Vocoder page: a recording rebuilt by the studio's vocoder, iteration by iteration, beside its baseline."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING

import gradio as gr

from studio.systems.vocoders import DEFAULT_VOCODER, VOCODERS
from studio.ui.tasks import Runner, Shell, Task
from studio.ui.views import heading, render, view
from studio.ui.widgets.cards import Card, Sound, board
from studio.ui.widgets.inputs import consent_box
from studio.ui.widgets.plots import variance_map
from studio.ui.widgets.recording import PickedRecording, RecordingPicker

if TYPE_CHECKING:
    from studio.engine.resynthesis import Trace

_FEATURES = {"ssl": "SSL features", "mel": "mels"}
_TITLE = VOCODERS[DEFAULT_VOCODER]
_REBUILT = f"{_TITLE}'s last iteration"


class VocoderPage:
    def __init__(self, shell: Shell) -> None:
        heading(
            "Rebuild a recording from its features",
            f"{_TITLE} starts from noise that a learned prior has shaped, and refines it a few times. Plain WaveFit, "
            "the paper's baseline, starts from white noise.",
        )
        picker = RecordingPicker(shell)
        consent = consent_box()
        with gr.Row(elem_classes="actions"):
            button = gr.Button("Rebuild", variant="primary", scale=0, min_width=180)
            choices = [(f"From {label}", name) for name, label in _FEATURES.items()]
            features = gr.Radio(choices, value="ssl", label="Features", show_label=False, elem_classes="inline")
        runner = Runner(shell, "vocoder-status")
        self._summary = view(elem_id="vocoder-cards")
        self._steps = view(elem_id="vocoder-steps")
        picker.on_pick(runner, self._clear, self._show_original)
        runner.on([button.click], self._rebuild, [picker.picked, features, consent])

    def _clear(self, task: Task) -> None:
        task.show({self._summary: "", self._steps: ""})

    def _show_original(self, task: Task, picked: PickedRecording) -> None:
        recording = picked.read(task)
        original = Card("Original", picked.name, sound=task.publish(recording, "original"))
        original.draw(recording)
        rebuilt = Card("Rebuilt", _REBUILT, waiting="Press Rebuild")
        task.show({self._summary: board([original, rebuilt], held=picked.held)})

    def _rebuild(self, task: Task, picked: PickedRecording, features: str, consent: bool) -> None:
        task.say("Rebuilding")
        if picked.path is None:
            picked.use_sample(task)
        recording = picked.read_with_consent(task, consent)
        vocoders = VOCODERS if features == "ssl" else {DEFAULT_VOCODER: _TITLE}
        # Each has its column from the start, so that no card moves while it is being played.
        columns = {title: [Card(title, waiting="Not ready yet")] for title in vocoders.values()}
        errors: dict[str, Sequence[float]] = {}
        for vocoder, title in vocoders.items():
            try:
                trace = task.studio.trace(recording, features=features, vocoder=vocoder, progress=task.report)
            except Exception:
                if errors:  # an earlier vocoder's column is on the page
                    columns[title] = [Card(title, waiting="Not finished")]
                    task.show({self._steps: _steps_html(columns, errors, features)})
                raise
            cards = _iteration_cards(task, vocoder, trace)
            columns[title] = cards
            errors[title] = trace.errors[1:]  # the starting noise's would flatten the rest of the chart
            result = cards[-1].sound
            assert result
            task.offer(f"{title}, from {_FEATURES[features]}: {picked.name[:60]}", result)
            if trace.prior_db is not None:
                self._show_summary(task, picked, trace, result)
            for card, iterate in zip(cards, trace.iterates, strict=True):
                card.draw(iterate)
            task.show({self._steps: _steps_html(columns, errors, features)})

    def _show_summary(self, task: Task, picked: PickedRecording, trace: "Trace", result: Sound) -> None:
        assert trace.prior_db is not None
        original = Card("Original", picked.name, sound=task.publish(trace.original, "original"))
        rebuilt = Card("Rebuilt", _REBUILT, sound=result, autoplay=True, notes=trace.iterates[-1].notes)
        prior = Card("Learned prior", "The variance that it expects, by time and frequency")
        task.show({self._summary: board([original, rebuilt, prior], held=picked.held), self._steps: ""})
        original.draw(trace.original)
        rebuilt.draw(trace.iterates[-1])
        prior.plot = variance_map(trace.prior_db)
        task.show({self._summary: board([original, rebuilt, prior], held=picked.held)})


def _iteration_cards(task: Task, vocoder: str, trace: "Trace") -> list[Card]:
    title = VOCODERS[vocoder]
    noise = "White noise" if trace.prior_db is None else "Noise shaped by the prior"
    cards = []
    for number, iterate in enumerate(trace.iterates):
        error = f"Error {trace.errors[number]:.2f} dB"
        sound = task.publish(iterate, f"{vocoder}-{number}")
        if number == 0:  # Play all leaves it out, since it is far louder than speech
            cards.append(Card(f"{title}, start", f"{noise}. {error}", sound=sound, in_play_all=False))
        else:
            cards.append(Card(f"{title}, iteration {number}", error, sound=sound))
    return cards


def _steps_html(columns: Mapping[str, Sequence[Card]], errors: Mapping[str, Sequence[float]], features: str) -> str:
    """The chart of errors, and under it a row of cards for each iteration."""
    every_error = [error for values in errors.values() for error in values]
    chart = render(
        "errors",
        errors=errors,
        low=min(every_error),
        high=max(every_error),
        iterations=max(len(values) for values in errors.values()),
        mel=features == "mel",
    )
    rows = zip_longest(*columns.values(), fillvalue=Card(""))
    cards = [card for row in rows for card in row]
    return chart + board(cards, "Iteration by iteration", paired=len(columns) == 2)
