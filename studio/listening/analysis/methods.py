"""A paragraph for a paper's methods section: the design, the screening, the counts and the tests."""

from studio.listening.analysis.analysis import Analysis
from studio.listening.analysis.screening import counted_ratings
from studio.listening.markup import one_line, pluralize
from studio.listening.study import Study


def methods(analysis: Analysis, study: Study | None = None) -> str:
    """With no `study`, the ratings came from a file, and the paragraph says only what the file shows."""
    sentences = [
        _opening(analysis),
        *(_procedure(analysis, study) if study else _range_of_scores(analysis)),
        *_exclusion_rules(analysis, study),
        *_counts(analysis),
        *_statistics(analysis),
    ]
    return one_line(" ".join(sentences))


def _count(number: int, noun: str) -> str:
    return f"{number:,} {pluralize(noun, number)}"


def _series(parts: list[str], conjunction: str) -> str:
    """Such as `a, b or c`."""
    *others, last = parts
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def _opening(analysis: Analysis) -> str:
    ratings = analysis.ratings
    rows = counted_ratings(ratings, analysis.screening)
    test = f"a listening test ({ratings.kind.title})" if ratings.kind else "a listening test"
    if rows.empty:
        return f"No ratings count so far in {test}."
    conditions = _count(len(analysis.systems), "condition")
    if ratings.mushra:
        conditions += ", the hidden reference and any anchors among them,"
    return f"We compared {conditions} on {_count(rows.item.nunique(), 'sentence')} in {test}."


def _range_of_scores(analysis: Analysis) -> list[str]:
    table = analysis.ratings.table
    scores = table.score[table.listener.isin(analysis.passed)]
    return [] if scores.empty else [f"Scores ran from {scores.min():g} to {scores.max():g}."]


def _procedure(analysis: Analysis, study: Study) -> list[str]:
    design = study.design
    manifest = study.manifest
    scale = analysis.ratings.scale
    if scale.is_choice:
        how = f"by choosing {_series(study.labels, 'or')}"
    else:
        how = f"on a scale from {scale.low:g} ({study.labels[0]}) to {scale.high:g} ({study.labels[-1]})"
    preparation = _count(design.test.practice, "practice trial")
    if design.headphone_check:
        preparation = f"a headphone check and {preparation}"
    heard = f"{_count(manifest.blocks, 'sentence')} {design.test.layout.heard}"
    return [
        f"Listeners answered “{study.texts['question']}” {how}.",
        f"After {preparation}, each heard {heard}, unnamed and in an order balanced across listeners.",
        f"All clips were played at {manifest.sample_rate / 1000:g} kHz and levelled to {manifest.lufs:.0f} LUFS.",
    ]


def _exclusion_rules(analysis: Analysis, study: Study | None) -> list[str]:
    rules = []
    if study:
        rules.append("did not finish")
        if study.design.headphone_check:
            rules.append("failed the headphone check")
        if study.design.attention_checks:
            rules.append("failed a spoken attention check")
    if analysis.ratings.mushra:
        rules.append(
            "rated the hidden reference under 90 or the 7 kHz anchor over 90 on more than 15% of items "
            "(following ITU-R BS.1534-3)"
        )
    return [f"Listeners were excluded if they {_series(rules, 'or')}."] if rules else []


def _counts(analysis: Analysis) -> list[str]:
    passed = len(analysis.passed)
    excluded = len(analysis.excluded)
    verb = "was" if excluded < 2 else "were"
    ratings = int(analysis.ratings.table.listener.isin(analysis.passed).sum())
    sentences = [
        f"Of {_count(passed + excluded, 'listener')}, {excluded or 'none'} {verb} excluded, "
        f"which left {_count(ratings, 'rating')} by {_count(passed, 'listener')}{_for_each_condition(analysis)}."
    ]
    if analysis.in_progress:
        sentences.append(f"The answers of {len(analysis.in_progress)} more, still in progress, are not counted.")
    if analysis.ratings.unreadable:
        sentences.append(f"The answers of {analysis.ratings.unreadable} more could not be read.")
    return sentences


def _for_each_condition(analysis: Analysis) -> str:
    counts = sorted({summary.n for summary in analysis.systems.values()})
    if not counts:
        return ""
    if len(counts) == 1:
        return f" ({counts[0]:,} for each condition)"
    return f" ({counts[0]:,} to {counts[-1]:,} for each condition)"


def _statistics(analysis: Analysis) -> list[str]:
    if not analysis.systems:
        return []
    sentences = ["Means are given with 95% intervals that treat listeners and sentences as crossed random effects."]
    tested = sum(pair.p_holm is not None for pair in analysis.comparisons)
    if tested:
        correction = f" after Holm's correction for {tested} pairs" if tested > 1 else ""
        sentences.append(
            "A difference counts as significant if two-sided t-tests across listeners, across sentences and across "
            f"both all give p < 0.05{correction}."
        )
    untestable = sum(bool(pair.too_few) for pair in analysis.comparisons)
    if untestable:
        compared = _count(len(analysis.comparisons), "pair")
        sentences.append(f"For {untestable} of {compared}, there were too few ratings to show any difference.")
    return sentences
