"""A systems file, taken to a Space with the files that it names."""

import os
import shutil
from pathlib import Path
from typing import Any

import yaml

from studio.core.checkpoint import CONFIG, WEIGHTS
from studio.core.errors import StudioError
from studio.core.files import write_file
from studio.server.visitors.access import is_local
from studio.systems import Registry
from studio.systems.checkpoints import CheckpointSource
from studio.systems.entries import read_entries

_OF_A_CHECKPOINT = (CONFIG, WEIGHTS, "README.md")  # a training run keeps much else beside them


def files_to_copy(systems: Registry) -> dict[Path, bool]:
    """What the entries name, and whether each is a checkpoint. An entry that cannot work on a Space is refused."""
    for entry in _entries(systems):
        if is_local(entry.get("url", "")):
            raise StudioError(f"A Space cannot reach {entry['name']}, which runs on this machine. Leave it out.")
    sources = [system.source for system in systems.values()]
    return {path: isinstance(source, CheckpointSource) for source in sources for path in source.paths}


def key_variables(systems: Registry) -> list[str]:
    return sorted({entry["key_from"] for entry in _entries(systems) if "key_from" in entry})


def _entries(systems: Registry) -> list[dict[str, Any]]:
    return read_entries(systems.file) if systems.file else []


def copy_systems(systems: Registry, target: Path) -> Path:
    """Returns the new systems file. What lay in the old one's folder keeps its place, since code may rely on that."""
    assert systems.file
    folder = systems.file.parent
    places = {}
    for number, (path, is_checkpoint) in enumerate(files_to_copy(systems).items(), 1):
        source = Path(os.path.normpath(path))
        if source.is_relative_to(folder):
            places[path] = source.relative_to(folder)
        else:
            places[path] = Path(f"_{number}", source.name)
        _copy(path, target / places[path], is_checkpoint=is_checkpoint)

    def moved_path(written: str) -> str:
        place = places.get(folder / os.path.expanduser(written))
        return place.as_posix() if place else written

    def moved(option: str, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        if option == "python":  # written as file.py:function
            file, colon, function = value.rpartition(":")
            return moved_path(file) + colon + function
        return moved_path(value)

    entries = [{name: moved(name, value) for name, value in entry.items()} for entry in _entries(systems)]
    text = yaml.safe_dump({"systems": entries}, sort_keys=False, allow_unicode=True, width=1 << 20)
    return write_file(target / "systems.yaml", text)


def _copy(source: Path, target: Path, *, is_checkpoint: bool) -> None:
    if source.is_file():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
        return

    def left_out(_: str, names: list[str]) -> list[str]:
        if is_checkpoint:
            return [name for name in names if name not in _OF_A_CHECKPOINT]
        return [name for name in names if name.startswith(".") or name == "__pycache__"]

    shutil.copytree(source, target, ignore=left_out, dirs_exist_ok=True)
