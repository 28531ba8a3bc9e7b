"""The figures that `evaluate` and `bench` measured: stored as JSON, shown as Markdown."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from studio.core.errors import StudioError
from studio.core.files import write_file
from studio.listening.markup import escape_inline, escape_markdown, one_line

VERSION = 3  # 1 had no weights, and 2 no `superseded`
# After a column's name, these name the ends of its 95% interval.
LOW = " low"
HIGH = " high"
SHIPPED = Path(__file__).parents[1] / "scoreboard.json"

type Row = dict[str, str | float]


@dataclass(frozen=True)
class Table:
    """Rows by column name, already rounded. A row may leave columns out."""

    title: str
    rows: Sequence[Row]
    note: str = ""


@dataclass(frozen=True)
class Result:
    """One run of one suite."""

    command: str
    hardware: str
    tables: Sequence[Table]
    weights: Mapping[str, str] = field(default_factory=dict)  # the SHA-256 of what was measured, by its title
    superseded: bool = False  # whether those weights have been replaced since


@dataclass(frozen=True)
class TableColumn:
    cells: list[str]  # its name first
    numeric: bool


def load(path: Path = SHIPPED) -> dict[str, Result]:
    """Results by heading. A file that does not exist yet holds none."""
    if not path.exists():
        return {}
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] not in range(1, VERSION + 1):
            raise ValueError(f"its version is {stored['version']}, not {VERSION}")
        return {name: _result(**result) for name, result in stored["results"].items()}
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise StudioError(f"{path} is not a scoreboard ({error}). Name another file.") from error


def _result(tables: Sequence[Mapping[str, Any]], **facts: Any) -> Result:
    return Result(tables=[Table(**table) for table in tables], **facts)


def merge(path: Path, results: Mapping[str, Result]) -> None:
    """Adds results to a file. Those of the same heading are replaced, and the others stay."""
    write_file(path, to_json({**load(path), **results}) + "\n")


def to_json(results: Mapping[str, Result]) -> str:
    stored = {heading: asdict(result) for heading, result in results.items()}
    return json.dumps({"version": VERSION, "results": stored}, indent=1)


def to_markdown(results: Mapping[str, Result]) -> str:
    """Every result, each under a second-level heading."""
    if not results:
        return "Nothing has been measured yet."
    return "\n\n".join(render(heading, result) for heading, result in results.items())


def render(heading: str, result: Result) -> str:
    return f"## {escape_markdown(heading)}\n\n{body(result)}"


def body(result: Result) -> str:
    """Titles, names and notes may be a user's, so all of them stay text."""
    parts = [f"Measured on {escape_markdown(result.hardware)} with {_code(result.command)}."]
    if result.superseded:
        parts.append("**These figures are of earlier weights than are shipped.**")
    for table in result.tables:
        parts += [f"### {escape_markdown(table.title)}", _grid(table.rows), escape_markdown(table.note)]
    if result.weights:
        weights = (f"{escape_markdown(name)} {_code(digest[:12])}" for name, digest in result.weights.items())
        parts.append(f"Weights: {', '.join(weights)}.")
    return "\n\n".join(filter(None, parts))


def columns(rows: Sequence[Row], escape: Callable[[str], str]) -> list[TableColumn]:
    """As they are shown, with each interval in brackets after its figure. All that is no figure is escaped."""
    names = dict.fromkeys(name for row in rows for name in row)
    ends = {name + end for name in names for end in (LOW, HIGH)}
    return [_column(name, rows, escape) for name in names if name not in ends]


def _column(name: str, rows: Sequence[Row], escape: Callable[[str], str]) -> TableColumn:
    values = [row.get(key, "") for row in rows for key in (name, name + LOW, name + HIGH)]
    numbers = [value for value in values if not isinstance(value, str)]
    # JSON forgets trailing zeros, so a column takes the decimals of its longest number.
    decimals = max((len(str(number).partition(".")[2]) for number in numbers), default=0)

    def shown(value: str | float) -> str:
        return escape(value) if isinstance(value, str) else f"{value:.{decimals}f}"

    cells = [escape(name)]
    for row in rows:
        cell = shown(row.get(name, ""))
        if name + LOW in row:
            cell += f" [{shown(row[name + LOW])}, {shown(row.get(name + HIGH, ''))}]"
        cells.append(cell)
    return TableColumn(cells, numeric=bool(numbers))


def _code(text: str) -> str:
    """A code span, whose fence is longer than any run of backticks inside it."""
    runs = re.findall("`+", text)
    if not runs:
        return f"`{one_line(text)}`"
    fence = max(runs, key=len) + "`"
    return f"{fence} {one_line(text)} {fence}"


def _grid(rows: Sequence[Row]) -> str:
    padded = [_padded(column) for column in columns(rows, escape=escape_inline)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in zip(*padded, strict=True))


def _padded(column: TableColumn) -> list[str]:
    """Its cells at one width, so that it reads in a terminal too, with the rule under its name."""
    width = max(3, *map(len, column.cells))
    if column.numeric:
        head, *cells = (cell.rjust(width) for cell in column.cells)
        rule = ":".rjust(width, "-")
    else:
        head, *cells = (cell.ljust(width) for cell in column.cells)
        rule = "-" * width
    return [head, rule, *cells]
