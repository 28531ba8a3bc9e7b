"""The named endpoints, for `gradio_client` and plain HTTP. docs/api.md describes them."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

import gradio as gr
from gradio import FileData
from pydantic import ConfigDict, ValidationError, validate_call

from studio.audio.subtitles import SUBTITLES, subtitles
from studio.audio.take import Take
from studio.audio.voice import Voice
from studio.core.errors import StudioError
from studio.server.context import AppContext
from studio.server.gradio.components import hide_events
from studio.server.visitors.access import KEY_HEADER
from studio.server.visitors.limits import IN_A_BROWSER, OverLimit
from studio.systems.cast import Cast

# The fields of a take that are sent as they are.
_PLAIN_FIELDS = (
    "model",
    "voice",
    "seed",
    "seconds",
    "compute_seconds",
    "inputs",
    "notes",
    "spans",
    "spoken",
    "weights",
)


class Endpoints:
    """Each public method is an endpoint."""

    def __init__(self, app: AppContext) -> None:
        self._app = app

    def systems(self, request: gr.Request) -> dict[str, dict[str, Any]]:
        """Lists the systems, each with its title, what it takes, its voices and its languages."""
        return {
            name: {
                "title": system.title,
                "takes": sorted(system.takes),
                "voices": list(system.voices),
                "languages": list(system.source.languages),
            }
            for name, system in self._app.systems.items()
        }

    def voices(self, request: gr.Request) -> list[str]:
        """Lists the built-in voices, your own, and those that the owner shows to visitors."""
        return self._app.voice_names(request)

    def speak(
        self,
        request: gr.Request,
        text: str,
        model: str = "",
        voice: str = "",
        style: str = "",
        seed: int = 0,
        speed: float = 1.0,
        lexicon: dict[str, str] | None = None,
        cast: dict[str, str] | None = None,
    ) -> dict[str, Any]:
        """Speaks a text with the named system, or one that can do all that is asked. Returns the take."""
        chosen = self._app.voice(request, voice, model=model)
        voices = self._cast(request, cast, model)
        studio = self._app.visitor(request)
        take = studio.speak(text, model or None, chosen, style or None, seed, speed=speed, lexicon=lexicon, cast=voices)
        return self._take(request, take)

    def compare(
        self,
        request: gr.Request,
        text: str,
        voice: str = "",
        style: str = "",
        seed: int = 0,
        speed: float = 1.0,
        lexicon: dict[str, str] | None = None,
        cast: dict[str, str] | None = None,
    ) -> dict[str, dict[str, Any]]:
        """Speaks a text with every system. Returns a take for each by its name, or else its "error"."""
        chosen = self._app.voice(request, voice)
        voices = self._cast(request, cast)
        studio = self._app.visitor(request)
        takes = studio.compare(text, chosen, style or None, seed, speed=speed, lexicon=lexicon, cast=voices)
        results = {system: self._take(request, take) for system, take in takes.items()}
        for system, error in takes.missing.items():
            results[system] = {"error": _for_programs(self._app.explain(request, error))}
        return results

    def clone(
        self,
        request: gr.Request,
        clips: list[FileData],
        consent: bool,
        name: str = "My voice",
        transcripts: list[str] | None = None,
        steps: int | None = None,
        seed: int = 0,
        keep: Literal["main", "all"] = "main",
    ) -> dict[str, Any]:
        """Clones a voice that you may use; steps=0 is zero-shot. Returns its name, and a file that holds the clips."""
        _require_consent(consent)
        self._app.require_room_for_voice(request)
        paths = [clip.path for clip in clips]
        voice = self._app.visitor(request).adapt(paths, transcripts, steps, name=name, seed=seed, keep=keep)
        return self._keep(request, voice)

    def load_voice(self, request: gr.Request, file: FileData, consent: bool) -> dict[str, Any]:
        """Adds a voice file, which you may use, to your voices. Returns what clone does."""
        _require_consent(consent)
        return self._keep(request, Voice.load(file.path))

    def forget_voice(self, request: gr.Request, name: str) -> list[str]:
        """Deletes one of your voices. Returns those that remain."""
        self._app.forget_voice(request, name)
        return self.voices(request)

    def transcribe(self, request: gr.Request, clip: FileData) -> str:
        """Writes down what a recording says."""
        return self._app.visitor(request).transcribe(clip.path)

    def edit(
        self, request: gr.Request, clip: FileData, text: str, consent: bool, transcript: str = "", seed: int = 0
    ) -> dict[str, Any]:
        """Changes a recording, whose voice you may use, so that it reads as the text. Returns a take."""
        _require_consent(consent)
        return self._take(request, self._app.visitor(request).edit(clip.path, text, transcript or None, seed))

    def resynthesize(
        self, request: gr.Request, clip: FileData, consent: bool, features: str = "ssl", seed: int = 0
    ) -> dict[str, Any]:
        """Rebuilds a recording, whose voice you may use, from "ssl" or "mel" features. Returns a take."""
        _require_consent(consent)
        return self._take(request, self._app.visitor(request).resynthesize(clip.path, features, seed=seed))

    def _cast(self, request: gr.Request, cast: dict[str, str] | None, model: str | None = None) -> Cast:
        return {name: self._app.voice(request, voice, model=model) or "" for name, voice in (cast or {}).items()}

    def _take(self, request: gr.Request, take: Take) -> dict[str, Any]:
        return {
            "audio": self._file(self._app.publish(request, take, f"{take.model}.wav")),
            **{name: getattr(take, name) for name in _PLAIN_FIELDS},
            "style": {axis: asdict(understood) for axis, understood in take.style.items()},
            "words": [asdict(word) for word in take.words],
            "typed": [asdict(word) for word in take.typed],
            "subtitles": _subtitles(take),
        }

    def _keep(self, request: gr.Request, voice: Voice) -> dict[str, Any]:
        name = self._app.keep_voice(request, voice)
        kept = self._app.voice_store.voices(self._app.caller(request))[name]  # it may have been fitted again
        file = self._file(self._app.publish(request, kept, "voice.safetensors"))
        return {"name": name, "file": file, "notes": voice.notes}

    def _file(self, path: Path) -> dict[str, Any]:
        return FileData(path=str(path), url=f"/{self._app.url(path)}", orig_name=path.name).model_dump()


def add_endpoints(app: AppContext, blocks: gr.Blocks) -> None:
    """Call inside `with blocks`. The pages' own events are left out of the API's listing."""
    endpoints = Endpoints(app)
    names = [name for name in vars(Endpoints) if not name.startswith("_")]
    hide_events(blocks, reserved_names=names)
    for name in names:
        gr.api(_checked(app, getattr(endpoints, name)), api_name=name)


def _require_consent(consent: bool) -> None:
    if not consent:
        raise StudioError("Confirm that you may use this voice: pass consent=True.")


def _subtitles(take: Take) -> dict[str, str]:
    """The text of each format's file, by the format's name. A take with no word times has none."""
    if not take.typed:
        return {}
    return {suffix.removeprefix("."): subtitles(take.typed, suffix) for suffix in SUBTITLES}


def _for_programs(message: str) -> str:
    return message.replace(IN_A_BROWSER, f"If this studio is yours, send its secret in the header {KEY_HEADER}.")


def _checked(app: AppContext, endpoint: Callable[..., Any]) -> Callable[..., Any]:
    """Gradio publishes an endpoint's types and does not check them."""
    validated = validate_call(config=ConfigDict(arbitrary_types_allowed=True))(endpoint)

    @functools.wraps(endpoint)
    def call(request: gr.Request, *args: Any) -> Any:
        app.require_page(request, "api")
        try:
            return validated(**inspect.signature(endpoint).bind(request, *args).arguments)
        except OverLimit as error:
            raise OverLimit(_for_programs(str(error))) from error
        except ValidationError as error:
            first = error.errors()[0]
            raise StudioError(f"The argument {first['loc'][0]} is wrong: {first['msg']}. See the API page.") from error

    return call
