"""A request or a prosody plan, spoken a sentence at a time by one of the papers' models."""

import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import torch

from studio.audio import SAMPLE_RATE
from studio.audio.level import at_speech_level, limit_peaks
from studio.audio.subtitles import TimedWord, join_words
from studio.audio.take import Take, finite
from studio.audio.voice import Voice
from studio.core.errors import StudioError
from studio.core.progress import OnProgress
from studio.engine.pauses import between_pauses, mute_words
from studio.engine.resynthesis import from_ssl_features
from studio.engine.typed_words import typed_words
from studio.models.cloning.top_band import brightness_of, with_top_band
from studio.models.gst_bert_tts.plan import ProsodyPlan
from studio.models.loader import ModelLoader
from studio.models.speech_model import Speech, Synthesizer
from studio.runtime.precision import reduced_precision
from studio.systems.request import Request
from studio.text import LONGEST_CHUNK, Chunk


def stream(loader: ModelLoader, request: Request, plan: ProsodyPlan | None, progress: OnProgress) -> Iterator[Take]:
    request.system.require(request.language)
    # The text is read first, so that a bad one loads no model.
    chunks = [phrase.chunk for phrase in plan.phrases] if plan else request.chunks()
    model = loader.model_of(request.system, request.language)
    began = time.perf_counter()

    requests = {role: request.in_role(role) for role in dict.fromkeys(chunk.role for chunk in chunks)}
    with torch.no_grad(), reduced_precision(model.device):
        synthesizers = {role: model.synthesizer(voiced) for role, voiced in requests.items()}
    longest = min(synthesizer.longest for synthesizer in synthesizers.values())
    if not plan and longest != LONGEST_CHUNK:
        chunks = request.chunks(longest)

    generator = torch.Generator().manual_seed(request.seed)
    for done, chunk in enumerate(chunks):
        progress(request.progress(done, len(chunks)))
        voiced = requests[chunk.role]
        synthesizer = synthesizers[chunk.role]
        with torch.no_grad(), reduced_precision(model.device, exported=True) as runtime_notes:
            if plan:
                speech = model.say_planned(plan.phrases[done], voiced, generator)
            else:
                speech = synthesizer.say(chunk, generator)
        if isinstance(voiced.voice, Voice):
            brightness = brightness_of(loader, voiced.voice)
            speech = speech._replace(audio=with_top_band(loader, speech.audio, brightness, generator))
        if vocoder := voiced.settings.ssl_vocoder:
            speech = speech._replace(audio=from_ssl_features(loader, speech.audio, vocoder, generator))
        take = _take(voiced, synthesizer, chunk, speech, plan)
        yield replace(take, notes=(*take.notes, *runtime_notes), compute_seconds=time.perf_counter() - began)
        began = time.perf_counter()


def make_plan(loader: ModelLoader, request: Request) -> ProsodyPlan:
    """The plan keeps the voice that was asked for, so that its takes say so if another had to speak."""
    request.system.require(request.language)
    chunks = request.chunks()
    model: Any = loader.model_of(request.system, request.language)
    predictor = request.settings.predictor
    if request.asked.predictor not in (None, predictor):
        choices = ", ".join(request.system.source.predictors(request.language))
        raise StudioError(f"There is no predictor {request.asked.predictor!r} for this text. Choose from: {choices}.")
    phrases = []
    with torch.no_grad(), reduced_precision(model.device, exported=True):
        for chunk in chunks:
            phrases.append(model.phrase(chunk, request.in_role(chunk.role).voice, predictor))
    return ProsodyPlan(request.text, request.asked.voice or request.voice, str(predictor), tuple(phrases))


def _take(request: Request, synthesizer: Synthesizer, chunk: Chunk, speech: Speech, plan: ProsodyPlan | None) -> Take:
    """One chunk's speech, levelled and between its pauses, with all that is known of it."""
    audio = finite(speech.audio[0].float().cpu().numpy())
    audio = limit_peaks(audio) if speech.levelled or synthesizer.keeps_level else at_speech_level(audio)
    mute_words(audio, chunk.words, [start for start, _ in speech.times])
    lead = chunk.lead / request.speed
    words = tuple(
        TimedWord(word.text, lead + start, lead + end)
        for word, (start, end) in zip(chunk.words, speech.times, strict=True)
    )
    used = (*synthesizer.inputs, "prosody") if plan else synthesizer.inputs
    predictor = plan.predictor if plan else request.settings.predictor
    ignored = () if synthesizer.follows_words else _notes_on_words(request.system.title, chunk)
    return Take(
        between_pauses(audio, SAMPLE_RATE, lead, chunk.pause / request.speed),
        model=request.system.name,
        text=chunk.typed,
        voice=synthesizer.voice,
        seed=request.seed,
        inputs=request.inputs(used),
        notes=(*request.notes, *synthesizer.notes, *chunk.notes, *ignored),
        style=synthesizer.style,
        weights=request.system.weights(request.language),
        language=request.language,
        predictor=predictor or "",
        spoken=join_words(word.text for word in chunk.words),
        words=words,
        typed=typed_words(chunk, words),
    )


def _notes_on_words(title: str, chunk: Chunk) -> Iterator[str]:
    """For a model that cannot follow what is asked of single words."""
    if any(word.changed for word in chunk.words):
        yield f"{title} cannot change the pitch, loudness or length of single words, so they are said plainly."
    if any(word.given for word in chunk.words):
        yield f"{title} reads letters, so a pronunciation in IPA is not used. A respelling would be."
