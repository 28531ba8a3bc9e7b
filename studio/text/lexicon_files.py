"""The forms in which a pronunciation list is written: lines, a table, JSON, or the W3C's PLS."""

import csv
import json
import re
from collections.abc import Iterable, Iterator

from studio.core.errors import StudioError

type Entry = tuple[str, str, str]  # where it stands, the word, and how to say it

_LONGEST_LINE = 2000
_HEADERS = [
    [written, said]
    for written in ("word", "term", "text", "written", "grapheme")
    for said in ("pronunciation", "respelling", "say", "spoken", "ipa", "phoneme", "alias")
]
_SEPARATORS = ("\t", "=>", "->", "→", "=", ": ", ";", ",", "|", ":", "＝＞", "⇒", "＝", "：", "；", "，", "｜", "、")
_SPACES = (" ", "\u3000")
_COMMENT = re.compile(r'"[^"]*"|(?<=[\s,;])(?P<mark>[#＃]|//)')
_JSON = r"""\s*+(?:\{|\[\s*+[\[\]{"'])"""
_XML = r"\s*+(?:<[?!]|<lexicon\b|<[A-Za-z].*</[\w:-]+>\s*$)"


def entries_in(text: str) -> Iterator[Entry]:
    text = text.lstrip("\ufeff")
    body = re.sub(r"\A(?:\s*+(?:#|//).*+)++", "", text)  # less the comments that open it
    if re.match(_JSON, body):
        return _json(body)
    if re.match(_XML, body):
        return _pls(body)
    return _lines(text)


def _json(text: str) -> Iterator[Entry]:
    """An object, or a list of pairs, or a list of objects that are named as a table's columns are."""
    try:
        items = json.loads(text, object_pairs_hook=tuple)  # which keeps a word that is given twice
    except (ValueError, RecursionError) as error:
        raise StudioError(f"The pronunciation list is not valid JSON ({error}). Correct it.") from None
    for number, item in enumerate(items, 1):
        if isinstance(items, list) and isinstance(item, tuple):
            item = _named_pair(item)
        if not (isinstance(item, list | tuple) and len(item) == 2 and all(isinstance(each, str) for each in item)):
            raise StudioError(
                f"Entry {number} of the pronunciation list is not a word and how to say it, both as text. "
                'Write the list like: {"Nike": "nigh-kee"}'
            )
        yield f"Entry {number}", item[0], item[1]


def _named_pair(fields: Iterable[tuple[str, object]]) -> tuple[object, object] | None:
    """The word and how to say it, from an object such as {"word": "Nike", "say": "nigh-kee"}."""
    named = {name.lower(): value for name, value in fields}
    for written, said in _HEADERS:
        if written in named and said in named:
            return named[written], named[said]
    return None


def _pls(text: str) -> Iterator[Entry]:
    """Pronunciation Lexicon Specification 1.0. Of several pronunciations the preferred one is taken, or the first."""
    from xml.etree import ElementTree

    if "<!ENTITY" in text:
        raise StudioError("The pronunciation list defines XML entities. Write their words in their places.")
    try:
        root = ElementTree.fromstring(text.strip())
    except (ElementTree.ParseError, ValueError) as error:
        raise StudioError(f"The pronunciation list is not valid XML ({error}). Correct it.") from None
    if root.tag.rpartition("}")[2] != "lexicon":
        raise StudioError("The pronunciation list is XML, but not a PLS <lexicon>. Write lines like: Nike = nigh-kee")
    for number, lexeme in enumerate(root.findall("{*}lexeme"), 1):
        place = f"Lexeme {number}"
        graphemes = lexeme.findall("{*}grapheme")
        pronunciations = [child for child in lexeme if child.tag.endswith(("alias", "phoneme"))]
        if not (graphemes and pronunciations):
            raise StudioError(f"{place} of the pronunciation list needs a <grapheme>, and an <alias> or a <phoneme>.")
        preferred = [each for each in pronunciations if each.get("prefer") == "true"]
        pronunciation = (preferred or pronunciations)[0]
        said = (pronunciation.text or "").strip()
        if pronunciation.tag.endswith("phoneme"):
            alphabet = pronunciation.get("alphabet") or root.get("alphabet", "ipa")
            if alphabet.lower() != "ipa":
                raise StudioError(f"{place} of the pronunciation list is in {alphabet}. Use IPA, or an <alias>.")
            said = f"/{said.strip('/')}/"
        for grapheme in graphemes:
            yield place, (grapheme.text or "").strip(), said


def _lines(text: str) -> Iterator[Entry]:
    for number, cells in _rows(text):
        if len(cells) != 2 or not all(cells):
            raise StudioError(
                f"Line {number} of the pronunciation list is not a word and how to say it. "
                "Write it like: Nike = nigh-kee"
            )
        yield f"Line {number}", cells[0], cells[1]


def _rows(text: str) -> Iterator[tuple[int, list[str]]]:
    """Each entry's line number and cells. A table that names its columns may have others, in any order."""
    from studio.core.textfile import find_table

    try:
        rows, header, (written, said) = find_table(text, _HEADERS, "")
    except StudioError:
        yield from _rows_without_header(text)
        return
    for number, cells in rows:
        is_blank = not "".join(cells).strip(" -:")  # or the rule under a Markdown table's header
        if is_blank or cells[0].startswith("# "):
            continue
        named = dict(zip(header, cells, strict=False))
        before_comment = re.split(r"\s[#＃]", named.get(said, ""))[0]
        yield number, [named.get(written, "").strip(), before_comment.strip()]


def _rows_without_header(text: str) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(text.splitlines(), 1):
        is_blank = not line.strip(" \u3000\t,;|-")
        is_comment = re.match(r"\s*(?:[#＃](?!\w)|// |sep=.$)", line)
        if not (is_blank or is_comment):
            yield number, _cells(_without_comment(line.strip()[:_LONGEST_LINE]))


def _without_comment(line: str) -> str:
    """A comment follows a whole entry, so `Room #5 = room five` has none."""
    for found in _COMMENT.finditer(line):
        entry = line[: found.start()].strip()
        rest = line[found.end() :]
        if not found["mark"] or len(_cells(entry)) < 2:
            continue
        stands_apart = rest[:1].isspace()
        separator = _separator(entry)
        if separator == _separator(line) or (stands_apart and separator not in _SPACES):
            return entry
        if stands_apart and not re.search("[=\t]", rest):
            return entry
    return line


def _separator(line: str) -> str:
    unquoted = re.sub(r'"[^"]*"', '""', line)
    return next((mark for mark in (*_SEPARATORS, *_SPACES) if mark in unquoted), "\t")


def _cells(line: str) -> list[str]:
    separator = _separator(line)
    if separator == " " and (found := re.fullmatch(r"(.+?) +(/.+/)", line)):
        return [found[1], found[2]]
    cells = line.split(separator)
    if len(separator) == 1:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [re.sub(r"""^(["'])(.*)\1$""", r"\2", cell.strip()) for cell in cells if cell.strip()]
