"""What one visitor may ask for. The owner is held only to the engine's own limits and the disk's."""

import math
import threading
import time
from collections import defaultdict, deque
from collections.abc import Mapping
from os import PathLike
from typing import Any

from pydantic import BaseModel, ConfigDict, NonNegativeInt, PositiveFloat, PositiveInt

from studio.audio.decoding import TooLong
from studio.audio.files import read_audio
from studio.audio.voice import Voice
from studio.core.errors import StudioError
from studio.systems.style import style_text
from studio.text.script import Span

MB = 1_000_000
IN_A_BROWSER = "If this studio is yours, open the link that `serve` printed."


class Busy(StudioError):
    """Nothing is wrong with the request: it will work later."""

    def __init__(self, reason: str, retry_seconds: int | None = None) -> None:
        super().__init__(f"The studio is busy: {reason}.")
        self.retry_seconds = retry_seconds


class Closed(StudioError):
    """The owner does not offer this to visitors."""


class OverLimit(StudioError):
    """A visitor has asked for too much. The message ends with `IN_A_BROWSER`, which an API swaps for its own way in."""


class Limits(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    characters: PositiveInt = 1_000
    style_characters: PositiveInt = 500
    transcript_characters: PositiveInt = 5_000  # more than anybody says in `audio_seconds`
    lexicon_characters: PositiveInt = 10_000
    clips: PositiveInt = 20
    audio_seconds: PositiveFloat = 180.0  # of all the clips in one job
    speech_seconds: PositiveFloat = 300.0  # that one system makes in one job, with its pauses
    tuning_steps: NonNegativeInt = 400
    diffusion_steps: PositiveInt = 32
    voices: PositiveInt = 8
    request_bytes: PositiveInt = 1 * MB  # of a request that is not an upload
    upload_bytes: PositiveInt = 50 * MB
    owner_upload_bytes: PositiveInt = 1_000 * MB
    visitor_bytes: PositiveInt = 200 * MB
    disk_bytes: PositiveInt = 2_000 * MB  # of everybody's temporary files
    jobs_per_minute: PositiveInt = 90
    events_per_minute: PositiveInt = 900  # of any kind, such as a moved slider
    # Cookies are free, so an address has limits too: wide enough for a classroom behind one router.
    visitors_per_address: PositiveInt = 20  # its allowances are those of this many visitors
    waiting_per_visitor: PositiveInt = 6
    waiting_per_address: PositiveInt = 32
    waiting: PositiveInt = 48
    linger_seconds: PositiveFloat = 600.0  # from a visitor's last contact to the deletion of their data

    def check(self, arguments: Mapping[str, Any]) -> None:
        """Refuses a call of a `Studio` method, given its arguments by name, that asks for too much."""
        text = text_of(arguments)
        _at_most(len(text), self.characters, "characters of text")
        if lexicon := arguments.get("lexicon"):  # which could turn each letter into a sentence
            self.check_lexicon(sum(len(written + said) for written, said in lexicon.entries.items()))
            read = sum(len(span.manner.sounds or span.text) for span in lexicon.apply(Span(text)))
            _at_most(read, 2 * self.characters, "characters once the pronunciation list is applied")
        _at_most(len(style_text(arguments.get("style"))), self.style_characters, "characters of style")
        transcripts = [arguments.get("transcript"), *(arguments.get("transcripts") or ())]
        _at_most(sum(len(each or "") for each in transcripts), self.transcript_characters, "characters of transcript")
        steps = arguments.get("steps") or 0
        if "clips" in arguments:
            _at_most(steps, self.tuning_steps, "fine-tuning steps")
        else:
            _at_most(steps, self.diffusion_steps, "diffusion steps")
        _at_most(len(arguments.get("clips", ())), self.clips, "clips")

    def check_audio(self, arguments: Mapping[str, Any]) -> None:
        """This is not part of `check`, because decoding the clips is work enough to wait for a turn."""
        clips = [arguments["clip"]] if "clip" in arguments else arguments.get("clips", ())
        seconds = 0.0
        for clip in clips:
            seconds += self._seconds(clip)
            _at_most(int(seconds), self.audio_seconds, "seconds of audio")

    def check_speech(self, seconds: float) -> None:
        if seconds > self.speech_seconds:
            raise _over(self.speech_seconds, "seconds of speech", f"comes to at least {math.ceil(seconds):,}")

    def check_lexicon(self, characters: int) -> None:
        _at_most(characters, self.lexicon_characters, "characters of pronunciations")

    def check_voice(self, voice: Voice) -> None:
        """A voice made for other weights is fitted again when it is loaded, so its file could smuggle in a long job."""
        _at_most(voice.steps, self.tuning_steps, "fine-tuning steps")
        _at_most(int(voice.seconds), self.audio_seconds, "seconds of audio")

    def _seconds(self, clip: Any) -> float:
        if not isinstance(clip, str | PathLike):
            sound = getattr(clip, "recording", clip)  # a clip's report holds its recording, unless it is broken
            return getattr(sound, "seconds", 0.0)
        try:
            return read_audio(clip, self.audio_seconds).seconds
        except TooLong:
            raise
        except StudioError:
            return 0.0  # the engine names a broken clip and keeps the others


def text_of(arguments: Mapping[str, Any]) -> str:
    """The text of a call, which may lie in a prosody plan."""
    text = arguments.get("text") or ""
    return str(getattr(text, "text", text))


def _at_most(amount: float, limit: float, what: str) -> None:
    if amount > limit:
        raise _over(limit, what, f"has {amount:,}")


def _over(limit: float, what: str, finding: str) -> OverLimit:
    return OverLimit(f"A visitor may use {limit:,.10g} {what}, and this {finding}. Use less. {IN_A_BROWSER}")


class Rate:
    """Counts what each visitor and each address has done in the last minute."""

    def __init__(self, per_minute: int, visitors_per_address: int, what: str) -> None:
        self._visitor_allowance = per_minute
        self._address_allowance = per_minute * visitors_per_address
        self._what = what
        self._times: defaultdict[str, deque[float]] = defaultdict(deque)
        self._lock = threading.Lock()

    def count(self, visitor: str, address: str) -> None:
        """Counts against both or, if either has used its allowance, against neither."""
        now = time.monotonic()
        allowances = {visitor: self._visitor_allowance, address: self._address_allowance}
        with self._lock:
            for key, allowance in allowances.items():
                times = self._times[key]
                while times and times[0] <= now - 60:
                    times.popleft()
                if len(times) >= allowance:
                    wait = round(times[0] + 61 - now)
                    raise Busy(f"the limit is {allowance:,} {self._what} a minute. Try again in {wait} s", wait)
            for key in allowances:
                self._times[key].append(now)

    def forget_idle(self) -> None:
        minute_ago = time.monotonic() - 60
        with self._lock:
            for key, times in list(self._times.items()):
                if not times or times[-1] <= minute_ago:
                    del self._times[key]
