"""A dialogue's turns, such as `Ben (whispering): Hush.` A line is a turn only if its name is in the cast."""

import html
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from studio.text.script import Role, Script

# Markdown's emphasis may stand around the name, as in **Anna:** and **Anna** (*softly*):
_LABEL = re.compile(
    r"(?P<indent>\ufeff?[^\S\n]*+(?:<speak\b[^<>]*+>)?)"
    r"(?P<label>(?P<emphasis>[*_]{0,3}+)(?P<name>[^:：(（*\n]{1,80}?)[*_ ]*+"
    r"(?:[(（](?P<direction>[^()（）\n]*+)[)）][*_ ]*+)?(?P<colon>[:：])(?P=emphasis)?+(?P<gap>[^\S\n]*+))"
)
_LIKELY_NAME = re.compile(r"[^\W\d_][\w.'’・-]{0,19}(?: [\w.'’-]{1,20}){0,2}")
_VOICE_TAG = re.compile(r"""(?i)<voice\s[^<>]*?\bname\s*+=\s*+(?:"([^"<]*+)"|'([^'<]*+)'|“([^”<]*+)”|([^\s"'<>/]++))""")


class Turn(NamedTuple):
    role: Role
    start: int  # of its label
    words_start: int
    stop: int


def name_key(name: str) -> str:
    """Names match in any case, and at full or half width."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def speakers(text: str, cast: Collection[str] = ()) -> list[str]:
    """The names that could be given voices: those that open a line, and then those of SSML's voice tags."""
    tagged = (html.unescape("".join(quoted)).strip() for quoted in _VOICE_TAG.findall(text))
    return _distinct([*_labelled_names(text, cast), *filter(None, tagged)])


def turns(text: str, cast: Collection[str]) -> list[Turn]:
    """A turn is one line, with the lines that plainly carry it on."""
    keys = set(map(name_key, cast))
    found: list[Turn] = []
    indent = None  # of the turn that the last line was part of
    for line, label in _lines(text) if keys else ():
        if label and name_key(label["name"]) in keys:
            role = Role(label["name"].strip(), (label["direction"] or "").strip("*_ ") or None)
            found.append(Turn(role, label.start("label"), label.end(), line.end()))
            indent = _indent(line[0])
        elif indent is not None and not _has_name(label) and _carries_on(line[0], found[-1], indent):
            found[-1] = found[-1]._replace(stop=line.end())
        else:
            indent = None
    return found


def without_labels(text: str, cast: Collection[str]) -> str:
    return "".join(piece for piece, _ in _pieces(text, cast))


def with_turns_marked(text: str, cast: Collection[str], script: Script) -> str:
    """The text with a marker in place of each label, and another where its turn ends."""
    if not cast:
        return text
    keys = set(map(name_key, cast))
    for name in _distinct(_labelled_names(text, cast)):
        if name_key(name) not in keys:
            script.notes.append(f"“{name}” is not in the cast, so the main voice reads that line, name and all.")
    (opening, _), *pieces = _pieces(text, cast)
    return opening + "".join(script.turn(role) + piece for piece, role in pieces)


def _pieces(text: str, cast: Collection[str]) -> Iterator[tuple[str, Role]]:
    """The words of each turn, and what lies around them."""
    done = 0
    for turn in turns(text, cast):
        yield text[done : turn.start], Role()
        yield text[turn.words_start : turn.stop], turn.role
        done = turn.stop
    yield text[done:], Role()


def _lines(text: str) -> Iterator[tuple[re.Match[str], re.Match[str] | None]]:
    """Each line, with its label if it has the form of one."""
    for line in re.finditer(r"(?:\A|(?<=\n)|(?<=\r)(?!\n))[^\r\n]*", text):
        yield line, _LABEL.match(text, line.start(), line.end())


def _labelled_names(text: str, cast: Collection[str]) -> Iterator[str]:
    keys = set(map(name_key, cast))
    for _, label in _lines(text):
        if label and (_has_name(label) or name_key(label["name"]) in keys):
            yield label["name"].strip()


def _has_name(label: re.Match[str] | None) -> bool:
    """Whether it looks like a speaker's, and not like a clause, a time or an address."""
    if not label or not _LIKELY_NAME.fullmatch(label["name"]):
        return False
    return bool(label["gap"]) or label["colon"] == "：" or label.end() == label.endpos


def _carries_on(line: str, turn: Turn, indent: int) -> bool:
    """It does if the name stood alone, or if it was wrapped: it is indented further, or starts in lower case."""
    if not line.strip():
        return False
    return turn.words_start == turn.stop or _indent(line) > indent or line.lstrip()[0].islower()


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _distinct(names: Iterable[str]) -> list[str]:
    """Each as it was first written."""
    by_key: dict[str, str] = {}
    for name in names:
        by_key.setdefault(name_key(name), name)
    return list(by_key.values())
