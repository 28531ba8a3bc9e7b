"""The builder's list of conditions, and the three ways to add to it."""

import json
from pathlib import Path
from typing import Any

import gradio as gr

from studio.systems.arguments import one_of
from studio.ui.pages.studies.draft import Draft
from studio.ui.pages.studies.owner import owners
from studio.ui.tasks import Runner, Shell, Task
from studio.ui.views import UNQUEUED, render, view
from studio.ui.widgets.inputs import number_field
from studio.ui.workspace import TabState

_ROUTES = [
    ("WaveTrainerFit, from SSL features", "ssl wave-trainer-fit"),
    ("WaveFit, from SSL features", "ssl wavefit"),
    ("WaveTrainerFit, from mels", "mel wave-trainer-fit"),
]
_DEFAULT = ("Default", "")


def _name_field() -> gr.Textbox:
    return gr.Textbox("", label="Name in the results", placeholder="Optional", max_lines=1)


def _choice_field(label: str, **options: Any) -> gr.Dropdown:
    """Its choices come with the system, and may arrive after a value that the browser remembered."""
    return gr.Dropdown([_DEFAULT], value="", label=label, allow_custom_value=True, **options)


class Conditions:
    def __init__(self, shell: Shell, draft: TabState[Draft]) -> None:
        self._shell = shell
        self._draft = draft

    def draw(self) -> None:
        self._listed = view(render("studies/conditions", draft=self._draft.make()), "conditions")
        self.runner = Runner(self._shell, "conditions-status")
        self.runner.on([self._listed.select], owners(self._change), [self._draft])
        with gr.Tabs(overflow_behavior="wrap"):
            with gr.Tab("Add a studio system"):
                self._draw_system()
            with gr.Tab("Add your audio"):
                self._draw_audio()
            with gr.Tab("Add a resynthesis"):
                self._draw_resynthesis()

    def show(self, task: Task, draft: Draft, *cleared: gr.Textbox) -> None:
        task.show({self._listed: render("studies/conditions", draft=draft), **dict.fromkeys(cleared, "")})

    def _change(self, task: Task, draft: Draft) -> None:
        action, _, name = task.selected.partition(" ")
        if action == "drop":
            draft.carried.pop(name, None)
        else:
            (draft.remove if action == "remove" else draft.toggle_reference)(name)
        self.show(task, draft)

    def _draw_system(self) -> None:
        app = self._shell.app

        def add(task: Task, draft: Draft, label: str, chosen: str, *values: str | None) -> str | None:
            asked: dict[str, Any] = {key: (value or "").strip() for key, value in zip(fields, values, strict=True)}
            if asked["voice"] in app.voices(task.request):
                asked["voice"] = task.voice(asked["voice"])
            known = app.systems.named(chosen)
            if isinstance(asked["voice"], str) and asked["voice"] and known.voices:
                asked["voice"] = one_of(asked["voice"], known.voices, "voice")
            before = len(draft.conditions)
            draft.add_system(label.strip(), known, asked)
            self.show(task, draft, name)
            return None if len(draft.conditions) > before else "The study has that system with those settings already."

        def offer(request: gr.Request, chosen: str, picked: str | None) -> Any:
            """Shows the fields of what the system takes."""
            if not app.is_owner(request):
                return gr.skip()
            known = app.systems.named(chosen)
            cloned = [key for key, each in app.voices(request).items() if not isinstance(each, str)]
            voices = [*known.voices, *(cloned if "clone" in known.takes else [])]
            predictors = {each: None for tag in known.source.languages for each in known.source.predictors(tag)}
            changes: dict[str, dict[str, Any]] = {
                "voice": {"choices": [_DEFAULT, *voices], **({} if picked in voices or not voices else {"value": ""})},
                "predictor": {"choices": [_DEFAULT, *predictors]},
            }
            return [gr.update(visible=key in known.takes, **changes.get(key, {})) for key in fields]

        fields: dict[str, Any] = {}
        with gr.Row():
            systems = [(each.title, key) for key, each in app.systems.items()]
            system = gr.Dropdown(systems, value=systems[0][1], label="System")
            fields["voice"] = _choice_field("Voice", elem_id="condition-voice")
            name = _name_field()
        fields["style"] = gr.Textbox("", label="Style", placeholder="A man, slowly.", max_lines=1, visible=False)
        fields["predictor"] = _choice_field("Prosody predictor", visible=False)
        with gr.Row():
            labels = {"steps": "Diffusion steps", "iterations": "Vocoder iterations", "seed": "Seed", "speed": "Speed"}
            fields |= {key: number_field(label) for key, label in labels.items()}
        button = gr.Button("Add this system")
        self.runner.on([button.click], owners(add), [self._draft, name, system, *fields.values()])
        triggers = [system.change, fields["voice"].focus]  # a voice may have been cloned since the page loaded
        gr.on(triggers, offer, [system, fields["voice"]], list(fields.values()), **UNQUEUED)

    def _draw_audio(self) -> None:
        def add_files(task: Task, draft: Draft, label: str, uploads: list[str] | None) -> None:
            draft.add_files(label.strip(), [Path(path) for path in uploads or []])
            self.show(task, draft, name)

        def add_folder(task: Task, draft: Draft, label: str, uploads: list[str] | None, chosen: dict[str, str]) -> None:
            draft.add_folder(label.strip(), [Path(path) for path in uploads or []], json.loads(chosen["paths"]))
            self.show(task, draft, name)

        name = _name_field()
        with gr.Row():
            files = gr.UploadButton("Choose clips or zips", file_count="multiple", size="md")
            folder = gr.UploadButton("Choose a folder", file_count="directory", size="md")
        hint = view(  # static/studies.js fills in the paths, which an upload loses
            '<p class="muted">Clips are matched by file name. Each folder of clips becomes a condition.</p>'
            '<input type="hidden" name="paths" value="[]">',
            "chosen-folder",
        )
        self.runner.on([files.upload], owners(add_files), [self._draft, name, files])
        self.runner.on([folder.upload], owners(add_folder), [self._draft, name, folder], fields_of=hint)

    def _draw_resynthesis(self) -> None:
        def add(task: Task, draft: Draft, label: str, chosen: str, count: str) -> None:
            features, vocoder = chosen.split()
            draft.add_resynthesis(label.strip(), features, vocoder, count.strip() or None)
            self.show(task, draft, name)

        route = gr.Radio(_ROUTES, value=_ROUTES[0][1], label="Rebuild the reference's clips with")
        with gr.Row():
            iterations = number_field("Vocoder iterations")
            name = _name_field()
        button = gr.Button("Add this resynthesis")
        self.runner.on([button.click], owners(add), [self._draft, name, route, iterations])
