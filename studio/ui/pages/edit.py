"""The Edit speech page: change words inside a recording.

There are three texts. `said` is what the recording says, and `wanted` is what it should say. The hidden `base` is what
both began as, from which the page tells a corrected transcript from an edit.
"""

import gradio as gr

from studio.audio.files import Recording
from studio.audio.take import Take
from studio.core.errors import StudioError
from studio.engine.corrections import carry_corrections, differences
from studio.systems.declarations import DECLARATIONS, EDITOR
from studio.ui.tasks import Runner, Shell, Task
from studio.ui.views import heading, render, view
from studio.ui.widgets.cards import Card, board, duration
from studio.ui.widgets.inputs import consent_box
from studio.ui.widgets.recording import SAMPLE_TEXT, PickedRecording, RecordingPicker

_SAMPLE_CHANGED = SAMPLE_TEXT.replace("blue", "yellow").replace("Friday", "Sunday")
_AFTER = "Only the marked stretches are new"

type _LastTexts = dict[str, tuple[str, str]]  # `said` and `wanted` of the last recording, by its `base`


class EditPage:
    def __init__(self, shell: Shell) -> None:
        heading(
            "Change the words in a recording",
            f"Replace, insert or delete words in the transcript. {DECLARATIONS[EDITOR].title} generates only what "
            "changed, in the same voice, and the rest stays sample for sample.",
        )
        picker = RecordingPicker(shell)
        sample = view(render("sample", offer="Edit a sample"))
        with gr.Row(elem_classes="sheet"):
            self._said = _text_box("What it says", "Correct any word that was misheard. That changes no sound.")
            self._wanted = _text_box("What it should say", "Make your changes here.")
        self._base = gr.Textbox("", label="What both boxes began as", visible="hidden")
        consent = consent_box()
        with gr.Row(elem_classes="actions"):
            button = gr.Button("Edit the recording", variant="primary", scale=0, min_width=200)
            seed = gr.Number(0, label="Seed", precision=0, scale=0, min_width=150, elem_classes="inline")
        runner = Runner(shell, "edit-status")
        self._cards = view(elem_id="edit-cards")

        texts = [self._base, self._said, self._wanted]
        picker.on_pick(runner, self._clear, self._transcribe, [shell.keep(dict), *texts])
        runner.on([sample.select], self._edit_sample, [picker.picked, *texts, seed])
        runner.on([button.click], self._edit, [picker.picked, *texts, seed, consent])

    def _clear(self, task: Task, last_texts: _LastTexts, base: str, said: str, wanted: str) -> None:
        task.show({self._cards: "", self._base: ""})
        if not base:  # then the boxes were typed in for the recording to come
            return
        last_texts.clear()
        last_texts[base] = (said, wanted)
        task.show_unless_changed(self._said, said, {self._said: ""})
        task.show_unless_changed(self._wanted, wanted, {self._wanted: ""})

    def _transcribe(
        self, task: Task, picked: PickedRecording, last_texts: _LastTexts, base: str, said: str, wanted: str
    ) -> None:
        task.say("Writing the transcript")
        recording = picked.read(task)
        before = Card("Before", picked.name, sound=task.publish(recording, "before"))
        after = Card("After", _AFTER, waiting="Change some words, then press Edit the recording")
        task.show({self._cards: board([before, after], held=picked.held)})
        before.draw(recording)
        task.show({self._cards: board([before, after], held=picked.held)})

        transcript = task.studio.transcribe(recording)
        task.check()
        task.show({self._base: transcript})
        new_said = new_wanted = transcript
        if picked.needs_consent and transcript in last_texts:  # the same file is back, after a wrong one or a restart
            new_said, new_wanted = last_texts[transcript]
        # What was typed ahead for this recording differs from an empty box, and so it stays.
        task.show_unless_changed(self._said, said if base else "", {self._said: new_said})
        task.show_unless_changed(self._wanted, wanted if base else "", {self._wanted: new_wanted})

    def _edit(
        self, task: Task, picked: PickedRecording, base: str, said: str, wanted: str, seed: int | None, consent: bool
    ) -> None:
        task.say("Editing")
        recording = picked.read_with_consent(task, consent)
        text = carry_corrections(base, said, wanted)
        transcript = said.strip() or None
        edited = task.studio.edit(recording, text, transcript=transcript, seed=seed or 0, progress=task.report)
        changes_html = ""
        if transcript:
            task.show_unless_changed(self._wanted, wanted, {self._wanted: text, self._base: said})
            changes_html = render("changes", changes=differences(said, text))
        before, after = _result_cards(task, recording, edited)
        task.show({self._cards: board([before, after], held=picked.held) + changes_html})
        before.draw(recording)
        after.draw(edited)
        task.show({self._cards: board([before, after], held=picked.held) + changes_html})

    def _edit_sample(
        self, task: Task, picked: PickedRecording, base: str, said: str, wanted: str, seed: int | None
    ) -> None:
        untouched = {"", base, _SAMPLE_CHANGED}
        if picked.needs_consent or said not in untouched or wanted not in untouched:
            raise StudioError("That would replace your own work here. To do so, pick “A sample sentence” above.")
        task.say("Making a sample")
        picked.use_sample(task)
        task.show({self._base: SAMPLE_TEXT})
        task.show_unless_changed(self._said, said, {self._said: SAMPLE_TEXT})
        task.show_unless_changed(self._wanted, wanted, {self._wanted: _SAMPLE_CHANGED})
        self._edit(task, picked, base=SAMPLE_TEXT, said=SAMPLE_TEXT, wanted=_SAMPLE_CHANGED, seed=seed, consent=False)


def _text_box(label: str, info: str) -> gr.Textbox:
    return gr.Textbox("", label=label, info=info, lines=3, max_lines=12, min_width=280)


def _result_cards(task: Task, recording: Recording, edited: Take) -> tuple[Card, Card]:
    before = Card("Before", "The marked stretches are taken out", spans=edited.replaced)
    before.sound = task.publish(recording, "before")
    after = Card("After", _AFTER, spans=edited.spans, autoplay=True)
    task.fill_card(after, edited, "edited")
    generated = sum(end - start for start, end in edited.spans)
    after.facts = {"Took": duration(edited.compute_seconds), "Generated": duration(generated)}
    return before, after
