"""The cast: a voice for each name in a dialogue, or in SSML's voice tags."""

from collections.abc import Mapping
from dataclasses import replace

from studio.audio.voice import MAX_NAME, Voice
from studio.core.errors import StudioError
from studio.systems.arguments import checked_settings, short_text
from studio.systems.protocol import Settings
from studio.systems.registry import Registry
from studio.systems.system import System
from studio.text.dialogue import name_key, speakers, turns

type Cast = Mapping[str, str | Voice]


def checked_cast(cast: object, registry: Registry, system: System | None = None) -> Cast:
    """With each voice as the registry spells it."""
    if cast is None:
        return {}
    if not isinstance(cast, Mapping):
        raise StudioError(f'The cast must be a mapping such as {{"Anna": "bella"}}, not a {type(cast).__name__}.')
    checked: dict[str, str | Voice] = {}
    keys = set()
    for written, voice in cast.items():
        name = short_text(written, "A name in the cast", MAX_NAME)
        if not name:
            raise StudioError("A name in the cast is empty. Write it as it stands in the text.")
        if name_key(name) in keys:
            raise StudioError(f"The cast has {name} twice, since names match in any case. Keep one.")
        keys.add(name_key(name))
        voice = checked_settings(voice).voice
        if not voice:
            raise StudioError(f"The cast gives {name} no voice. Give one, or leave the name out.")
        checked[name] = voice if isinstance(voice, Voice) else registry.voice_named(voice, system)
    return checked


def voice_of_name(cast: Cast, name: str) -> str | Voice | None:
    return next((voice for each, voice in cast.items() if name_key(each) == name_key(name)), None)


def present(cast: Cast, text: str) -> Cast:
    """Those of the cast who have lines in the text."""
    keys = set(map(name_key, speakers(text, cast))) if cast else set()
    return {name: voice for name, voice in cast.items() if name_key(name) in keys}


def notes_on_cast(text: str, cast: Cast) -> tuple[str, ...]:
    speaking = present(cast, text)
    absent = [name for name in cast if name not in speaking]
    if not absent:
        return ()
    return (f"The text has no line for {', '.join(absent)}. A turn starts a line, as in “{absent[0]}: Hello.”",)


def leading_voice(voice: str | Voice | None, cast: Cast) -> str | Voice | None:
    """The one that decides which system speaks: a clone if there is any, since fewer systems take those."""
    voices = [each for each in (voice, *cast.values()) if each]
    clones = [each for each in voices if isinstance(each, Voice)]
    return next(iter(clones or voices), None)


def directions(text: str, cast: Cast) -> list[str]:
    """Those of the text's turns, each checked as a style."""
    found = []
    for role in dict.fromkeys(turn.role for turn in turns(text, cast)):
        try:
            found.append(checked_settings(style=role.direction).style)
        except StudioError as error:
            raise StudioError(f"A direction for {role.voice} cannot be followed. {error}") from error
    return [direction for direction in found if direction]


def needs(text: str, asked: Settings, cast: Cast) -> Settings:
    """What a system must take to speak every turn."""
    first_direction = next(iter(directions(text, cast)), None)
    return replace(asked, voice=leading_voice(asked.voice, cast), style=asked.style or first_direction)
