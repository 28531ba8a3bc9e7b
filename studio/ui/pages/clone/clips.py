"""The first step of cloning: collecting clips, each with its report and its transcript."""

import secrets
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gradio as gr

from studio.audio import SAMPLE_RATE
from studio.audio.files import Recording, read_audio
from studio.core.errors import StudioError
from studio.server.demos.sample import SCRIPT, noisy_sample
from studio.ui.pages.clone.utterances import Ticks, publish_utterances
from studio.ui.tasks import Runner, Shell, Task
from studio.ui.views import render, view
from studio.ui.widgets.cards import Sound
from studio.ui.widgets.inputs import audio_inputs, audio_limit
from studio.ui.workspace import TabState

if TYPE_CHECKING:
    from studio.engine.cloning import ClipReport


@dataclass
class AddedClip:
    report: "ClipReport"
    sound: Sound | None  # None if the file could not be read
    cleaned: Sound | None  # what the voice is learned from
    typed: str  # what its transcript box holds
    needs_consent: bool  # it did not come from the studio, so it may be a real person's voice
    utterance_sounds: list[Sound]
    ticks: Ticks = field(default_factory=Ticks)

    @property
    def kept(self) -> list[int]:
        """The numbers of its ticked utterances."""
        return [utterance.number for utterance in self.report.utterances if self.ticks.keeps(utterance)]

    @property
    def kept_seconds(self) -> float:
        """The part of its speech that its ticked utterances hold."""
        utterances = self.report.utterances
        if not utterances:
            return self.report.speech_seconds
        kept = sum(utterance.seconds for utterance in utterances if self.ticks.keeps(utterance))
        return self.report.speech_seconds * kept / sum(utterance.seconds for utterance in utterances)


type Clips = dict[str, AddedClip]  # by the name of the transcript box
type Fields = dict[str, Any]  # by name: the text of each transcript box, and whether each utterance is ticked


class ClipList:
    """An upload, a microphone, and the clips that they have added."""

    def __init__(self, shell: Shell) -> None:
        with gr.Row(equal_height=True):
            self._upload, self._microphone = audio_inputs(many=True)
            view(render("script", sentences=SCRIPT))
        self.runner = Runner(shell, "clips-status")
        self.view = view(elem_id="clips")
        self.new_voice = view(elem_id="new-voice")
        self.clips: TabState[Clips] = shell.keep(dict)
        self.runner.on([self._upload.upload], self._add_uploads, [self.clips, self._upload])
        self.runner.on([self._microphone.stop_recording], self._add_recording, [self.clips, self._microphone])
        self.runner.on([self.view.input], self._change, [self.clips], fields_of=self.view)
        self.runner.on([self.view.select], self._click, [self.clips])

    def correct_transcripts(self, task: Task, clips: Clips, boxes: Fields) -> None:
        """Checks each changed transcript against its clip. An emptied one is written again."""
        for key, clip in clips.items():
            typed = boxes.get(key, clip.typed).strip()
            if typed != clip.typed and clip.report.recording:
                task.say(f"Checking {clip.report.name}")
                [report] = task.studio.examine([clip.report.recording], [typed or None], [clip.report.name])
                clip.utterance_sounds = publish_utterances(task, report)
                clip.report = report
                clip.typed = typed or clip.report.transcript
                self._show(task, clips)

    def clear(self, task: Task, clips: Clips) -> None:
        clips.clear()
        self.runner.clear(task)
        self._show(task, clips)

    def _change(self, task: Task, clips: Clips, fields: Fields) -> None:
        """Only the box that was clicked counts, since the others may not yet show the answer to an earlier click."""
        for key, clip in clips.items():
            for utterance in clip.report.utterances:
                if task.selected == f"{key} {utterance.start}" and task.selected in fields:
                    clip.ticks.choose(utterance, bool(fields[task.selected]))
        self.correct_transcripts(task, clips, fields)
        self._show(task, clips)

    def add_sample(self, task: Task, clips: Clips) -> None:
        task.say("Making a sample")
        sample = task.publish(noisy_sample(task.studio, task.check), "sample")
        name = "Sample (synthetic, with noise added)"
        task.say(f"Listening to {name}", 0.0)
        self._add(task, clips, str(sample.path), name, needs_consent=False)

    def _add_uploads(self, task: Task, clips: Clips, paths: list[str] | None) -> None:
        task.show({self._upload: None})
        paths = paths or []
        for done, path in enumerate(paths):
            name = Path(path).name
            task.say(f"Listening to {name}", done / len(paths))
            self._add(task, clips, path, name, needs_consent=True)

    def _add_recording(self, task: Task, clips: Clips, path: str | None) -> None:
        task.show({self._microphone: None})
        if path:
            name = f"Recording {len(clips) + 1}"
            task.say(f"Listening to {name}", 0.0)
            self._add(task, clips, path, name, needs_consent=True)

    def _add(self, task: Task, clips: Clips, path: str, name: str, *, needs_consent: bool) -> None:
        report = _examine(task, clips, path, name)
        stem = Path(name).stem
        cleaned = cleaned_audio(report)
        clips[secrets.token_hex(8)] = AddedClip(
            report=report,
            sound=task.publish(report.recording, stem) if report.recording else None,
            cleaned=task.publish(cleaned, f"{stem}-cleaned") if cleaned else None,
            typed=report.transcript.strip(),
            needs_consent=needs_consent,
            utterance_sounds=publish_utterances(task, report),
        )
        self._show(task, clips)

    def _click(self, task: Task, clips: Clips) -> None:
        action, _, which = task.selected.partition(" ")
        if action == "remove":
            clips.pop(which, None)
        elif action == "keep":
            for clip in clips.values():
                for utterance in clip.report.utterances:
                    clip.ticks.choose(utterance, which in ("all", str(utterance.speaker)))
        self._show(task, clips)

    def _show(self, task: Task, clips: Clips) -> None:
        """Any change to the clips can change who the main speaker is, so that is worked out again first."""
        from studio.engine.cloning import utterances_of, with_speakers
        from studio.engine.keeping import speaker_notes

        reports = with_speakers([clip.report for clip in clips.values()])
        for clip, report in zip(clips.values(), reports, strict=True):
            clip.report = report
        speakers = sorted({utterance.speaker for utterance in utterances_of(reports)})
        notes = speaker_notes(reports, ticked(clips))
        listed = render("clips", clips=clips, speakers=speakers, notes=notes)
        task.show({self.view: listed, self.new_voice: render("new-voice") if clips else ""})


def ticked(clips: Clips) -> set[int]:
    return {number for clip in clips.values() for number in clip.kept}


def cleaned_audio(report: "ClipReport") -> Recording | None:
    return None if report.cleaned is None else Recording(report.cleaned, SAMPLE_RATE)


def _examine(task: Task, clips: Clips, path: str, name: str) -> "ClipReport":
    """A clip that is refused gets a report too, so that the others are still added."""
    from studio.engine.cloning import ClipReport

    others = [clip.report.recording for clip in clips.values() if clip.report.recording]
    limit = audio_limit(task)
    try:
        recording = read_audio(path, limit, name)
        total = recording.seconds + sum(other.seconds for other in others)
        if total > limit:
            raise StudioError(
                f"{name} would bring the clips to {total:.0f} seconds, and the limit is {limit:g}. "
                "Cut it shorter, or remove another clip and add it again."
            )
        return task.studio.examine([recording], names=[name], progress=task.check)[0]
    except StudioError as error:
        return ClipReport(name, task.app.explain(task.request, error))
