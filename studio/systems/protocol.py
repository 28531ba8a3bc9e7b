"""The protocol: text as typed in, samples and their rate out, and a statement of what else is taken."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from types import MappingProxyType
from typing import Any

from studio.audio.voice import Voice
from studio.systems.declarations import Declaration


@dataclass(frozen=True)
class Settings:
    """What can be asked for beside the text. None leaves it to the system."""

    voice: str | Voice | None = None
    style: str | None = None
    seed: int | None = None
    speed: float | None = None
    steps: int | None = None
    iterations: int | None = None
    prompt: str | None = None
    predictor: str | None = None
    # The switches, each of which lets a paper's idea be heard with and without.
    prior_preservation: bool | None = None
    prosody_model: bool | None = None
    stop_step: int | None = None
    ssl_vocoder: str | None = None

    @property
    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    @property
    def without_defaults(self) -> "Settings":
        """A seed of 0 and a speed of 1 count as not given."""
        return replace(self, seed=self.seed or None, speed=None if self.speed == 1 else self.speed)


@dataclass(frozen=True)
class NamedVoice:
    gender: str = ""  # "female" or "male", where it is known
    language: str = ""


class Source:
    """What stands behind a system's name, and says what it takes."""

    kind = "python"
    declaration: Declaration | None = None  # of the papers' models
    takes: frozenset[str] = frozenset()  # fields of `Settings`, and "clone" if the voice may be a cloned one
    voices: Mapping[str, NamedVoice] = MappingProxyType({})  # the default first; with none, any name is passed on
    languages: tuple[str, ...] = ()  # with none, it is given every text
    paths: tuple[Path, ...] = ()  # the files and folders that its entry names

    def predictors(self, language: str) -> tuple[str, ...]:
        """The ways in which it can predict prosody, the default first."""
        return ()

    def weights(self, language: str) -> str:
        """A SHA-256 of what makes the sound, or nothing if that cannot be known."""
        return ""


class OutsideSource(Source, ABC):
    """Someone else's system. One that takes "phonemes" is given a sentence at a time, as the studio reads it."""

    longest: int | None = None  # characters in one call

    def load(self) -> None:
        """Gets ready to speak, or raises the reason why it cannot."""

    @abstractmethod
    def speak(self, text: str, **inputs: Any) -> tuple[Any, int]:
        """Samples and their rate. `inputs` has what `takes` names; a voice or a style may be None."""
