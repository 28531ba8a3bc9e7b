"""Tables of ratings: reading other people's as spreadsheets save them, and writing ones that are safe to open."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pandas as pd

from studio.core.errors import StudioError
from studio.core.textfile import Rows, find_table, read_text
from studio.listening.analysis.duplicates import CELL_BREAK, name_sessions, without_copies
from studio.listening.analysis.scales import Scale, infer_scale, strays
from studio.listening.design.kinds import ANCHOR_HZ, KINDS, REFERENCE, Kind

COLUMNS = ["listener", "system", "item", "score", "versus", "excluded"]
_OPTIONAL = [*COLUMNS[4:], "text", "kind"]
_PLAIN = COLUMNS[:4]
_WEBMUSHRA = ["session_uuid", "rating_stimulus", "trial_id", "rating_score"]
_WEBMUSHRA_1_4 = ["session_test_id", *_WEBMUSHRA[1:]]  # its releases up to 1.4.3 do not name the listener
_HEADER_MEND = "The header needs listener, system, item and score, or the columns of webMUSHRA's mushra.csv."
_MAX_SCORE = 1e9
_EMPTY = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "-", "–", "—", "."}
_UNRATED = _EMPTY | {"none"}
_NOT_EXCLUDED = _UNRATED | {"n", "no", "f", "false", "0", "0.0", "0,0", "nein", "falsch", "non", "faux", "falso"}
_NOT_EXCLUDED |= {"ok", "keep", "kept", "include", "included", "not excluded", "pass", "passed"}
_FORMULA = re.compile(r"'*(\s*[=+\-@＝＋－＠]|[\t\r\n])")
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")


@dataclass(frozen=True, eq=False)
class Ratings:
    """One row for each score. In a comparison, `score` is how much better `system` was than `versus`."""

    table: pd.DataFrame  # has COLUMNS; `excluded` is a reason known before screening, or empty
    mushra: bool = False  # whether MUSHRA's screening applies
    kind: Kind | None = None  # unknown for other people's files
    unrated: dict[str, str] = field(default_factory=dict)  # why listeners who have no rows have none
    notes: tuple[str, ...] = ()
    texts: dict[str, str] = field(default_factory=dict)  # the sentences, by item, where they are known
    unreadable: int = 0  # listeners who are left out because a file of theirs is damaged

    @property
    def systems(self) -> set[str]:
        return {*self.table.system.unique(), *self.table.versus.unique()} - {""}

    @cached_property
    def side_by_side(self) -> bool:
        return self.kind.layout.side_by_side if self.kind else bool(self.table.versus.ne("").any())

    @cached_property
    def scale(self) -> Scale:
        return Scale.of(self.kind) if self.kind else infer_scale(self.table.score.to_numpy(float), self.side_by_side)


def to_csv(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front, which `read_ratings` takes off."""

    def defuse(row: Iterable[object]) -> list[object]:
        return [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row]

    file = io.StringIO()
    # All text is quoted, so that a spreadsheet which splits at semicolons cannot start a cell inside it.
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(map(defuse, [table.columns, *table.to_numpy(object)]))
    return "\ufeff" + file.getvalue()  # the mark tells Excel that this is UTF-8


def read_ratings(path: Path) -> Ratings:
    """Reads a CSV with listener, system, item and score, or webMUSHRA's mushra.csv."""
    text = read_text(path)
    try:
        return _ratings(*find_table(text, (_WEBMUSHRA, _WEBMUSHRA_1_4, _PLAIN), _HEADER_MEND))
    except (csv.Error, StudioError) as error:
        raise StudioError(f"{path.name}: {error}") from error


def _ratings(reader: Rows, header: list[str], layout: list[str]) -> Ratings:
    table = _read_rows(reader, header, layout)
    notes = _unify_names(table)
    if layout is _WEBMUSHRA_1_4:
        table["listener"] = name_sessions(table, header)
        notes.append(f"The file names no listeners. By the order of its rows there are {table.listener.nunique()}.")
    table, copies = without_copies(table)
    notes += copies
    if len(unrated := table.line[table.score.isna()]):
        notes.append(f"Rows with no score are left out: {len(unrated)}, the first on line {unrated.iloc[0]}.")
    table = table.dropna(subset="score").reset_index(drop=True)
    if table.empty:
        raise StudioError("it has a header but no scores. Add rows below it.")
    if table.versus.ne("").nunique() > 1:
        raise StudioError("it has `versus` in some rows only. Keep comparisons in a file of their own.")
    if layout is not _PLAIN and len(outside := table.line[~table.score.between(0, 100)]):
        raise StudioError(f"line {outside.iloc[0]} has a score outside MUSHRA's 0 to 100. Correct it.")
    kind = _stated_kind(table) if layout is _PLAIN else KINDS["mushra"]
    notes += _doubts(table, scale_is_known=bool(kind))
    systems = set(table.system.unique())
    mushra = REFERENCE in systems and (layout is not _PLAIN or not systems.isdisjoint(ANCHOR_HZ))
    texts = {item: _name(text) for item, text in table[["item", "text"]].drop_duplicates("item").to_numpy() if text}
    return Ratings(table[COLUMNS], mushra, kind, notes=tuple(notes), texts=texts)


def _read_rows(reader: Rows, header: list[str], layout: list[str]) -> pd.DataFrame:
    if twice := [name for name in (*layout, *COLUMNS[4:]) if header.count(name) > 1]:
        raise StudioError(f"two columns are called {twice[0]}. Rename one.")
    width = len(header)
    # An absent column reads the empty cell that pads each row.
    columns = [header.index(name) if name in header else width for name in (*layout, *_OPTIONAL)]
    padding = [""] * (width + 1)
    rows = []
    for line, cells in reader:
        if "".join(cells[width:]).strip():
            raise StudioError(f"line {line} has more cells than the header. Put quotes round text that has a comma.")
        cells += padding
        listener, system, item, score, versus, excluded, *rest = [cells[column].strip() for column in columns]
        if not (listener or system or item or score) or "_".join(score.lower().split()) == layout[3]:
            continue  # an empty row, or the header again where files were joined
        if not (listener and system and item):
            raise StudioError(f"line {line} lacks its listener, system or item. Fill it in, or delete the line.")
        number = math.nan if score.lower() in _UNRATED else _number(score, line)
        versus = "" if versus.lower() in _EMPTY else versus
        excluded = "" if excluded.lower() in _NOT_EXCLUDED else excluded
        rows.append((listener, system, item, number, versus, excluded, *rest, line, CELL_BREAK.join(cells[:width])))
    # `cells` is the whole row, by which a copy is known.
    return pd.DataFrame(rows, columns=[*_PLAIN, *_OPTIONAL, "line", "cells"])


def _name(cell: str) -> str:
    """Names that look alike are alike: spaces of every kind, invisible marks and the encoding of accents aside."""
    name = cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
    return " ".join(_INVISIBLE.sub("", unicodedata.normalize("NFC", name)).split())


def _unify_names(table: pd.DataFrame) -> list[str]:
    notes = []
    for what, columns in {"listener": ["listener"], "system": ["system", "versus"], "item": ["item"]}.items():
        names = {cell: _name(cell) for column in columns for cell in table[column].unique()}
        for column in columns:
            table[column] = table[column].map(names)
        spellings: dict[str, str] = {}
        twins = [(a, b) for b in names.values() if (a := spellings.setdefault(b.casefold(), b)) != b]
        if twins and what == "system":
            raise StudioError(f"it has the systems {' and '.join(twins[0])}. Spell them alike, or rename one.")
        if twins:
            notes.append(f"In {what}, {' and '.join(twins[0])} differ only in letter case, and count as two.")
    return notes


def _stated_kind(table: pd.DataFrame) -> Kind | None:
    """The test that the `kind` column of a study's own export names, if the scores bear it out."""
    stated = table.kind.unique()
    kind = KINDS.get(stated[0].lower()) if len(stated) == 1 else None
    fits = kind and table.score.isin(kind.scores).all() and kind.layout.side_by_side == table.versus.ne("").any()
    return kind if fits else None


def _doubts(table: pd.DataFrame, scale_is_known: bool) -> list[str]:
    """What is taken as it stands, and may not be what was meant."""
    notes = []
    if not scale_is_known and (found := strays(table.score.to_numpy(float))):
        scale = found[0]
        odd = table[found[1]]
        others = f" ({len(odd)} such scores in all)" if len(odd) > 1 else ""
        notes.append(
            f"Line {odd.line.iloc[0]} has the score {odd.score.iloc[0]:g}{others}, and the rest run from {scale}. "
            "It is counted. If it stands for no answer, empty the cell."
        )
    marked = table.excluded.ne("").groupby(table.listener).nunique()
    if partly := list(marked.index[marked > 1]):
        notes.append(f"Only some rows of {', '.join(partly)} say `excluded`, but all of their ratings are left out.")
    return notes


def _number(text: str, line: int) -> float:
    try:
        # No scale runs to thousands, so a comma is a decimal comma.
        score = float(text.removeprefix("'").replace(",", ".").replace("−", "-").replace("_", " "))
    except ValueError:
        score = math.nan
    if not abs(score) < _MAX_SCORE:
        raise StudioError(f"line {line} has the score {text[:40]!r}, which is not a rating. Write it as a number.")
    return score
