"""OpenAI's speech endpoint, so that any program written for it can call the studio. docs/api.md describes it."""

import base64
import json
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain
from typing import Annotated, Any, Literal
from urllib.parse import quote

import anyio
import numpy as np
from pydantic import BaseModel, Field, ValidationError, field_validator, model_validator
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import BaseRoute, Mount, Route

from studio.audio.take import Take
from studio.audio.voice import Voice
from studio.core.errors import StudioError
from studio.server.api.chat import is_one_sentence, is_wordless, readable
from studio.server.api.encoding import FORMATS, RATE, Format, encoded
from studio.server.context import AppContext
from studio.server.failures import is_servers_fault
from studio.server.visitors.access import Caller
from studio.server.visitors.limits import IN_A_BROWSER, Busy, Closed, OverLimit
from studio.systems import System
from studio.systems.arguments import MAX_SPEED, MIN_SPEED

STOCK_MODELS = ("tts-1", "tts-1-hd", "gpt-4o-mini-tts")  # each leaves the choice of a system to the studio
STOCK_VOICES = {
    "alloy": "heart",
    "ash": "fenrir",
    "ballad": "george",
    "cedar": "michael",
    "coral": "bella",
    "echo": "puck",
    "fable": "emma",
    "marin": "heart",
    "nova": "sarah",
    "onyx": "michael",
    "sage": "sarah",
    "shimmer": "bella",
    "verse": "puck",
}
_THREADS = 100  # a waiting call holds one, and Starlette's own few are needed for files and listeners
_RETRY_SECONDS = 5
_LONGEST_NOTES = 4_000  # bytes; proxies refuse long headers
_SILENCE_SECONDS = 0.25
_AS_THE_KEY = "If this studio is yours, use its secret as the API key."
_MODEL_DATE = re.compile(r"-\d{4}-\d\d-\d\d$")  # as in gpt-4o-mini-tts-2025-12-15
_ERROR_CODES = {404: "model_not_found", 429: "rate_limit_exceeded"}
_Answer = Callable[[Request, Caller], Awaitable[Response]]


class _SpeechRequest(BaseModel):
    """Unknown fields are passed over, since clients made for other servers send their own."""

    model: str
    input: Annotated[str, Field(min_length=1, max_length=4096)]
    voice: str
    instructions: str | None = None
    response_format: Literal["mp3", "opus", "aac", "flac", "wav", "pcm"] = "mp3"
    speed: Annotated[float, Field(ge=MIN_SPEED, le=MAX_SPEED)] = 1.0
    stream_format: Literal["audio", "sse"] = "audio"

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, body: Any) -> Any:
        """Many clients send null for a field that was left unset."""
        if not isinstance(body, dict):
            return body
        return {name: value for name, value in body.items() if value is not None}

    @field_validator("voice", mode="before")
    @classmethod
    def _by_id(cls, voice: Any) -> Any:
        return voice.get("id") if isinstance(voice, dict) else voice


@dataclass(frozen=True)
class _BegunSpeech:
    """Its first take is made before anything is sent, so that a refusal can still have its status."""

    first: Take
    rest: Generator[Take, None, None]
    audio_format: Format


class _WrongParameter(StudioError):
    def __init__(self, message: str, parameter: str | None, status: int = 400) -> None:
        super().__init__(message)
        self.parameter = parameter
        self.status = status


class OpenAIEndpoints:
    def __init__(self, app: AppContext) -> None:
        self._app = app
        self._threads = anyio.CapacityLimiter(_THREADS)

    def routes(self) -> list[BaseRoute]:
        """Open WebUI sends no key when it asks for the voices, so the owner has a second base URL that holds one."""
        routes = [
            Route("/audio/speech", self._answering(self._speech), methods=["POST"]),
            Route("/audio/voices", self._answering(self._voices)),
            Route("/audio/models", self._answering(self._audio_models)),
            Route("/models", self._answering(self._models)),
            Route("/base_url", self._answering(self._base_url)),
        ]
        return [Mount("/v1", routes=routes), Mount("/own/{listing_key}/v1", routes=routes)]

    def _answering(self, answer: _Answer) -> Callable[[Request], Awaitable[Response]]:
        """A route that admits its caller, and puts any refusal in OpenAI's form."""

        async def route(request: Request) -> Response:
            caller = self._app.auth.identify_program(request)
            try:
                self._app.host.count_request(caller)
                lists_with_key = answer != self._speech and self._has_listing_key(request)
                if not lists_with_key:
                    self._app.require_page(caller, "api")
                return await answer(request, caller)
            except HTTPException as refusal:
                return _response(refusal.status_code, refusal.detail)
            except Exception as error:
                return self._refusal(caller, error)

        return route

    def _has_listing_key(self, request: Request) -> bool:
        return self._app.auth.is_listing_key(request.path_params.get("listing_key", ""))

    async def _base_url(self, request: Request, caller: Caller) -> Response:
        if not caller.owner:
            raise Closed("Only the owner has a base URL that lists their voices.")
        return JSONResponse({"base_url": f"{request.base_url}own/{self._app.auth.listing_key}/v1"})

    async def _voices(self, request: Request, caller: Caller) -> Response:
        if self._has_listing_key(request):  # with a visit of its own, so that the caller's voices are not adopted
            caller = Caller(self._app.visits.get(None), caller.address, owner=True)
        names = await anyio.to_thread.run_sync(self._app.voice_names, caller, limiter=self._threads)
        return JSONResponse({"voices": [{"id": name, "name": name} for name in names]})

    async def _audio_models(self, request: Request, caller: Caller) -> Response:
        return JSONResponse({"models": [{"id": name, "name": title} for name, title in self._titles().items()]})

    async def _models(self, request: Request, caller: Caller) -> Response:
        models = [{"id": name, "object": "model", "created": 0, "owned_by": "tts-studio"} for name in self._titles()]
        return JSONResponse({"object": "list", "data": models})

    def _titles(self) -> dict[str, str]:
        titles = {name: system.title for name, system in self._app.systems.items()}
        return titles | {name: name for name in STOCK_MODELS if name not in titles}

    async def _speech(self, request: Request, caller: Caller) -> Response:
        speech = _parsed(await request.body())
        begun = await anyio.to_thread.run_sync(self._begin, caller, speech, limiter=self._threads)
        body = encoded(chain([begun.first], begun.rest), begun.audio_format)
        media_type = begun.audio_format.media_type
        if speech.stream_format == "sse":
            body = self._events(caller, body)
            media_type = "text/event-stream"
        return StreamingResponse(self._sent(body, begun.rest), headers=_headers(begun.first), media_type=media_type)

    def _begin(self, caller: Caller, speech: _SpeechRequest) -> _BegunSpeech:
        system = self._system(speech.model)
        model = system.name if system else None
        voice = self._voice(caller, system, speech.voice)
        studio = self._app.visitor(caller)
        text, notes = readable(speech.input)
        wordless = is_wordless(text, self._app.host.studio.lexicon | studio.lexicon())
        takes: Any
        if wordless:
            takes = _silence(model)
        else:
            takes = studio.stream(text, model, voice, speech.instructions or None, speed=speech.speed)
        first = next(takes)
        audio_format = FORMATS[speech.response_format]
        # Programs that send a sentence at a time need the length of each, and gain nothing by a stream.
        if audio_format.container == "wav" and (wordless or first.text == text or is_one_sentence(text)):
            audio_format = audio_format._replace(whole=True)
        return _BegunSpeech(replace(first, notes=(*notes, *first.notes)), takes, audio_format)

    def _voice(self, caller: Caller, system: System | None, name: str) -> str | Voice | None:
        if name.lower() in STOCK_VOICES and not self._is_own_voice(caller, system, name):
            name = STOCK_VOICES[name.lower()]
        try:
            return self._app.voice(caller, name, model=system.name if system else None)
        except StudioError as error:
            if _status(error) != 400 or isinstance(error, OverLimit):
                raise
            raise _WrongParameter(str(error), "voice") from None

    def _system(self, model: str) -> System | None:
        if model not in self._app.systems and _MODEL_DATE.sub("", model) in STOCK_MODELS:
            return None
        try:
            return self._app.systems.named(model)
        except StudioError as error:
            raise _WrongParameter(str(error), "model", 404) from None

    def _is_own_voice(self, caller: Caller, system: System | None, name: str) -> bool:
        if system and name in system.voices:
            return True
        return name in self._app.voice_store.voices(caller) or name in self._app.shown_voices(caller)

    async def _sent(self, pieces: Iterator[bytes], takes: Generator[Take, None, None]) -> AsyncIterator[bytes]:
        """Nothing more is made once the caller has gone. A failure breaks the connection, so no file looks whole."""
        with closing(takes):
            while (piece := await anyio.to_thread.run_sync(next, pieces, None, limiter=self._threads)) is not None:
                yield piece

    def _events(self, caller: Caller, audio: Iterator[bytes]) -> Iterator[bytes]:
        try:
            for piece in filter(None, audio):
                yield _event({"type": "speech.audio.delta", "audio": base64.b64encode(piece).decode()})
        except Exception as error:
            yield _event({"type": "error", **_error(_status(error), self._explain(caller, error))})
        else:  # the studio counts no tokens, but clients expect the field
            usage = dict.fromkeys(("input_tokens", "output_tokens", "total_tokens"), 0)
            yield _event({"type": "speech.audio.done", "usage": usage})

    def _refusal(self, caller: Caller, error: Exception) -> Response:
        response = _response(_status(error), self._explain(caller, error), getattr(error, "parameter", None))
        if isinstance(error, Busy):
            response.headers["Retry-After"] = str(error.retry_seconds or _RETRY_SECONDS)
        return response

    def _explain(self, caller: Caller, error: Exception) -> str:
        """Where the owner would not have been refused, it says how a program becomes the owner."""
        message = self._app.explain(caller, error)
        lacks_voice = isinstance(error, _WrongParameter) and error.parameter == "voice"
        if caller.owner or not (isinstance(error, OverLimit | Busy | Closed) or lacks_voice):
            return message
        return f"{message.removesuffix(IN_A_BROWSER).rstrip()} {_AS_THE_KEY}"


def _silence(model: str | None) -> Iterator[Take]:
    audio = np.zeros(round(_SILENCE_SECONDS * RATE), np.float32)
    yield Take(audio, RATE, model or "", notes=("The text has nothing to say, so this is a short silence.",))


def _headers(first: Take) -> dict[str, str]:
    notes = quote(" ".join(first.notes), safe=" ,.:;()'")
    return {
        "X-Studio-Model": quote(first.model),
        "X-Studio-Notes": notes[:_LONGEST_NOTES].strip(),
        "X-Accel-Buffering": "no",  # or nginx would hold the stream back
    }


def _response(status: int, message: str, parameter: str | None = None) -> Response:
    return JSONResponse(_error(status, message, parameter), status)


def _error(status: int, message: str, parameter: str | None = None) -> dict[str, Any]:
    if status >= 500:
        kind = "server_error"
    elif status == 429:
        kind = "rate_limit_error"
    else:
        kind = "invalid_request_error"
    return {"error": {"message": message, "type": kind, "param": parameter, "code": _ERROR_CODES.get(status)}}


def _status(error: Exception) -> int:
    if is_servers_fault(error):
        return 500
    if isinstance(error, _WrongParameter):
        return error.status
    if isinstance(error, Busy):
        return 429
    return 403 if isinstance(error, Closed) else 400


def _parsed(body: bytes) -> _SpeechRequest:
    try:
        return _SpeechRequest.model_validate_json(body)
    except ValidationError as error:
        fault = error.errors()[0]
        parameter = str(fault["loc"][0]) if fault["loc"] else None
        raise _WrongParameter(f"{parameter or 'The body'}: {fault['msg']}.", parameter) from None


def _event(event: dict[str, Any]) -> bytes:
    return f"data: {json.dumps(event)}\n\n".encode()
