"""The Edit speech page: change words inside a recording."""

from typing import TypeAlias

import gradio as gr

from studio.core.errors import StudioError
from studio.engine.corrections import carry_corrections, differences
from studio.ui.tasks import Runner, Shell, Task
from studio.ui.views import heading, render, view
from studio.ui.widgets.cards import Card, board, duration
from studio.ui.widgets.inputs import consent_box
from studio.ui.widgets.source import SAMPLE_TEXT, Choice, Source

_SAMPLE_CHANGED = SAMPLE_TEXT.replace("blue", "yellow").replace("Friday", "Sunday")

_PutAside: TypeAlias = dict[str, tuple[str, str]]  # both boxes of the last recording, by what they began as


def build(shell: Shell) -> None:
    heading(
        "Change the words in a recording",
        "Replace, insert or delete words in the transcript. E3-TTS generates only what changed, in the same voice, "
        "and the rest stays sample for sample.",
    )
    source = Source(shell)
    sample = view(render("sample", offer="Edit a sample"))
    with gr.Row(elem_classes="sheet"):
        said = gr.Textbox(
            "",
            label="What it says",
            info="Correct any word that was misheard. That changes no sound.",
            lines=3,
            max_lines=12,
            min_width=280,
        )
        wanted = gr.Textbox(
            "", label="What it should say", info="Make your changes here.", lines=3, max_lines=12, min_width=280
        )
    heard = gr.Textbox("", label="What both boxes began as", visible="hidden")
    consent = consent_box()
    with gr.Row(elem_classes="actions"):
        button = gr.Button("Edit the recording", variant="primary", scale=0, min_width=200)
        seed = gr.Number(0, label="Seed", precision=0, scale=0, min_width=150, elem_classes="inline")
    runner = Runner(shell, "edit-status")
    cards = view(elem_id="edit-cards")

    def forget(task: Task, aside: _PutAside, base: str, old: str, new: str) -> None:
        task.show({cards: "", heard: ""})
        if base:  # or the boxes were typed in for the recording to come
            aside.clear()
            aside[base] = (old, new)
            task.show_unless_changed(said, old, {said: ""})
            task.show_unless_changed(wanted, new, {wanted: ""})

    def transcribe(task: Task, choice: Choice, aside: _PutAside, base: str, old: str, new: str) -> None:
        task.say("Writing the transcript")
        recording = choice.read(task)
        before = Card("Before", choice.name, sound=task.sound(recording, "before"))
        after = Card("After", "Only the marked stretches are new", "Change some words, then press Edit the recording")
        task.show({cards: board([before, after], held=choice.held)})
        before.draw(recording)
        task.show({cards: board([before, after], held=choice.held)})
        transcript = task.studio.transcribe(recording)
        task.check()
        task.show({heard: transcript})
        texts = (transcript, transcript)
        if choice.outside:  # the same file may be added again, after a wrong one or a restart
            texts = aside.get(transcript, texts)
        for box, was, text in zip((said, wanted), (old, new), texts, strict=True):
            task.show_unless_changed(box, was if base else "", {box: text})

    def edit(task: Task, base: str, old: str, typed: str, seed: int | None, consent: bool, choice: Choice) -> None:
        task.say("Editing")
        recording = choice.permitted(task, consent)
        new = carry_corrections(base, old, typed)
        edited = task.studio.edit(recording, new, transcript=old.strip() or None, seed=seed or 0, progress=task.report)
        if old.strip():
            task.show_unless_changed(wanted, typed, {wanted: new, heard: old})
        before = Card("Before", "The marked stretches are taken out", spans=edited.replaced)
        after = Card("After", "Only the marked stretches are new", spans=edited.spans, autoplay=True)
        before.sound = task.sound(recording, "before")
        task.fill(after, edited, "edited")
        generated = sum(end - start for start, end in edited.spans)
        after.facts = {"Took": duration(edited.compute_seconds), "Generated": duration(generated)}
        words = render("changes", changes=differences(old, new)) if old.strip() else ""
        task.show({cards: board([before, after], held=choice.held) + words})
        before.draw(recording)
        after.draw(edited)
        task.show({cards: board([before, after], held=choice.held) + words})

    def edit_sample(task: Task, choice: Choice, seed: int | None, base: str, old: str, new: str) -> None:
        if choice.outside or {old, new} - {"", base, _SAMPLE_CHANGED}:
            raise StudioError("That would replace your own work here. To do so, pick “A sample sentence” above.")
        task.say("Making a sample")
        choice.use_sample(task)
        task.show({heard: SAMPLE_TEXT})
        task.show_unless_changed(said, old, {said: SAMPLE_TEXT})
        task.show_unless_changed(wanted, new, {wanted: _SAMPLE_CHANGED})
        edit(task, SAMPLE_TEXT, SAMPLE_TEXT, _SAMPLE_CHANGED, seed, False, choice)

    source.on_choice(runner, forget, transcribe, [shell.keep(_PutAside), heard, said, wanted])
    runner.on([sample.select], edit_sample, [source.choice, seed, heard, said, wanted])
    runner.on([button.click], edit, [heard, said, wanted, seed, consent, source.choice])
