"""The systems of one studio, by name, and the one rule that picks among them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from studio.core.errors import StudioError
from studio.core.paths import CHECKPOINTS
from studio.systems.arguments import one_of
from studio.systems.checkpoints import built_in_systems, variant_title, with_other_readers
from studio.systems.protocol import NamedVoice, Settings
from studio.systems.system import System


class Registry(Mapping[str, System]):
    """It lists its systems in order. `NAME-VARIANT` also finds one with another predictor or reader of styles."""

    def __init__(self, systems: Iterable[System], checkpoints: Path = CHECKPOINTS, file: Path | None = None) -> None:
        self.checkpoints = checkpoints
        self.file = file
        self._listed = {system.name: system for system in systems}
        self._variants = {
            variant.name: variant
            for system in self.values()
            for variant in (*_variants(system), *with_other_readers(system, checkpoints))
        }
        self.voices: dict[str, NamedVoice] = {}  # of all the systems, the default first
        for system in self.values():
            self.voices |= {name: voice for name, voice in system.voices.items() if name not in self.voices}

    def __getitem__(self, name: str) -> System:
        return self._listed.get(name) or self._variants[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._listed)

    def __len__(self) -> int:
        return len(self._listed)

    def named(self, name: object) -> System:
        if isinstance(name, str) and name in self:
            return self[name]
        return self[one_of(name, self._listed, "model")]

    def extended(self, entries: Iterable[Mapping[str, Any]], folder: Path = Path()) -> "Registry":
        """With more systems, as a systems file in `folder` lists them. Entries run code: never pass a visitor's."""
        from studio.systems.entries import system_of

        registry = self
        for entry in entries:
            system = system_of(entry, folder.absolute(), registry)
            registry = Registry([*registry.values(), system], self.checkpoints, self.file)
        return registry

    def voice_named(self, name: str, system: System | None = None) -> str:
        """A voice that some system has. A system that lists none may be asked for any."""
        if name in self.voices:
            return name
        if system:
            takes_any_voice = not system.voices and "voice" in system.takes
            if takes_any_voice or name == system.settings.voice:
                return name
        return one_of(name, self.voices, "voice")

    def choose(self, asked: Settings, language: str = "en") -> System:
        """The first system that can do all that is asked, or else the one that leaves out least.

        An added system is picked only for a voice of its own.
        """
        with_the_voice = [system for system in self.values() if system.has_voice(asked.voice, language)]
        candidates = [system for system in self.values() if system.built_in]
        if not any(system.built_in for system in with_the_voice):
            candidates += with_the_voice
        return min(candidates or self.values(), key=lambda system: system.shortfall(asked, language))

    def lineup(self, language: str, names: Iterable[str] | None = None) -> list[System]:
        """What a comparison shows. Where a dictionary gives the language's accents, every predictor has a place."""
        shown = {}
        for system in map(self.named, self if names is None else names):
            shown[system.name] = system
            predictors = system.source.predictors(language)
            if "dictionary" in predictors and not system.settings.predictor:
                for predictor in predictors[1:]:
                    variant = f"{system.name}-{predictor}"
                    shown[variant] = self[variant]
        return list(shown.values())


def _variants(system: System) -> Iterator[System]:
    """The system set to each of its predictors, unless it is set to one already."""
    if system.settings.predictor:
        return
    for language in system.source.languages:
        for predictor in system.source.predictors(language):
            yield replace(
                system,
                name=f"{system.name}-{predictor}",
                title=variant_title(system, predictor),
                settings=replace(system.settings, predictor=predictor),
            )


def load_registry(
    systems: str | PathLike[str] | Registry | None = None, checkpoints: str | PathLike[str] | None = None
) -> Registry:
    """The built-in systems, then those of a systems file. Nothing is loaded or run until a system is asked about."""
    if isinstance(systems, Registry):
        if checkpoints and Path(checkpoints) != systems.checkpoints:
            raise StudioError("A registry has its own checkpoints. Give the folder to `load_registry` instead.")
        return systems
    folder = Path(checkpoints or CHECKPOINTS)
    if systems is None:
        return Registry(built_in_systems(folder), folder)
    if not isinstance(systems, str | PathLike):
        raise StudioError(f"The systems must be the path of a systems file, not a {type(systems).__name__}.")
    from studio.systems.entries import read_entries

    file = Path(systems).absolute()
    entries = read_entries(file)
    try:
        return Registry(built_in_systems(folder), folder, file).extended(entries, file.parent)
    except StudioError as error:
        raise StudioError(f"{file.name}: {error}") from error
