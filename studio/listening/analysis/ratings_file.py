"""Reads other people's ratings, as spreadsheets and webMUSHRA save them."""

import csv
import math
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from studio.core.errors import StudioError
from studio.core.textfile import Rows, find_table, read_text
from studio.listening.analysis.duplicates import CELL_BREAK, name_sessions, without_copies
from studio.listening.analysis.ratings import COLUMNS, Ratings, unescape_formula
from studio.listening.analysis.scales import find_outliers
from studio.listening.design.kinds import ANCHOR_HZ, KINDS, REFERENCE, StudyKind

# What each format calls the four columns that a file must have.
_PLAIN = ["listener", "system", "item", "score"]
_WEBMUSHRA = ["session_uuid", "rating_stimulus", "trial_id", "rating_score"]
_WEBMUSHRA_1_4 = ["session_test_id", *_WEBMUSHRA[1:]]  # its releases up to 1.4.3 do not name the listener
_OPTIONAL = ["versus", "excluded", "text", "kind"]
_HEADER_ADVICE = "The header needs listener, system, item and score, or the columns of webMUSHRA's mushra.csv."
_MAX_SCORE = 1e9
# How people write that a cell has no value, a row no score, or a listener no reason to be excluded.
_EMPTY = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "-", "–", "—", "."}
_UNRATED = _EMPTY | {"none"}
_NO = {"n", "no", "f", "false", "0", "0.0", "0,0", "nein", "falsch", "non", "faux", "falso"}
_NOT_EXCLUDED = _UNRATED | _NO | {"ok", "keep", "kept", "include", "included", "not excluded", "pass", "passed"}
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")


def read_ratings(path: Path) -> Ratings:
    """Reads a CSV with listener, system, item and score, or webMUSHRA's mushra.csv."""
    text = read_text(path)
    try:
        rows, header, required = find_table(text, (_WEBMUSHRA, _WEBMUSHRA_1_4, _PLAIN), _HEADER_ADVICE)
        return _ratings(rows, header, required)
    except (csv.Error, StudioError) as error:
        raise StudioError(f"{path.name}: {error}") from error


def _ratings(rows: Rows, header: list[str], required: list[str]) -> Ratings:
    is_webmushra = required != _PLAIN
    table = _read_rows(rows, header, required)
    notes = _normalize_names(table)
    if required == _WEBMUSHRA_1_4:
        table["listener"] = name_sessions(table, header)
        notes.append(f"The file names no listeners. By the order of its rows there are {table.listener.nunique()}.")
    table, notes_on_copies = without_copies(table)
    notes += notes_on_copies
    unrated = table.line[table.score.isna()]
    if len(unrated):
        notes.append(f"Rows with no score are left out: {len(unrated)}, the first on line {unrated.iloc[0]}.")
    table = table.dropna(subset="score").reset_index(drop=True)
    _check_scores(table, is_webmushra=is_webmushra)

    kind = KINDS["mushra"] if is_webmushra else _stated_kind(table)
    if kind is None:
        notes += _note_outliers(table)
    notes += _note_partial_exclusions(table)
    systems = set(table.system.unique())
    has_anchor = not systems.isdisjoint(ANCHOR_HZ)
    mushra = REFERENCE in systems and (is_webmushra or has_anchor)
    first_of_items = table[["item", "text"]].drop_duplicates("item").to_numpy()
    texts = {item: _normalized(text) for item, text in first_of_items if text}
    return Ratings(table[COLUMNS], mushra=mushra, kind=kind, notes=tuple(notes), texts=texts)


def _read_rows(rows: Rows, header: list[str], required: list[str]) -> pd.DataFrame:
    """The required and optional columns, with each row's `line` and, to know a copy by, all its `cells`."""
    if twice := [name for name in (*required, "versus", "excluded") if header.count(name) > 1]:
        raise StudioError(f"two columns are called {twice[0]}. Rename one.")
    width = len(header)
    # An absent column reads the empty cell that pads each row.
    columns = [header.index(name) if name in header else width for name in (*required, *_OPTIONAL)]
    padding = [""] * (width + 1)
    score_title = required[-1]
    table = []
    for line, cells in rows:
        if "".join(cells[width:]).strip():
            raise StudioError(f"line {line} has more cells than the header. Put quotes round text that has a comma.")
        cells += padding
        listener, system, item, score, versus, excluded, text, kind = [cells[column].strip() for column in columns]
        if not (listener or system or item or score):
            continue
        if "_".join(score.lower().split()) == score_title:
            continue  # the header again, where files were joined
        if not (listener and system and item):
            raise StudioError(f"line {line} lacks its listener, system or item. Fill it in, or delete the line.")
        number = math.nan if score.lower() in _UNRATED else _read_score(score, line)
        versus = "" if versus.lower() in _EMPTY else versus
        excluded = "" if excluded.lower() in _NOT_EXCLUDED else excluded
        whole_row = CELL_BREAK.join(cells[:width])
        table.append((listener, system, item, number, versus, excluded, text, kind, line, whole_row))
    return pd.DataFrame(table, columns=[*_PLAIN, *_OPTIONAL, "line", "cells"])


def _read_score(text: str, line: int) -> float:
    # No scale runs to thousands, so a comma is a decimal comma. Python alone would read 1_0 as ten.
    number = text.removeprefix("'").replace(",", ".").replace("−", "-").replace("_", " ")
    try:
        score = float(number)
    except ValueError:
        score = math.nan
    if math.isnan(score) or abs(score) >= _MAX_SCORE:
        raise StudioError(f"line {line} has the score {text[:40]!r}, which is not a rating. Write it as a number.")
    return score


def _normalized(cell: str) -> str:
    """Names that look alike are alike: spaces of every kind, invisible marks and the encoding of accents aside."""
    composed = unicodedata.normalize("NFC", unescape_formula(cell))
    return " ".join(_INVISIBLE.sub("", composed).split())


def _normalize_names(table: pd.DataFrame) -> list[str]:
    """Changes the table in place, and returns notes on names that differ only in letter case."""
    notes = []
    for what, columns in {"listener": ["listener"], "system": ["system", "versus"], "item": ["item"]}.items():
        names = {cell: _normalized(cell) for column in columns for cell in table[column].unique()}
        for column in columns:
            table[column] = table[column].map(names)
        clash = _first_clash_of_case(names.values())
        if clash and what == "system":
            raise StudioError(f"it has the systems {clash}. Spell them alike, or rename one.")
        if clash:
            notes.append(f"In {what}, {clash} differ only in letter case, and count as two.")
    return notes


def _first_clash_of_case(names: Iterable[str]) -> str | None:
    spellings: dict[str, str] = {}
    for name in names:
        first = spellings.setdefault(name.casefold(), name)
        if first != name:
            return f"{first} and {name}"
    return None


def _check_scores(table: pd.DataFrame, *, is_webmushra: bool) -> None:
    if table.empty:
        raise StudioError("it has a header but no scores. Add rows below it.")
    if table.versus.ne("").nunique() > 1:
        raise StudioError("it has `versus` in some rows only. Keep comparisons in a file of their own.")
    outside = table.line[~table.score.between(0, 100)]
    if is_webmushra and len(outside):
        raise StudioError(f"line {outside.iloc[0]} has a score outside MUSHRA's 0 to 100. Correct it.")


def _stated_kind(table: pd.DataFrame) -> StudyKind | None:
    """The test that the `kind` column of a study's own export names, if the scores bear it out."""
    stated = table.kind.unique()
    kind = KINDS.get(stated[0].lower()) if len(stated) == 1 else None
    if kind is None:
        return None
    has_comparisons = table.versus.ne("").any()
    fits = table.score.isin(kind.scores).all() and kind.layout.side_by_side == has_comparisons
    return kind if fits else None


def _note_outliers(table: pd.DataFrame) -> list[str]:
    found = find_outliers(table.score.to_numpy(float))
    if not found:
        return []
    scale, is_outlier = found
    outliers = table[is_outlier]
    first = outliers.iloc[0]
    others = f" ({len(outliers)} such scores in all)" if len(outliers) > 1 else ""
    return [
        f"Line {first.line} has the score {first.score:g}{others}, and the rest run from {scale}. "
        "It is counted. If it stands for no answer, empty the cell."
    ]


def _note_partial_exclusions(table: pd.DataFrame) -> list[str]:
    is_mixed = table.excluded.ne("").groupby(table.listener).nunique() > 1
    if not is_mixed.any():
        return []
    listeners = ", ".join(is_mixed.index[is_mixed])
    return [f"Only some rows of {listeners} say `excluded`, but all of their ratings are left out."]
