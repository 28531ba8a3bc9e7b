"""What goes into a paper: the table in LaTeX, and a paragraph on the method."""

from itertools import groupby

from studio.listening.analysis.analysis import Analysis, counted
from studio.listening.analysis.tables import decimals, interval
from studio.listening.markup import one_line
from studio.listening.study import Study

_ESCAPES = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_ESCAPES |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"} | {c: f"\\{c}" for c in "&%$#_{}"}
_ESCAPES |= {c: f"{{{c}}}" for c in "[*"}  # at the start of a row, either would be read as part of the line break


def escape_latex(text: str) -> str:
    """As the text of a table's cell."""
    return one_line(text).translate(str.maketrans(_ESCAPES))


def latex_table(analysis: Analysis) -> str:
    """A tabular for the booktabs package, one column wide. Each mean names the rows that it is significantly above."""
    digits = decimals(analysis)
    numbers = {name: n for n, name in enumerate(analysis.systems, 1)}
    beaten: dict[str, list[int]] = {name: [] for name in numbers}
    for each in analysis.comparisons:
        if each.significant:
            winner, loser = (each.a, each.b) if each.difference > 0 else (each.b, each.a)
            beaten[winner].append(numbers[loser])
    rows = [
        [
            str(numbers[name]),
            escape_latex(name),
            f"${each.mean:z.{digits}f}$",
            "n/a" if each.ci_low is None else f"$[{interval(each.ci_low, each.ci_high, digits, ', ')}]$",
            _ranges(sorted(beaten[name])),
        ]
        for name, each in analysis.systems.items()
    ]
    header = ["", "System", "Advantage" if analysis.ratings.side_by_side else "Mean", r"95\% CI", r"Above$^{*}$"]
    notes = [r"$^{*}$Rows it is significantly above ($p<0.05$, Holm)."]
    if any(each.too_few for each in analysis.comparisons):
        notes.append("Some pairs have too few ratings to test.")
    return "\n".join(
        [
            r"\begin{tabular}{@{}r@{~~}lrcl@{}}",
            r"\toprule",
            " & ".join(header) + r" \\",
            r"\midrule",
            *(" & ".join(row) + r" \\" for row in rows),
            r"\bottomrule",
            *(rf"\multicolumn{{5}}{{@{{}}l@{{}}}}{{\footnotesize {note}}} \\" for note in notes),
            r"\end{tabular}",
        ]
    )


def _ranges(numbers: list[int]) -> str:
    """2, 4--6"""
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda each: each[1] - each[0])]
    return ", ".join(f"{run[0]}--{run[-1]}" if run[1:] else str(run[0]) for run in runs)


def methods(analysis: Analysis, study: Study | None = None) -> str:
    """The design, the screening, the counts and the analysis. Of a ratings file it says only what the file shows."""
    parts = [*_design(analysis, study), *_screening(analysis, study)]
    if analysis.systems:
        pairs = sum(each.p_holm is not None for each in analysis.comparisons)
        parts.append("Means are given with 95% intervals that treat listeners and sentences as crossed random effects.")
        if pairs:
            parts.append(
                "A difference counts as significant if two-sided t-tests across listeners, across sentences and across "
                "both all give p < 0.05" + (f" after Holm's correction for {pairs} pairs." if pairs > 1 else ".")
            )
        if lacking := sum(bool(each.too_few) for each in analysis.comparisons):
            compared = _count(len(analysis.comparisons), "pair")
            parts.append(f"For {lacking} of {compared}, there were too few ratings to show any difference.")
    return one_line(" ".join(parts))


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _list(parts: list[str], joint: str) -> str:
    return f" {joint} ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def _design(analysis: Analysis, study: Study | None) -> list[str]:
    ratings = analysis.ratings
    rows = counted(ratings, analysis.screening)
    hidden = ", the hidden reference and any anchors among them," if ratings.mushra else ""
    test = f" in a listening test ({ratings.kind.title})" if ratings.kind else " in a listening test"
    conditions = _count(len(analysis.systems), "condition")
    sentences = _count(rows.item.nunique(), "sentence")
    opening = f"We compared {conditions}{hidden} on {sentences}{test}."
    if rows.empty:
        opening = f"No ratings count so far{test}."
    if study is None:
        scores = ratings.table.score[ratings.table.listener.isin(analysis.passed)]
        return [opening] if scores.empty else [opening, f"Scores ran from {scores.min():g} to {scores.max():g}."]
    design = study.design
    manifest = study.manifest
    ends = f"{ratings.scale.low:g} ({study.labels[0]}) to {ratings.scale.high:g} ({study.labels[-1]})"
    answer = f"by choosing {_list(list(study.labels), 'or')}" if ratings.scale.is_choice else f"on a scale from {ends}"
    checks = ["a headphone check"] * design.headphone_check + [_count(design.test.practice, "practice trial")]
    return [
        opening,
        f"Listeners answered “{study.texts['question']}” {answer}.",
        f"After {_list(checks, 'and')}, each heard {_count(manifest.blocks, 'sentence')} {design.test.layout.heard}, "
        "unnamed and in an order balanced across listeners.",
        f"All clips were played at {manifest.sample_rate / 1000:g} kHz and levelled to {manifest.lufs:.0f} LUFS.",
    ]


def _screening(analysis: Analysis, study: Study | None) -> list[str]:
    rules = []
    if study:
        rules = ["did not finish"] + ["failed the headphone check"] * study.design.headphone_check
        rules += ["failed a spoken attention check"] * study.design.attention_checks
    if analysis.ratings.mushra:
        rules.append(
            "rated the hidden reference under 90 or the 7 kHz anchor over 90 on more than 15% of items "
            "(following ITU-R BS.1534-3)"
        )
    parts = [f"Listeners were excluded if they {_list(rules, 'or')}."] if rules else []
    rows = counted(analysis.ratings, analysis.screening)
    total = len(rows) // (2 if analysis.ratings.side_by_side else 1)
    sizes = sorted({each.n for each in analysis.systems.values()})
    each = f" ({sizes[0]:,}{f' to {sizes[-1]:,}' * (len(sizes) > 1)} for each condition)" if sizes else ""
    screened = len(analysis.passed) + len(analysis.excluded)
    parts.append(
        f"Of {_count(screened, 'listener')}, {len(analysis.excluded) or 'none'} "
        f"{'was' if len(analysis.excluded) < 2 else 'were'} excluded, which left {_count(total, 'rating')} "
        f"by {_count(len(analysis.passed), 'listener')}{each}."
    )
    if analysis.in_progress:
        parts.append(f"The answers of {len(analysis.in_progress)} more, still in progress, are not counted.")
    if analysis.ratings.unreadable:
        parts.append(f"The answers of {analysis.ratings.unreadable} more could not be read.")
    return parts
