"""An analysis as tables: for the terminal, for a paper and for a spreadsheet."""

import json
import re

import pandas as pd

from studio.listening.analysis import Analysis, Comparison
from studio.listening.ratings import to_csv

Table = list[list[str]]  # the header first

METHOD = (
    "Intervals treat listeners and sentences as crossed random effects. p is the larger of two paired t-tests, "
    "across listeners and across sentences, with Holm's correction."
)
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"} | {c: f"\\{c}" for c in "&%$#_{}"}
_LATEX |= {c: f"{{{c}}}" for c in "[*"}  # either would be read as part of the line break before it


def _digits(analysis: Analysis) -> int:
    return 1 if any(abs(summary.mean) > 10 for summary in analysis.systems.values()) else 2


def _interval(low: float | None, high: float | None, digits: int) -> str:
    return "n/a" if low is None else f"{low:z.{digits}f} to {high:z.{digits}f}"


def system_table(analysis: Analysis) -> Table:
    digits = _digits(analysis)
    return [["System", "Mean", "95% interval", "Median", "Quartiles", "Ratings", "Listeners"]] + [
        [
            name,
            f"{each.mean:z.{digits}f}",
            _interval(each.ci_low, each.ci_high, digits),
            f"{each.median:zg}",
            f"{each.q1:zg} to {each.q3:zg}",
            str(each.n),
            str(each.listeners),
        ]
        for name, each in analysis.systems.items()
    ]


def comparison_table(analysis: Analysis) -> Table:
    digits = _digits(analysis)

    def row(each: Comparison) -> list[str]:
        cells = [each.a, each.b, f"{each.difference:+z.{digits}f}"]
        if each.preferred:
            cells += [_interval(each.ci_low, each.ci_high, digits), " / ".join(f"{n:.0%}" for n in each.preferred)]
        if each.p_holm is None:
            return [*cells, "n/a", "too few listeners"]
        return [*cells, "<0.001" if each.p_holm < 0.001 else f"{each.p_holm:.3f}", "yes" if each.significant else "no"]

    direct = any(each.preferred for each in analysis.comparisons)
    extra = ["95% interval", "Prefer first / neither / second"] if direct else []
    return [["First", "Second", "Difference", *extra, "p (Holm)", "Significant"], *map(row, analysis.comparisons)]


def markdown(table: Table) -> str:
    cells = [[re.sub(r"([\\|`*\[\]]|<(?!\d)|(?<![^\W_])_)", r"\\\1", _line(cell)) for cell in row] for row in table]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in cells)


def latex(table: Table) -> str:
    """A tabular for the booktabs package."""
    header, *rows = (" & ".join(_line(cell).translate(str.maketrans(_LATEX)) for cell in row) + r" \\" for row in table)
    opening = r"\begin{tabular}{l" + "r" * (len(table[0]) - 1) + "}"
    return "\n".join([opening, r"\toprule", header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}"])


def _line(text: str) -> str:
    """Without line breaks, or codes that a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def summary_text(analysis: Analysis, max_comparisons: int = 66) -> str:
    parts = [f"{len(analysis.passed)} of {len(analysis.screening)} listeners passed screening."]
    if analysis.excluded:
        parts.append(markdown([["Excluded", "Why"], *map(list, analysis.excluded.items())]))
    if analysis.systems:
        parts.append(markdown(system_table(analysis)))
    if len(analysis.comparisons) > max_comparisons:
        significant = sum(each.significant for each in analysis.comparisons)
        parts.append(f"{significant} of {len(analysis.comparisons)} pairs differ; --json and --out list them.")
    elif analysis.comparisons:
        parts.append(markdown(comparison_table(analysis)))
    return "\n\n".join([*parts, *map(_line, analysis.notes), METHOD])


def report_files(analysis: Analysis, listeners: pd.DataFrame | None = None) -> dict[str, bytes]:
    """Every table, by file name. `listeners` is a study's own, fuller list of them."""
    if listeners is None:
        listeners = pd.DataFrame(analysis.screening.items(), columns=["listener", "excluded"])
    texts = {
        "ratings.csv": to_csv(analysis.table),
        "listeners.csv": to_csv(listeners),
        "results.json": json.dumps(analysis.as_json(), indent=1),
        "results.md": summary_text(analysis, len(analysis.comparisons)),
        "table.tex": latex(system_table(analysis)),
    }
    return {name: text.encode() for name, text in texts.items()}
