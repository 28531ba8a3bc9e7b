"""Any server with OpenAI's speech endpoint, as a system. Messages name neither its address nor its key."""

import io
import json
import os
import time
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from bs4 import BeautifulSoup

from studio.audio import Samples
from studio.audio.files import read_audio
from studio.core.errors import StudioError
from studio.systems.protocol import NamedVoice, OutsideSource
from studio.systems.results import in_background, seconds_allowed, too_slow, without_secrets

if TYPE_CHECKING:
    import httpx

_PATH = "/audio/speech"
# OpenAI's own names, which other servers accept too.
_MODEL = "tts-1"
_VOICE = "alloy"
_TRIES = 4
_FIRST_WAIT = 0.5  # seconds, doubling with each try
_RETRIED_STATUSES = (429, 502, 503)
_MAX_BYTES = 200 << 20
_LONGEST_MESSAGE = 100_000  # characters
_MESSAGE_FIELDS = ("message", "msg", "detail", "error", "errors")
_KEY_END = 4  # characters


class EndpointSource(OutsideSource):
    kind = "url"
    takes = frozenset({"voice", "style", "speed"})
    longest = 4096

    def __init__(self, url: str, model: str, key_from: str, timeout: float) -> None:
        try:
            parts = urlsplit(url)
        except ValueError as error:
            raise StudioError("`url` is not an address. Write it like http://127.0.0.1:8880/v1.") from error
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise StudioError("`url` must start with http:// or https://, like http://127.0.0.1:8880/v1.")
        if parts.username or parts.password or (key_from and not key_from.isidentifier()):
            raise StudioError("a key does not belong in this file. Under `key_from`, name the variable that holds it.")
        base_path = parts.path.rstrip("/").removesuffix(_PATH)
        self._url = parts._replace(path=base_path + _PATH).geturl()
        self._host = parts.hostname if "." in parts.hostname else parts.netloc  # a bare name may be a common word
        self._model = model or _MODEL
        self._key_from = key_from
        self._timeout = timeout
        self.voices = {_VOICE: NamedVoice()}

    def _key(self) -> str:
        key = os.environ.get(self._key_from, "").strip()
        if self._key_from and not (key and key.isascii() and key.isprintable()):
            raise StudioError("The variable that its `key_from` names holds no key. Set it, and start again.")
        return key

    def speak(self, text: str, **inputs: Any) -> tuple[Samples, int]:
        body = {"model": self._model, "input": text, "voice": inputs["voice"], "response_format": "wav"}
        if inputs["style"]:
            body["instructions"] = inputs["style"]
        if inputs["speed"] != 1:
            body["speed"] = inputs["speed"]
        seconds = seconds_allowed(self._timeout, text)
        try:
            data = in_background(lambda: self._post(body, seconds)).result(seconds)
        except TimeoutError:
            raise too_slow(seconds) from None
        try:
            recording = read_audio(io.BytesIO(data), name="The server's answer")
        except StudioError as error:
            if said := self._quoted(data):  # some servers send a failure with the status of a success
                raise StudioError(f"The server's answer is not audio. It says: {said}") from error
            raise
        return recording.audio, recording.sample_rate

    def _post(self, body: dict[str, Any], seconds: float) -> bytes:
        """The server's answer. A server that is busy is asked again, while there is time."""
        deadline = time.monotonic() + seconds
        for attempt in range(_TRIES):
            response, data = self._post_once(body, seconds, deadline)
            if response.is_success:
                return data
            retry_after = response.headers.get("retry-after", "")
            wait = int(retry_after) if retry_after.isdecimal() else _FIRST_WAIT * 2**attempt
            is_last = attempt == _TRIES - 1 or time.monotonic() + wait > deadline
            if is_last or response.status_code not in _RETRIED_STATUSES:
                break
            time.sleep(wait)
        raise StudioError(self._refusal(response.status_code, data))

    def _post_once(self, body: dict[str, Any], seconds: float, deadline: float) -> "tuple[httpx.Response, bytes]":
        import httpx

        key = self._key()
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        data = bytearray()
        try:
            with httpx.stream("POST", self._url, json=body, headers=headers, timeout=seconds) as response:
                for block in response.iter_bytes():
                    data += block
                    if time.monotonic() > deadline:
                        raise TimeoutError
                    if len(data) > _MAX_BYTES:
                        raise StudioError(f"The server's answer is over {_MAX_BYTES >> 20} MB.")
        except httpx.TimeoutException:
            raise TimeoutError from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            cause = f"The server cannot be reached, or broke off ({type(error).__name__})."
            raise StudioError(f"{cause} Check that it runs.") from None
        return response, bytes(data)

    def _refusal(self, status: int, body: bytes) -> str:
        said = self._quoted(body)
        if status in (401, 403):
            return f"The server refused the key ({status}). Check `key_from` and its variable. {said}".strip()
        if status == 429:
            return f"The server is over its rate limit (429). {said or 'Try again later.'}"
        return f"The server answered {status}. {said or 'Check its `url`, `model` and `voice`.'}"

    def _quoted(self, body: bytes) -> str:
        """What the server said, less its address and its key, of which a refusal may show either end."""
        key = self._key()
        private = [part for part in (self._host, key[:_KEY_END], key[-_KEY_END:]) if part]
        words = without_secrets(_message(body), key).split()
        return " ".join("[hidden]" if any(part in word for part in private) else word for word in words)


def _message(body: bytes) -> str:
    """The words of an answer that is JSON, HTML or plain text. Anything else has none."""
    try:
        text = body.decode()
    except UnicodeDecodeError:
        return ""
    if "\0" in text or len(text) > _LONGEST_MESSAGE:
        return ""
    try:
        return _words_in(json.loads(text))
    except (ValueError, RecursionError):
        return BeautifulSoup(text, "html.parser").get_text(" ") if text.lstrip().startswith("<") else text


def _words_in(answer: Any) -> str:
    """OpenAI has {"error": {"message": ...}}, FastAPI has {"detail": [{"msg": ...}]}, and others have their own."""
    if isinstance(answer, list):
        return " ".join(map(_words_in, answer))
    if isinstance(answer, dict):
        for field in _MESSAGE_FIELDS:
            if answer.get(field) and isinstance(answer[field], str | list | dict):
                place = answer.get("loc")  # FastAPI's path to the field that it refuses
                prefix = f"{place[-1]}: " if place and isinstance(place, list) else ""
                return prefix + _words_in(answer[field])
        return json.dumps(answer, ensure_ascii=False) if answer else ""
    return str(answer or "")
