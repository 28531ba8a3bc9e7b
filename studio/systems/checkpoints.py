"""The papers' systems, and any other checkpoint of their kinds."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from studio.core.checkpoint import Checkpoint, joint_digest, read_checkpoint
from studio.core.errors import StudioError
from studio.systems.declarations import DECLARATIONS, Declaration
from studio.systems.protocol import NamedVoice, Source
from studio.systems.system import System
from studio.systems.vocoders import DEFAULT_VOCODER, vocoder_checkpoint

WHISPER = "openai/whisper-base"  # writes the transcripts of users' recordings
STYLE_ENCODER = "pl-tts-style"
PREDICTORS = ("bert", "adaptor", "dictionary")
_PRETRAINED = {"llm": "style", "bert": "bert", "ssl": "ssl"}  # a config's setting, and the part that it names


class CheckpointSource(Source):
    """One kind of model, with a folder for each language that it speaks and one for each of its helpers."""

    declaration: Declaration

    def __init__(
        self, kind: str, folders: Mapping[str, Path], helpers: Mapping[str, Path], paths: tuple[Path, ...] = ()
    ) -> None:
        self.kind = kind
        self.declaration = DECLARATIONS[kind]
        self.takes = self.declaration.takes
        self.folders = folders
        self.languages = tuple(folders)
        self.helpers = {role: helpers[role] for role in self.declaration.helpers}
        self.helpers |= {role: helpers[role] for role in self.declaration.extras if role in helpers}
        self.paths = paths
        self._checkpoints: dict[str, Checkpoint] = {}
        for language, folder in folders.items():
            with suppress(StudioError):  # a damaged checkpoint says so when it is asked to speak
                self._checkpoints[language] = read_checkpoint(folder)
        self.voices = {
            voice.name: NamedVoice(voice.gender, language)
            for language, checkpoint in self._checkpoints.items()
            for voice in checkpoint.voices
        }
        self._digests: dict[str, str] = {}

    def roles(self, language: str) -> dict[str, Path]:
        """The folder of each checkpoint that makes its sound in a language."""
        return {self.kind: self.folders[language], **self.helpers}

    def with_helper(self, role: str, folder: Path) -> "CheckpointSource":
        return CheckpointSource(self.kind, self.folders, self.helpers | {role: folder}, (*self.paths, folder))

    def predictors(self, language: str) -> tuple[str, ...]:
        if language not in self._checkpoints:
            return ()
        return tuple(self._checkpoints[language].settings.get("predictors", self.declaration.predictors))

    def weights(self, language: str) -> str:
        if language not in self._digests:
            self._digests[language] = joint_digest(map(read_checkpoint, self.roles(language).values()))
        return self._digests[language]


def helpers_in(checkpoints: Path) -> dict[str, Path]:
    roles = [role for declared in DECLARATIONS.values() for role in declared.helpers]
    roles += [role for declared in DECLARATIONS.values() for role in declared.extras if (checkpoints / role).is_dir()]
    return {role: checkpoints / role for role in roles}


def built_in_systems(checkpoints: Path) -> Iterator[System]:
    """A model's English checkpoint is the folder of its name, and another language's is `NAME-CODE`."""
    for name, declared in DECLARATIONS.items():
        others = {folder.name[-2:]: folder for folder in sorted(checkpoints.glob(f"{name}-[a-z][a-z]"))}
        source = CheckpointSource(name, {"en": checkpoints / name} | others, helpers_in(checkpoints))
        yield System(name, source, declared.title, declared.summary, declared.paper, built_in=True)


def with_other_readers(system: System, checkpoints: Path) -> Iterator[System]:
    """A built-in system with each style encoder that stands beside its own: `pl-tts-style-bert` gives `pl-tts-bert`."""
    source = system.source
    if system.built_in and isinstance(source, CheckpointSource) and STYLE_ENCODER in source.helpers:
        for folder in sorted(checkpoints.glob(f"{STYLE_ENCODER}-*")):
            reader = folder.name.removeprefix(f"{STYLE_ENCODER}-")
            yield replace(
                system,
                name=f"{system.name}-{reader}",
                title=variant_title(system, reader),
                summary=f"{system.title} with another reader of styles",
                source=source.with_helper(STYLE_ENCODER, folder),
            )


def variant_title(system: System, variant: str) -> str:
    return f"{system.title} ({'BERT' if variant == 'bert' else variant})"


def pretrained_parts(checkpoints: Path, systems: Iterable[System]) -> dict[str, str]:
    """The hub name or folder of each pretrained part. A second one in a role is listed with its checkpoint's name."""
    folders = [checkpoints / vocoder_checkpoint(DEFAULT_VOCODER, "ssl")]
    for system in systems:
        if isinstance(system.source, CheckpointSource):
            folders += [*system.source.folders.values(), *system.source.helpers.values()]
    parts = {"transcripts": WHISPER}
    for folder in dict.fromkeys(folders):
        settings = read_checkpoint(folder).settings
        for setting, role in _PRETRAINED.items():
            name = settings.get(setting)
            if not name:
                continue
            if role not in parts:
                parts[role] = name
            elif parts[role] != name:
                parts[f"{role} of {folder.name}"] = name
    return parts
