"""The Clone a voice page: clips in, before and after out."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import gradio as gr

from studio.audio.voice import Voice
from studio.core.errors import StudioError
from studio.core.progress import Progress
from studio.text import normalize
from studio.ui.pages.clone.clips import ClipList, Clips, cleaned_audio
from studio.ui.pages.clone.voices import VoiceList
from studio.ui.tasks import Runner, Shell, Stopped, Task
from studio.ui.views import heading, render, view
from studio.ui.widgets.cards import Card, board
from studio.ui.widgets.inputs import consent_box, require_consent

if TYPE_CHECKING:
    from studio.engine.cloning import ClipReport

_ZERO_SHOT = "Zero-shot"
_TUNED = "Fine-tuned"
_UNPRESERVED = "Without prior preservation"
_SUBTITLES = {
    _ZERO_SHOT: "The clips only set the timbre; nothing is trained",
    _TUNED: "Trained on the clips, and held to clean speech",
    _UNPRESERVED: "Trained on the clips alone, noise included",
}


@dataclass
class _Cloning:
    """The latest attempt."""

    reports: list["ClipReport"] = field(default_factory=list)
    name: str = ""
    voices: dict[str, Voice] = field(default_factory=dict)  # by the title of their card
    cards: dict[str, Card] = field(default_factory=dict)


class _Page:
    def __init__(self, shell: Shell, tab: gr.Tab, compare_voice: gr.Dropdown) -> None:
        heading(
            "1. Add a few clips of one speaker",
            "About 20 seconds of speech is plenty, and 3 will do. A phone in a noisy kitchen is fine.",
        )
        self.clips = ClipList(shell)
        sample = view(render("sample", offer="Clone a noisy sample"))
        heading("2. Clone the voice", "Stable-TTS imitates it at once, then fine-tunes to get closer.")
        with gr.Row(elem_classes="sheet"):
            name = gr.Textbox("My voice", label="Name", max_lines=1, scale=1)
            text = gr.Textbox(
                "This is how I sound when the room is finally quiet.",
                label="Sentence to try",
                max_lines=4,
                scale=3,
                min_width=280,
            )
        consent = consent_box()
        with gr.Row(elem_classes="actions"):
            clone = gr.Button("Clone this voice", variant="primary", scale=0, min_width=180)
            self.again = gr.Button("Say the sentence again", scale=0, min_width=230, visible=False)
            self.ablate = gr.Button("Try without prior preservation", scale=0, min_width=290, visible=False)
        runner = Runner(shell, "clone-status", queue_with=self.clips.runner)
        self.cards = view(elem_id="clone-cards")
        self.losses = view(elem_id="clone-losses")
        self.kept = VoiceList(shell, tab, compare_voice)
        state = shell.keep(_Cloning)
        runner.on([clone.click], self.clone, [state, self.clips.state, consent, name, text], self.clips.view)
        runner.on([sample.select], self.clone_sample, [state, self.clips.state, text])
        runner.on([self.again.click], self.say_again, [state, text])
        runner.on([self.ablate.click], self.tune_unpreserved, [state, text])

    def clone(
        self, task: Task, cloning: _Cloning, clips: Clips, consent: bool, name: str, text: str, boxes: dict[str, str]
    ) -> str:
        if not clips:
            raise StudioError("There are no clips yet. Upload or record at least 3 seconds of speech.")
        if any(clip.outside for clip in clips.values()):
            require_consent(consent)
        task.app.require_room_for_voice(task.request)
        normalize(text)  # refused now, not after the work
        self.clips.correct(task, clips, boxes)
        task.say("Listening to the voice")
        reports = [clip.report for clip in clips.values()]
        name = name.strip() or "My voice"
        zero_shot = task.studio.adapt(reports, steps=0, name=name, progress=task.check)
        first = next(clip for clip in clips.values() if not clip.report.problem)
        reference = Card("Reference", first.report.name, sound=first.sound)
        cleaned = Card("Cleaned", "The same clip, with its noise taken out", sound=first.cleaned)
        cloning.reports = reports
        cloning.name = name
        cloning.voices = {}
        cloning.cards = {card.title: card for card in (reference, cleaned)}
        task.show({self.losses: "", self.again: gr.Button(visible=True), self.ablate: gr.Button(visible=False)})
        self._speak(task, cloning, _ZERO_SHOT, zero_shot, text, autoplay=True)
        for card, recording in ((reference, first.report.recording), (cleaned, cleaned_audio(first.report))):
            assert recording
            card.draw(recording)
        try:
            tuned = self._tune(task, cloning, _TUNED)
        except Stopped:
            return f"Stopped. The zero-shot voice is kept as “{self.kept.keep(task, zero_shot)}”."
        try:
            kept_as = self.kept.keep(task, tuned)
        finally:  # a full disk need not cost the user the hearing of it
            task.show({self.ablate: gr.Button(visible=True)})
            self._speak(task, cloning, _TUNED, tuned, text, autoplay=True)
        return f"Done. “{kept_as}” is among your voices below, and on the Compare page."

    def clone_sample(self, task: Task, cloning: _Cloning, clips: Clips, text: str) -> str:
        if any(clip.outside for clip in clips.values()):
            raise StudioError("The sample is another speaker. Remove your own clips first, or clone those.")
        task.app.require_room_for_voice(task.request)
        if not clips:
            self.clips.add_sample(task, clips)
        return self.clone(task, cloning, clips, False, "Sample voice", text, {})

    def tune_unpreserved(self, task: Task, cloning: _Cloning, text: str) -> None:
        normalize(text)
        voice = self._tune(task, cloning, _UNPRESERVED)
        task.show({self.ablate: gr.Button(visible=False)})
        self._speak(task, cloning, _UNPRESERVED, voice, text, autoplay=True)

    def say_again(self, task: Task, cloning: _Cloning, text: str) -> None:
        for title, voice in cloning.voices.items():
            task.say("Speaking")
            self._speak(task, cloning, title, voice, text, autoplay=title == _TUNED or len(cloning.voices) == 1)

    def _tune(self, task: Task, cloning: _Cloning, title: str) -> Voice:
        losses: defaultdict[str, list[float]] = defaultdict(list)

        def report(progress: Progress) -> None:
            for name, value in progress.losses.items():
                losses[name].append(value)
            if task.due:
                task.show({self.losses: render("losses", losses=losses)})
            task.report(progress)

        task.say("Fine-tuning", 0.0)
        card = cloning.cards[title] = Card(title, _SUBTITLES[title], "Not ready yet")
        self._show(task, cloning)
        try:
            return task.studio.adapt(
                cloning.reports, prior_preservation=title == _TUNED, name=cloning.name, progress=report
            )
        except Exception:
            card.waiting = "Not finished"
            self._show(task, cloning)
            raise
        finally:
            task.show({self.losses: render("losses", losses=losses)})

    def _speak(self, task: Task, cloning: _Cloning, title: str, voice: Voice, text: str, autoplay: bool) -> None:
        cloning.voices[title] = voice
        take = task.studio.speak(text, model="stable-tts", voice=voice, progress=task.check)
        card = cloning.cards[title] = Card(title, _SUBTITLES[title], autoplay=autoplay)
        task.fill(card, take, title)
        self._show(task, cloning)
        card.draw(take)
        self._show(task, cloning)

    def _show(self, task: Task, cloning: _Cloning) -> None:
        task.show({self.cards: board(list(cloning.cards.values()))})


def build(shell: Shell, tab: gr.Tab, compare_voice: gr.Dropdown) -> None:
    _Page(shell, tab, compare_voice)
