"""A list of sentences, one a line, each of which may follow the name of its clip."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path

from studio.core.errors import StudioError
from studio.listening.design.paths import is_audio, item_key

_BAR = re.compile(r"[|｜\t]+")
# A name is one word in Latin letters, with perhaps a number after it, as in `a1`, `LJ001-0001.wav` or `take 2`.
_NAME = r"[0-9A-Za-zÀ-ɏ][0-9A-Za-zÀ-ɏ\u0300-\u036f_.-]*(?: \d+(?:\.\w+)?)?"
_BEFORE_SEMICOLON = re.compile(rf'"?(?P<name>{_NAME})"?(?P<separator>\s*[;；]\s*)(?P<text>.*)')
_CELL_BREAK = re.compile(r";(?!\s)")  # a spreadsheet puts no space after its semicolons, and a writer does
_QUOTED = r'"(?:[^"]|"")*"'
_NUMBERED_NAME = r'"?(?=[\w.-]*\d)[\w.-]+"?'
# Lists that would be misread in silence, by what is wrong with their sentences.
_MISTAKES = {
    "have a comma after their names": re.compile(rf"{_NUMBERED_NAME}\s*,(?!\d{{3}})[^|\t]*$", re.ASCII),
    "stand before their names": re.compile(rf'[^|\t;]+[.?!。]"?\s*[|\t;]\s*{_NUMBERED_NAME}$', re.ASCII),
}
_HEADER_NAMES = {"name", "id", "item", "file", "filename", "file name"}
_HEADER_TEXTS = {"text", "sentence", "transcript"}
_ADVICE = "Write every sentence as `name | text`"


def named_sentences(lines: Sequence[str]) -> dict[str, str]:
    """Each sentence under its own name, or else its number."""
    for mistake, pattern in _MISTAKES.items():
        count = sum(bool(pattern.match(line)) for line in lines)
        if count > 1 and count > len(lines) / 2:
            raise StudioError(f"The sentences {mistake}. {_ADVICE}.")
    if any(_BAR.search(line) for line in lines):
        return _from_rows([_split_at_bars(line) for line in lines])
    if _has_names_before_semicolons(lines):
        return _from_rows([_split_at_semicolon(line) for line in lines])
    return {f"{number:03}": line.strip() for number, line in enumerate(lines, 1)}


def _from_rows(rows: list[list[str]]) -> dict[str, str]:
    sentences: dict[str, str] = {}
    keys = set()
    for number, row in enumerate(rows, 1):
        cells = [cell.strip() for cell in row]
        if not any(cells):
            continue  # a spreadsheet's empty row
        if len(cells) < 2 or not all(cells[:2]) or any(cells[2:]):
            raise StudioError(f"Sentence {number} is not one name and one text. {_ADVICE}, or none.")
        name, text = cells[:2]
        if not sentences and name.lower() in _HEADER_NAMES and text.lower() in _HEADER_TEXTS:
            continue
        if is_audio(name):
            name = Path(name).stem
        if item_key(name) in keys:
            raise StudioError(f"Two sentences are called {name}. Give each its own name.")
        keys.add(item_key(name))
        sentences[name] = text
    if not sentences:
        raise StudioError(f"There are no sentences. {_ADVICE}.")
    return sentences


def as_line(text: str) -> str:
    """The text as a list of one sentence, from which it is read back whole."""
    line = " ".join(_BAR.sub(" ", text).split())
    return f"001 | {line}" if _has_names_before_semicolons([line]) else line


def _has_names_before_semicolons(lines: Sequence[str]) -> bool:
    """A semicolon is punctuation too, so it is the list as a whole that shows what it means."""
    filled = [line.strip() for line in lines if line.strip("; ")]
    starts = [found for line in filled if (found := _BEFORE_SEMICOLON.match(line))]
    if not starts or len(starts) < len(filled) / 2:
        return False
    numbered = [start for start in starts if re.search(r"\d", start["name"])]
    if len(numbered) > 1 or not all(map(_reads_as_prose, starts)):
        return True
    capitalised = [start for start in starts if re.match(r"(?!I\b)[A-Z]", start["text"])]
    if len(capitalised) == len(filled) > 1:
        raise StudioError(f"“{starts[0]['name']}” could be a name or the first word of its sentence. {_ADVICE}.")
    return False


def _reads_as_prose(start: re.Match[str]) -> bool:
    """True of `Wait; it moves.` and `1984; what a year.`, and false of `a1; it moves.` and `intro; It moves.`"""
    name, text = start.group("name", "text")
    if name.isalpha() and name.istitle() and text[:1].islower():
        return True
    if start["separator"] != "; " or is_audio(name):
        return False
    if re.search(r"[\d_]", name):
        return text[0].islower() and not name[0].islower()
    return name[0].isupper() or text[0].islower()


def _split_at_bars(line: str) -> list[str]:
    """Quotes belong to the text, unless the name has them too."""
    cells = _BAR.split(line)
    return list(map(_unquoted, cells)) if line.startswith('"') else cells


def _split_at_semicolon(line: str) -> list[str]:
    name, text = re.split("[;；]|$", line, maxsplit=1)
    if quoted := re.fullmatch(rf"\s*({_QUOTED});*", text):
        return [_unquoted(name), _unquoted(quoted[1])]
    return [name, *_CELL_BREAK.split(text)]


def _unquoted(cell: str) -> str:
    """Takes off the quotes that a spreadsheet puts round a cell."""
    cell = cell.strip()
    return next(csv.reader([cell]))[0] if re.fullmatch(_QUOTED, cell) else cell
