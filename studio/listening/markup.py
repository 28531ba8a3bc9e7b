"""Users' text as Markdown or for a terminal, in which it must stay text."""

import re

Table = list[list[str]]  # the header first

_SIGNS = re.compile(r"[\\|`*~$\[\]]|(?<![^\W_])_")  # an underscore inside a word means nothing
_BLOCK_SIGNS = re.compile(r"^[#>+=-]|(?<=\s)#+$|^\d+[.)](?=\s)")
_ENTITY = re.compile(r"&(?=#?\w+;)")
_TAG = re.compile(r"<(?!0\.001$)")  # the smallest p is shown as <0.001


def _escape_inline(text: str) -> str:
    """A tag becomes an entity, since not every reader of Markdown takes a backslash before it."""
    text = _SIGNS.sub(r"\\\g<0>", one_line(text))
    return _TAG.sub("&lt;", _ENTITY.sub("&amp;", text))


def escape_markdown(text: str) -> str:
    """As the text of a heading or a paragraph."""
    text = _escape_inline(text).strip()
    return _BLOCK_SIGNS.sub(lambda found: f"{found[0][:-1]}\\{found[0][-1]}", text)


def markdown(table: Table) -> str:
    cells = [list(map(_escape_inline, row)) for row in table]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in cells)


def one_line(text: str) -> str:
    """Without line breaks, or codes that a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)
