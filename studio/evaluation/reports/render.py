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
from studio.evaluation.reports.manifest import MANIFEST, Column, Manifest, Sample, read_manifest
from studio.systems import System
from studio.systems.entries import read_entries
from studio.text import language_of

if TYPE_CHECKING:
    from studio.engine.studio import Studio

PAGE = "index.html"
_PATIENCE = 3  # failures in a row, after which a system is left for the next run
_SAVED_EVERY = 0.01  # of the samples, or each one if they are few: saving the manifest costs more as it grows


@dataclass(frozen=True)
class Maker:
    """Where one column's samples come from."""

    name: str
    column: Column
    sentences: Sequence[str]  # the names of those that it can say
    request: Callable[[str], object]  # all that decides the sound of a sentence
    make: Callable[[str], Take | Recording]


def from_system(studio: "Studio", system: System, sentences: Mapping[str, str], **asked: Any) -> Maker:
    """`asked` goes to `Studio.speak`."""
    voice = asked.get("voice")
    file = studio.systems.file
    # A server has no digest of its weights, so its address and model stand in. They are only ever hashed.
    entries = [entry for entry in read_entries(file) if "url" in entry] if file else []
    served = [(entry["url"], entry.get("model")) for entry in entries if str(entry["name"]).lower() == system.name]
    shared = [asked | {"voice": voice.identity if isinstance(voice, Voice) else voice}, studio.lexicon.entries, served]
    return Maker(
        system.name,
        Column(title=system.title, summary=system.summary, settings=system.settings.given),
        [name for name, text in sentences.items() if system.speaks(language_of(text))],
        lambda name: [sentences[name], system.record(language_of(sentences[name])), *shared],
        lambda name: studio.speak(sentences[name], system.name, **asked),
    )


def from_folder(folder: Folder) -> Maker:
    column = Column(title=folder.name)
    return Maker(folder.name, column, list(folder.files), lambda name: file_digest(folder.files[name]), folder.read)


class Rendering:
    def __init__(self, folder: Path, sentences: Mapping[str, str], title: str | None = None) -> None:
        """Refuses what could not be written, and a folder whose page or audio is someone else's."""
        prepare_output(folder / MANIFEST)
        if not (folder / MANIFEST).exists() and ((folder / PAGE).exists() or any(folder.glob("*/*.wav"))):
            raise StudioError(f"{folder} has a page or audio that `render` did not make. Name a new folder.")
        _distinct(list(sentences), "sentences")
        sweep_partials(folder)
        self.folder = folder
        self.manifest = read_manifest(folder)
        self.manifest.sentences = dict(sentences)
        self.manifest.title = title or self.manifest.title
        self.made = self.kept = 0

    def run(self, makers: Sequence[Maker], progress: OnProgress, **noted: Any) -> list[str]:
        """Gives the failures, each of which costs only its own sample. `noted` is recorded with every take."""
        systems = self.manifest.systems
        _distinct([*(systems.keys() - {maker.name for maker in makers}), *(maker.name for maker in makers)], "systems")
        for maker in makers:
            maker.column.clips = systems.get(maker.name, maker.column).clips
            systems[maker.name] = maker.column
        total = sum(len(maker.sentences) for maker in makers)
        done = 0
        unsaved = 0
        failures = []
        self._save()
        try:
            for maker in makers:
                failed = 0
                for place, sentence in enumerate(maker.sentences, 1):
                    try:
                        unsaved += self._render(maker, sentence, noted, partial(_report, progress, done + place, total))
                        failed = 0
                    except StudioError as error:
                        failures.append(f"{maker.name}, sentence {sentence}: {error}")
                        if (failed := failed + 1) == _PATIENCE and place < len(maker.sentences):
                            failures.append(f"{maker.name} was not asked for the rest.")
                            break
                    if unsaved > _SAVED_EVERY * total:
                        self._save()
                        unsaved = 0
                done += len(maker.sentences)
        finally:
            self._save()
            write_file(self.folder / PAGE, page(self.manifest))
        return failures

    def _save(self) -> None:
        write_file(self.folder / MANIFEST, self.manifest.model_dump_json(indent=1))

    def _render(self, maker: Maker, sentence: str, noted: Mapping[str, Any], announce: Callable[[str], None]) -> bool:
        """Whether the sample had to be made."""
        file = f"{portable_name(maker.name)}/{portable_name(sentence)}.wav"
        path = self.folder / file
        earlier = self.manifest.sample(maker.column, sentence)
        request = hashlib.sha256(json.dumps(maker.request(sentence), sort_keys=True, default=repr).encode()).hexdigest()
        if earlier and earlier.request == request and path.is_file() and file_digest(path) == earlier.sha256:
            self.kept += 1
            return False
        announce(file)
        sound = maker.make(sentence)
        write_audio(path, sound.audio, sound.sample_rate)
        facts: dict[str, Any] = {}
        if isinstance(sound, Take):
            facts = {name: getattr(sound, name) for name in ("voice", "seed", "weights", "notes")}
            facts |= {name: value for name, value in noted.items() if name in sound.inputs}
        maker.column.clips[sentence] = Sample(
            file=file,
            text=self.manifest.sentences[sentence],
            seconds=round(sound.seconds, 3),
            sample_rate=sound.sample_rate,
            sha256=file_digest(path),
            request=request,
            **facts,
        )
        self.made += 1
        return True


def page(manifest: Manifest) -> str:
    """It needs nothing but the audio beside it."""
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    template = environment.from_string(files(__package__).joinpath("samples.html").read_text(encoding="utf-8"))
    shown = [
        (column, samples)
        for column in manifest.systems.values()
        if (samples := {name: found for name in manifest.sentences if (found := manifest.sample(column, name))})
    ]
    return template.render(title=manifest.title, sentences=manifest.sentences, shown=shown, language_of=language_of)


def _report(progress: OnProgress, place: int, total: int, file: str) -> None:
    progress(Progress((place - 1) / total, f"{place}/{total} {file}"))


def _distinct(names: Sequence[str], what: str) -> None:
    """As the names of files, on a disk that ignores case too."""
    seen: dict[str, str] = {}
    for name in names:
        if (key := portable_name(name).casefold()) in seen:
            raise StudioError(f"The {what} {seen[key]} and {name} would be saved under one name. Rename one.")
        seen[key] = name
