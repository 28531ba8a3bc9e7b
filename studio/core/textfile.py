"""Text files as people save them: UTF-8, UTF-16, Windows-1252 or Shift-JIS, and tables with any separator."""

import codecs
import csv
import gzip
import io
import re
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from bs4.dammit import UnicodeDammit

from studio.core.errors import StudioError

MAX_BYTES = 300 * 10**6
_HEADER_WITHIN = 50  # lines
# Tried in this order, after a byte order mark. The last takes any bytes, so that the library never goes on to guess.
_ENCODINGS = ("utf-8", "cp1252", "cp932", "latin-1")
_STRAY_UTF8 = re.compile(rb"[\xc2\xc3][\x80-\xbf]|\xe2[\x80-\x84][\x80-\xbf]")  # accents, curly quotes, signs
_JAPANESE_WORD = re.compile(r"[ぁ-ヿ]|(?<![A-Za-z一-鿿])[一-鿿]+(?![A-Za-z一-鿿])")

type Rows = Iterator[tuple[int, list[str]]]  # each with the number of its line


def decode_text(data: bytes, name: str) -> str:
    if data in (b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        return ""  # which the library would take for a failure
    decoded = UnicodeDammit(data, user_encodings=list(_ENCODINGS))
    text = decoded.unicode_markup or ""
    if "\0" in text or decoded.original_encoding == _ENCODINGS[-1]:
        raise StudioError(f"{name} is not a text file, or its encoding is not a common one. Save it as UTF-8 text.")
    if decoded.original_encoding == "cp1252":
        _refuse_ambiguous(data, name)
    return text


def _refuse_ambiguous(data: bytes, name: str) -> None:
    """Nearly any bytes are valid Windows-1252, so those that also read well another way are not taken for it."""
    japanese = data.decode("cp932", "replace")
    if "\ufffd" not in japanese and _JAPANESE_WORD.search(japanese):
        raise StudioError(f"{name} could be in Shift-JIS or in Windows-1252. Save it as UTF-8.")
    if stray := _STRAY_UTF8.search(data):
        line = len(data[: stray.end()].splitlines())
        raise StudioError(f"{name} has UTF-8 on line {line}, and another encoding elsewhere. Save all of it as UTF-8.")


def read_text(path: Path, max_bytes: int = MAX_BYTES) -> str:
    """The file may be gzipped."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise StudioError(f"{path} cannot be read ({error.strerror or error}). Check the path.") from error
    except (EOFError, zlib.error) as error:
        raise StudioError(f"{path.name} is damaged. Copy it again.") from error
    if len(data) > max_bytes:
        raise StudioError(f"{path.name} is larger than {max_bytes // 10**6} MB. Split it.")
    return decode_text(data, path.name)


def find_table(text: str, layouts: Sequence[list[str]], mend: str) -> tuple[Rows, list[str], list[str]]:
    """The rows under the first line that names every column of a layout, that line's names, and the layout."""
    lines = io.StringIO(text, newline="").readlines()
    fewest_missing = layouts[-1]
    for delimiter in ",;\t|":
        reader = csv.reader(lines[:_HEADER_WITHIN], delimiter=delimiter, skipinitialspace=True)
        for row in reader:
            header = ["_".join(cell.lower().split()) for cell in row]
            for layout in layouts:
                missing = [name for name in layout if name not in header]
                if not missing:
                    return _rows(lines, reader.line_num, delimiter, len(header)), header, layout
                fewest_missing = min(fewest_missing, missing, key=len)
    raise StudioError(f"no column is called {' or '.join(fewest_missing)}. {mend}")


def _rows(lines: list[str], skipped: int, delimiter: str, width: int) -> Rows:
    """A quoted cell may run over several lines, but a stray quote must not swallow the rows that follow it."""
    lines = [*lines[skipped:], ""]  # a quote that is open on the last line runs on into this one
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    start = 0
    try:
        for cells in reader:
            spanned = lines[start : reader.line_num]
            if len(spanned) > 1:
                next(csv.reader(spanned, reader.dialect, strict=True))  # raises unless the quote is properly closed
                if all(line.count(delimiter) >= width - 1 for line in spanned if line.strip()):
                    raise csv.Error("each line of the cell is a whole row")
            if cells:
                yield skipped + start + 1, cells
            start = reader.line_num
    except csv.Error as error:
        raise StudioError(
            f'line {skipped + start + 1} opens a quote (") and does not close it. Close it, or take it out.'
        ) from error
