"""A text spoken by someone else's system. Its sound is checked and levelled, and its failure is only its own."""

import logging
import re
import time
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from studio.audio import SAMPLE_RATE, Samples
from studio.audio.files import resample
from studio.audio.level import at_speech_level
from studio.audio.take import Take
from studio.audio.tempo import change_tempo
from studio.core.errors import StudioError
from studio.engine.reading import Reading, spaced
from studio.systems import OutsideSource, Settings, SystemFailed
from studio.systems.results import checked_sound, in_background, without_secrets
from studio.text import Chunk, Passage, passages, prepare
from studio.text.chunk import SENTENCE_PAUSE

T = TypeVar("T")
_POLL_SECONDS = 0.25
_SILENT = 1e-5  # from the lowest sample to the highest


def stream(source: OutsideSource, reading: Reading) -> Iterator[Take]:
    reading.system.require(reading.language)
    run = partial(_awaited, reading)
    system = reading.system
    rate = 0
    run(source.load)
    weights = run(partial(system.weights, reading.language))
    reads = "phonemes" in source.takes
    began = time.perf_counter()
    pieces: list[Any] = (
        prepare(reading.text, reading.language, lexicon=reading.lexicon)
        if reads
        else [part for whole in passages(reading.text, reading.lexicon) for part in _parts(whole, source.longest)]
    )
    for done, piece in enumerate(pieces):
        casting = reading.cast(piece.voice)
        settings = casting.settings
        speed = casting.speed
        notes = [*casting.notes]
        offered = vars(settings) | {"seed": casting.seed, "speed": speed, "phonemes": reads and piece.phonemes}
        inputs = {name: value for name, value in offered.items() if name in source.takes}
        audio, own_rate = run(partial(_sound, source, piece.text, inputs), done, len(pieces))
        audio = resample(audio, own_rate, rate := rate or own_rate)
        if "speed" not in inputs:
            audio = change_tempo(audio, rate, speed)
        if np.ptp(audio) < _SILENT:
            notes.append(f"{system.title} returned silence.")
        else:
            audio = _levelled(audio)
        used = ["text", *(name for name in ("voice", "style") if inputs.get(name))]
        yield Take(
            spaced(audio, rate, piece.lead / speed, piece.pause / speed),
            rate,
            model=system.name,
            text=piece.typed if reads else piece.text,
            voice=str(getattr(settings.voice, "name", settings.voice)) if "voice" in used else "",
            seed=casting.seed if "seed" in inputs else 0,
            compute_seconds=time.perf_counter() - began,
            inputs=casting.inputs(used),
            notes=(*notes, *piece.notes, *_caveats(reading, source, settings, piece)),
            weights=weights,
            language=reading.language,
            spoken=piece.text if reads else "",
        )
        began = time.perf_counter()


def _sound(source: OutsideSource, text: str, inputs: dict[str, Any]) -> tuple[Samples, int]:
    return checked_sound(source.speak(text, **inputs))


def _awaited(reading: Reading, call: Callable[[], T], done: int = 0, count: int = 1) -> T:
    """Goes on reporting while it waits, so that the job can be stopped."""
    reading.report(done, count)
    future = in_background(call)
    while wait([future], _POLL_SECONDS).not_done:
        reading.report(done, count)
    try:
        return future.result()
    except StudioError as error:
        raise SystemFailed(f"{reading.system.title} failed. {error}") from error
    except Exception as error:
        logging.getLogger(__name__).exception("%s failed", reading.system.name)
        cause = f"{type(error).__name__}: {without_secrets(str(error))}"
        raise SystemFailed(f"{reading.system.title} failed. {cause}") from error


def _parts(passage: Passage, longest: int | None) -> list[Passage]:
    """A passage within a limit on its length: cut after a sentence if it can be, and else after a word."""
    if not longest or len(passage.text) <= longest:
        return [passage]
    cuts = (r"\Z", r"(?:(?<=[.?!])(?=\s)|(?<=[。？！]))", r"(?=\s)", "")
    texts = re.findall("|".join(rf"\S.{{0,{longest - 1}}}{cut}" for cut in cuts), passage.text, re.S)
    parts = [replace(passage, text=text, lead=0.0, pause=SENTENCE_PAUSE) for text in texts]
    parts[0] = replace(parts[0], lead=passage.lead)
    return [*parts[:-1], replace(parts[-1], pause=passage.pause)]


def _levelled(audio: Samples) -> Samples:
    """Levels are measured in frames of the models' rate, so a very short sound is left as it is."""
    return at_speech_level(audio - audio.mean()) if len(audio) >= SAMPLE_RATE // 10 else audio


def _caveats(reading: Reading, source: OutsideSource, settings: Settings, piece: Chunk | Passage) -> Iterator[str]:
    title = reading.system.title
    for name in sorted(settings.given.keys() - source.takes):
        if name != "speed":
            yield f"{title} takes no {name}, so that is not used."
        elif settings.speed != 1:
            yield f"{title} takes no speed, so its sound was stretched afterwards."
    if source.kind == "url" and settings.style:
        yield "The style was sent as instructions. Some servers ignore those."
    if isinstance(piece, Chunk) and any(word.changed or word.silent for word in piece.words):
        yield f"{title} cannot change the pitch, loudness or length of single words, so they are said plainly."
