"""An analysis as tables, for the terminal, the page and a spreadsheet."""

from collections.abc import Callable

from studio.listening.analysis.analysis import Analysis, Comparison
from studio.listening.markup import Table, markdown, one_line

METHOD = (
    "Intervals treat listeners and sentences as crossed random effects. p is the largest of three t-tests, "
    "across listeners, across sentences and across both, with Holm's correction."
)


def decimals(analysis: Analysis) -> int:
    return 1 if any(abs(summary.mean) > 10 for summary in analysis.systems.values()) else 2


def interval(low: float | None, high: float | None, digits: int, joint: str = " to ") -> str:
    """With more digits where the two ends would otherwise read alike."""
    if low is None or high is None:
        return "n/a"
    while round(low, digits) == round(high, digits) and digits < 6:
        digits += 1
    return f"{low:z.{digits}f}{joint}{high:z.{digits}f}"


def system_table(analysis: Analysis) -> Table:
    digits = decimals(analysis)
    return [["System", "Mean", "95% interval", "Median", "Quartiles", "Ratings", "Listeners"]] + [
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


def comparison_table(analysis: Analysis) -> Table:
    digits = decimals(analysis)

    def row(each: Comparison) -> list[str]:
        cells = [each.a, each.b, f"{each.difference:+z.{digits}f}", interval(each.ci_low, each.ci_high, digits)]
        if each.preferred:
            cells.append(" / ".join(f"{share:.0%}" for share in each.preferred))
        p = "n/a" if each.p_holm is None else "<0.001" if each.p_holm < 0.001 else f"{each.p_holm:.3f}"
        return [*cells, p, f"too few {each.too_few}" if each.too_few else "yes" if each.significant else "no"]

    preferred = ["Prefer first / neither / second"] if analysis.ratings.side_by_side else []
    header = ["First", "Second", "Difference", "95% interval", *preferred, "p (Holm)", "Significant"]
    return [header, *map(row, analysis.comparisons)]


def sentence_table(analysis: Analysis, limit: int = 10) -> Table:
    """The sentences on which systems differ most. They are for listening to: a gap may rest on a few ratings."""
    digits = decimals(analysis)
    means = analysis.by_sentence
    means = means[means.rival & (means.gap > 0)]
    table = [["Sentence", "Gap", "Highest", "Lowest", "Ratings"]]
    for item, rows in means[means.item.isin(means.item.unique()[:limit])].groupby("item", sort=False):
        ends = [f"{row.system} ({row['mean']:z.{digits}f})" for row in (rows.iloc[0], rows.iloc[-1])]
        sentence = analysis.ratings.texts.get(str(item)) or str(item)
        ratings = rows.ratings.sum() // (2 if analysis.ratings.side_by_side else 1)
        table.append([sentence, f"{rows.gap.iloc[0]:.{digits}f}", *ends, str(ratings)])
    return table


def summary_text(analysis: Analysis, max_comparisons: int = 66, escape: Callable[[str], str] = one_line) -> str:
    """The notes hold users' text. By default they are made fit for a terminal."""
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
    if len(sentences := sentence_table(analysis, 5)) > 2:
        parts += ["The systems differ most on these sentences:", markdown(sentences)]
    return "\n\n".join([*parts, *map(escape, analysis.notes), METHOD])
