"""The recording that Edit speech or Vocoder works on: uploaded, recorded, or a take from any page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gradio as gr

from studio.audio.files import Recording, read_audio
from studio.core.errors import StudioError
from studio.ui.tasks import Input, Runner, Shell, Task
from studio.ui.views import render, view
from studio.ui.widgets.inputs import audio_inputs, audio_limit, require_consent

_SAMPLE = "A sample sentence"
SAMPLE_TEXT = "We took the blue tent and drove to the coast on Friday morning."


@dataclass
class PickedRecording:
    """The one that a tab is working on."""

    path: Path | None = None
    name: str = ""
    needs_consent: bool = False  # it did not come from the studio, so it may be a real person's voice

    @property
    def held(self) -> str:
        """What a restart of the server would lose, in words."""
        return f"the recording “{self.name}”" if self.needs_consent else ""

    def read(self, task: Task) -> Recording:
        if self.path is None:
            raise StudioError("There is no recording yet. Upload one, record one or pick a take.")
        if not self.path.exists():
            raise StudioError(f"“{self.name}” is no longer kept. Add it again, or pick another.")
        return read_audio(self.path, audio_limit(task), self.name)

    def read_with_consent(self, task: Task, consent: bool) -> Recording:
        if self.needs_consent:
            require_consent(consent)
        return self.read(task)

    def use_sample(self, task: Task) -> None:
        self.path = task.publish(task.studio.speak(SAMPLE_TEXT), "sample").path
        self.name = _SAMPLE
        self.needs_consent = False


class RecordingPicker:
    """An upload, a microphone and the list of takes, side by side."""

    def __init__(self, shell: Shell) -> None:
        with gr.Row(equal_height=True):
            self._upload, self._microphone = audio_inputs(many=False)
            self._takes = view(render("takes", takes=[]))
        shell.take_lists.append(self._takes)
        self.picked = shell.keep(PickedRecording)

    def on_pick(
        self, runner: Runner, clear: Callable[..., None], present: Callable[..., None], inputs: Sequence[Input] = ()
    ) -> None:
        """Calls `clear(task, *inputs)`, even if the new recording is refused, and `present(task, picked, *inputs)`."""

        def pick(task: Task, values: Sequence[Any], path: Path | None, name: str, *, needs_consent: bool) -> None:
            task.show({self._upload: None, self._microphone: None})
            picked = self.picked.of(task.request)
            picked.path = path
            picked.name = name
            picked.needs_consent = needs_consent
            clear(task, *values)
            task.say(f"Reading {name}")
            if path is None:
                picked.use_sample(task)
            present(task, picked, *values)

        def uploaded(task: Task, path: str | None, *values: Any) -> None:
            if path:
                pick(task, values, Path(path), Path(path).name, needs_consent=True)

        def recorded(task: Task, path: str | None, *values: Any) -> None:
            if path:
                pick(task, values, Path(path), "Your recording", needs_consent=True)

        def clicked(task: Task, *values: Any) -> None:
            path, name = _clicked_take(task)
            pick(task, values, path, name, needs_consent=False)

        runner.on([self._upload.upload], uploaded, [self._upload, *inputs], replace=True)
        runner.on([self._microphone.stop_recording], recorded, [self._microphone, *inputs], replace=True)
        runner.on([self._takes.select], clicked, inputs, replace=True)


def _clicked_take(task: Task) -> tuple[Path | None, str]:
    """Its file and its name. The sample has no file until it has been spoken."""
    if task.selected == "sample":
        return None, _SAMPLE
    for label, sound in task.takes:
        if sound.key == task.selected:
            return sound.path, label
    raise StudioError("That take is no longer kept. Pick another.")
