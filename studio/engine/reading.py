"""One system's reading of one text: what is common to the papers' models and outside systems."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from studio.audio import Samples
from studio.core.errors import StudioError
from studio.core.progress import OnProgress, Progress
from studio.systems import Registry, Settings, System
from studio.text import Lexicon


@dataclass(frozen=True)
class Casting:
    """How one voice's lines are spoken."""

    settings: Settings
    notes: tuple[str, ...]  # on what was set aside
    gave_way: bool  # another voice speaks than was asked for

    @property
    def seed(self) -> int:
        return self.settings.seed or 0

    @property
    def speed(self) -> float:
        return self.settings.speed or 1.0

    def inputs(self, used: Iterable[str]) -> tuple[str, ...]:
        names = dict.fromkeys([*used, "speed"] if self.speed != 1 else used)
        return tuple(name for name in names if not (name == "voice" and self.gave_way))


@dataclass(frozen=True)
class Reading:
    text: str
    language: str
    lexicon: Lexicon
    asked: Settings
    system: System
    registry: Registry
    progress: OnProgress

    def cast(self, voice: str | None = None) -> Casting:
        """The main voice, or a `voice` that the text's SSML names."""
        asked = self.asked
        notes = []
        if voice and voice != getattr(asked.voice, "name", None):
            try:
                asked = replace(asked, voice=self.registry.voice_named(voice, self.system))
            except StudioError:
                notes.append(f"There is no voice {voice!r}, so the main voice speaks its lines.")
        known = self.registry.voices.get(asked.voice) if isinstance(asked.voice, str) else None
        settings, set_aside = self.system.settle(asked, self.language, known)
        return Casting(settings, (*notes, *set_aside), asked.voice not in (None, settings.voice))

    def report(self, done: int, count: int) -> None:
        self.progress(Progress(done / count, f"{self.system.title}: sentence {done + 1} of {count}"))


def spaced(audio: Samples, rate: int, before: float, after: float) -> Samples:
    """Between two silences, and faded for five milliseconds at each end so that pieces join without a click."""
    ramp = np.linspace(0, 1, min(rate // 200, len(audio)), dtype=np.float32)
    audio[: len(ramp)] *= ramp
    audio[-len(ramp) :] *= ramp[::-1]
    return np.pad(audio, (round(before * rate), round(after * rate)))
