"""The builder's list of conditions, and the three ways to add to it."""

import json
from pathlib import Path
from typing import Any

import gradio as gr

from studio.systems.arguments import one_of
from studio.ui.pages.studies.draft import FIELD_LABELS, Draft
from studio.ui.pages.studies.owner import owner_only
from studio.ui.tasks import Runner, Shell, Task
from studio.ui.views import UNQUEUED, render, view
from studio.ui.widgets.inputs import number_field
from studio.ui.workspace import TabState

_RESYNTHESES = [  # each value is the features, and then the vocoder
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


class ConditionList:
    def __init__(self, shell: Shell, draft: TabState[Draft]) -> None:
        self._shell = shell
        self._draft = draft

    def draw(self) -> None:
        self._listed = view(render("studies/conditions", draft=self._draft.make()), "conditions")
        self.runner = Runner(self._shell, "conditions-status")
        self.runner.on([self._listed.select], owner_only(self._change), [self._draft])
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
        elif action == "remove":
            draft.remove(name)
        else:
            draft.toggle_reference(name)
        self.show(task, draft)

    def _draw_system(self) -> None:
        fields: dict[str, Any] = {}
        self._system_fields = fields  # under the names of the settings that they fill
        with gr.Row():
            systems = [(each.title, key) for key, each in self._shell.app.systems.items()]
            system = gr.Dropdown(systems, value=systems[0][1], label="System")
            fields["voice"] = _choice_field("Voice", elem_id="condition-voice")
            self._system_name = _name_field()
        fields["style"] = gr.Textbox("", label="Style", placeholder="A man, slowly.", max_lines=1, visible=False)
        fields["predictor"] = _choice_field("Prosody predictor", visible=False)
        with gr.Row():
            for key in ("steps", "iterations", "seed", "speed"):
                fields[key] = number_field(FIELD_LABELS[key])
        button = gr.Button("Add this system")
        inputs: list[Any] = [self._draft, self._system_name, system, *fields.values()]
        self.runner.on([button.click], owner_only(self._add_system), inputs)
        triggers = [system.change, fields["voice"].focus]  # a voice may have been cloned since the page loaded
        gr.on(triggers, self._offer_settings, [system, fields["voice"]], list(fields.values()), **UNQUEUED)

    def _add_system(self, task: Task, draft: Draft, label: str, chosen: str, *values: str | None) -> str | None:
        app = self._shell.app
        typed = [(value or "").strip() for value in values]
        asked: dict[str, Any] = dict(zip(self._system_fields, typed, strict=True))
        if asked["voice"] in app.voices(task.request):
            asked["voice"] = task.voice(asked["voice"])
        system = app.systems.named(chosen)
        if isinstance(asked["voice"], str) and asked["voice"] and system.voices:
            asked["voice"] = one_of(asked["voice"], system.voices, "voice")
        was_added = draft.add_system(label.strip(), system, asked)
        self.show(task, draft, self._system_name)
        return None if was_added else "The study has that system with those settings already."

    def _offer_settings(self, request: gr.Request, chosen: str, chosen_voice: str | None) -> Any:
        """Shows the fields of what the system takes, with its voices and predictors as their choices."""
        app = self._shell.app
        if not app.is_owner(request):
            return gr.skip()
        system = app.systems.named(chosen)
        voices = list(system.voices)
        if "clone" in system.takes:
            voices += [name for name, voice in app.voices(request).items() if not isinstance(voice, str)]
        predictors = [name for language in system.source.languages for name in system.source.predictors(language)]

        updates: dict[str, dict[str, Any]] = {key: {"visible": key in system.takes} for key in self._system_fields}
        updates["predictor"]["choices"] = [_DEFAULT, *dict.fromkeys(predictors)]
        updates["voice"]["choices"] = [_DEFAULT, *voices]
        if voices and chosen_voice not in voices:
            updates["voice"]["value"] = ""
        return [gr.update(**update) for update in updates.values()]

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
        self.runner.on([files.upload], owner_only(add_files), [self._draft, name, files])
        self.runner.on([folder.upload], owner_only(add_folder), [self._draft, name, folder], fields_of=hint)

    def _draw_resynthesis(self) -> None:
        def add(task: Task, draft: Draft, label: str, chosen: str, count: str) -> None:
            features, vocoder = chosen.split()
            draft.add_resynthesis(label.strip(), features, vocoder, count.strip() or None)
            self.show(task, draft, name)

        route = gr.Radio(_RESYNTHESES, value=_RESYNTHESES[0][1], label="Rebuild the reference's clips with")
        with gr.Row():
            iterations = number_field(FIELD_LABELS["iterations"])
            name = _name_field()
        button = gr.Button("Add this resynthesis")
        self.runner.on([button.click], owner_only(add), [self._draft, name, route, iterations])
