"""The figures that `evaluate` and `bench` measured: stored as JSON, shown as Markdown."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from studio.core.errors import StudioError
from studio.core.files import write_file

VERSION = 2  # 1 had no weights
LOW, HIGH = " low", " high"  # after a column's name: the ends of its 95% interval
SHIPPED = Path(__file__).parents[1] / "scoreboard.json"

Row = dict[str, str | float]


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


@dataclass(frozen=True)
class Column:
    cells: list[str]  # its name first
    numeric: bool


def load(path: Path = SHIPPED) -> dict[str, Result]:
    """Results by heading. A file that does not exist yet holds none."""
    if not path.exists():
        return {}
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] not in (1, VERSION):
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
    return json.dumps({"version": VERSION, "results": {name: asdict(each) for name, each in results.items()}}, indent=1)


def to_markdown(results: Mapping[str, Result]) -> str:
    """Every result, each under a second-level heading."""
    return "\n\n".join(render(*item) for item in results.items()) or "Nothing has been measured yet."


def render(heading: str, result: Result) -> str:
    return f"## {heading}\n\n{body(result)}"


def body(result: Result) -> str:
    parts = [f"Measured on {result.hardware} with `{result.command}`."]
    for table in result.tables:
        parts += [f"### {table.title}", _grid(table.rows), table.note]
    if result.weights:
        parts.append(f"Weights: {', '.join(f'{name} `{digest[:12]}`' for name, digest in result.weights.items())}.")
    return "\n\n".join(filter(None, parts))


def columns(rows: Sequence[Row]) -> list[Column]:
    """As they are shown, with each interval in brackets after its figure."""
    names = dict.fromkeys(name for row in rows for name in row)
    ends = {name + end for name in names for end in (LOW, HIGH)}
    return [_column(name, rows) for name in names if name not in ends]


def _column(name: str, rows: Sequence[Row]) -> Column:
    keys = (name, name + LOW, name + HIGH)
    numbers = [row[key] for row in rows for key in keys if not isinstance(row.get(key, ""), str)]
    # JSON forgets trailing zeros, so a column takes the decimals of its longest number.
    decimals = max((len(str(number).partition(".")[2]) for number in numbers), default=0)

    def cell(row: Row) -> str:
        value, low, high = (v if isinstance(v := row.get(key, ""), str) else f"{v:.{decimals}f}" for key in keys)
        return f"{value} [{low}, {high}]" if low else value

    return Column([name, *map(cell, rows)], bool(numbers))


def _grid(rows: Sequence[Row]) -> str:
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*map(_padded, columns(rows)), strict=True))


def _padded(column: Column) -> list[str]:
    """So that it reads in a terminal too."""
    cells = [cell.replace("|", r"\|") for cell in column.cells]
    width = max(3, *map(len, cells))
    head, *body = (cell.rjust(width) if column.numeric else cell.ljust(width) for cell in cells)
    return [head, "-" * (width - 1) + (":" if column.numeric else "-"), *body]
