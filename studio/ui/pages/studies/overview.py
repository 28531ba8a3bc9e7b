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
from studio.listening.serve.sitting import LISTENER_CODE, erase
from studio.listening.study import Study, read_studies, studies_home
from studio.server.context import AppContext
from studio.ui.pages.studies.owner import owners
from studio.ui.tasks import Runner, Shell, Task
from studio.ui.views import page_request, render, view

if TYPE_CHECKING:
    from studio.listening.analysis.analysis import Analysis

_FIRST_SENTENCES = 10


@dataclass
class _Place:
    study: str = ""  # none: the list
    sentences: int = _FIRST_SENTENCES


def find(identity: str) -> Study:
    for study in read_studies(studies_home())[0]:
        if study.id == identity:
            return study
    raise StudioError("That study is gone. Choose another.")


class Overview:
    TAB = "studies"

    def __init__(self, shell: Shell, tabs: gr.Tabs, runner: Runner, copy: Callable[[Task, Study], None]) -> None:
        self._tabs = tabs
        self._copy = copy
        self._place = shell.keep(_Place)

        async def download(request: gr.Request, wanted: list[str]) -> dict[str, str]:
            return await asyncio.to_thread(_download, shell.app, await page_request(request), *wanted)

        script = "studio.studies(element, trigger, watch, server)"  # in static/studies.js
        self._view = view(elem_id="studies", script=script, server_functions=[download])
        runner.on([self._view.select], owners(self._act))

    def open(self, task: Task, study: Study) -> None:
        place = self._place.of(task.request)
        place.study = study.id
        place.sentences = _FIRST_SENTENCES
        self.refresh(task)
        task.show({self._tabs: gr.Tabs(selected=self.TAB)})

    def refresh(self, task: Task) -> None:
        place = self._place.of(task.request)
        (studies, problems) = read_studies(studies_home())
        if study := next((each for each in studies if each.id == place.study), None):
            task.show({self._view: _details(task, study, place.sentences)})
        else:
            task.show({self._view: render("studies/list", studies=studies, problems=problems)})

    def _act(self, task: Task) -> None:
        action, identity, listener, *_ = [*task.selected.split(), "", "", ""]
        place = self._place.of(task.request)
        if action == "copy":
            return self._copy(task, find(identity))
        if action in ("open", "close"):
            find(identity).set_open(action == "open")
        elif action == "erase":
            erase(find(identity), listener)
        elif action == "delete":
            find(identity).delete()
        elif action == "more":
            place.sentences *= 5
        if identity != place.study:
            place.study = identity
            place.sentences = _FIRST_SENTENCES
        self.refresh(task)


def _download(app: AppContext, request: gr.Request, identity: str, name: str) -> dict[str, str]:
    """Makes a file from the answers as they are now. It is never stored, so no copy outlives a listener's erasure."""
    try:
        app.require_owner(request)
        from studio.listening.analysis.results import read_results  # slow to import

        exports = read_results(find(identity)).exports
        if name not in exports:
            raise StudioError(f"This study has no {name} now. Press Refresh.")
        return {"base64": b64encode(exports[name]()).decode()}
    except Exception as error:
        return {"problem": app.explain(request, error)}


def _details(task: Task, study: Study, shown: int) -> str:
    from studio.listening.analysis import description as record
    from studio.listening.analysis import paper
    from studio.listening.analysis import tables as report
    from studio.listening.analysis.results import read_results

    results = read_results(study)
    exports = results.exports
    named = set(re.findall(LISTENER_CODE, " ".join(results.analysis.notes)))
    return render(
        "studies/study",
        study=study,
        address=task.app.address(task.request),
        public=task.app.public,
        results=results,
        paper=paper,
        record=record,
        report=report,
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
        return study.stimulus_link(Stimulus(condition, item)), "–" if score is None else f"{score:z.{digits}f}"

    return {item: {condition: cell(item, condition) for condition in conditions} for item in items}
