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
RENEWED = ("studio", "checkpoints", "added")  # folders that each assembly makes afresh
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
    readme = folder / "README.md"
    added = folder / RENEWED[2]
    if folder.is_dir() and any(folder.iterdir()) and not (readme.is_file() and _MARKER.encode() in readme.read_bytes()):
        raise StudioError(f"{folder} holds other files. Name a new or empty folder.")
    sources = [_PACKAGE, CHECKPOINTS, *files_to_copy(systems), *filter(None, [systems.file, lexicon])]
    for source in (path.resolve() for path in sources):
        if folder.resolve().is_relative_to(source) or any(source.is_relative_to(folder.resolve() / n) for n in RENEWED):
            raise StudioError(f"{folder} overlaps {source}, which is copied into it. Name another folder.")
    read_settings(folder / STORAGE)  # a fault is told here, and not by a Space that fails to start
    try:
        with explained():
            write_file(readme, _readme(preload))
            for name in RENEWED:
                shutil.rmtree(folder / name, ignore_errors=True)
            for name, source in {"studio": _PACKAGE, "checkpoints": CHECKPOINTS}.items():
                shutil.copytree(source, folder / name, ignore=shutil.ignore_patterns("__pycache__", "checkpoints"))
            options = {
                "--systems": systems.file and copy_systems(systems, added / "systems"),
                "--lexicon": lexicon and write_file(added / f"lexicon{lexicon.suffix}", lexicon.read_bytes()),
            }
            arguments = [f"{name}={path.relative_to(folder).as_posix()}" for name, path in options.items() if path]
            write_file(folder / "app.py", _APP.format(arguments=["serve", *arguments]))
            requirements, licence = _requirements_and_licence()
            requirements += ["piper-tts"] if any(each.source.kind == "piper" for each in systems.values()) else []
            write_file(folder / "requirements.txt", "\n".join([*pinned(requirements), ""]))
            write_file(folder / "LICENSE", licence)
            write_file(folder / ".gitignore", f"/{STORAGE}/\n__pycache__/\n")
            _fill_storage(folder / STORAGE, studies)
    except OSError as error:
        raise StudioError(f"{folder} cannot be written ({error}). Check the path and the free space.") from error


def _fill_storage(storage: Path, studies: Sequence[Study]) -> None:
    stored_secret(storage)
    for study in studies:
        if not (copy := storage / "studies" / study.id).exists():
            shutil.copytree(study.folder, copy)


def _requirements_and_licence() -> tuple[list[str], str]:
    """A checkout has the files themselves; an installed wheel has them in its metadata."""
    if (checkout := CHECKPOINTS.parent) != _PACKAGE:
        lines = (checkout / "requirements.txt").read_text("utf-8").splitlines()
        return lines, (checkout / "LICENSE").read_text("utf-8")
    wheel = metadata.distribution("tts-studio")
    return [line for line in wheel.requires or () if "extra ==" not in line], wheel.read_text("licenses/LICENSE") or ""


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
