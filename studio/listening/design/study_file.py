"""Study files: the studio's own YAML, webMUSHRA's, or a zip that holds either with its audio."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from studio.core.errors import StudioError
from studio.core.textfile import read_text
from studio.core.validation import validated
from studio.core.yamlfile import MAX_DOCUMENT_BYTES, read_yaml
from studio.listening.design import webmushra
from studio.listening.design.design import Design
from studio.listening.design.paths import Sources, unpack

_SUFFIXES = (".yaml", ".yml")


@dataclass(frozen=True)
class StudyFile:
    design: Design
    sources: Sources
    notes: tuple[str, ...] = ()  # for the owner, on what was changed or left out in reading it


def nonblank_lines(text: str | None) -> list[str]:
    return [line.strip() for line in (text or "").splitlines() if line.strip()]


def read_study_file(path: Path, scratch: Path, *, trusted: bool = False) -> StudyFile:
    """Only a `trusted` file in the studio's own format may name files outside its folder.

    Zips are unpacked into `scratch`, which must last until the study is built.
    """
    if path.suffix.lower() == ".zip":
        path = _study_file_in(path, scratch)
        trusted = False
    settings = read_yaml(path, "kind: mos")
    folder = path.absolute().parent
    if "pages" in settings:
        settings, notes = webmushra.convert(settings)
        # Its paths start from webMUSHRA's own folder, one above configs/.
        base = folder.parent if folder.name == "configs" else folder
        return StudyFile(validated(Design, settings), Sources(base, scratch), tuple(notes))

    sources = Sources(folder, scratch, confined=not trusted)
    sentences = settings.get("sentences")
    if isinstance(sentences, str):
        is_file_name = "\n" not in sentences
        if is_file_name:
            sentences = read_text(sources.path(sentences), MAX_DOCUMENT_BYTES)
        settings["sentences"] = nonblank_lines(sentences)
    return StudyFile(validated(Design, settings), sources)


def _study_file_in(archive: Path, scratch: Path) -> Path:
    found = sorted(path for path in unpack(archive, scratch).rglob("*") if path.suffix.lower() in _SUFFIXES)
    if len(found) != 1:
        names = ", ".join(path.name for path in found) or "none"
        raise StudioError(f"{archive.name} must hold exactly one .yaml study file, and has {names}. Zip it again.")
    return found[0]


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        """Each value stays on one line."""
        return super().represent_scalar(tag, value, '"' if "\n" in value else style)


def to_yaml(settings: dict[str, Any]) -> str:
    return yaml.dump(settings, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=2**30)
