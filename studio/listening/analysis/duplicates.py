"""Rows of a ratings file that come round again: the next listener's, or a copy of the same one's."""

import numpy as np
import pandas as pd

from studio.core.errors import StudioError

CELL_BREAK = "\x1f"  # between the cells of a row, in the column `cells`


def name_sessions(table: pd.DataFrame, header: list[str]) -> pd.Series:
    """The listener of each row, in a mushra.csv that has no `session_uuid`.

    webMUSHRA appends each sitting whole, with the questionnaire's answers on every row. So among rows with the same
    answers, the second rating of a stimulus is the second listener's.
    """
    asked = [n for n, name in enumerate(header) if not name.startswith(("rating_", "trial_id", "session_test_id"))]
    cells = table.cells.map(lambda row: tuple(row.split(CELL_BREAK)))
    answers = pd.Series(pd.factorize(cells.map(lambda row: tuple(row[n].strip() for n in asked)))[0])
    repeats = table.groupby([answers, "item", "system"]).line
    uneven = repeats.transform("size").groupby(answers).transform("nunique") > 1
    if uneven.any():
        raise StudioError(
            f"it names no listeners, and from line {table.line[uneven].iloc[0]} on its sittings do not all rate the "
            "same stimuli, so they cannot be told apart. Add a column session_uuid with each row's listener."
        )
    sessions = table.groupby([answers, repeats.cumcount()], sort=False).ngroup()
    if "rating_time" in header:  # in milliseconds, so a sitting with another's very times was sent twice
        time = header.index("rating_time")
        seen = dict[frozenset, int]()
        originals = {
            session: seen.setdefault(frozenset(rows), session) if len({row[time] for row in rows}) > 1 else session
            for session, rows in cells.groupby(sessions)
        }
        sessions = sessions.map(originals)
    return pd.Series(pd.factorize(sessions)[0] + 1).map("listener {}".format)


def without_copies(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Counts once a listener whose every row stands twice, as when a folder of results and its copy are joined."""
    rows = pd.Series(pd.factorize(table.cells)[0])
    if rows.is_unique:
        return table, []
    times = rows.map(rows.value_counts())
    nth = rows.groupby(rows).cumcount()
    copies = times[nth == 0].groupby(table.listener).agg(lambda each: np.gcd.reduce(each) if len(each) > 1 else 1)
    kept = nth < times // table.listener.map(copies)
    notes = []
    if not kept.all():
        first = table[~kept].iloc[0]
        others = f", as for {more} more listeners" if (more := (copies > 1).sum() - 1) else ""
        notes.append(f"From line {first.line}, every row of {first.listener} is a copy{others}. Each counts once.")
    if len(again := table.line[kept & (nth > 0)]):
        notes.append(
            f"Rows that repeat an earlier one count as repeated ratings: {len(again)}, the first on line "
            f"{again.iloc[0]}. Delete them if they are copies."
        )
    return table[kept], notes
