"""An analysis as tables, for the terminal, the page and a spreadsheet."""

from collections.abc import Callable

from studio.listening.analysis.analysis import Analysis, PairComparison
from studio.listening.markup import Table, markdown, one_line

METHOD = (
    "Intervals treat listeners and sentences as crossed random effects. p is the largest of three t-tests, "
    "across listeners, across sentences and across both, with Holm's correction."
)


def decimals(analysis: Analysis) -> int:
    return 1 if any(abs(summary.mean) > 10 for summary in analysis.systems.values()) else 2


def interval(low: float | None, high: float | None, digits: int, separator: str = " to ") -> str:
    """With more digits where the two ends would otherwise read alike."""
    if low is None or high is None:
        return "n/a"
    while round(low, digits) == round(high, digits) and digits < 6:
        digits += 1
    return f"{low:z.{digits}f}{separator}{high:z.{digits}f}"


def system_table(analysis: Analysis) -> Table:
    digits = decimals(analysis)
    header = ["System", "Mean", "95% interval", "Median", "Quartiles", "Ratings", "Listeners"]
    rows = [
        [
            name,
            f"{each.mean:z.{digits}f}",
            interval(each.ci_low, each.ci_high, digits),
            f"{each.median:zg}",
            f"{each.q1:zg} to {each.q3:zg}",
            str(each.n),
            str(each.listeners),
        ]
        for name, each in analysis.systems.items()
    ]
    return [header, *rows]


def comparison_table(analysis: Analysis) -> Table:
    digits = decimals(analysis)

    def row(each: PairComparison) -> list[str]:
        cells = [each.a, each.b, f"{each.difference:+z.{digits}f}", interval(each.ci_low, each.ci_high, digits)]
        if each.preferred:
            cells.append(" / ".join(f"{share:.0%}" for share in each.preferred))
        return [*cells, _p_value(each.p_holm), _verdict(each)]

    preferred = ["Prefer first / neither / second"] if analysis.ratings.side_by_side else []
    header = ["First", "Second", "Difference", "95% interval", *preferred, "p (Holm)", "Significant"]
    return [header, *map(row, analysis.comparisons)]


def _p_value(p: float | None) -> str:
    if p is None:
        return "n/a"
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def _verdict(comparison: PairComparison) -> str:
    if comparison.too_few:
        return f"too few {comparison.too_few}"
    return "yes" if comparison.significant else "no"


def sentence_table(analysis: Analysis, limit: int = 10) -> Table:
    """The sentences on which systems differ most. They are for listening to: a gap may rest on a few ratings."""
    digits = decimals(analysis)
    means = analysis.by_sentence
    means = means[means.rival & (means.gap > 0)]
    table = [["Sentence", "Gap", "Highest", "Lowest", "Ratings"]]
    shown = means[means.item.isin(means.item.unique()[:limit])]
    for item, rows in shown.groupby("item", sort=False):
        ends = [f"{row.system} ({row['mean']:z.{digits}f})" for row in (rows.iloc[0], rows.iloc[-1])]
        sentence = analysis.ratings.texts.get(str(item)) or str(item)
        ratings = rows.ratings.sum()
        if analysis.ratings.side_by_side:
            ratings //= 2  # a comparison is counted under both of its systems
        table.append([sentence, f"{rows.gap.iloc[0]:.{digits}f}", *ends, str(ratings)])
    return table


def summary_text(analysis: Analysis, *, max_comparisons: float = 66, escape: Callable[[str], str] = one_line) -> str:
    """The whole analysis in Markdown. The notes hold users' text, which `escape` by default makes safe to print."""
    screened = len(analysis.passed) + len(analysis.excluded)
    parts = [f"{len(analysis.passed)} of {screened} listeners passed screening."]
    if analysis.in_progress:
        parts.append(f"Still in progress, and not counted: {len(analysis.in_progress)}.")
    if analysis.excluded:
        parts.append(markdown([["Excluded", "Why"], *map(list, analysis.excluded.items())]))
    if analysis.systems:
        parts.append(markdown(system_table(analysis)))
    if len(analysis.comparisons) > max_comparisons:
        significant = sum(each.significant for each in analysis.comparisons)
        parts.append(f"{significant} of {len(analysis.comparisons)} pairs differ; --json and --out list them.")
    elif analysis.comparisons:
        parts.append(markdown(comparison_table(analysis)))
    sentences = sentence_table(analysis, limit=5)
    if len(sentences) > 2:  # the header, and more than one row
        parts += ["The systems differ most on these sentences:", markdown(sentences)]
    return "\n\n".join([*parts, *map(escape, analysis.notes), METHOD])
