"""A new study, from the form or from a file. Nothing is built until the owner has seen its plan.

What checks and builds is imported on first use, since its filters and statistics take a second or two.
"""

import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gradio as gr

from studio.core.errors import StudioError
from studio.listening.build.copying import copy_study
from studio.listening.design.study_file import StudyFile, nonblank_lines, read_study_file
from studio.listening.study import Study, read_studies, studies_home
from studio.ui.pages.studies.conditions import ConditionList
from studio.ui.pages.studies.draft import Draft, Drafts
from studio.ui.pages.studies.form import Form
from studio.ui.pages.studies.overview import study_by_id
from studio.ui.pages.studies.owner import owner_only
from studio.ui.tasks import Runner, Shell, Task
from studio.ui.views import UNQUEUED, render, view

if TYPE_CHECKING:
    from studio.listening.analysis.ratings import Ratings
    from studio.listening.build.plan import Plan

_NO_PILOT = ("None: use typical variances", "")
_CHANGED = "The form has changed since it was checked. This is its plan now."
_KEPT = "The conditions or sentences that you had entered were kept. Remove any that you do not want."
_LOADED = "The form above now holds this study. Change what you like, then check it."


class Builder:
    TAB = "new-study"

    def __init__(self, shell: Shell, tabs: gr.Tabs, built: Callable[[Task, Study], None]) -> None:
        self._app = shell.app
        self._tabs = tabs
        self._built = built
        self._draft = Drafts(shell.workspaces, Draft, shell.app)
        self._conditions = ConditionList(shell, self._draft)
        self._form = Form(self._conditions.draw)
        with gr.Row(elem_classes="actions"):
            check = gr.Button("Check the study", variant="primary", scale=0, min_width=190)
            upload = gr.UploadButton("Or load a study file (YAML or zip)", size="md", scale=0, min_width=280)
        runner = Runner(shell, "plan-status", queue_with=self._conditions.runner)
        self._planned = view(elem_id="plan")
        with gr.Accordion("How many listeners, and at what cost?", open=False, visible=False) as self._sizing:
            with gr.Row():
                difference = gr.Textbox(label="Difference to detect", placeholder="In points of the scale", max_lines=1)
                pay = gr.Textbox(label="Pay by the hour", placeholder="Such as £9", max_lines=1)
                self._pilot = gr.Dropdown([_NO_PILOT], value="", label="Pilot study", allow_custom_value=True)
            with gr.Row(elem_classes="actions"):
                work_out = gr.Button("Work it out", scale=0, min_width=190)
                ratings = gr.UploadButton("Or load a pilot's ratings (CSV)", size="md", scale=0, min_width=260)

        # Most tasks below take these, in the order of `_show_plan`'s arguments.
        inputs: list[Any] = [self._draft, self._pilot, difference, pay, *self._form.fields.values()]
        runner.on([check.click], owner_only(self._check), inputs)
        runner.on([work_out.click, difference.submit, pay.submit], owner_only(self._show_plan), inputs)
        runner.on([self._planned.select], owner_only(self._build), inputs)
        runner.on([upload.upload], owner_only(self._load_upload), [self._draft, upload])
        runner.on([ratings.upload], owner_only(self._load_pilot), [ratings, *inputs])
        sentences = self._form.fields["sentences"]
        gr.on([sentences.blur, shell.opened], self._note_sentences, sentences, **UNQUEUED)
        gr.on(self._pilot.focus, self._list_pilots, None, self._pilot, **UNQUEUED)

    def add_conditions(self, task: Task, conditions: Sequence[Mapping[str, Any]], sentence: str) -> None:
        self._app.require_owner(task.request)
        draft = self._draft.of(task.request)
        cards = [(self._app.systems.named(each["system"]), each) for each in conditions]
        kept = draft.take_cards(cards, sentence)
        self._conditions.show(task, draft)
        self._show(task, notes=[_KEPT] if kept else [])
        task.show({self._form.fields["sentences"]: "\n".join(draft.sentences)})
        task.show({self._tabs: gr.Tabs(selected=self.TAB)})

    def start_from(self, task: Task, study: Study) -> None:
        draft = self._draft.of(task.request)
        path, notes = copy_study(study, draft.new_folder())
        file = read_study_file(path, draft.new_folder())
        self._load(task, draft, replace(file, notes=tuple(notes)))
        task.show({self._tabs: gr.Tabs(selected=self.TAB)})

    def _load_upload(self, task: Task, draft: Draft, upload: str) -> None:
        # A study file may read only its own folder, so it gets an empty one.
        path = shutil.copyfile(upload, draft.new_folder() / Path(upload).name)
        try:
            file = read_study_file(path, draft.new_folder())
            self._load(task, draft, file)
        except StudioError as error:
            self._show(task, problem=error)
            return
        filled = self._form.filled(file.design)
        values = [filled[field] for field in self._form.fields.values()]
        pilot = difference = pay = ""
        self._check(task, draft, pilot, difference, pay, *values)

    def _load(self, task: Task, draft: Draft, file: StudyFile) -> None:
        draft.load(file)
        task.show(self._form.filled(file.design))
        self._conditions.show(task, draft)
        self._show(task, notes=[_LOADED, *file.notes])

    def _load_pilot(self, task: Task, upload: str, draft: Draft, _last_pilot: str, *values: Any) -> None:
        from studio.listening.analysis.ratings_file import read_ratings

        name = Path(upload).name
        draft.pilots[name] = read_ratings(Path(upload))
        task.show({self._pilot: name})
        self._show_plan(task, draft, name, *values)

    def _check(self, task: Task, draft: Draft, *values: Any) -> None:
        """Plans afresh, even if the form has not changed."""
        draft.plan = None
        self._show_plan(task, draft, *values)

    def _show_plan(self, task: Task, draft: Draft, pilot: str, difference: str, pay: str, *values: Any) -> None:
        """Shows the form's plan with its power and cost, or what is wrong with it."""
        task.say("Checking")
        from studio.listening.analysis.cost import budget

        try:
            plan = self._current_plan(task, draft, values)
        except StudioError as error:
            draft.plan = None
            self._show(task, problem=error, notes=draft.notes)
            return
        draft.plan = plan
        forecast: dict[str, str] = {}
        basis: list[str] = []
        problem = None
        try:
            ratings = self._pilot_ratings(draft, pilot)
            forecast, basis = budget(plan.size, ratings, difference=difference or "", hourly_pay=pay or "")
        except StudioError as error:  # the study can be built all the same
            problem = error
        shown = {"design": plan.design, "figures": plan.size.figures | forecast, "basis": basis}
        self._show(task, problem=problem, notes=[*draft.notes, *plan.warnings], plan=shown)

    def _current_plan(self, task: Task, draft: Draft, values: Sequence[Any]) -> "Plan":
        """The draft's last plan, or a new one if the form has changed."""
        from studio.listening.build.plan import plan_study
        from studio.listening.build.rendering import rehearse

        design = self._form.design(draft, values)
        if draft.plan and draft.plan.design == design:
            return draft.plan
        plan = plan_study(design, draft.sources, self._app.systems)
        return rehearse(plan, self._app.studio if plan.needs_studio else None, task.report)

    def _build(self, task: Task, draft: Draft, *values: Any) -> str | None:
        from studio.listening.build.build import build_study

        shown = draft.plan
        self._show_plan(task, draft, *values)
        if draft.plan is None:
            return None
        if draft.plan is not shown:
            return _CHANGED
        engine = self._app.studio if shown.needs_studio else None
        study = build_study(shown, studies_home(), engine, task.report)
        draft.mark_built(shown.design)
        self._show(task)
        self._built(task, study)
        return None

    def _show(
        self,
        task: Task,
        *,
        problem: StudioError | None = None,
        notes: Sequence[str] = (),
        plan: Mapping[str, Any] | None = None,
    ) -> None:
        """Redraws what is under the form. With only the task, it clears it."""
        html = render("studies/plan", problems=str(problem or "").splitlines(), notes=notes, plan=plan)
        task.show({self._planned: html, self._sizing: gr.Accordion(visible=plan is not None)})

    def _pilot_ratings(self, draft: Draft, pilot: str | None) -> "Ratings | None":
        """`pilot` is the name of an uploaded file, or the id of a study."""
        from studio.listening.analysis.results import study_ratings

        if not pilot:
            return None
        return draft.pilots.get(pilot) or study_ratings(study_by_id(pilot))

    def _list_pilots(self, request: gr.Request) -> gr.Dropdown:
        self._app.require_owner(request)
        studies, _ = read_studies(studies_home())
        titled = [(study.design.title, study.id) for study in studies]
        return gr.Dropdown(choices=[_NO_PILOT, *self._draft.of(request).pilots, *titled])

    def _note_sentences(self, request: gr.Request, typed: str | None) -> None:
        self._draft.of(request).sentences = nonblank_lines(typed)
