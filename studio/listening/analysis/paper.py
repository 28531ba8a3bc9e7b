"""The table of results for a paper, in LaTeX."""

from studio.listening.analysis.analysis import Analysis
from studio.listening.analysis.tables import decimals, interval
from studio.listening.markup import one_line

_ESCAPES = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    **{sign: "\\" + sign for sign in "&%$#_{}"},
    # At the start of a row, either of these would be read as part of the line break before it.
    "[": "{[}",
    "*": "{*}",
}


def escape_latex(text: str) -> str:
    """As the text of a table's cell."""
    return one_line(text).translate(str.maketrans(_ESCAPES))


def latex_table(analysis: Analysis) -> str:
    """A tabular for the booktabs package, one column wide. Each mean names the rows that it is significantly above."""
    header = ["", "System", "Advantage" if analysis.ratings.side_by_side else "Mean", r"95\% CI", r"Above$^{*}$"]
    notes = [r"$^{*}$Rows it is significantly above ($p<0.05$, Holm)."]
    if any(each.too_few for each in analysis.comparisons):
        notes.append("Some pairs have too few ratings to test.")
    lines = [
        r"\begin{tabular}{@{}r@{~~}lrcl@{}}",
        r"\toprule",
        _line(header),
        r"\midrule",
        *map(_line, _rows(analysis)),
        r"\bottomrule",
        *(_line([r"\multicolumn{5}{@{}l@{}}{\footnotesize " + note + "}"]) for note in notes),
        r"\end{tabular}",
    ]
    return "\n".join(lines)


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _rows(analysis: Analysis) -> list[list[str]]:
    digits = decimals(analysis)
    numbers = {name: number for number, name in enumerate(analysis.systems, 1)}
    beaten: dict[str, list[int]] = {name: [] for name in numbers}
    for pair in analysis.comparisons:
        if pair.significant and pair.difference > 0:
            beaten[pair.a].append(numbers[pair.b])
        elif pair.significant:
            beaten[pair.b].append(numbers[pair.a])
    rows = []
    for name, summary in analysis.systems.items():
        mean = f"${summary.mean:z.{digits}f}$"
        ends = interval(summary.ci_low, summary.ci_high, digits, separator=", ")
        bracketed = ends if summary.ci_low is None else f"$[{ends}]$"
        rows.append([str(numbers[name]), escape_latex(name), mean, bracketed, _ranges(beaten[name])])
    return rows


def _ranges(numbers: list[int]) -> str:
    """Writes 2, 4, 5 and 6 as `2, 4--6`."""
    runs: list[list[int]] = []
    for number in sorted(numbers):
        if runs and number == runs[-1][-1] + 1:
            runs[-1].append(number)
        else:
            runs.append([number])
    return ", ".join(f"{run[0]}--{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
