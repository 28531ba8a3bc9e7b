"""Words with their times, and subtitles made of them."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from unicodedata import east_asian_width

from studio.core.errors import StudioError
from studio.core.files import write_atomically, write_errors_explained

SUBTITLES = (".srt", ".vtt")
_LINE = 42  # columns; a cue has two lines at most
_LONGEST_CUE = 7.0  # seconds
_LONGEST_GAP = 1.0  # seconds between two words of one cue
_WIDE = "[\u3000-\u9fff\uff00-\uffef]"


@dataclass(frozen=True)
class TimedWord:
    text: str
    start: float  # seconds
    end: float


@dataclass(frozen=True)
class TypedWord(TimedWord):
    """A word as it was typed, with its marks, and the time of all that was said for it."""

    gap: str = " "  # what parts it from the next, which in Japanese is nothing
    ends_sentence: bool = False


def joined_up(words: Iterable[TypedWord]) -> tuple[TypedWord, ...]:
    """A word with no text is the rest of the one before it, and adds its time to that."""
    joined: list[TypedWord] = []
    for word in words:
        if word.text or not joined:
            joined.append(word)
        else:
            joined[-1] = replace(joined[-1], end=word.end, ends_sentence=word.ends_sentence)
    return tuple(joined)


def join_words(words: Iterable[str]) -> str:
    """With spaces between, except in Japanese."""
    return re.sub(f"(?<={_WIDE}) (?={_WIDE})", "", " ".join(filter(None, words)))


def require_word_times(path: Path, words: Sequence[TypedWord]) -> None:
    if not words:
        raise StudioError(f"{path.name} needs word times, which only the papers' systems give. Save the audio instead.")


def write_subtitles(path: Path, words: Iterable[TypedWord]) -> Path:
    """A cue at a time, so that a book's words need not be in memory."""

    def write(partial: Path) -> None:
        with open(partial, "w", encoding="utf-8", newline="") as file:
            file.writelines(_blocks(words, path.suffix))

    with write_errors_explained(path):
        write_atomically(path, write)
    return path


def subtitles(words: Sequence[TypedWord], suffix: str) -> str:
    """The text of a WebVTT file if `suffix` is .vtt, and otherwise of an SRT file."""
    return "".join(_blocks(words, suffix))


def _blocks(words: Iterable[TypedWord], suffix: str) -> Iterator[str]:
    is_vtt = suffix.lower() == ".vtt"
    decimal_point = "." if is_vtt else ","
    if is_vtt:
        yield "WEBVTT\n"
    for number, cue in enumerate(_cues(word for word in words if word.text), 1):
        start = _timestamp(cue[0].start, decimal_point)
        end = _timestamp(cue[-1].end, decimal_point)
        text = "\n".join(_lines(cue))
        if is_vtt:
            text = html.escape(text, quote=False)
        gap = "\n" if is_vtt or number > 1 else ""
        yield f"{gap}{number}\n{start} --> {end}\n{text}\n"


def _cues(words: Iterable[TypedWord]) -> Iterator[list[TypedWord]]:
    """A sentence at a time, or as much of one as can be read at a glance."""
    cue: list[TypedWord] = []
    for word in words:
        if cue and not _has_room(cue, word):
            yield cue
            cue = []
        cue.append(word)
    if cue:
        yield cue


def _has_room(cue: list[TypedWord], word: TypedWord) -> bool:
    if cue[-1].ends_sentence or word.start - cue[-1].end > _LONGEST_GAP:
        return False
    return word.end - cue[0].start <= _LONGEST_CUE and len(_lines([*cue, word])) <= 2


def _lines(cue: Sequence[TypedWord]) -> list[str]:
    """Lines break only between words, or at a space, so that a figure or an address stays whole."""
    lines = [""]
    for word in cue:
        for piece in re.findall("[^ ]* |[^ ]+", word.text + word.gap):
            if lines[-1] and _columns(lines[-1] + piece.rstrip()) > _LINE:
                lines.append("")
            lines[-1] += piece
    return [line.strip() for line in lines if line.strip()]


def _columns(text: str) -> int:
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)


def _timestamp(seconds: float, point: str) -> str:
    whole, milliseconds = divmod(round(1000 * seconds), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{point}{milliseconds:03}"
