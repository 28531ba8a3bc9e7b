"""A text or a plan, spoken a sentence at a time by one of the papers' models."""

import time
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any

import torch

from studio.audio import SAMPLE_RATE, Samples
from studio.audio.level import at_speech_level, limit_peaks
from studio.audio.subtitles import TimedWord, TypedWord, join_words, joined_up
from studio.audio.take import Take, finite
from studio.core.cache import Cache
from studio.core.errors import StudioError
from studio.engine.reading import Casting, Reading, spaced
from studio.models import load_model
from studio.models.gst_bert_tts.plan import ProsodyPlan
from studio.models.loader import ModelLoader
from studio.models.speech_model import Request, Synthesizer
from studio.runtime.precision import reduced_precision
from studio.systems import System
from studio.systems.checkpoints import CheckpointSource
from studio.text import LONGEST_CHUNK, Chunk, prepare


class Models:
    """The loaded model of each system and language."""

    def __init__(self, loader: ModelLoader) -> None:
        self._loader = loader
        self._replaced = Cache()

    def of(self, system: System, language: str) -> Any:
        if not isinstance(source := system.source, CheckpointSource):
            raise StudioError(f"{system.title} is not one of the papers' models. Choose one that is.")
        roles = {role: at for role, at in source.roles(language).items() if at != self._loader.folder / role}
        loader = self._replaced.get(
            tuple(roles.items()), lambda: self._loader.replacing(roles) if roles else self._loader
        )
        return load_model(loader, source.kind)


def _request(casting: Casting) -> Request:
    return Request(**{name: value for name, value in casting.settings.given.items() if name != "seed"})


def stream(models: Models, reading: Reading, plan: ProsodyPlan | None = None) -> Iterator[Take]:
    reading.system.require(reading.language)
    read = partial(prepare, reading.text, reading.language, lexicon=reading.lexicon)
    chunks = [phrase.chunk for phrase in plan.phrases] if plan else read()  # first, so that a bad text loads no model
    model = models.of(reading.system, reading.language)
    began = time.perf_counter()
    castings = {voice: reading.cast(voice) for voice in dict.fromkeys(chunk.voice for chunk in chunks)}
    with torch.no_grad(), reduced_precision(model.device):
        synthesizers = {voice: model.synthesizer(_request(casting)) for voice, casting in castings.items()}
    if not plan and (longest := min(each.longest for each in synthesizers.values())) != LONGEST_CHUNK:
        chunks = read(longest=longest)
    generator = torch.Generator().manual_seed(castings[chunks[0].voice].seed)
    for done, chunk in enumerate(chunks):
        reading.report(done, len(chunks))
        casting = castings[chunk.voice]
        synthesizer = synthesizers[chunk.voice]
        with torch.no_grad(), reduced_precision(model.device, exported=True) as slowed:
            if plan:
                said = model.say_planned(plan.phrases[done], _request(casting), generator)
            else:
                said = synthesizer.say(chunk, generator)
        audio = finite(said.audio[0].float().cpu().numpy())
        lead = chunk.lead / casting.speed
        audio = limit_peaks(audio) if said.levelled or synthesizer.keeps_level else at_speech_level(audio)
        audio = _muted(audio, chunk, said.words)
        timed = zip(chunk.words, said.words, strict=True)
        words = tuple(TimedWord(word.text, lead + start, lead + end) for word, (start, end) in timed)
        notes = (*casting.notes, *synthesizer.notes, *chunk.notes, *slowed)
        yield Take(
            spaced(audio, SAMPLE_RATE, lead, chunk.pause / casting.speed),
            model=reading.system.name,
            text=chunk.typed,
            voice=synthesizer.voice,
            seed=casting.seed,
            compute_seconds=time.perf_counter() - began,
            inputs=casting.inputs((*synthesizer.inputs, "prosody") if plan else synthesizer.inputs),
            notes=(*notes, *_unheeded(reading.system, synthesizer, chunk)),
            style=synthesizer.style,
            weights=reading.system.weights(reading.language),
            language=reading.language,
            predictor=plan.predictor if plan else casting.settings.predictor or "",
            spoken=join_words(word.text for word in chunk.words),
            words=words,
            typed=typed_words(chunk, words),
        )
        began = time.perf_counter()


def typed_words(chunk: Chunk, timed: Sequence[TimedWord]) -> tuple[TypedWord, ...]:
    """The words that were typed for a chunk, from the times of those that were spoken."""
    words = []
    for word, time_of in zip(chunk.words, timed, strict=True):
        text = word.typed.rstrip()
        ends_sentence = word is chunk.words[-1] and chunk.phonemes.endswith((".", "?", "!"))
        words.append(TypedWord(text, time_of.start, time_of.end, word.typed[len(text) :], ends_sentence))
    return joined_up(words)


def _muted(audio: Samples, chunk: Chunk, times: Sequence[tuple[float, float]]) -> Samples:
    """With silence from each word that asks for it until the next that is heard, and no click on either side."""
    if not any(word.silent for word in chunk.words):
        return audio
    edges = [0, *(round(start * SAMPLE_RATE) for start, _ in times[1:]), len(audio)]
    first = 0
    for silent, words in groupby(word.silent for word in chunk.words):
        last = first + len(list(words))
        stretch = audio[edges[first] : edges[last]]
        if len(stretch):
            stretch[:] = 0 if silent else spaced(stretch, SAMPLE_RATE, 0, 0)
        first = last
    return audio


def plan(models: Models, reading: Reading) -> ProsodyPlan:
    """The plan keeps the voice that was asked for, so that its takes say so if another had to speak."""
    reading.system.require(reading.language)
    chunks = prepare(reading.text, reading.language, lexicon=reading.lexicon)
    model = models.of(reading.system, reading.language)
    main = _request(reading.cast())
    if reading.asked.predictor not in (None, main.predictor):
        choices = ", ".join(reading.system.source.predictors(reading.language))
        raise StudioError(f"There is no predictor {reading.asked.predictor!r} for this text. Choose from: {choices}.")
    with torch.no_grad(), reduced_precision(model.device, exported=True):
        styles = (model.style(reading.cast(chunk.voice).settings.voice) for chunk in chunks)
        phrases = tuple(model.phrase(chunk, style, main.predictor) for chunk, style in zip(chunks, styles, strict=True))
    return ProsodyPlan(reading.text, reading.asked.voice or main.voice, str(main.predictor), phrases)


def _unheeded(system: System, synthesizer: Synthesizer, chunk: Chunk) -> Iterator[str]:
    if synthesizer.follows_words:
        return
    if any(word.changed for word in chunk.words):
        yield f"{system.title} cannot change the pitch, loudness or length of single words, so they are said plainly."
    if any(word.given for word in chunk.words):
        yield f"{system.title} reads letters, so a pronunciation in IPA is not used. A respelling would be."
