"""The user's kept voices: to use, download, load again or delete."""

import gradio as gr

from studio.audio.voice import Voice
from studio.core.errors import StudioError
from studio.core.files import portable_name
from studio.ui.tasks import Runner, Shell, Task
from studio.ui.views import UNQUEUED, heading, render, view

# It follows a link to the file, and empties the hidden box so that the same address can be given again.
_DOWNLOAD = """(address) => {
    if (address) Object.assign(document.createElement("a"), { href: address, download: "" }).click();
    return "";
}"""


class VoiceList:
    def __init__(self, shell: Shell, tab: gr.Tab, compare_voice: gr.Dropdown) -> None:
        self._shell = shell
        self._compare_voice = compare_voice
        heading(
            "Your voices",
            "A downloaded voice file also holds your clips and their transcripts, so that it can be fitted again to "
            "newer models. Share it only with people who may hear them.",
        )
        self._view = view(elem_id="voices")
        with gr.Row(elem_classes="actions"):
            load = gr.UploadButton("Load a voice file", file_types=[".safetensors"], size="md", scale=0, min_width=180)
        runner = Runner(shell, "voices-status")
        self._address = gr.Textbox(visible="hidden")
        self._address.change(None, self._address, self._address, js=_DOWNLOAD)
        gr.on([shell.opened, tab.select], self._html, outputs=self._view, **UNQUEUED)
        runner.on([load.upload], self._load, [load])
        runner.on([self._view.select], self._click)

    def keep(self, task: Task, voice: Voice) -> str:
        """Returns the name that it is kept under."""
        name = task.app.keep_voice(task.request, voice, task.report, task.wait)
        task.show({self._view: self._html(task.request)})
        return name

    def _html(self, request: gr.Request) -> str:
        app = self._shell.app
        voices = {name: voice for name, voice in app.voices(request).items() if isinstance(voice, Voice)}
        problems = app.voice_store.problems(app.caller(request))
        return render(
            "voices", voices=voices, problems=problems, lasting=app.is_owner(request), shown=app.voice_store.shown()
        )

    def _load(self, task: Task, path: str) -> str:
        name = self.keep(task, Voice.load(path))
        return f"Loaded “{name}”."

    def _click(self, task: Task) -> None:
        action, _, name = task.selected.partition(" ")
        voice = task.app.voices(task.request).get(name)
        if not isinstance(voice, Voice):
            raise StudioError("That is not one of your voices. Reload the page.")
        if action == "use":
            task.show({self._compare_voice: name, self._shell.tabs: gr.Tabs(selected="compare")})
        elif action == "download":
            path = task.app.publish(task.request, voice, f"{portable_name(name)}.safetensors")
            task.show({self._address: task.app.url(path)})
        elif action in ("show", "withdraw"):
            task.app.show_voice(task.request, name, action == "show")
            task.show({self._view: self._html(task.request)})
        elif action == "delete":
            task.app.forget_voice(task.request, name)
            task.show({self._view: self._html(task.request)})
