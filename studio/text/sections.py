"""A book, cut into sections that can each be read alone. What is open at a cut, a tag or a turn, is opened again."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from studio.core.errors import StudioError
from studio.text.chunk import PARAGRAPH_PAUSE, PART_PAUSE, SENTENCE_PAUSE
from studio.text.dialogue import turns
from studio.text.markup import CODE
from studio.text.reading import MAX_CHARACTERS

MAX_BOOK_CHARACTERS = 5_000_000
_SHORTEST = 2_000  # characters, which is about two minutes of speech
_LONGEST = 15_000

# Where a section may end, the best place first, and the pause there. A short word with a full stop may be a title.
_CUTS = (
    (r"\n[^\S\n]*+\n|</p>", PARAGRAPH_PAUSE),
    (r"(?:[.?!。？！][\"”’」』)]?|>)[^\S\n]*+\n", SENTENCE_PAUSE),
    (
        r"(?<=[a-z]{4})[.?!][\"”’)]? (?=[\"“‘(]?[A-Z])|[。？！](?![」』）。？！])|</s>",
        SENTENCE_PAUSE,
    ),
    (r"\n", SENTENCE_PAUSE),
    (r"[\s、]", PART_PAUSE),
    (r"(?s).", PART_PAUSE),
)
_HELD_WHOLE = "sub|phoneme|say-as|desc|metadata|style|script|svg|template"
_LITERAL = rf"{CODE}|<!--.*?-->|<!\[CDATA\[.*?\]\]>|<(?P<whole>{_HELD_WHOLE})\b[^<>]*+>.*?</(?P=whole)>"
_UNBREAKABLE = re.compile(rf"(?is){_LITERAL}|</?[a-z][^<>]*+>")
_SPANNING_TAG = re.compile(
    rf"(?is){_LITERAL}|<(?P<closes>/?)(?P<name>speak|voice|prosody|emphasis|p|s)(?:\s[^<>]*+)?(?<!/)>"
)


class Section(NamedTuple):
    text: str
    line: int  # of the book, on which it starts
    pause: float  # seconds of silence after it


def sections(book: str, cast: Collection[str] = ()) -> Iterator[Section]:
    if len(book) > MAX_BOOK_CHARACTERS:
        raise StudioError(
            f"The text has {len(book):,} characters and the limit is {MAX_BOOK_CHARACTERS:,}. Read it in volumes."
        )
    last_closings = {tag[1].lower(): tag.start() for tag in re.finditer(r"</(\w++)\s*+>", book)}
    open_tags: list[re.Match[str]] = []
    label = ""  # of the turn that the last cut fell in
    start = 0
    line = 1
    while start < len(book):
        ahead = label + book[start : start + MAX_CHARACTERS]
        cut, pause = _cut(ahead, cast)
        stop = start + cut - len(label)
        text = _reopened(open_tags, label) + book[start:stop]
        still_closed = {name for name, place in last_closings.items() if place >= start}
        open_tags = _open_after(book[start:stop], open_tags, still_closed)
        closings = "".join(f"</{tag['name']}>" for tag in reversed(open_tags))
        yield Section(text + closings, line, pause if stop < len(book) else 0.0)
        label = _label_at(ahead, cut, cast)
        line += book.count("\n", start, stop)
        start = stop


def _cut(ahead: str, cast: Collection[str]) -> tuple[int, float]:
    """Where the section that opens `ahead` ends, and the pause there."""
    if len(ahead) <= 2 * _SHORTEST:
        return len(ahead), 0.0
    found_turns = turns(ahead, cast)
    unbreakable = [found.span() for found in _UNBREAKABLE.finditer(ahead)]
    unbreakable += [(turn.start, turn.words_start + 1) for turn in found_turns]
    for cut, pause in _candidates(ahead, [turn.stop for turn in found_turns]):
        if _SHORTEST <= cut <= _LONGEST and not any(start < cut < stop for start, stop in unbreakable):
            return cut, pause
    return min(len(ahead), _LONGEST), PART_PAUSE


def _candidates(ahead: str, turn_ends: list[int]) -> Iterator[tuple[int, float]]:
    for end in turn_ends:
        yield end, PARAGRAPH_PAUSE
    for pattern, pause in _CUTS:
        for found in re.finditer(pattern, ahead):
            yield found.end(), pause


def _label_at(ahead: str, cut: int, cast: Collection[str]) -> str:
    for turn in turns(ahead, cast):
        if turn.words_start < cut < turn.stop:
            return ahead[turn.start : turn.words_start]
    return ""


def _reopened(open_tags: list[re.Match[str]], label: str) -> str:
    tags = "".join(tag[0] for tag in open_tags)
    return f"{tags}\n{label}" if tags else label


def _open_after(text: str, open_before: list[re.Match[str]], closed: set[str]) -> list[re.Match[str]]:
    """The SSML tags that are open at the text's end. A tag that is not among those `closed` is only spoken of."""
    open_tags = list(open_before)
    for tag in _SPANNING_TAG.finditer(text):
        name = (tag["name"] or "").lower()
        names = [each["name"].lower() for each in open_tags]
        is_html = name in ("p", "s") and "speak" not in names
        if name not in closed or is_html:
            continue
        if not tag["closes"]:
            open_tags.append(tag)
        elif names[-1:] == [name]:
            open_tags.pop()
    return open_tags
