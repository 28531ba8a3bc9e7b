"""A text too long for `speak`, read a section at a time into a file. A reading that breaks off can be carried on."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from filelock import FileLock, Timeout

from studio.audio.files import convert_wav, rate_for
from studio.audio.spool import Spool
from studio.audio.subtitles import SUBTITLES, require_word_times, write_subtitles
from studio.audio.take import Take
from studio.audio.voice import Voice
from studio.core.errors import StudioError
from studio.core.files import move_file, write_errors_explained
from studio.core.progress import OnProgress, Progress, ignore
from studio.systems import OutsideSource, Settings, System
from studio.systems.cast import Cast, checked_cast, directions, needs, notes_on_cast, present
from studio.text import NothingToSay, language_of, normalize, passages
from studio.text.sections import Section, sections

if TYPE_CHECKING:
    from studio.engine.studio import Studio


class BookReader:
    """Making one checks the whole text, so that a fault on the last page is found before the first is spoken."""

    def __init__(
        self,
        studio: "Studio",
        text: str,
        model: str | None,
        asked: Settings,
        cast: Cast,
        progress: OnProgress = ignore,
    ) -> None:
        self._studio = studio
        self._progress = progress
        named = studio.systems.named(model) if model else None
        if isinstance(asked.voice, str):
            asked = replace(asked, voice=studio.systems.voice_named(asked.voice, named))
        self._asked = asked
        self._cast = checked_cast(cast, studio.systems, named)
        found = [section for section in sections(text, self._cast) if section.text.strip()]
        self._system = named or self._choose_system(text, found)
        self._sections = list(self._checked(found))
        if not self._sections:
            raise NothingToSay("The text has nothing to say. Add some words or numbers.")
        self._notes = notes_on_cast(text, self._cast)

    def read(self, outputs: Sequence[Path], tell: Callable[[str], object]) -> float:
        """Writes each output, as audio or subtitles, and returns the seconds of speech. `tell` is given each note."""
        stem = Path(f"{outputs[0]}.unfinished")
        subtitles = {path: Path(f"{stem}{path.suffix}") for path in outputs if path.suffix.lower() in SUBTITLES}
        with write_errors_explained(outputs[0]), _alone(stem):
            spool = Spool(stem)
            self._check_earlier_reading(spool)
            if spool.digests:
                tell(f"Carrying on after the {clock(spool.seconds)} of speech in {spool.sound}.")
            try:
                self._speak_rest(spool, outputs, tell)
                self._finish(spool, outputs)
            except BaseException:
                self._keep(spool, list(subtitles.values()), tell)
                raise
            spool.delete()
            for unfinished in subtitles.values():
                unfinished.unlink(missing_ok=True)
        return spool.seconds

    def _choose_system(self, text: str, found: list[Section]) -> System:
        """One system reads the whole book, though only some of its sections may need that one."""
        languages = Counter[str]()
        for section in found:
            with _located(section):
                languages[language_of(section.text, self._cast)] += len(section.text)
        language = max(languages, key=languages.__getitem__, default="en")
        return self._studio.systems.choose(needs(text, self._asked.without_defaults, self._cast), language)

    def _checked(self, found: list[Section]) -> Iterator[Section]:
        """Those that have something to say."""
        lexicon = self._studio.lexicon
        for done, section in enumerate(found):
            self._progress(Progress(0.0, f"Checking the text: part {done + 1} of {len(found)}"))
            with suppress(NothingToSay), _located(section):
                directions(section.text, self._cast)
                self._system.require(language_of(section.text, self._cast))
                if isinstance(self._system.source, OutsideSource) and "phonemes" not in self._system.source.takes:
                    passages(section.text, lexicon, self._cast)
                else:
                    normalize(section.text, lexicon=lexicon, cast=self._cast)
                yield section

    @cached_property
    def _digests(self) -> list[str]:
        """Of each section's text and settings. The pronunciation list is left out, so it can be mended midway."""
        settings = {name: _identity(value) for name, value in self._asked.without_defaults.given.items()}
        cast = sorted((name, _identity(voice)) for name, voice in self._cast.items())
        shared = hashlib.sha256(ascii((self._system.name, settings, cast)).encode())
        digests = []
        for section in self._sections:
            digest = shared.copy()
            digest.update(ascii(section.text).encode())
            digests.append(digest.hexdigest())
        return digests

    def _check_earlier_reading(self, spool: Spool) -> None:
        """The text may have been changed after the place where it broke off."""
        if spool.digests != self._digests[: len(spool.digests)]:
            raise StudioError(
                f"{spool.sound} holds the start of another text, or of this one with other settings. "
                "Delete it to start again, or name another output."
            )

    def _speak_rest(self, spool: Spool, outputs: Sequence[Path], tell: Callable[[str], object]) -> None:
        told = set()
        for index in range(len(spool.digests), len(self._sections)):
            take = self._speak(index, spool.seconds)
            for path in outputs:
                if path.suffix.lower() in SUBTITLES:
                    require_word_times(path, take.typed)
            spool.add(take, self._digests[index], rate_for(outputs[0], take.sample_rate))
            for note in (*self._notes, *take.notes):
                if note not in told:
                    told.add(note)
                    tell(note)

    def _speak(self, index: int, seconds_before: float) -> Take:
        section = self._sections[index]
        count = len(self._sections)
        message = f"{self._system.title}: part {index + 1} of {count}, after {clock(seconds_before)} of speech"

        def report(state: Progress) -> None:
            self._progress(Progress((index + state.fraction) / count, message))

        cast = present(self._cast, section.text)
        with _located(section):
            take = self._studio.speak(section.text, self._system.name, progress=report, cast=cast, **self._asked.given)
        speed = self._system.settings.speed or self._asked.speed or 1.0
        return replace(take, audio=np.pad(take.audio, (0, round(section.pause / speed * take.sample_rate))))

    def _finish(self, spool: Spool, outputs: Sequence[Path]) -> None:
        """A WAV file comes last, since it is the spool's own."""
        spool.trim()
        for path in sorted(outputs, key=lambda path: path.suffix.lower() == ".wav"):
            if path.suffix.lower() in SUBTITLES:
                write_subtitles(path, spool.words())
            elif path.suffix.lower() == ".wav":
                move_file(spool.sound, path)
            else:
                convert_wav(spool.sound, path, self._progress)

    def _keep(self, spool: Spool, subtitles: list[Path], tell: Callable[[str], object]) -> None:
        if not spool.digests:
            spool.delete()
            return
        with suppress(StudioError, OSError):  # the disk may be what failed, and the journal has the words
            spool.trim()
            for path in subtitles:
                write_subtitles(path, spool.words())
        tell(f"{clock(spool.seconds)} of speech is kept in {spool.sound}. Run the same command to carry on from there.")


def clock(seconds: float) -> str:
    """As in 1:05:09."""
    whole = round(seconds)
    return f"{whole // 3600}:{whole // 60 % 60:02}:{whole % 60:02}"


def _identity(value: object) -> object:
    return value.identity if isinstance(value, Voice) else value


@contextmanager
def _located(section: Section) -> Iterator[None]:
    try:
        yield
    except NothingToSay:
        raise
    except StudioError as error:
        raise StudioError(f"In the part that starts on line {section.line}: {error}") from error


@contextmanager
def _alone(stem: Path) -> Iterator[None]:
    """Two readings into one file would spoil each other."""
    path = Path(f"{stem}.lock")
    lock = FileLock(path)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise StudioError(f"Another reading is writing {stem.stem}. Wait for it, or name another output.") from None
    try:
        yield
    finally:
        lock.release()
        with suppress(OSError):
            path.unlink()
