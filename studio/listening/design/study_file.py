"""Study files: the studio's own YAML, webMUSHRA's, or a zip that holds either with its audio."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from studio.core.errors import StudioError
from studio.core.files import write_atomically, write_file
from studio.core.textfile import read_text
from studio.core.validation import validated
from studio.core.yamlfile import MAX_DOCUMENT_BYTES, read_yaml
from studio.listening.design import webmushra
from studio.listening.design.conditions import Condition
from studio.listening.design.design import Design
from studio.listening.design.paths import Sources, is_audio, unpack
from studio.listening.design.trials import PROMPTS, Stimulus
from studio.listening.study import Study

_SUFFIXES = (".yaml", ".yml")


@dataclass(frozen=True)
class StudyFile:
    design: Design
    sources: Sources
    notes: tuple[str, ...] = ()  # on what could not come along


def lines(text: str | None) -> list[str]:
    return [line.strip() for line in (text or "").splitlines() if line.strip()]


def read_study_file(path: Path, scratch: Path, trusted: bool = False) -> StudyFile:
    """Only a `trusted` file in the studio's own format may name files outside its folder.

    Zips are unpacked into `scratch`, which must last until the study is built.
    """
    if path.suffix.lower() == ".zip":
        found = sorted(each for each in unpack(path, scratch).rglob("*") if each.suffix.lower() in _SUFFIXES)
        if len(found) != 1:
            names = ", ".join(each.name for each in found) or "none"
            raise StudioError(f"{path.name} must hold exactly one .yaml study file, and has {names}. Zip it again.")
        path = found[0]
        trusted = False
    settings = read_yaml(path, "kind: mos")
    notes = list[str]()
    sources = Sources(path.absolute().parent, scratch, confined=not trusted)
    if "pages" in settings:
        settings, notes = webmushra.convert(settings)
        # Its paths start from webMUSHRA's own folder, one above configs/.
        sources = Sources(sources.base.parent if sources.base.name == "configs" else sources.base, scratch)
    elif isinstance(name := settings.get("sentences"), str):
        settings["sentences"] = lines(name if "\n" in name else read_text(sources.path(name), MAX_DOCUMENT_BYTES))
    return StudyFile(validated(Design, settings), sources, tuple(notes))


def copy_study(study: Study, folder: Path) -> tuple[Path, list[str]]:
    """Writes a study file that starts another study like this one, and gives notes on how the two differ.

    A study keeps no voice and none of the owner's files, so its own stimuli stand in for those.
    """

    def copied(stimulus: Stimulus) -> str:
        source = study.path(stimulus)
        try:
            write_atomically(folder / "clips" / source.name, lambda partial: shutil.copyfile(source, partial))
        except OSError as error:
            raise StudioError(f"The clips cannot be copied ({error.strerror}). Check both folders.") from error
        return f"clips/{source.name}"

    def carried(condition: Condition) -> Condition:
        if not (condition.is_recorded or condition.voice_file):
            return condition
        files = {item: copied(Stimulus(design.label(condition), item)) for item in study.manifest.items}
        return Condition(name=condition.name, reference=condition.reference, files=files)

    design = study.design
    prompts = {
        name: copied(Stimulus(PROMPTS, name)) if is_audio(prompt) else prompt
        for name, prompt in design.prompts.items()
        if Stimulus(PROMPTS, name) in study.stimuli
    }
    changes = {"title": f"Copy of {design.title}"[:200], "conditions": tuple(map(carried, design.conditions))}
    settings = design.model_copy(update=changes | {"prompts": prompts}).model_dump(mode="json", exclude_defaults=True)
    cloned = [each.name for each in design.conditions if each.voice_file]
    notes = [f"{name} keeps its clips. For it to say other sentences, add it again with its voice." for name in cloned]
    if design.completion_code or design.redirect or design.endings:
        notes.append("The codes and redirects are those of the old study. Change them for a new one on the platform.")
    return write_file(folder / "study.yaml", to_yaml(settings)), notes


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        """Each value stays on one line."""
        return super().represent_scalar(tag, value, '"' if "\n" in value else style)


def to_yaml(settings: dict[str, Any]) -> str:
    return yaml.dump(settings, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=2**30)
