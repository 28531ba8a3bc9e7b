"""The Vocoder page: a recording rebuilt by WaveTrainerFit, iteration by iteration, beside plain WaveFit."""

from itertools import chain, zip_longest
from typing import TYPE_CHECKING

import gradio as gr

from studio.audio.take import Take
from studio.systems.vocoders import DEFAULT_VOCODER, VOCODERS
from studio.ui.tasks import Runner, Shell, Task
from studio.ui.views import heading, render, view
from studio.ui.widgets.cards import Card, board
from studio.ui.widgets.inputs import consent_box
from studio.ui.widgets.plots import variance_map
from studio.ui.widgets.source import Choice, Source

if TYPE_CHECKING:
    from studio.engine.resynthesis import Trace

_FEATURES = {"ssl": "SSL features", "mel": "mels"}
_STARTS = {"wave-trainer-fit": "Noise shaped by the prior", "wavefit": "White noise"}


def build(shell: Shell) -> None:
    heading(
        "Rebuild a recording from its features",
        "WaveTrainerFit starts from noise that a learned prior has shaped, and refines it a few times. Plain WaveFit, "
        "the paper's baseline, starts from white noise.",
    )
    source = Source(shell)
    consent = consent_box()
    with gr.Row(elem_classes="actions"):
        button = gr.Button("Rebuild", variant="primary", scale=0, min_width=180)
        choices = [(f"From {label}", kind) for kind, label in _FEATURES.items()]
        features = gr.Radio(choices, value="ssl", label="Features", show_label=False, elem_classes="inline")
    runner = Runner(shell, "vocoder-status")
    summary = view(elem_id="vocoder-cards")
    steps = view(elem_id="vocoder-steps")

    def rebuild(task: Task, kind: str, consent: bool, choice: Choice) -> None:
        task.say("Rebuilding")
        if choice.path is None:
            choice.use_sample(task)
        recording = choice.permitted(task, consent)
        vocoders = list(VOCODERS) if kind == "ssl" else [DEFAULT_VOCODER]
        # Each has its column from the start, so that no card moves while it is being played.
        columns = {vocoder: [Card(VOCODERS[vocoder], waiting="Not ready yet")] for vocoder in vocoders}
        errors: dict[str, tuple[float, ...]] = {}

        def show_steps() -> None:
            rows = chain.from_iterable(zip_longest(*columns.values(), fillvalue=Card("")))
            side_by_side = board(list(rows), "Iteration by iteration", paired=len(columns) == 2)
            task.show({steps: render("errors", errors=errors, mel=kind == "mel") + side_by_side})

        for vocoder in vocoders:
            try:
                trace = task.studio.trace(recording, features=kind, vocoder=vocoder, progress=task.report)
            except Exception:
                if errors:
                    columns[vocoder][0].waiting = "Not finished"
                    show_steps()
                raise
            cards = columns[vocoder] = _iteration_cards(task, vocoder, trace)
            assert cards[-1].sound
            task.offer(f"{VOCODERS[vocoder]}, from {_FEATURES[kind]}: {choice.name[:60]}", cards[-1].sound)
            errors[VOCODERS[vocoder]] = trace.errors[1:]  # white noise's would flatten the rest of the chart
            if trace.prior_db is not None:
                original = Card("Original", choice.name, sound=task.sound(trace.original, "original"))
                rebuilt = Card("Rebuilt", "WaveTrainerFit's last iteration", sound=cards[-1].sound, autoplay=True)
                rebuilt.notes = trace.iterates[-1].notes
                prior = Card("Learned prior", "The variance that it expects, by time and frequency")
                task.show({summary: board([original, rebuilt, prior], held=choice.held), steps: ""})
                original.draw(trace.original)
                rebuilt.draw(trace.iterates[-1])
                prior.plot = variance_map(trace.prior_db)
                task.show({summary: board([original, rebuilt, prior], held=choice.held)})
            for card, iterate in zip(cards, trace.iterates, strict=True):
                card.draw(iterate)
            show_steps()

    def forget(task: Task) -> None:
        task.show({summary: "", steps: ""})

    def present(task: Task, choice: Choice) -> None:
        recording = choice.read(task)
        original = Card("Original", choice.name, sound=task.sound(recording, "original"))
        original.draw(recording)
        rebuilt = Card("Rebuilt", "WaveTrainerFit's last iteration", "Press Rebuild")
        task.show({summary: board([original, rebuilt], held=choice.held)})

    source.on_choice(runner, forget, present)
    runner.on([button.click], rebuild, [features, consent, source.choice])


def _iteration_cards(task: Task, vocoder: str, trace: "Trace") -> list[Card]:
    def card(number: int, iterate: Take) -> Card:
        return Card(
            f"{VOCODERS[vocoder]}, {f'iteration {number}' if number else 'start'}",
            ("" if number else f"{_STARTS[vocoder]}. ") + f"Error {trace.errors[number]:.2f} dB",
            sound=task.sound(iterate, f"{vocoder}-{number}"),
            in_line=number > 0,  # the start is noise, and far louder than speech
        )

    return [card(number, iterate) for number, iterate in enumerate(trace.iterates)]
