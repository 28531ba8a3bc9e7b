"""What every suite is given, and the few things that they all do."""

import itertools
import random
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

from studio.audio.take import Take
from studio.core.errors import StudioError
from studio.evaluation.folders import Folder
from studio.evaluation.inputs import RecordedSpeaker, TranscribedClip, read_speakers
from studio.evaluation.lineup import PEERS
from studio.evaluation.reports.intervals import error_rate_columns, mos_columns
from studio.evaluation.reports.scoreboard import Row
from studio.evaluation.weights import speech_weights, style_weights

if TYPE_CHECKING:
    from studio.engine.studio import Studio
    from studio.evaluation.judges.learned import Judges, Sound

PLAIN_STYLE = "A clear voice at a normal pace."  # what a model that takes a style is told, where that is not tested
WARM_UP = "This sentence only warms the system up, and it is never measured."
INTERVALS = "Brackets hold 95% intervals."

type Speak = Callable[[str, int], Take]  # a text, and its place in the rotation of voices


def timed[T](function: Callable[..., T], *arguments: Any, **options: Any) -> tuple[T, float]:
    """A function's result, and the seconds that it took."""
    start = time.perf_counter()
    result = function(*arguments, **options)
    return result, time.perf_counter() - start


def mean(values: Sequence[float], digits: int = 2) -> float:
    return round(fmean(values), digits)


def percent(outcomes: Sequence[bool]) -> float:
    return round(100 * fmean(outcomes), 1)


def with_progress[T](items: Sequence[T], label: str) -> Iterator[T]:
    """The items, with a progress bar on a terminal."""
    from tqdm import tqdm

    yield from tqdm(items, label, leave=False, file=sys.stderr, disable=None)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


@dataclass(frozen=True)
class SystemUnderTest:
    """What speaks for one row of a table."""

    title: str
    speak: Speak
    voices: Sequence[str] = ()  # those that it rotates over
    style: str | None = None
    is_peer: bool = False


@dataclass(frozen=True)
class Harness:
    studio: "Studio"
    all_sentences: Sequence[str]
    systems: Sequence[str] = ()
    folders: Sequence[Folder] = ()
    limit: int | None = None
    second_judges: bool = False
    speaker_limit: int | None = None
    voices: Path | None = None
    styles: Path | None = None
    ravdess: Path | None = None
    corpus: Path | None = None
    japanese: Path | None = None
    checkpoints: Path | None = None
    kokoro_voices: Path | None = None
    # What the running suite has found, by title: the digest of each system that it measured, and why any failed.
    weights: dict[str, str] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)

    @property
    def sentences(self) -> Sequence[str]:
        return self.all_sentences[: self.limit]

    @property
    def paper_systems(self) -> list[str]:
        """The papers' own systems, among those that were chosen."""
        return [name for name in self.systems if self.studio.systems[name].built_in]

    @cached_property
    def speakers(self) -> list[RecordedSpeaker]:
        assert self.voices, "a suite that needs speakers says so in its entry"
        return read_speakers(self.voices)[: self.speaker_limit]

    @cached_property
    def judges(self) -> "Judges":
        from studio.evaluation.judges.learned import Judges

        return Judges(self.studio.device if self.studio.device.type == "cuda" else "cpu")

    def sample[T](self, items: Sequence[T]) -> list[T]:
        """All the items, or a fixed random `limit` of them, in a fixed random order."""
        return random.Random(0).sample(items, len(items))[: self.limit]

    def undegraded_clips(self) -> list[TranscribedClip]:
        """A `sample` of the speakers' clean and judge clips."""
        return self.sample([clip for speaker in self.speakers for clip in speaker.clean + speaker.judge])

    def sentences_for(self, speaker: int, default: int = 8) -> list[str]:
        """`limit` sentences for the speaker at this place, which differ from the others' while the file lasts."""
        count = self.limit or default
        return list(itertools.islice(itertools.cycle(self.all_sentences), speaker * count, (speaker + 1) * count))

    def title(self, system: str) -> str:
        """With its name, where another system has the same title."""
        title = self.studio.systems[system].title
        is_shared = any(other.title == title and other.name != system for other in self.studio.systems.values())
        return f"{title} ({system})" if is_shared else title

    def record_weights(self, system: str) -> None:
        self.weights.update(speech_weights(self.studio.systems[system], self.title(system)))

    def record_style_weights(self, system: str) -> None:
        self.weights.update(style_weights(self.studio.systems[system], self.title(system)))

    def voices_of(self, system: str) -> list[str]:
        """The English voices that a system lists."""
        return [name for name, voice in self.studio.systems[system].voices.items() if voice.language in ("", "en")]

    def in_rotation[T](self, items: Sequence[T], system: str) -> list[tuple[T, str]]:
        """Each item with the next of a built-in system's voices."""
        return list(zip(items, itertools.cycle(self.voices_of(system))))

    @contextmanager
    def noting_failure(self, title: str) -> Iterator[None]:
        """A system that fails in here is noted, and the suite goes on without it."""
        try:
            yield
        except StudioError as error:
            self.failures[title] = f"{title} was not measured. {error}"
            self.weights.pop(title, None)

    def warmed(self, name: str) -> SystemUnderTest:
        """A system with every voice loaded and one sentence said."""
        system = self.studio.systems[name]
        voices = self.voices_of(name)
        style = PLAIN_STYLE if system.source.declaration and "style" in system.takes else None

        def speak(text: str, place: int) -> Take:
            voice = voices[place % len(voices)] if voices else None
            return self.studio.speak(text, name, voice=voice, style=style)

        for place in range(1, len(voices)):
            speak("Hi.", place)
        if speak(WARM_UP, 0).weights:
            self.record_weights(name)
        return SystemUnderTest(self.title(name), speak, voices, style, is_peer=system.source.kind in PEERS)

    def warmed_systems(self) -> list[SystemUnderTest]:
        """Each of the chosen systems that can speak."""
        systems = []
        for name in self.systems:
            with self.noting_failure(self.title(name)):
                systems.append(self.warmed(name))
        return systems

    def scores(
        self,
        texts: Sequence[str],
        sounds: Sequence["Sound"],
        transcripts: Sequence[str] | None = None,
        mos: Sequence[float] | None = None,
    ) -> Row:
        """What the judges say, with intervals. Their transcripts and predicted MOS may be given."""
        judges = self.judges
        row = error_rate_columns("WER %", *judges.errors(texts, transcripts or judges.transcribe(sounds)))
        row |= mos_columns("Predicted MOS", mos or judges.mos(sounds))
        if self.second_judges:
            row |= error_rate_columns("wav2vec2 WER %", *judges.errors(texts, judges.transcribe_again(sounds)))
            row |= mos_columns("DNSMOS", judges.dnsmos(sounds))
        return row
