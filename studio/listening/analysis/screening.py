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
    reasons = dict.fromkeys(table.listener.unique(), "")
    reasons.update(zip(marked.listener, marked.excluded, strict=True))
    notes: list[str] = []
    if ratings.mushra:
        mushra_reasons, notes = _screen_mushra(table[~table.listener.isin(marked.listener)])
        reasons |= mushra_reasons
    return reasons | ratings.unrated, notes


def counted_ratings(ratings: Ratings, screening: dict[str, str]) -> pd.DataFrame:
    """The ratings of those who passed. A comparison stands twice, once for each of its systems."""
    table = ratings.table[["listener", "system", "item", "score", "versus"]].astype({"score": float})
    kept = table[table.listener.map(screening) == ""]
    if not ratings.side_by_side:
        return kept
    mirrored = kept.assign(system=kept.versus, versus=kept.system, score=0 - kept.score)  # negating 0 would give -0.0
    return pd.concat([kept, mirrored])


def _screen_mushra(table: pd.DataFrame) -> tuple[dict[str, str], list[str]]:
    """The reasons of those who fail MUSHRA's post-screening, and a note on any item that is left out of it."""
    low_reference = _scores_of(table, REFERENCE) < _THRESHOLD
    high_anchor = _scores_of(table, MID_ANCHOR) > _THRESHOLD
    anchor_is_too_mild = high_anchor.groupby("item").transform("mean") > _MAX_SHARE_OF_LISTENERS
    notes = []
    if anchor_is_too_mild.any():
        items = ", ".join(high_anchor[anchor_is_too_mild].index.unique("item"))
        notes.append(f"Over 25% of listeners rated the 7 kHz anchor over 90 on {items}: left out of that rule.")
    reasons = _offenders(low_reference, "the hidden reference under 90")
    for listener, reason in _offenders(high_anchor[~anchor_is_too_mild], "the 7 kHz anchor over 90").items():
        reasons[listener] = f"{reasons[listener]}; {reason}" if listener in reasons else reason
    return reasons, notes


def _scores_of(table: pd.DataFrame, system: str) -> pd.Series:
    """By listener and item."""
    return table[table.system == system].groupby(["listener", "item"]).score.mean()


def _offenders(faults: pd.Series, what: str) -> dict[str, str]:
    counts = faults.groupby("listener").agg(["sum", "size"])
    return {
        listener: f"rated {what} on {faulty} of {items} items"
        for listener, faulty, items in counts.itertuples()
        if faulty / items > _MAX_SHARE_OF_ITEMS
    }
