"""The Clone a voice page: clips in, before and after out."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import gradio as gr

from studio.audio.voice import Voice
from studio.core.errors import StudioError
from studio.core.progress import Progress
from studio.server.failures import Stopped
from studio.systems.declarations import DECLARATIONS
from studio.text import normalize
from studio.ui.pages.clone.clips import ClipList, Clips, Fields, cleaned_audio, ticked
from studio.ui.pages.clone.voices import VoiceList
from studio.ui.tasks import Runner, Shell, Task
from studio.ui.views import heading, render, view
from studio.ui.widgets.cards import Card, board
from studio.ui.widgets.inputs import consent_box, require_consent

if TYPE_CHECKING:
    from studio.engine.cloning import ClipReport

CLONER = next(name for name, model in DECLARATIONS.items() if model.fine_tunes)  # the model that this page plays
_DEFAULT_NAME = "My voice"
_ZERO_SHOT = "Zero-shot"
_TUNED = "Fine-tuned"
_WITHOUT_PRESERVATION = "Without prior preservation"
_SUBTITLES = {
    _ZERO_SHOT: "The clips only set the timbre; nothing is trained",
    _TUNED: "Trained on the clips, and held to clean speech",
    _WITHOUT_PRESERVATION: "Trained on the clips alone, noise included",
}


@dataclass
class _Attempt:
    """A tab's latest cloning: its clips, and the voices and cards that have come of them."""

    reports: list["ClipReport"] = field(default_factory=list)
    keep: set[int] = field(default_factory=set)  # the numbers of the ticked utterances
    name: str = ""
    voices: dict[str, Voice] = field(default_factory=dict)  # by the title of their card
    cards: dict[str, Card] = field(default_factory=dict)


class ClonePage:
    def __init__(self, shell: Shell, tab: gr.Tab, compare_voice: gr.Dropdown) -> None:
        heading(
            "1. Add a few clips of one speaker",
            "About 20 seconds of speech is plenty, and 3 will do. A phone in a noisy kitchen is fine.",
        )
        self._clip_list = ClipList(shell)
        sample = view(render("sample", offer="Clone a noisy sample"))
        heading(
            "2. Clone the voice", f"{DECLARATIONS[CLONER].title} imitates it at once, then fine-tunes to get closer."
        )
        with gr.Row(elem_classes="sheet"):
            self._name = gr.Textbox(_DEFAULT_NAME, label="Name", max_lines=1, scale=1)
            text = gr.Textbox(
                "This is how I sound when the room is finally quiet.",
                label="Sentence to try",
                max_lines=4,
                scale=3,
                min_width=280,
            )
        self._consent = consent_box()
        with gr.Row(elem_classes="actions"):
            clone = gr.Button("Clone this voice", variant="primary", scale=0, min_width=180)
            self._again = gr.Button("Say the sentence again", scale=0, min_width=230, visible=False)
            self._ablate = gr.Button("Try without prior preservation", scale=0, min_width=290, visible=False)
        runner = Runner(shell, "clone-status", queue_with=self._clip_list.runner)
        self._cards = view(elem_id="clone-cards")
        self._losses = view(elem_id="clone-losses")
        self._voice_list = VoiceList(shell, tab, compare_voice)

        attempt = shell.keep(_Attempt)
        clips = self._clip_list.clips
        form = [self._consent, self._name, text]
        runner.on([clone.click], self._clone, [attempt, clips, *form], fields_of=self._clip_list.view)
        runner.on([self._clip_list.new_voice.select], self._start_new_voice, [attempt, clips])
        runner.on([sample.select], self._clone_sample, [attempt, clips, text])
        runner.on([self._again.click], self._say_again, [attempt, text])
        runner.on([self._ablate.click], self._tune_without_preservation, [attempt, text])

    def _start_new_voice(self, task: Task, attempt: _Attempt, clips: Clips) -> None:
        """The permission goes too, since it was given for the last speaker."""
        self._clip_list.clear(task, clips)
        attempt.reports = []
        attempt.voices = {}
        attempt.cards = {}
        task.show({self._cards: "", self._losses: "", self._name: _DEFAULT_NAME, self._consent: False})
        task.show({self._again: gr.Button(visible=False), self._ablate: gr.Button(visible=False)})

    def _clone(
        self, task: Task, attempt: _Attempt, clips: Clips, consent: bool, name: str, text: str, boxes: Fields
    ) -> str:
        if not clips:
            raise StudioError("There are no clips yet. Upload or record at least 3 seconds of speech.")
        if any(clip.needs_consent for clip in clips.values()):
            require_consent(consent)
        task.app.require_room_for_voice(task.request)
        normalize(text)  # a bad text is refused now, and not after the work
        self._clip_list.correct_transcripts(task, clips, boxes)
        zero_shot = self._clone_zero_shot(task, attempt, clips, name.strip() or _DEFAULT_NAME, text)
        try:
            tuned = self._tune(task, attempt, _TUNED)
        except Stopped:
            kept_as = self._voice_list.keep(task, zero_shot)
            return f"Stopped. The zero-shot voice is kept as “{kept_as}”."
        try:
            kept_as = self._voice_list.keep(task, tuned)
        finally:  # the voice can be heard even if a full disk cannot keep it
            task.show({self._ablate: gr.Button(visible=True)})
            self._speak(task, attempt, _TUNED, tuned, text, autoplay=True)
        return f"Done. “{kept_as}” is among your voices below, and on the Compare page."

    def _clone_zero_shot(self, task: Task, attempt: _Attempt, clips: Clips, name: str, text: str) -> Voice:
        """Begins a new attempt, and plays its voice beside the first clip that it keeps speech of."""
        task.say("Listening to the voice")
        reports = [clip.report for clip in clips.values()]
        keep = ticked(clips)
        if not keep and any(report.utterances for report in reports):
            raise StudioError("No utterance is ticked. Tick those that the voice is to be learned from.")
        voice = task.studio.adapt(reports, steps=0, name=name, progress=task.check, keep=keep)
        first = next(clip for clip in clips.values() if clip.kept)
        reference = Card("Reference", first.report.name, sound=first.sound)
        cleaned = Card("Cleaned", "The same clip, with its noise taken out", sound=first.cleaned)
        attempt.reports = reports
        attempt.keep = keep
        attempt.name = name
        attempt.voices = {}
        attempt.cards = {reference.title: reference, cleaned.title: cleaned}
        task.show({self._losses: "", self._again: gr.Button(visible=True), self._ablate: gr.Button(visible=False)})
        self._speak(task, attempt, _ZERO_SHOT, voice, text, autoplay=True)

        cleaned_recording = cleaned_audio(first.report)
        assert first.report.recording and cleaned_recording
        reference.draw(first.report.recording)
        cleaned.draw(cleaned_recording)
        return voice

    def _clone_sample(self, task: Task, attempt: _Attempt, clips: Clips, text: str) -> str:
        if any(clip.needs_consent for clip in clips.values()):
            raise StudioError("The sample is another speaker. Remove your own clips first, or clone those.")
        task.app.require_room_for_voice(task.request)
        if not clips:
            self._clip_list.add_sample(task, clips)
        return self._clone(task, attempt, clips, consent=False, name="Sample voice", text=text, boxes={})

    def _tune_without_preservation(self, task: Task, attempt: _Attempt, text: str) -> None:
        normalize(text)  # a bad text is refused now, and not after the work
        voice = self._tune(task, attempt, _WITHOUT_PRESERVATION)
        task.show({self._ablate: gr.Button(visible=False)})
        self._speak(task, attempt, _WITHOUT_PRESERVATION, voice, text, autoplay=True)

    def _say_again(self, task: Task, attempt: _Attempt, text: str) -> None:
        for title, voice in attempt.voices.items():
            task.say("Speaking")
            autoplay = title == _TUNED or len(attempt.voices) == 1
            self._speak(task, attempt, title, voice, text, autoplay=autoplay)

    def _tune(self, task: Task, attempt: _Attempt, title: str) -> Voice:
        """Fine-tunes the voice for the card with this title, and plots the losses as they come."""
        losses: defaultdict[str, list[float]] = defaultdict(list)

        def report(progress: Progress) -> None:
            for name, value in progress.losses.items():
                losses[name].append(value)
            if task.redraw_is_due:
                task.show({self._losses: render("losses", losses=losses)})
            task.report(progress)

        task.say("Fine-tuning", 0.0)
        card = Card(title, _SUBTITLES[title], waiting="Not ready yet")
        attempt.cards[title] = card
        self._show(task, attempt)
        try:
            return task.studio.adapt(
                attempt.reports,
                prior_preservation=title == _TUNED,
                name=attempt.name,
                progress=report,
                keep=attempt.keep,
            )
        except Exception:
            card.waiting = "Not finished"
            self._show(task, attempt)
            raise
        finally:
            task.show({self._losses: render("losses", losses=losses)})

    def _speak(self, task: Task, attempt: _Attempt, title: str, voice: Voice, text: str, *, autoplay: bool) -> None:
        attempt.voices[title] = voice
        take = task.studio.speak(text, model=CLONER, voice=voice, progress=task.check)
        card = Card(title, _SUBTITLES[title], autoplay=autoplay)
        attempt.cards[title] = card
        task.fill_card(card, take, title)
        self._show(task, attempt)
        card.draw(take)
        self._show(task, attempt)

    def _show(self, task: Task, attempt: _Attempt) -> None:
        task.show({self._cards: board(list(attempt.cards.values()))})
