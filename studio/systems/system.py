"""A system: a source under a name, and what becomes of a request that it cannot meet in full."""

from dataclasses import dataclass, field, replace
from typing import Any

from studio.audio.voice import Voice
from studio.core.errors import StudioError
from studio.systems.protocol import NamedVoice, Settings, Source
from studio.text import get_language

# A comparison passes these to every system alike, so a system's own values for them override the call's.
# Its other settings are only defaults.
_FIXED = ("voice", "style", "seed", "speed")
CLONED_LANGUAGE = "en"  # of the clips that voices are cloned from


class LanguageNotSpoken(StudioError):
    """The text is in a language that the system never had. Nothing went wrong, so it is shown calmly."""


class SystemFailed(StudioError):
    """An outside system broke, hung or returned something that is not sound. The caller's input is not at fault."""


@dataclass(frozen=True, eq=False)
class System:
    name: str
    source: Source
    title: str
    summary: str = ""
    paper: str = ""
    settings: Settings = field(default_factory=Settings)
    built_in: bool = False

    @property
    def takes(self) -> frozenset[str]:
        """What a call can choose. Any system's speech can be made faster or slower."""
        takes = set(self.source.takes)
        takes.add("speed")
        takes.discard("phonemes")  # the studio gives those, and not the caller
        takes -= self.settings.given.keys() & _FIXED
        if self.settings.voice is not None:
            takes.discard("clone")
        return frozenset(takes)

    @property
    def voices(self) -> dict[str, NamedVoice]:
        """Those that a call can choose by name."""
        return {} if self.settings.voice else dict(self.source.voices)

    @property
    def language(self) -> str:
        """Its first."""
        return next(iter(self.source.languages), "en")

    def speaks(self, language: str) -> bool:
        return language in (self.source.languages or (language,))

    def has_voice(self, voice: str | Voice | None, language: str) -> bool:
        if isinstance(voice, Voice):
            return "clone" in self.takes
        return voice in self.voices and self.voices[str(voice)].language in ("", language)

    def shortfall(self, asked: Settings, language: str) -> tuple[bool, bool, bool, int]:
        """How much of what is asked it would leave out. The language counts for most, then the voice and the style."""
        unmet = asked.given.keys() - self.takes
        return not self.speaks(language), not self.has_voice(asked.voice, language), "style" in unmet, len(unmet)

    def weights(self, language: str | None = None) -> str:
        """The digest that its takes carry, in its first language unless another is named."""
        self.require(language := language or self.language)
        return self.source.weights(language)

    def record(self, language: str | None = None) -> dict[str, Any]:
        """How it is set up, for a study or a manifest. It holds no path, address or key."""
        return {"system": self.name, "kind": self.source.kind, **self.settings.given, "weights": self.weights(language)}

    def require(self, language: str) -> None:
        if not self.speaks(language):
            raise LanguageNotSpoken(f"{self.title} does not speak {get_language(language).name}.")

    def settle(self, asked: Settings, language: str, named: NamedVoice | None = None) -> tuple[Settings, list[str]]:
        """The settings that it speaks with, and a note on each that was set aside. `named` is the asked voice."""
        settled = self.settings.given
        notes = []
        for name, value in asked.given.items():
            if name == "voice":
                continue
            if name in self.takes:
                settled[name] = value
            elif name not in settled:
                notes.append(f"{self.title} takes no {name}, so that is not used.")
            elif settled[name] != value:
                notes.append(f"{self.title} keeps its own {name}: {settled[name]}.")
        predictors = self.source.predictors(language)
        if predictors and settled.get("predictor") not in predictors:
            if "predictor" in settled:
                lack = f"{self.title} has no {settled['predictor']} predictor for {get_language(language).name}"
                notes.append(f"{lack}, so {predictors[0]} is used.")
            settled["predictor"] = predictors[0]
        voice, reason = self._voice(asked.voice, language, named or NamedVoice())
        if reason:
            outcome = f"{voice} speaks" if voice else "it speaks in its own"
            notes.append(f"{reason}, so {outcome}.")
        if "prior_preservation" in settled and not (isinstance(voice, Voice) and voice.steps):
            notes.append("Prior preservation changes only a cloned voice that is fine-tuned.")
        return replace(Settings(**settled), voice=voice), notes

    def _voice(self, asked: str | Voice | None, language: str, named: NamedVoice) -> tuple[str | Voice | None, str]:
        """Who speaks and, if it is another than was asked for, why."""
        voices = self.source.voices
        own = self.settings.voice
        wanted = own or asked
        reason = f"{self.title} keeps its own voice" if own and asked not in (None, own) else ""
        if isinstance(wanted, Voice):
            if "clone" not in self.takes:
                reason = f"{self.title} cannot use a cloned voice"
            elif language != CLONED_LANGUAGE and self.source.languages:
                reason = f"A cloned voice does not speak {get_language(language).name}"
            else:
                return wanted, ""
        elif wanted:
            named = voices.get(wanted, named)
            if "voice" not in self.source.takes:
                reason = f"{self.title} takes no voice"
            elif voices and named.language not in ("", language):
                reason = f"The voice {wanted} does not speak {get_language(language).name}"
            elif own or wanted in voices or not voices:
                return wanted, reason
            else:
                reason = f"{self.title} does not have the voice {wanted}"
        speaking = [name for name, voice in voices.items() if voice.language in ("", language)]
        alike = [name for name in speaking if voices[name].gender == named.gender]
        return next(iter(alike or speaking), None), reason
