"""Sets of clips in which it is known who speaks when, for `benchmarks.speakers`."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import fftconvolve, lfilter

from studio.audio import HOP, SAMPLE_RATE, Samples
from studio.audio.files import read_audio
from studio.audio.level import at_speech_level, frame_db
from studio.audio.pitch import track_pitch
from studio.evaluation.inputs import RecordedSpeaker
from studio.evaluation.suites.cloning import at_snr
from studio.training.corpora.sources import SourceRecording, find_sources

SNR_DB = 10
_FEMALE_HZ = 164
_STRANGERS = 3  # of each gender, for each reader's left-over clips
_LONG_READERS = 10
_LONG_CLIPS = 12
_RAVDESS_TEXTS = {"01": "Kids are talking by the door.", "02": "Dogs are sitting by the door."}


@dataclass(frozen=True, eq=False)
class Clip:
    audio: Samples
    text: str
    turns: tuple[tuple[str, float, float], ...]  # who speaks, from and to which second

    @classmethod
    def of(cls, speaker: str, audio: Samples, text: str) -> "Clip":
        return cls(at_speech_level(audio), text, ((speaker, 0.0, len(audio) / SAMPLE_RATE),))


type Case = tuple[str, list[Clip]]  # its condition, and its clips. Whoever speaks first is the main speaker.


class Acoustics:
    def __init__(self, noises: Sequence[Samples]) -> None:
        self.noises = noises
        self.chance = np.random.default_rng(0)

    def noisy(self, clip: Clip) -> Clip:
        noise = np.resize(self.noises[self.chance.integers(len(self.noises))], len(clip.audio))
        gain = clip.audio.std() / (noise.std() + 1e-9) * 10 ** (-SNR_DB / 20)
        return replace(clip, audio=(clip.audio + gain * noise).astype(np.float32))

    def in_a_room(self, clip: Clip) -> Clip:
        """Its echo is 6 dB under the speech and lasts 0.3 to 0.6 s. Its microphone is duller or brighter."""
        time = np.arange(SAMPLE_RATE // 2) / SAMPLE_RATE
        response = self.chance.normal(size=len(time)) * 1000 ** (-time / self.chance.uniform(0.3, 0.6))
        response *= 0.5 / np.linalg.norm(response)
        response[0] = 1
        echoing = fftconvolve(clip.audio, response)[: len(clip.audio)]
        tilted = lfilter([1, self.chance.uniform(-0.7, 0.7)], [1], echoing)
        return replace(clip, audio=at_speech_level(tilted.astype(np.float32)))

    def interview(self, turns: Sequence[Clip]) -> Clip:
        """The turns without their silent ends, 0.1 to 0.3 s apart."""
        audio = np.zeros(0, np.float32)
        times = []
        for turn in turns:
            loud = np.flatnonzero(frame_db(turn.audio) > -45)
            gap = np.zeros(round(self.chance.uniform(0.1, 0.3) * SAMPLE_RATE), np.float32)
            start = (len(audio) + len(gap)) / SAMPLE_RATE
            audio = np.concatenate([audio, gap, turn.audio[loud[0] * HOP : (loud[-1] + 1) * HOP]])
            times.append((turn.turns[0][0], start, len(audio) / SAMPLE_RATE))
        return Clip(audio, " ".join(turn.text for turn in turns), tuple(times))


class Reader:
    """A speaker of LibriSpeech. Each chapter was recorded by itself."""

    def __init__(self, name: str, sources: list[SourceRecording]) -> None:
        self.name = name
        self.sources = sources
        chapters = defaultdict(list)
        for source in sources:
            chapters[source.name.split("-")[1]].append(source)
        longest, *others = sorted(chapters.values(), key=len, reverse=True)
        *self.clips, spare = self._nearest(longest, seconds=7, count=4)
        self.turns = self._nearest(longest, seconds=3.5, count=4)
        self.other_day = self._nearest(others[0], seconds=7, count=1)[0] if others else spare
        log_f0, voiced = track_pitch(np.concatenate([clip.audio for clip in self.clips[:2]]))
        self.is_female = np.exp(np.median(log_f0[voiced])) > _FEMALE_HZ

    def _read(self, source: SourceRecording) -> Clip:
        return Clip.of(self.name, source.read().at(), (source.text or "").lower() + ".")

    def _nearest(self, sources: list[SourceRecording], seconds: float, count: int) -> list[Clip]:
        by_length = sorted(sources, key=lambda source: abs(soundfile.info(source.audio).duration - seconds))
        return [self._read(source) for source in by_length[:count]]

    def from_every_chapter(self) -> list[Clip]:
        return [self._read(source) for source in self.sources[:: max(1, len(self.sources) // _LONG_CLIPS)]]


def read_readers(folders: Sequence[Path]) -> list[Reader]:
    sources = defaultdict(list)
    for folder in folders:
        for source in find_sources(folder):
            sources[source.origin.speaker].append(source)
    return [Reader(name, own) for name, own in sources.items()]


def librispeech_cases(readers: list[Reader], acoustics: Acoustics) -> Iterator[Case]:
    conditions: dict[str, Callable[[Clip], Clip]] = {"clean": lambda clip: clip, "noisy": acoustics.noisy}
    for condition, spoil in conditions.items():
        clips = {reader: [spoil(clip) for clip in reader.clips] for reader in readers}
        for place, reader in enumerate(readers):
            own = clips[reader][:2]
            strangers = readers[place + 1 :] + readers[:place]
            alike = [other for other in strangers if other.is_female == reader.is_female]
            unlike = [other for other in strangers if other not in alike]
            yield f"One session, {condition}", clips[reader]
            yield f"Two rooms, {condition}", [*own, spoil(acoustics.in_a_room(reader.other_day))]
            for gender, others in (("same", alike), ("other", unlike)):
                for other in others[:_STRANGERS]:
                    yield f"Left-over clip, {gender} gender, {condition}", [*own, clips[other][2]]
            for guest in alike[:1]:
                turns = [reader.turns[0], guest.turns[0], *reader.turns[1:3], guest.turns[1], reader.turns[3]]
                yield f"Interview, same gender, {condition}", [spoil(acoustics.interview(turns))]
    for reader in readers[:: max(1, len(readers) // _LONG_READERS)]:
        yield "A dozen clips from every chapter", reader.from_every_chapter()


def noises_of(speakers: Sequence[RecordedSpeaker]) -> list[Samples]:
    """The noise in each noisy clip of the cloning suite's speakers, which nothing was trained on."""
    return [noise.at() for speaker in speakers for noise in at_snr(speaker, snr_db=-80)]


def voices_cases(speakers: Sequence[RecordedSpeaker]) -> Iterator[Case]:
    for role in ("clean", "noisy"):
        clips = [
            [Clip.of(speaker.name, clip.recording.at(), clip.text) for clip in getattr(speaker, role)]
            for speaker in speakers
        ]
        for own in clips:
            yield f"Suite's voices, one speaker, {role}", own
        for own, others in permutations(clips, 2):
            yield f"Suite's voices, left-over clip, {role}", [*own, others[0]]


def mood_cases(ravdess: Path) -> Iterator[Case]:
    """Four calm clips of an actor with two strongly happy ones, and the other way round."""
    for actor in sorted(ravdess.glob("Actor_*")):
        calm, happy = (
            [
                Clip.of(actor.name, read_audio(path).at(), _RAVDESS_TEXTS[path.stem.split("-")[4]])
                for path in sorted(actor.glob(f"03-01-{mood}-*.wav"))
            ]
            for mood in ("02-01", "03-02")
        )
        yield "Calm and lively", calm + happy[::2]
        yield "Calm and lively", happy + calm[::2]
