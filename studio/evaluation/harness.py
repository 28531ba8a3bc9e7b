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
from typing import TYPE_CHECKING, Any, TypeVar

from studio.audio.take import Take
from studio.core.errors import StudioError
from studio.evaluation.folders import Folder
from studio.evaluation.inputs import Speaker, read_speakers
from studio.evaluation.reports.intervals import error_rate_columns, mos_columns
from studio.evaluation.reports.scoreboard import Row

if TYPE_CHECKING:
    from studio.engine.studio import Studio
    from studio.evaluation.judges.learned import Judges, Sound

T = TypeVar("T")
PLAIN_STYLE = "A clear voice at a normal pace."  # what PL-TTS is told where style is not under test
WARM_UP = "This sentence only warms the system up, and it is never measured."
INTERVALS = "Brackets hold 95% intervals."

Speak = Callable[[str, int], Take]  # a text, and its place in the rotation of voices


def timed(function: Callable[..., T], *arguments: Any, **options: Any) -> tuple[T, float]:
    """A function's result, and the seconds that it took."""
    start = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - start


def mean(values: Sequence[float], digits: int = 2) -> float:
    return round(fmean(values), digits)


def percent(outcomes: Sequence[bool]) -> float:
    return round(100 * fmean(outcomes), 1)


def steps(items: Sequence[T], label: str) -> Iterator[T]:
    """The items, with a progress bar on a terminal."""
    from tqdm import tqdm

    yield from tqdm(items, label, leave=False, file=sys.stderr, disable=None)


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
    corpus: Path | None = None
    japanese: Path | None = None
    checkpoints: Path | None = None
    kokoro_voices: Path | None = None
    weights: dict[str, str] = field(default_factory=dict)  # the digests of what this suite has measured, by title
    failures: dict[str, str] = field(default_factory=dict)  # and why a system could not be

    @property
    def sentences(self) -> Sequence[str]:
        return self.all_sentences[: self.limit]

    @cached_property
    def speakers(self) -> list[Speaker]:
        assert self.voices, "a suite that needs speakers says so in its entry"
        return read_speakers(self.voices)[: self.speaker_limit]

    @cached_property
    def judges(self) -> "Judges":
        from studio.evaluation.judges.learned import Judges

        return Judges(self.studio.device if self.studio.device.type == "cuda" else "cpu")

    def sample(self, items: Sequence[T]) -> list[T]:
        """All the items, or a fixed random `limit` of them, in a fixed random order."""
        return random.Random(0).sample(items, len(items))[: self.limit]

    def sentences_for(self, speaker: int, default: int = 8) -> list[str]:
        """`limit` sentences for the speaker at this place, which differ from the others' while the file lasts."""
        count = self.limit or default
        return list(itertools.islice(itertools.cycle(self.all_sentences), speaker * count, (speaker + 1) * count))

    def title(self, system: str) -> str:
        """With its name, where another system has the same title."""
        title = self.studio.systems[system].title
        everyone = self.studio.systems.values()
        return f"{title} ({system})" if any(s.title == title and s.name != system for s in everyone) else title

    def voices_of(self, system: str) -> list[str]:
        """The English voices that a system lists."""
        return [name for name, voice in self.studio.systems[system].voices.items() if voice.language in ("", "en")]

    def in_rotation(self, items: Sequence[T], system: str) -> list[tuple[T, str]]:
        """Each item with the next of a built-in system's voices."""
        return list(zip(items, itertools.cycle(self.voices_of(system))))

    def style_of(self, system: str) -> str | None:
        entry = self.studio.systems[system]
        return PLAIN_STYLE if entry.source.kind == "pl-tts" and "style" in entry.takes else None

    @contextmanager
    def sparing_others(self, system: str) -> Iterator[None]:
        """A system that fails in here is noted, and the suite goes on without it."""
        try:
            yield
        except StudioError as error:
            self.failures[self.title(system)] = f"{self.title(system)} was not measured. {error}"
            self.weights.pop(self.title(system), None)

    def warm_system(self, system: str) -> Speak:
        """With every voice loaded and one sentence said."""
        voices = self.voices_of(system)
        style = self.style_of(system)

        def speak(text: str, place: int) -> Take:
            return self.studio.speak(text, system, voices[place % len(voices)] if voices else None, style)

        for place in range(1, len(voices)):
            speak("Hi.", place)
        if weights := speak(WARM_UP, 0).weights:
            self.weights[self.title(system)] = weights
        return speak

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
