"""The systems file. It names code and addresses, so only the person who starts the studio supplies one."""

import re
from collections.abc import Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from studio.core.checkpoint import read_checkpoint
from studio.core.errors import StudioError
from studio.core.validation import validated
from studio.core.yamlfile import read_yaml
from studio.systems import arguments
from studio.systems.checkpoints import STYLE_ENCODER, CheckpointSource, helpers_in
from studio.systems.declarations import DECLARATIONS
from studio.systems.endpoint import EndpointSource
from studio.systems.functions import FunctionSource, PipelineSource
from studio.systems.peers import KokoroSource, PiperSource
from studio.systems.protocol import NamedVoice, Settings, Source
from studio.systems.system import System
from studio.systems.vocoders import SPEECH_VOCODER
from studio.text import LANGUAGES

_NAME = re.compile(r"\w[\w.-]{0,59}")  # it becomes a file's name
_SETTINGS = tuple(setting.name for setting in fields(Settings))
# What each kind of entry may have, beside its name, title, summary and settings.
_OPTIONS = {
    "checkpoint": {"vocoder", "style_encoder"},
    "system": {"vocoder", "style_encoder"},
    "python": {"voices", "languages", "timeout", "clones", "weights"},
    "pipeline": {"languages", "timeout"},
    "url": {"voices", "languages", "timeout", "model", "key_from"},
}
_PEER_OPTIONS = {"kokoro": {"voice_folder", "threads"}, "piper": {"model", "threads"}}


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    name: str
    title: Annotated[str, Field(max_length=80)] = ""
    summary: Annotated[str, Field(max_length=300)] = ""

    checkpoint: Path | None = None
    system: str = ""
    python: str = ""
    pipeline: str = ""
    url: str = ""

    voice: str | None = None
    style: str | dict[str, Any] | None = None
    seed: int | None = None
    speed: float | None = None
    steps: int | None = None
    iterations: int | None = None
    prompt: str | None = None
    predictor: str | None = None
    prior_preservation: bool | None = None
    prosody_model: bool | None = None
    stop_step: int | None = None
    ssl_vocoder: str | None = None

    vocoder: Path | None = None
    style_encoder: Path | None = None
    voices: tuple[str, ...] = ()
    languages: tuple[str, ...] = ()
    timeout: Annotated[float, Field(gt=0, le=86_400)] = 60
    clones: bool = False
    weights: Path | None = None
    model: str = ""
    key_from: str = ""
    voice_folder: Path | None = None
    threads: Annotated[int, Field(ge=0, le=1024)] = 0


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid")

    systems: list[dict[str, Any]] = []


def read_entries(file: Path) -> list[dict[str, Any]]:
    settings = read_yaml(file, "systems:")
    try:
        return validated(_File, settings).systems
    except StudioError as error:
        raise StudioError(f"{file.name}: {error}") from error


def system_of(given: Mapping[str, Any], folder: Path, registry: Any) -> System:
    """The system of one entry, to follow those of `registry`. Its paths start from `folder`."""
    try:
        entry = validated(_Entry, {name: value for name, value in given.items() if value is not None})
        name = entry.name.lower()
        if not _NAME.fullmatch(name):
            raise StudioError("a name is up to 60 letters, digits, dots and dashes. Put other text under `title`.")
        if name in list(registry):
            raise StudioError("another system has this name. Give each its own.")
        for option, value in entry:
            if isinstance(value, Path):
                setattr(entry, option, _existing(folder, value))
        base = _base(entry, folder, registry)
        settings = replace(base.settings, **_settings(entry, base.source).given)
    except StudioError as error:
        raise StudioError(f"{given.get('name') or 'An entry'}: {error}") from error
    title = entry.title or (base.title if name == base.name else entry.name)
    details = ", ".join(f"{setting}: {value}" for setting, value in settings.given.items())
    summary = entry.summary or (f"{base.summary} ({details})" if details else base.summary)
    return System(name, base.source, title, summary, base.paper, settings)


def _base(entry: _Entry, folder: Path, registry: Any) -> System:
    """The system before the entry's own name and settings."""
    kinds = [kind for kind in _OPTIONS if getattr(entry, kind)]
    if len(kinds) != 1:
        raise StudioError(f"it needs exactly one of {', '.join(_OPTIONS)}.")
    named = entry.system.lower()
    usable = {"name", "title", "summary", *kinds, *_SETTINGS, *_PEER_OPTIONS.get(named, _OPTIONS[kinds[0]])}
    if idle := sorted(entry.model_fields_set - usable):
        raise StudioError(f"{' and '.join(idle)} would have no effect here. Leave that out.")
    if named == "kokoro":
        return System(named, KokoroSource(entry.voice_folder, entry.threads), "Kokoro", "Kokoro-82M, by hexgrad")
    if named == "piper":
        return System(named, PiperSource(entry.model, entry.threads), "Piper", "VITS, by the Open Home Foundation")
    if named:
        if named not in registry:
            named = arguments.one_of(named, [*registry, *_PEER_OPTIONS], "system")
        base = registry[named]
        return replace(base, source=_with_helpers(base.source, entry), summary=base.title)
    if entry.checkpoint:
        checkpoint = read_checkpoint(entry.checkpoint)
        if checkpoint.kind not in DECLARATIONS:
            raise StudioError(f"{entry.checkpoint} does not speak. Name a checkpoint of {', '.join(DECLARATIONS)}.")
        folders = {checkpoint.language: entry.checkpoint}
        kind = DECLARATIONS[checkpoint.kind]
        source = CheckpointSource(checkpoint.kind, folders, helpers_in(registry.checkpoints), (entry.checkpoint,))
        return System("", _with_helpers(source, entry), "", f"{kind.title} with other weights", kind.paper)
    return _outside(entry, folder)


def _outside(entry: _Entry, folder: Path) -> System:
    source: Source
    if entry.python:
        place, _, function = entry.python.rpartition(":")
        if not (place and function.isidentifier()):
            raise StudioError("`python` names a file and a function in it, such as my_tts.py:speak.")
        module = _existing(folder, Path(place)) if place.endswith(".py") else place
        source = FunctionSource(module, function, folder, entry.timeout, entry.clones, entry.weights)
        summary = "A Python function"
    elif entry.pipeline:
        local = folder / Path(entry.pipeline).expanduser()
        source = PipelineSource(local if local.is_dir() else entry.pipeline, folder, entry.timeout)
        summary = "A transformers pipeline"
    else:
        source = EndpointSource(entry.url, entry.model, entry.key_from, entry.timeout)
        summary = "A speech server"
    if entry.voices:
        source.voices = dict.fromkeys(entry.voices, NamedVoice())
    source.languages = tuple(arguments.one_of(code, LANGUAGES, "language") for code in entry.languages)
    return System("", source, "", summary)


def _with_helpers(source: Source, entry: _Entry) -> Source:
    for option, role, kind in (("vocoder", SPEECH_VOCODER, "vocoder"), ("style_encoder", STYLE_ENCODER, STYLE_ENCODER)):
        path = getattr(entry, option)
        if not path:
            continue
        if not isinstance(source, CheckpointSource) or role not in source.helpers:
            raise StudioError(f"{option} would have no effect on a system of this kind. Leave that out.")
        checkpoint = read_checkpoint(path)
        if checkpoint.kind != kind or checkpoint.settings.get("ssl"):
            wanted = "a vocoder of mels" if kind == "vocoder" else "a style encoder"
            raise StudioError(f"{path} is not {wanted}. Name another folder.")
        source = source.with_helper(role, path)
    return source


def _settings(entry: _Entry, source: Source) -> Settings:
    settings = arguments.checked_settings(**{name: getattr(entry, name) for name in _SETTINGS})
    # Asking a function what it takes would run its file. What it leaves unused is noted on its takes.
    takes = FunctionSource.CAN_TAKE if isinstance(source, FunctionSource) else source.takes
    if idle := sorted(settings.given.keys() - takes - {"speed"}):
        raise StudioError(f"{' and '.join(idle)} would have no effect on a system of this kind. Leave that out.")
    if settings.voice and isinstance(source, CheckpointSource):
        return replace(settings, voice=arguments.one_of(settings.voice, source.voices, "voice"))
    return settings


def _existing(folder: Path, path: Path) -> Path:
    found = folder / path.expanduser()
    if not found.exists():
        raise StudioError(f"{found} does not exist. Paths start from the folder of the systems file.")
    return found
