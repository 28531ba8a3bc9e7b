"""Assembles a Space in a folder."""

import shutil
from collections.abc import Iterable, Mapping, Sequence
from importlib import metadata
from pathlib import Path

import studio
from studio.core.errors import StudioError
from studio.core.files import write_file
from studio.core.paths import CHECKPOINTS
from studio.listening.study import Study
from studio.server.failures import explained
from studio.server.space.requirements import pinned
from studio.server.space.systems import copy_systems, files_to_copy
from studio.server.visitors.access import stored_secret
from studio.server.visitors.settings import read_settings
from studio.systems import Registry, load_registry

# A Space's files are public, and a study's folder holds its key. So studies go to a private bucket, from here.
STORAGE = "storage"
_ADDED = "added"  # the folder for the owner's systems and pronunciation list
RENEWED = ("studio", "checkpoints", _ADDED)  # folders that each assembly makes afresh
_MARKER = "<!-- Assembled by `tts-studio space`, which replaces this file. -->"
_PACKAGE = Path(studio.__file__).parent
_APP = """import sys

from studio.cli import main

if __name__ == "__main__":  # a process that the studio starts imports this file too
    raise SystemExit(main([*{arguments!r}, *sys.argv[1:]]))
"""


def assemble(
    folder: Path,
    preload: Mapping[str, Iterable[str]],
    studies: Sequence[Study] = (),
    systems: Registry | None = None,
    lexicon: Path | None = None,
) -> None:
    """`preload` lists each hub model's files. Assembling again renews the code, and leaves the storage as it is."""
    systems = systems or load_registry()
    _require_own_folder(folder)
    sources = [_PACKAGE, CHECKPOINTS, *files_to_copy(systems), *filter(None, [systems.file, lexicon])]
    _require_no_overlap(folder, sources)
    read_settings(folder / STORAGE)  # a fault is told here, and not by a Space that fails to start
    try:
        with explained():
            write_file(folder / "README.md", _readme(preload))
            _renew_code_and_weights(folder)
            options = _copy_additions(folder, systems, lexicon)
            write_file(folder / "app.py", _APP.format(arguments=["serve", *options]))
            requirements, licence = _requirements_and_licence()
            if any(system.source.kind == "piper" for system in systems.values()):
                requirements.append("piper-tts")
            write_file(folder / "requirements.txt", "\n".join([*pinned(requirements), ""]))
            write_file(folder / "LICENSE", licence)
            write_file(folder / ".gitignore", f"/{STORAGE}/\n__pycache__/\n")
            _fill_storage(folder / STORAGE, studies)
    except OSError as error:
        raise StudioError(f"{folder} cannot be written ({error}). Check the path and the free space.") from error


def _require_own_folder(folder: Path) -> None:
    readme = folder / "README.md"
    assembled_before = readme.is_file() and _MARKER.encode() in readme.read_bytes()
    if folder.is_dir() and any(folder.iterdir()) and not assembled_before:
        raise StudioError(f"{folder} holds other files. Name a new or empty folder.")


def _require_no_overlap(folder: Path, sources: Iterable[Path]) -> None:
    target = folder.resolve()
    for source in (path.resolve() for path in sources):
        would_be_deleted = any(source.is_relative_to(target / name) for name in RENEWED)
        if would_be_deleted or target.is_relative_to(source):
            raise StudioError(f"{folder} overlaps {source}, which is copied into it. Name another folder.")


def _renew_code_and_weights(folder: Path) -> None:
    for name in RENEWED:
        shutil.rmtree(folder / name, ignore_errors=True)
    left_out = shutil.ignore_patterns("__pycache__", "checkpoints")  # an installed package holds the checkpoints
    shutil.copytree(_PACKAGE, folder / "studio", ignore=left_out)
    shutil.copytree(CHECKPOINTS, folder / "checkpoints", ignore=left_out)


def _copy_additions(folder: Path, systems: Registry, lexicon: Path | None) -> list[str]:
    """Returns the options of `serve` that name the copies."""
    copies = {}
    if systems.file:
        copies["--systems"] = copy_systems(systems, folder / _ADDED / "systems")
    if lexicon:
        copies["--lexicon"] = write_file(folder / _ADDED / f"lexicon{lexicon.suffix}", lexicon.read_bytes())
    return [f"{option}={path.relative_to(folder).as_posix()}" for option, path in copies.items()]


def _fill_storage(storage: Path, studies: Sequence[Study]) -> None:
    stored_secret(storage)
    for study in studies:
        copy = storage / "studies" / study.id
        if not copy.exists():
            shutil.copytree(study.folder, copy)


def _requirements_and_licence() -> tuple[list[str], str]:
    """A checkout has the files themselves; an installed wheel has them in its metadata."""
    checkout = CHECKPOINTS.parent
    if checkout != _PACKAGE:
        lines = (checkout / "requirements.txt").read_text("utf-8").splitlines()
        return lines, (checkout / "LICENSE").read_text("utf-8")
    wheel = metadata.distribution("tts-studio")
    lines = [line for line in wheel.requires or () if "extra ==" not in line]
    return lines, wheel.read_text("licenses/LICENSE") or ""


def _readme(preload: Mapping[str, Iterable[str]]) -> str:
    models = ", ".join(f'"{name} {",".join(files)}"' for name, files in preload.items())
    return f"""---
title: TTS Studio
short_description: Five speech papers side by side, with voice cloning
sdk: gradio
sdk_version: {metadata.version("gradio")}
python_version: "3.12"
app_file: app.py
license: gpl-3.0
preload_from_hub: [{models}]
---
{_MARKER}

Hear text-to-speech systems side by side, clone a voice from a few clips, and take blind listening tests.
Your uploads, voices and takes are yours alone, and are deleted after you leave. Speech in a cloned voice carries a
watermark.
"""
