"""Results as a file for a reader, a spreadsheet, a program or a paper."""

from collections.abc import Callable, Mapping

from studio.evaluation.reports import scoreboard
from studio.evaluation.reports.scoreboard import Result, Table

type Results = Mapping[str, Result]


def csv(results: Results) -> str:
    """One table of every row, with the ends of each interval in columns of their own."""
    import pandas as pd

    from studio.listening.analysis.ratings import to_csv

    rows = [
        {"Suite": heading, "Table": table.title, **row, "Weights": result.weights.get(str(row.get("System")), "")}
        for heading, result in results.items()
        for table in result.tables
        for row in table.rows
    ]
    return to_csv(pd.DataFrame(rows, dtype=object).map(lambda cell: "" if pd.isna(cell) else cell))


def latex(results: Results) -> str:
    """Tables for the booktabs package."""
    return "\n\n".join(_table(heading, table) for heading, result in results.items() for table in result.tables)


def _table(heading: str, table: Table) -> str:
    from studio.listening.analysis.paper import escape_latex

    columns = scoreboard.columns(table.rows, escape=escape_latex)
    lines = zip(*(column.cells for column in columns), strict=True)
    head, *body = (" & ".join(cells) + r" \\" for cells in lines)
    caption = escape_latex(f"{heading}: {table.title}. {table.note}".rstrip())
    alignment = "".join("r" if column.numeric else "l" for column in columns)
    return "\n".join(
        [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{caption}}}",
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            head,
            r"\midrule",
            *body,
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table}",
        ]
    )


FORMATS: dict[str, Callable[[Results], str]] = {
    "markdown": scoreboard.to_markdown,
    "csv": csv,
    "json": scoreboard.to_json,
    "latex": latex,
}
SUFFIXES = {".md": "markdown", ".csv": "csv", ".json": "json", ".tex": "latex"}
