"""Recordings and texts to aligned utterances, on every core."""

import multiprocessing
import random
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch

from studio.audio import HOP, SAMPLE_RATE, Samples
from studio.audio.files import resample
from studio.audio.level import at_speech_level
from studio.core.errors import StudioError
from studio.models.aligner import Aligner
from studio.models.utterances import Utterance, cut_utterances
from studio.systems.kokoro import Kokoro
from studio.text import Chunk, prepare
from studio.text.japanese import phrases_of
from studio.text.languages import by_script
from studio.training.corpora.japanese.script import JapaneseReading, japanese_readings
from studio.training.corpora.japanese.written import write_sentences
from studio.training.corpora.script import EnglishReading, english_readings
from studio.training.corpora.sources import SourceRecording
from studio.training.corpora.store import Origin

VOICE_SCALES = (0.88, 0.94, 1.0, 1.06, 1.13)  # played this much faster, a speaker sounds like someone else
_QUEUED = 2048  # jobs handed out at once, which bounds the memory
_SAMPLED_LINES = 100

Prepared = list[tuple[Origin, Utterance]]


def in_parallel(
    work: Callable[[Any], Prepared], jobs: Iterable[Any], workers: int
) -> Iterator[tuple[Origin, Utterance]]:
    jobs = iter(jobs)
    done = 0
    with multiprocessing.get_context("spawn").Pool(workers, initializer=torch.set_num_threads, initargs=(1,)) as pool:
        while batch := list(islice(jobs, _QUEUED)):
            for prepared in pool.imap(work, batch, chunksize=4):
                yield from prepared
            done += len(batch)
            print(f"{done} done", file=sys.stderr)


@cache
def _aligner(folder: Path) -> Aligner:
    return Aligner.load(folder).eval()


def _prepare_recording(aligner: Path, copies: int, source: SourceRecording) -> Prepared:
    prepared: Prepared = []
    try:
        if not source.text:
            raise StudioError("It has no transcript beside it.")
        recording = source.read()
        if recording.seconds < 0.2 or not recording.audio.any():
            raise StudioError("It is silent or too short.")
        scales = random.Random(source.name).sample(VOICE_SCALES, copies) if copies else [1.0]
        for scale in scales:
            audio = at_speech_level(resample(recording.audio, recording.sample_rate * scale, SAMPLE_RATE))
            origin = source.origin if scale == 1 else replace(source.origin, speaker=f"{source.origin.speaker}@{scale}")
            utterances = cut_utterances(_aligner(aligner), audio[: len(audio) // HOP * HOP], source.text)
            prepared += [(origin, utterance) for utterance in utterances]
    except StudioError as error:
        print(f"Left out {source.name}: {error}", file=sys.stderr)
    return prepared


def from_recordings(
    sources: Iterable[SourceRecording], aligner: Path, copies: int, workers: int
) -> Iterator[tuple[Origin, Utterance]]:
    """With `copies` above zero, each recording is kept that many times, each at one of VOICE_SCALES."""
    _aligner(aligner)  # a damaged aligner is reported once, here
    return in_parallel(partial(_prepare_recording, aligner, copies), sources, workers)


@cache
def _kokoro(voices: Path | None) -> Kokoro:
    return Kokoro(voices, threads=1)


def _read_aloud(voices: Path | None, reading: EnglishReading | JapaneseReading) -> Prepared:
    audio, durations = _kokoro(voices).read(
        reading.phonemes, reading.timbre, reading.prosody, reading.origin.speed, reading.reshape
    )
    return _utterance((reading, audio, durations))


def _utterance(read: tuple[Any, Samples, np.ndarray]) -> Prepared:
    reading, audio, durations = read
    return [(reading.origin, reading.utterance(audio, durations))]


def chunks_of(lines: Iterable[str], language: str) -> Iterator[Chunk]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            yield from prepare(line, language)
        except StudioError as error:
            print(f"Left out line {number}: {error}", file=sys.stderr)


def from_text(
    lines: Sequence[str], voices: Path | None, blends: int, workers: int, device: torch.device
) -> Iterator[tuple[Origin, Utterance]]:
    """Kokoro reads the lines, in the language of the first of them."""
    language = by_script("\n".join(lines[:_SAMPLED_LINES]))
    chunks = chunks_of(lines, language)
    readings: Iterable[EnglishReading | JapaneseReading]
    if language == "ja":
        readings = japanese_readings(map(phrases_of, chunks))
    else:
        readings = english_readings((chunk.text for chunk in chunks), blends)
    if device.type == "cpu":
        return in_parallel(partial(_read_aloud, voices), readings, workers)
    from studio.training.corpora.reader import read_in_batches

    return in_parallel(_utterance, read_in_batches(readings, voices, device, workers), workers)


def from_written(folder: Path, lines: Iterable[str]) -> int:
    """Keeps the pitch of Japanese sentences that are not read aloud, and returns how many there are."""
    return write_sentences(folder, map(phrases_of, chunks_of(lines, "ja")))
