"""Repeated rows in a file of ratings, which are either the next listener's or a copy of the same one's."""

import numpy as np
import pandas as pd

from studio.core.errors import StudioError

CELL_BREAK = "\x1f"  # between the cells of a row, in the column `cells`
_NOT_QUESTIONS = ("rating_", "trial_id", "session_test_id")  # how webMUSHRA's own columns start


def name_sessions(table: pd.DataFrame, header: list[str]) -> pd.Series:
    """The listener of each row, in a mushra.csv that has no `session_uuid`.

    webMUSHRA appends each sitting whole, with the questionnaire's answers on every row. So among rows with the same
    answers, the second rating of a stimulus is the second listener's.
    """
    questions = [column for column, name in enumerate(header) if not name.startswith(_NOT_QUESTIONS)]
    cells = table.cells.map(lambda row: tuple(row.split(CELL_BREAK)))
    answers = _numbered(cells.map(lambda row: tuple(row[column].strip() for column in questions)))
    same_stimulus = table.groupby([answers, "item", "system"]).line
    times_rated = same_stimulus.transform("size")
    uneven = times_rated.groupby(answers).transform("nunique") > 1
    if uneven.any():
        raise StudioError(
            f"it names no listeners, and from line {table.line[uneven].iloc[0]} on its sittings do not all rate the "
            "same stimuli, so they cannot be told apart. Add a column session_uuid with each row's listener."
        )
    sessions = table.groupby([answers, same_stimulus.cumcount()], sort=False).ngroup()
    if "rating_time" in header:
        sessions = _merge_resent(sessions, cells, time_column=header.index("rating_time"))
    return _numbered(sessions).map(lambda number: f"listener {number + 1}")


def _merge_resent(sessions: pd.Series, cells: pd.Series, time_column: int) -> pd.Series:
    """Times are in milliseconds, so a sitting that has another's very times is that one, sent twice."""
    first_with_rows: dict[frozenset, int] = {}
    originals = {}
    for session, rows in cells.groupby(sessions):
        has_real_times = len({row[time_column] for row in rows}) > 1
        originals[session] = first_with_rows.setdefault(frozenset(rows), session) if has_real_times else session
    return sessions.map(originals)


def _numbered(values: pd.Series) -> pd.Series:
    """Equal values get one number, counted from 0 in the order in which they first appear."""
    return pd.Series(pd.factorize(values)[0])


def without_copies(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Counts once a listener whose every row stands twice, as when a folder of results and its copy are joined."""
    rows = _numbered(table.cells)
    if rows.is_unique:
        return table, []
    occurrences = rows.map(rows.value_counts())
    earlier_occurrences = rows.groupby(rows).cumcount()
    copies = occurrences[earlier_occurrences == 0].groupby(table.listener).agg(_count_copies)  # by listener
    kept = earlier_occurrences < occurrences // table.listener.map(copies)

    notes = []
    if not kept.all():
        first = table[~kept].iloc[0]
        more = (copies > 1).sum() - 1
        others = f", as for {more} more listeners" if more else ""
        notes.append(f"From line {first.line}, every row of {first.listener} is a copy{others}. Each counts once.")
    repeated_lines = table.line[kept & (earlier_occurrences > 0)]
    if len(repeated_lines):
        notes.append(
            f"Rows that repeat an earlier one count as repeated ratings: {len(repeated_lines)}, the first on line "
            f"{repeated_lines.iloc[0]}. Delete them if they are copies."
        )
    return table[kept], notes


def _count_copies(occurrences: pd.Series) -> int:
    """How many times over a listener stands in the file, given how often each of their distinct rows does."""
    return np.gcd.reduce(occurrences) if len(occurrences) > 1 else 1
