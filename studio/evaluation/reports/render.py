"""Sentences spoken by each system into a folder, with a manifest and a page of samples. A run goes on from the last."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2

from studio.audio.files import Recording, write_audio
from studio.audio.take import Take
from studio.audio.voice import Voice
from studio.core.errors import StudioError
from studio.core.files import file_digest, portable_name, prepare_output, sweep_partials, write_file
from studio.core.progress import OnProgress, Progress
from studio.evaluation.folders import Folder
from studio.evaluation.reports.manifest import MANIFEST, RenderedSample, RenderManifest, SystemSamples, read_manifest
from studio.systems import System
from studio.systems.entries import read_entries
from studio.text import language_of

if TYPE_CHECKING:
    from studio.engine.studio import Studio

PAGE = "index.html"
_MOST_FAILURES = 3  # in a row, after which a system is left for the next run
_SAVED_EVERY = 0.01  # of the samples, or each one if they are few: saving the manifest costs more as it grows


@dataclass(frozen=True)
class Maker:
    """Where one column's samples come from."""

    name: str
    column: SystemSamples
    sentences: Sequence[str]  # the names of those that it can say
    request: Callable[[str], object]  # all that decides the sound of a sentence
    make: Callable[[str], Take | Recording]


def from_system(studio: "Studio", system: System, sentences: Mapping[str, str], **asked: Any) -> Maker:
    """`asked` goes to `Studio.speak`."""
    voice = asked.get("voice")
    settings = asked | {"voice": voice.identity if isinstance(voice, Voice) else voice}
    servers = _servers(studio.systems.file, system)

    def request(name: str) -> object:
        text = sentences[name]
        return [text, system.record(language_of(text)), settings, studio.lexicon.entries, servers]

    return Maker(
        name=system.name,
        column=SystemSamples(title=system.title, summary=system.summary, settings=system.settings.given),
        sentences=[name for name, text in sentences.items() if system.speaks(language_of(text))],
        request=request,
        make=lambda name: studio.speak(sentences[name], system.name, **asked),
    )


def _servers(systems_file: Path | None, system: System) -> list[tuple[str, str | None]]:
    """A server has no digest of its weights, so its address and model stand in. They are only ever hashed."""
    entries = read_entries(systems_file) if systems_file else []
    own = [entry for entry in entries if "url" in entry and str(entry["name"]).lower() == system.name]
    return [(entry["url"], entry.get("model")) for entry in own]


def from_folder(folder: Folder) -> Maker:
    return Maker(
        name=folder.name,
        column=SystemSamples(title=folder.name),
        sentences=list(folder.files),
        request=lambda name: file_digest(folder.files[name]),
        make=folder.read,
    )


class Rendering:
    def __init__(self, folder: Path, sentences: Mapping[str, str], title: str | None = None) -> None:
        """Refuses what could not be written, and a folder whose page or audio is someone else's."""
        prepare_output(folder / MANIFEST)
        has_output = (folder / PAGE).exists() or any(folder.glob("*/*.wav"))
        if has_output and not (folder / MANIFEST).exists():
            raise StudioError(f"{folder} has a page or audio that `render` did not make. Name a new folder.")
        _check_distinct(list(sentences), "sentences")
        sweep_partials(folder)
        self.folder = folder
        self.manifest = read_manifest(folder)
        self.manifest.sentences = dict(sentences)
        self.manifest.title = title or self.manifest.title
        self.made = 0
        self.kept = 0
        self._unsaved = 0  # samples made since the manifest was written

    def run(self, makers: Sequence[Maker], progress: OnProgress, **noted: Any) -> list[str]:
        """Gives the failures, each of which costs only its own sample. `noted` is recorded with every take."""
        self._add_columns(makers)
        total = sum(len(maker.sentences) for maker in makers)
        done = 0
        failures = []
        self._save()
        try:
            for maker in makers:
                failures += self._render_column(maker, noted, progress, done, total)
                done += len(maker.sentences)
        finally:
            self._save()
            write_file(self.folder / PAGE, page(self.manifest))
        return failures

    def _add_columns(self, makers: Sequence[Maker]) -> None:
        """Each takes over the samples that earlier runs made under its name."""
        systems = self.manifest.systems
        names = [maker.name for maker in makers]
        earlier = [name for name in systems if name not in names]
        _check_distinct(earlier + names, "systems")
        for maker in makers:
            if maker.name in systems:
                maker.column.clips = systems[maker.name].clips
            systems[maker.name] = maker.column

    def _render_column(
        self, maker: Maker, noted: Mapping[str, Any], progress: OnProgress, done: int, total: int
    ) -> list[str]:
        """Gives its failures. Of the run's `total` samples, `done` come before it."""
        failures = []
        in_a_row = 0
        for place, sentence in enumerate(maker.sentences, 1):
            try:
                self._render(maker, sentence, noted, announce=partial(_report, progress, done + place, total))
                in_a_row = 0
            except StudioError as error:
                failures.append(f"{maker.name}, sentence {sentence}: {error}")
                in_a_row += 1
            if in_a_row == _MOST_FAILURES and place < len(maker.sentences):
                failures.append(f"{maker.name} was not asked for the rest.")
                break
            if self._unsaved > _SAVED_EVERY * total:
                self._save()
        return failures

    def _save(self) -> None:
        write_file(self.folder / MANIFEST, self.manifest.model_dump_json(indent=1))
        self._unsaved = 0

    def _render(self, maker: Maker, sentence: str, noted: Mapping[str, Any], announce: Callable[[str], None]) -> None:
        """Makes a sample, unless an earlier run left it whole from the same request."""
        file = f"{portable_name(maker.name)}/{portable_name(sentence)}.wav"
        path = self.folder / file
        earlier = self.manifest.sample(maker.column, sentence)
        asked = json.dumps(maker.request(sentence), sort_keys=True, default=repr)
        request = hashlib.sha256(asked.encode()).hexdigest()
        if earlier and earlier.request == request and path.is_file() and file_digest(path) == earlier.sha256:
            self.kept += 1
            return
        announce(file)
        sound = maker.make(sentence)
        write_audio(path, sound.audio, sound.sample_rate)
        facts: dict[str, Any] = {}
        if isinstance(sound, Take):
            facts = {name: getattr(sound, name) for name in ("voice", "seed", "weights", "notes")}
            facts |= {name: value for name, value in noted.items() if name in sound.inputs}
        maker.column.clips[sentence] = RenderedSample(
            file=file,
            text=self.manifest.sentences[sentence],
            seconds=round(sound.seconds, 3),
            sample_rate=sound.sample_rate,
            sha256=file_digest(path),
            request=request,
            **facts,
        )
        self.made += 1
        self._unsaved += 1


def page(manifest: RenderManifest) -> str:
    """It needs nothing but the audio beside it."""
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    template = environment.from_string(files(__package__).joinpath("samples.html").read_text(encoding="utf-8"))
    shown = []
    for column in manifest.systems.values():
        samples = {name: sample for name in manifest.sentences if (sample := manifest.sample(column, name))}
        if samples:
            shown.append((column, samples))
    return template.render(title=manifest.title, sentences=manifest.sentences, shown=shown, language_of=language_of)


def _report(progress: OnProgress, place: int, total: int, file: str) -> None:
    progress(Progress((place - 1) / total, f"{place}/{total} {file}"))


def _check_distinct(names: Sequence[str], what: str) -> None:
    """As the names of files, on a disk that ignores case too."""
    seen: dict[str, str] = {}
    for name in names:
        key = portable_name(name).casefold()
        if key in seen:
            raise StudioError(f"The {what} {seen[key]} and {name} would be saved under one name. Rename one.")
        seen[key] = name
