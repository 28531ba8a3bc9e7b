"""A pair as a blind study."""

import tempfile
from pathlib import Path
from typing import Any

from studio.listening.design.conditions import VOICE_SUFFIX, Condition
from studio.listening.design.design import Design
from studio.listening.design.paths import Sources
from studio.listening.study import Study, studies_home
from studio.ui.pages.papers.claims import STUDY_LINES, Line, Pair, PairStudy, Side
from studio.ui.pages.papers.hearing import take_of
from studio.ui.tasks import Task

_VOICE_FILE = f"sample{VOICE_SUFFIX}"


def build_pair_study(task: Task, title: str, pair: Pair, study: PairStudy) -> Study:
    from studio.listening.build.build import build_study
    from studio.listening.build.plan import plan_study

    lines = {f"{number:02}": line for number, line in enumerate(STUDY_LINES[study.lines], 1)}
    scratch = task.app.caller(task.request).visit.folder  # the server clears any other
    scratch.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=scratch) as name:
        folder = Path(name)
        if pair.cloned:
            task.app.demos.clone(task.report, clean=False).save(folder / _VOICE_FILE)
        design = Design(
            title=title,
            kind=study.kind,
            question=study.question,
            language=study.language,
            conditions=tuple(_condition(task, pair, side, lines, folder) for side in pair.sides),
            sentences=tuple(f"{item} | {line.text}" for item, line in lines.items()),
        )
        plan = plan_study(design, Sources(folder, folder), task.app.systems)
        return build_study(plan, studies_home(), task.app.studio, task.report)


def _condition(task: Task, pair: Pair, side: Side, lines: dict[str, Line], folder: Path) -> Condition:
    """A study cannot edit, so it is given the edits as recordings."""
    if side.edits:
        for item, line in lines.items():
            take_of(task, pair, side, line).save(folder / "edits" / f"{item}.wav")
        return Condition(name=side.title, folder="edits")
    voice: dict[str, Any] = {"voice": _VOICE_FILE} if pair.cloned else {}
    return Condition(name=side.title, system=side.system, **side.settings | voice)
