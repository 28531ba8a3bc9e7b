"""The owner's studies: what each was, its links, its progress and its results."""

import asyncio
import re
from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import gradio as gr

from studio.core.errors import StudioError
from studio.listening.design.trials import Stimulus
from studio.listening.sitting import LISTENER_CODE, erase
from studio.listening.study import Study, read_studies, studies_home
from studio.server.context import AppContext
from studio.server.gradio.components import page_request
from studio.ui.pages.studies.owner import owner_only
from studio.ui.tasks import Runner, Shell, Task
from studio.ui.views import render, view

if TYPE_CHECKING:
    from studio.listening.analysis.analysis import Analysis

_FIRST_SENTENCES = 10


@dataclass
class _Selection:
    """What a browser tab is looking at."""

    study: str = ""  # an id, or nothing for the list of studies
    sentences: int = _FIRST_SENTENCES  # how many are shown

    def open(self, study: str) -> None:
        self.study = study
        self.sentences = _FIRST_SENTENCES


def study_by_id(identity: str) -> Study:
    """Unlike `find_study` this never takes a path, since the id comes from a browser."""
    studies, _ = read_studies(studies_home())
    for study in studies:
        if study.id == identity:
            return study
    raise StudioError("That study is gone. Choose another.")


class Overview:
    TAB = "studies"

    def __init__(self, shell: Shell, tabs: gr.Tabs, runner: Runner, copy: Callable[[Task, Study], None]) -> None:
        self._tabs = tabs
        self._copy = copy
        self._selection = shell.keep(_Selection)

        async def download(request: gr.Request, wanted: list[str]) -> dict[str, str]:
            return await asyncio.to_thread(_download, shell.app, await page_request(request), *wanted)

        script = "studio.studies(element, trigger, watch, server)"  # in static/studies.js
        self._view = view(elem_id="studies", script=script, server_functions=[download])
        runner.on([self._view.select], owner_only(self._act))

    def open(self, task: Task, study: Study) -> None:
        self._selection.of(task.request).open(study.id)
        self.refresh(task)
        task.show({self._tabs: gr.Tabs(selected=self.TAB)})

    def refresh(self, task: Task) -> None:
        selection = self._selection.of(task.request)
        studies, problems = read_studies(studies_home())
        study = next((each for each in studies if each.id == selection.study), None)
        if study:
            task.show({self._view: _details(task, study, selection.sentences)})
        else:
            task.show({self._view: render("studies/list", studies=studies, problems=problems)})

    def _act(self, task: Task) -> None:
        """A button's `data-select` is an action, then perhaps a study's id, then perhaps a listener's code."""
        action, _, subject = task.selected.partition(" ")
        identity, _, listener = subject.partition(" ")
        selection = self._selection.of(task.request)
        if action == "copy":
            self._copy(task, study_by_id(identity))
            return
        if action in ("open", "close"):
            study_by_id(identity).set_open(action == "open")
        elif action == "erase":
            erase(study_by_id(identity), listener)
        elif action == "delete":
            study_by_id(identity).delete()
        elif action == "more":
            selection.sentences *= 5
        if identity != selection.study:
            selection.open(identity)
        self.refresh(task)


def _download(app: AppContext, request: gr.Request, identity: str, name: str) -> dict[str, str]:
    """Makes a file from the answers as they are now. It is never stored, so no copy outlives a listener's erasure."""
    try:
        app.require_owner(request)
        from studio.listening.analysis.results import read_results  # slow to import

        exports = read_results(study_by_id(identity)).exports
        if name not in exports:
            raise StudioError(f"This study has no {name} now. Press Refresh.")
        return {"base64": b64encode(exports[name]()).decode()}
    except Exception as error:
        return {"problem": app.explain(request, error)}


def _details(task: Task, study: Study, shown: int) -> str:
    from studio.listening.analysis import description, paper, tables  # slow to import
    from studio.listening.analysis.results import read_results

    results = read_results(study)
    exports = results.exports
    # A listener whom the notes name and the screening does not has answers that cannot be read.
    named = set(re.findall(LISTENER_CODE, " ".join(results.analysis.notes)))
    return render(
        "studies/study",
        study=study,
        address=task.app.address(task.request),
        public=task.app.public,
        results=results,
        paper=paper,
        description=description,
        tables=tables,
        unreadable=sorted(named - results.analysis.screening.keys()),
        sentences=_sentences(study, results.analysis, shown),
        downloads=list(exports),
        figure=b64encode(exports["scores.png"]()).decode() if "scores.png" in exports else None,
    )


def _sentences(study: Study, analysis: "Analysis", shown: int) -> dict[str, dict[str, tuple[str, str]]]:
    """Each stimulus's link and mean score, by item and condition. The systems differ most on the first."""
    design = study.design
    means = analysis.sentences
    items = list(dict.fromkeys([*means.index, *study.manifest.items]))[:shown]
    conditions = dict.fromkeys([*map(design.label, design.conditions), *design.rated])
    scores = means.stack().dropna().to_dict()
    digits = design.test.decimals

    def cell(item: str, condition: str) -> tuple[str, str]:
        score = scores.get((item, condition))
        label = "–" if score is None else f"{score:z.{digits}f}"
        return study.stimulus_link(Stimulus(condition, item)), label

    return {item: {condition: cell(item, condition) for condition in conditions} for item in items}
