"""A table of ratings, and a way to save tables that a spreadsheet can open safely."""

import csv
import io
import re
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from studio.listening.analysis.scales import Scale, infer_scale
from studio.listening.design.kinds import StudyKind

COLUMNS = ["listener", "system", "item", "score", "versus", "excluded"]
_FORMULA = re.compile(r"'*(\s*[=+\-@＝＋－＠]|[\t\r\n])")  # how a cell starts that a spreadsheet would run


@dataclass(frozen=True, eq=False)
class Ratings:
    """One row for each score. In a comparison, `score` is how much better `system` was than `versus`."""

    table: pd.DataFrame  # has COLUMNS; `excluded` is a reason known before screening, or empty
    mushra: bool = False  # whether MUSHRA's screening applies
    kind: StudyKind | None = None  # unknown for other people's files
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
        if self.kind:
            return Scale.of(self.kind)
        return infer_scale(self.table.score.to_numpy(float), side_by_side=self.side_by_side)


def to_csv(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front, which `read_ratings` takes off."""
    file = io.StringIO()
    # All text is quoted, so that a spreadsheet which splits at semicolons cannot start a cell inside it.
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    for row in (table.columns, *table.to_numpy(object)):
        writer.writerow([_escape_formula(cell) for cell in row])
    return "\ufeff" + file.getvalue()  # the mark tells Excel that this is UTF-8


def _escape_formula(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unescape_formula(cell: str) -> str:
    """Takes off the apostrophe that `to_csv` adds."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
