"""The recording that Edit speech or Vocoder works on: uploaded, recorded, or a take from any page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gradio as gr
from gradio.components import Component

from studio.audio.files import Recording, read_audio
from studio.core.errors import StudioError
from studio.ui.tasks import Runner, Shell, Task
from studio.ui.views import render, view
from studio.ui.widgets.inputs import audio_inputs, audio_limit, require_consent
from studio.ui.workspace import TabState

_SAMPLE = "A sample sentence"
SAMPLE_TEXT = "We took the blue tent and drove to the coast on Friday morning."


@dataclass
class Choice:
    path: Path | None = None
    name: str = ""
    outside: bool = False  # it did not come from the studio, so new speech from it needs consent

    @property
    def held(self) -> str:
        return f"the recording “{self.name}”" if self.outside else ""

    def read(self, task: Task) -> Recording:
        if self.path is None:
            raise StudioError("There is no recording yet. Upload one, record one or pick a take.")
        if not self.path.exists():
            raise StudioError(f"“{self.name}” is no longer kept. Add it again, or pick another.")
        return read_audio(self.path, audio_limit(task), self.name)

    def permitted(self, task: Task, consent: bool) -> Recording:
        if self.outside:
            require_consent(consent)
        return self.read(task)

    def use_sample(self, task: Task) -> None:
        self.path = task.sound(task.studio.speak(SAMPLE_TEXT), "sample").path
        self.name = _SAMPLE
        self.outside = False


class Source:
    def __init__(self, shell: Shell) -> None:
        with gr.Row(equal_height=True):
            self._upload, self._microphone = audio_inputs(many=False)
            self._takes = view(render("takes", takes=[]))
        shell.take_lists.append(self._takes)
        self.choice = shell.keep(Choice)

    def on_choice(
        self,
        runner: Runner,
        forget: Callable[..., None],
        then: Callable[..., None],
        inputs: Sequence[Component | TabState[Any]] = (),
    ) -> None:
        """Calls `forget(task, *inputs)`, even if the new recording is refused, and `then(task, choice, *inputs)`."""

        def choose(task: Task, choice: Choice, path: Path | None, name: str, outside: bool, values: Any) -> None:
            task.show({self._upload: None, self._microphone: None})
            choice.path = path
            choice.name = name
            choice.outside = outside
            forget(task, *values)
            task.say(f"Reading {name}")
            if path is None:
                choice.use_sample(task)
            then(task, choice, *values)

        def uploaded(task: Task, choice: Choice, path: str | None, *values: Any) -> None:
            if path:
                choose(task, choice, Path(path), Path(path).name, True, values)

        def recorded(task: Task, choice: Choice, path: str | None, *values: Any) -> None:
            if path:
                choose(task, choice, Path(path), "Your recording", True, values)

        def picked(task: Task, choice: Choice, *values: Any) -> None:
            if task.selected == "sample":
                return choose(task, choice, None, _SAMPLE, False, values)
            for label, sound in task.takes:
                if sound.key == task.selected:
                    return choose(task, choice, sound.path, label, False, values)
            raise StudioError("That take is no longer kept. Pick another.")

        runner.on([self._upload.upload], uploaded, [self.choice, self._upload, *inputs], replace=True)
        runner.on([self._microphone.stop_recording], recorded, [self.choice, self._microphone, *inputs], replace=True)
        runner.on([self._takes.select], picked, [self.choice, *inputs], replace=True)
