"""Starts a new study from one that was built, by writing a study file for it."""

import shutil
from pathlib import Path

from studio.core.errors import StudioError
from studio.core.files import write_atomically, write_file
from studio.listening.design.conditions import Condition
from studio.listening.design.paths import is_audio
from studio.listening.design.study_file import to_yaml
from studio.listening.design.trials import PROMPTS, Stimulus
from studio.listening.study import Study


def copy_study(study: Study, folder: Path) -> tuple[Path, list[str]]:
    """Writes a study file and its clips into `folder`. Returns the file, and notes on how the two studies differ.

    A study keeps no voice and none of the owner's files, so its own stimuli stand in for those.
    """
    design = study.design
    prompts = {}
    for name, prompt in design.prompts.items():
        stimulus = Stimulus(PROMPTS, name)
        if stimulus in study.stimuli:
            prompts[name] = _copy_clip(study, stimulus, folder) if is_audio(prompt) else prompt
    changes = {
        "title": f"Copy of {design.title}"[:200],
        "conditions": tuple(_copy_condition(study, condition, folder) for condition in design.conditions),
        "prompts": prompts,
    }
    settings = design.model_copy(update=changes).model_dump(mode="json", exclude_defaults=True)

    cloned = [condition.name for condition in design.conditions if condition.voice_file]
    notes = [f"{name} keeps its clips. For it to say other sentences, add it again with its voice." for name in cloned]
    if design.completion_code or design.redirect or design.endings:
        notes.append("The codes and redirects are those of the old study. Change them for a new one on the platform.")
    return write_file(folder / "study.yaml", to_yaml(settings)), notes


def _copy_condition(study: Study, condition: Condition, folder: Path) -> Condition:
    if not (condition.is_recorded or condition.voice_file):
        return condition
    label = study.design.label(condition)
    files = {item: _copy_clip(study, Stimulus(label, item), folder) for item in study.manifest.items}
    return Condition(name=condition.name, reference=condition.reference, files=files)


def _copy_clip(study: Study, stimulus: Stimulus, folder: Path) -> str:
    """Returns the copy's path as the study file names it."""
    source = study.path(stimulus)
    name = f"clips/{source.name}"
    try:
        write_atomically(folder / name, lambda partial: shutil.copyfile(source, partial))
    except OSError as error:
        raise StudioError(f"The clips cannot be copied ({error.strerror}). Check both folders.") from error
    return name
