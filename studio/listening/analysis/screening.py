"""Which listeners count. Screening marks ratings, and never changes or deletes them."""

import pandas as pd

from studio.listening.analysis.ratings import Ratings
from studio.listening.design.kinds import MID_ANCHOR, REFERENCE

IN_PROGRESS = "has not finished yet"  # the one reason that may go away

# ITU-R BS.1534-3, section 4.1.2
_THRESHOLD = 90
_MAX_SHARE_OF_ITEMS = 0.15
_MAX_SHARE_OF_LISTENERS = 0.25


def screen(ratings: Ratings) -> tuple[dict[str, str], list[str]]:
    """Each listener's reason for exclusion, which is empty for those who pass, and notes on how it went."""
    table = ratings.table
    marked = table[table.excluded != ""]
    reasons = dict.fromkeys(table.listener.unique(), "") | dict(zip(marked.listener, marked.excluded, strict=True))
    notes = []
    if ratings.mushra:
        table = table[~table.listener.isin(marked.listener)]
        hidden, anchor = (
            table[table.system == name].groupby(["listener", "item"]).score.mean() for name in (REFERENCE, MID_ANCHOR)
        )
        high = anchor > _THRESHOLD
        too_mild = high.groupby("item").transform("mean") > _MAX_SHARE_OF_LISTENERS
        if too_mild.any():
            items = ", ".join(high[too_mild].index.unique("item"))
            notes.append(f"Over 25% of listeners rated the 7 kHz anchor over 90 on {items}: left out of that rule.")
        for faults, what in (
            (hidden < _THRESHOLD, "the hidden reference under 90"),
            (high[~too_mild], "the 7 kHz anchor over 90"),
        ):
            for listener, reason in _offenders(faults, what).items():
                reasons[listener] = f"{reasons[listener]}; {reason}".removeprefix("; ")
    return reasons | ratings.unrated, notes


def _offenders(faults: pd.Series, what: str) -> dict[str, str]:
    counts = faults.groupby("listener").agg(["sum", "size"])
    return {
        listener: f"rated {what} on {faulty} of {items} items"
        for listener, faulty, items in counts.itertuples()
        if faulty / items > _MAX_SHARE_OF_ITEMS
    }
