"""The fake engine's sound: a tone for each word, which is the same whenever the request is."""

import zlib
from dataclasses import replace

import numpy as np

from studio.audio import SAMPLE_RATE
from studio.audio.subtitles import TimedWord, join_words
from studio.audio.take import Take, Understood
from studio.engine.typed_words import typed_words
from studio.systems.style import AXES, grade, parse_style

WORD_SECONDS = 0.2
_STYLE_WORDS = {"slow": ("speed", -0.8), "fast": ("speed", 0.8), "quiet": ("volume", -0.8), "loud": ("volume", 0.8)}


def tone(seconds=1.0, *request):
    """A tone whose pitch and phase stand for the request, so that different requests sound different."""
    code = zlib.crc32(repr(request).encode())
    hertz = 120 + code % 120
    times = np.arange(round(seconds * SAMPLE_RATE)) / SAMPLE_RATE
    return (0.1 * np.sin(2 * np.pi * hertz * times + code % 1000)).astype(np.float32)


def take_of(request, chunk):
    """One sentence, in which every word is as long as the next unless it is stretched."""
    settings = request.settings
    speed = request.speed
    asked = (request.system.name, replace(settings, voice=getattr(request.voice, "identity", request.voice)))
    pieces = [np.zeros(round(chunk.lead / speed * SAMPLE_RATE), np.float32)]
    words = []
    end = chunk.lead / speed
    for word in chunk.words:
        start = end
        end = start + WORD_SECONDS * word.stretch / speed
        pieces.append(tone(end - start, asked, replace(word, typed="")))
        words.append(TimedWord(word.text, start, end))
    pieces.append(np.zeros(round(chunk.pause / speed * SAMPLE_RATE), np.float32))
    return Take(
        np.concatenate(pieces),
        model=request.system.name,
        text=chunk.typed,
        voice=request.voice_name,
        seed=request.seed,
        compute_seconds=0.01,
        inputs=("text", *(name for name in ("voice", "style", "speed") if name in settings.given)),
        notes=(*request.notes, *chunk.notes),
        style=_understood(settings.style) if settings.style else {},
        weights=request.system.weights(chunk.language),
        language=chunk.language,
        predictor=settings.predictor or "",
        spoken=join_words(word.text for word in chunk.words),
        words=tuple(words),
        typed=typed_words(chunk, words),
    )


def utterances_in(recording, transcript):
    """One for every two seconds. A tone above 300 Hz is a second speaker, so `tone` is always the first."""
    from studio.engine.clip_utterances import ClipUtterance

    count = max(1, round(recording.seconds / 2))
    seconds = recording.seconds / count
    parts = zip(np.array_split(recording.audio, count), np.array_split(transcript.split(), count), strict=True)
    utterances = []
    for index, (audio, words) in enumerate(parts):
        hertz = np.abs(np.fft.rfft(audio)).argmax() / seconds
        embedding = np.eye(2, dtype=np.float32)[int(hertz > 300)]
        utterances.append(ClipUtterance(" ".join(words), index * seconds, (index + 1) * seconds, embedding))
    return tuple(utterances)


def _understood(text):
    """Of a description, only "man", "woman" and a few plain words are understood. Values set by hand always are."""
    style = parse_style(text)
    description = style.description.lower()
    amounts = dict(meaning for word, meaning in _STYLE_WORDS.items() if word in description) | dict(style.values)
    gender = style.gender
    if not gender and "man" in description:
        gender = "female" if "woman" in description else "male"
    understood = {"gender": Understood(gender, 1.0)}
    for axis in AXES:
        value = grade(axis, amounts[axis]) if axis in amounts else None
        understood[axis] = Understood(value, 1.0, amounts.get(axis, 0.0))
    return understood
