"""Text and tables as Markdown or for a terminal. What users typed is escaped, so that it stays text."""

import re

type Table = list[list[str]]  # the header first

_SIGNS = re.compile(r"[\\|`*~$\[\]]|(?<![^\W_])_")  # an underscore inside a word means nothing
_BLOCK_SIGNS = re.compile(r"^[#>+=-]|(?<=\s)#+$|^\d+[.)](?=\s)")
_ENTITY = re.compile(r"&(?=#?\w+;)")
_TAG = re.compile(r"<(?!0\.001$)")  # the smallest p is shown as <0.001


def escape_inline(text: str) -> str:
    """A tag becomes an entity, since not every reader of Markdown takes a backslash before it."""
    text = _SIGNS.sub(r"\\\g<0>", one_line(text))
    return _TAG.sub("&lt;", _ENTITY.sub("&amp;", text))


def escape_markdown(text: str) -> str:
    """As the text of a heading or a paragraph."""
    text = escape_inline(text).strip()
    return _BLOCK_SIGNS.sub(_escape_last_character, text)


def _escape_last_character(found: re.Match[str]) -> str:
    return found[0][:-1] + "\\" + found[0][-1]


def markdown(table: Table) -> str:
    """A Markdown table, padded so that its columns line up in a terminal too."""
    header, *rows = [[escape_inline(cell) for cell in row] for row in table]
    widths = [max(3, *map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * width for width in widths]
    lines = []
    for row in (header, rule, *rows):
        padded = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        lines.append(f"| {' | '.join(padded)} |")
    return "\n".join(lines)


def one_line(text: str) -> str:
    """Without line breaks, or codes that a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def pluralize(noun: str, count: int) -> str:
    return noun if count == 1 else f"{noun}s"
