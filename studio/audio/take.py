"""A piece of generated speech, with how it came about."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path

import numpy as np

from studio.audio import SAMPLE_RATE, Samples
from studio.audio.channels import Channels
from studio.audio.files import WRITTEN, write_audio
from studio.audio.subtitles import (
    SUBTITLES,
    TimedWord,
    TypedWord,
    join_words,
    joined_up,
    require_word_times,
    write_subtitles,
)
from studio.core.errors import StudioError
from studio.core.files import check_suffix

SAVED = (*WRITTEN, *SUBTITLES)


def finite(audio: Samples) -> Samples:
    """A copy of what a model made, if all of it is numbers."""
    if not np.isfinite(audio).all():
        raise StudioError("The model gave no usable sound. Try another seed, or clone the voice again.")
    return audio.copy()


@dataclass(frozen=True)
class Understood:
    """What a style description says about one attribute."""

    value: str | None  # None where the description leaves it out
    confidence: float
    amount: float = 0.0  # along its axis, where 0 is normal


@dataclass(frozen=True, eq=False)
class Take:
    audio: Samples  # mono, within -1 to 1
    sample_rate: int = SAMPLE_RATE
    model: str = ""
    text: str = ""
    voice: str = ""  # who spoke, which a style's gender can change
    seed: int = 0
    compute_seconds: float = 0.0
    inputs: tuple[str, ...] = ()  # which of "text", "voice", "style", "speed" and "prosody" the system used
    notes: tuple[str, ...] = ()  # sentences for the listener, such as why another voice spoke
    style: Mapping[str, Understood] = field(default_factory=dict)  # the gender, and each axis
    spans: tuple[tuple[float, float], ...] = ()  # of an edit: the generated stretches, in seconds
    replaced: tuple[tuple[float, float], ...] = ()  # and what each replaced in the original
    channels: Channels | None = field(default=None, repr=False)  # of an edit: the recording's own, and their format
    weights: str = ""  # a SHA-256 of what made it, where that can be known
    language: str = ""
    predictor: str = ""  # of GST-BERT-TTS's prosody
    spoken: str = ""  # the words as they were read, with figures and symbols written out
    words: tuple[TimedWord, ...] = ()  # of the papers' systems
    typed: tuple[TypedWord, ...] = ()  # the same stretch of speech, by the words that were typed

    @property
    def seconds(self) -> float:
        return len(self.audio) / self.sample_rate

    def save(self, path: str | PathLike[str]) -> Path:
        """Writes what the extension names: the audio as WAV, FLAC, Ogg or MP3, or its text as SRT or WebVTT."""
        check_suffix(Path(path), SAVED)
        if Path(path).suffix.lower() in SUBTITLES:
            require_word_times(Path(path), self.typed)
            return write_subtitles(Path(path), self.typed)
        return write_audio(path, self.audio, self.sample_rate, self.channels)


def join_takes(pieces: Sequence[Take], text: str | None = None) -> Take:
    """The pieces of one stream as one take. Its text is theirs, unless the text as typed is given."""
    words: list[TimedWord] = []
    typed: list[TypedWord] = []
    offset = 0.0
    for piece in pieces:
        words += delayed(piece.words, offset)
        typed += delayed(piece.typed, offset)
        offset += piece.seconds
    return replace(
        pieces[0],
        audio=np.concatenate([piece.audio for piece in pieces]),
        text=join_words(piece.text for piece in pieces) if text is None else text,
        voice=", ".join(_distinct(piece.voice for piece in pieces)),
        compute_seconds=sum(piece.compute_seconds for piece in pieces),
        inputs=_distinct(name for piece in pieces for name in piece.inputs),
        notes=_distinct(note for piece in pieces for note in piece.notes),
        style=pieces[0].style if all(piece.style == pieces[0].style for piece in pieces) else {},
        spoken=join_words(piece.spoken for piece in pieces),
        words=tuple(words),
        typed=joined_up(typed),
    )


def delayed[W: TimedWord](words: Iterable[W], seconds: float) -> list[W]:
    return [replace(word, start=word.start + seconds, end=word.end + seconds) for word in words]


def _distinct(items: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(items))
