"""A text spoken by someone else's system. Its sound is checked and levelled, and its failure is only its own."""

import logging
import re
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import wait
from dataclasses import replace
from functools import partial

import numpy as np

from studio.audio import SAMPLE_RATE, Samples
from studio.audio.files import resample
from studio.audio.level import at_speech_level
from studio.audio.take import Take
from studio.audio.tempo import change_tempo
from studio.core.errors import StudioError
from studio.core.progress import OnProgress
from studio.engine.pauses import between_pauses
from studio.systems import OutsideSource, System, SystemFailed
from studio.systems.request import Request
from studio.systems.results import checked_sound, in_background, without_secrets
from studio.text import Chunk, Passage, passages
from studio.text.chunk import SENTENCE_PAUSE

_POLL_SECONDS = 0.25
_SILENT = 1e-5  # from the lowest sample to the highest
# Where a passage may be cut, the best place first: its end, a sentence's end, a word's end, anywhere.
_CUTS = (r"\Z", r"(?:(?<=[.?!])(?=\s)|(?<=[。？！]))", r"(?=\s)", "")


def stream(source: OutsideSource, request: Request, progress: OnProgress) -> Iterator[Take]:
    request.system.require(request.language)
    starting = partial(progress, request.progress(0, 1))
    _awaited(request.system, source.load, starting)
    weights = _awaited(request.system, partial(request.system.weights, request.language), starting)
    began = time.perf_counter()
    pieces = _pieces(source, request)
    rate = None  # that of the first piece, to which the others are brought
    for done, piece in enumerate(pieces):
        report = partial(progress, request.progress(done, len(pieces)))
        take = _speak(source, request.in_role(piece.role), piece, rate, report)
        rate = take.sample_rate
        yield replace(take, weights=weights, compute_seconds=time.perf_counter() - began)
        began = time.perf_counter()


def _pieces(source: OutsideSource, request: Request) -> Sequence[Chunk | Passage]:
    """Sentences as the studio reads them for a system that takes phonemes, and else the text as it was typed."""
    if "phonemes" in source.takes:
        return request.chunks()
    whole_passages = passages(request.text, request.lexicon, request.cast)
    return [part for passage in whole_passages for part in _parts(passage, source.longest)]


def _speak(
    source: OutsideSource, request: Request, piece: Chunk | Passage, rate: int | None, report: Callable[[], None]
) -> Take:
    offered = vars(request.settings) | {"seed": request.seed, "speed": request.speed}
    if isinstance(piece, Chunk):
        offered["phonemes"] = piece.phonemes
    inputs = {name: value for name, value in offered.items() if name in source.takes}
    audio, own_rate = _awaited(request.system, lambda: checked_sound(source.speak(piece.text, **inputs)), report)
    rate = rate or own_rate
    audio = resample(audio, own_rate, rate)
    if "speed" not in inputs:
        audio = change_tempo(audio, rate, request.speed)
    notes = list(request.notes)
    if np.ptp(audio) < _SILENT:
        notes.append(f"{request.system.title} returned silence.")
    else:
        audio = _levelled(audio)
    used = ["text", *(name for name in ("voice", "style") if inputs.get(name))]
    return Take(
        between_pauses(audio, rate, piece.lead / request.speed, piece.pause / request.speed),
        rate,
        model=request.system.name,
        text=piece.typed if isinstance(piece, Chunk) else piece.text,
        voice=request.voice_name if "voice" in used else "",
        seed=request.seed if "seed" in inputs else 0,
        inputs=request.inputs(used),
        notes=(*notes, *piece.notes, *_caveats(source, request, piece)),
        language=request.language,
        spoken=piece.text if isinstance(piece, Chunk) else "",
    )


def _awaited[T](system: System, call: Callable[[], T], report: Callable[[], None]) -> T:
    """Goes on reporting while it waits, so that the job can be stopped."""
    report()
    future = in_background(call)
    while wait([future], _POLL_SECONDS).not_done:
        report()
    try:
        return future.result()
    except StudioError as error:
        raise SystemFailed(f"{system.title} failed. {error}") from error
    except Exception as error:
        logging.getLogger(__name__).exception("%s failed", system.name)
        cause = f"{type(error).__name__}: {without_secrets(str(error))}"
        raise SystemFailed(f"{system.title} failed. {cause}") from error


def _parts(passage: Passage, longest: int | None) -> list[Passage]:
    """A passage within a limit on its length: cut after a sentence if it can be, and else after a word."""
    if not longest or len(passage.text) <= longest:
        return [passage]
    longest_part = rf"\S.{{0,{longest - 1}}}"
    texts = re.findall("|".join(longest_part + cut for cut in _CUTS), passage.text, re.S)
    parts = [replace(passage, text=text, lead=0.0, pause=SENTENCE_PAUSE) for text in texts]
    parts[0] = replace(parts[0], lead=passage.lead)
    return [*parts[:-1], replace(parts[-1], pause=passage.pause)]


def _levelled(audio: Samples) -> Samples:
    """Levels are measured in frames of the models' rate, so a very short sound is left as it is."""
    return at_speech_level(audio - audio.mean()) if len(audio) >= SAMPLE_RATE // 10 else audio


def _caveats(source: OutsideSource, request: Request, piece: Chunk | Passage) -> Iterator[str]:
    title = request.system.title
    settings = request.settings
    for name in sorted(settings.given.keys() - source.takes):
        if name != "speed":
            yield f"{title} takes no {name}, so that is not used."
        elif settings.speed != 1:
            yield f"{title} takes no speed, so its sound was stretched afterwards."
    if source.kind == "url" and settings.style:
        yield "The style was sent as instructions. Some servers ignore those."
    if isinstance(piece, Chunk) and any(word.changed or word.silent for word in piece.words):
        yield f"{title} cannot change the pitch, loudness or length of single words, so they are said plainly."
