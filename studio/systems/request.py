"""The request: one text for one system. It is made once, and goes as it is to whatever speaks."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from studio.audio.voice import Voice
from studio.core.errors import StudioError
from studio.core.progress import Progress
from studio.systems.arguments import checked_settings
from studio.systems.cast import Cast, checked_cast, needs, notes_on_cast, voice_of_name
from studio.systems.protocol import Settings
from studio.systems.registry import Registry
from studio.systems.system import System
from studio.text import LONGEST_CHUNK, Chunk, Lexicon, language_of, prepare
from studio.text.script import Role


@dataclass(frozen=True, eq=False)
class Request:
    text: str
    language: str
    lexicon: Lexicon
    system: System
    asked: Settings  # by the caller; `settings` has what the system makes of them
    registry: Registry
    cast: Cast
    cast_notes: tuple[str, ...]
    unknown_voice: str | None = None  # one that the text names for some of its lines, and that no system has

    @classmethod
    def make(
        cls,
        registry: Registry,
        text: str,
        model: str | None,
        asked: Settings,
        lexicon: Lexicon,
        cast: Cast | None = None,
    ) -> "Request":
        """With no model named, it is for the first system that can do all that is asked."""
        system = registry.named(model) if model else None
        cast = checked_cast(cast, registry, system)
        language = language_of(text, cast)
        asked = asked.without_defaults
        if isinstance(asked.voice, str):
            asked = replace(asked, voice=registry.voice_named(asked.voice, system))
        needed = needs(text, asked, cast)
        system = system or registry.choose(needed, language)
        return cls(text, language, lexicon, system, asked, registry, cast, notes_on_cast(text, cast))

    def chunks(self, longest: int = LONGEST_CHUNK) -> list[Chunk]:
        return prepare(self.text, self.language, longest, self.lexicon, self.cast)

    def in_role(self, role: Role) -> "Request":
        """The request for a dialogue's turn, or for the words in an SSML voice tag."""
        voiced = self._in_voice(role.voice)
        if not role.direction:
            return voiced
        return replace(voiced, asked=replace(voiced.asked, style=checked_settings(style=role.direction).style))

    def _in_voice(self, name: str | None) -> "Request":
        """A name is looked for in the cast, and then among the voices. None is the main voice."""
        if name and (voice := voice_of_name(self.cast, name)):
            return replace(self, asked=replace(self.asked, voice=voice))
        is_main_clone = isinstance(self.asked.voice, Voice) and name == self.asked.voice.name
        if not name or is_main_clone:
            return self
        try:
            return replace(self, asked=replace(self.asked, voice=self.registry.voice_named(name, self.system)))
        except StudioError:
            return replace(self, unknown_voice=name)

    @cached_property
    def _settled(self) -> tuple[Settings, list[str]]:
        """Worked out on first use, since an outside system must be loaded before it can say what it takes."""
        named = self.registry.voices.get(self.asked.voice) if isinstance(self.asked.voice, str) else None
        return self.system.settle(self.asked, self.language, named)

    @property
    def settings(self) -> Settings:
        """What the system speaks with: its own settings, and as much as it can take of what was asked."""
        return self._settled[0]

    @property
    def notes(self) -> tuple[str, ...]:
        """A sentence on each thing that was asked and is not done."""
        notes = [*self.cast_notes, *self._settled[1]]
        if self.unknown_voice:
            return f"There is no voice {self.unknown_voice!r}, so the main voice speaks its lines.", *notes
        return tuple(notes)

    @property
    def voice(self) -> str | Voice:
        """Who speaks. It is empty if that is left to an outside system."""
        return self.settings.voice or ""

    @property
    def voice_name(self) -> str:
        return self.voice if isinstance(self.voice, str) else self.voice.name

    @property
    def seed(self) -> int:
        return self.settings.seed or 0

    @property
    def speed(self) -> float:
        return self.settings.speed or 1.0

    def inputs(self, used: Iterable[str]) -> tuple[str, ...]:
        """A take's `inputs`, from those that its model used. A voice that stood in for another is not among them."""
        names = list(used)
        if self.speed != 1:
            names.append("speed")
        if "voice" in names and self.asked.voice not in (None, self.settings.voice):
            names.remove("voice")
        return tuple(names)

    def progress(self, done: int, count: int) -> Progress:
        return Progress(done / count, f"{self.system.title}: sentence {done + 1} of {count}")
