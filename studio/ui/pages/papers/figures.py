"""Our figure for a paper's claim. It is read from the scoreboard, and so is the verdict: neither is written by hand."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict

from studio.evaluation.reports.scoreboard import HIGH, LOW, Result, Row, columns

BORNE_OUT = "This bears the claim out."
UNPROVEN = "This leans the claim's way, but within chance, so it does not bear it out."
NOT_BORNE_OUT = "This does not bear the claim out."


class Interval(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Measured:
    label: str
    values: Mapping[str, str]  # each with its interval
    verdict: str


class Figure(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    label: str
    heading: str
    table: str
    column: str
    rows: dict[str, str]  # the first cell of each, by what the page calls it: with the idea, and then without
    paired: str = ""  # a row of their difference on the same clips, which decides if there is one
    lower_is_better: bool = False
    margin: float = 0.0  # by which the claim allows the idea to be worse

    def measured(self, results: Mapping[str, Result]) -> Measured:
        (table,) = (each for each in results[self.heading].tables if each.title == self.table)
        by_first_cell = {str(next(iter(row.values()))): row for row in reversed(table.rows)}
        rows = {label: by_first_cell[cell] for label, cell in self.rows.items()}
        if self.paired:
            rows["Difference"] = by_first_cell[self.paired]
        (column,) = (each for each in columns(list(rows.values()), str) if each.cells[0] == self.column)
        values = dict(zip(rows, column.cells[1:], strict=True))
        return Measured(self.label, values, self._verdict([self._interval(row) for row in rows.values()]))

    def _interval(self, row: Row) -> Interval:
        value = row[self.column]
        return Interval(float(value), *(float(row.get(self.column + end, value)) for end in (LOW, HIGH)))

    def _verdict(self, intervals: list[Interval]) -> str:
        if len(intervals) == 1:
            return ""
        difference = intervals[-1] if self.paired else _less(*intervals)
        gain = _less(Interval(0, 0, 0), difference) if self.lower_is_better else difference
        if gain.low + self.margin > 0:
            return BORNE_OUT
        return UNPROVEN if gain.value + self.margin > 0 else NOT_BORNE_OUT


def _less(first: Interval, second: Interval) -> Interval:
    """The difference of two independent figures, by Zou and Donner's method of variance estimates recovery."""
    value = first.value - second.value
    below = ((first.value - first.low) ** 2 + (second.high - second.value) ** 2) ** 0.5
    above = ((first.high - first.value) ** 2 + (second.value - second.low) ** 2) ** 0.5
    return Interval(value, value - below, value + above)
