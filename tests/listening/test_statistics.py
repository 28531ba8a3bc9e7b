"""Screening, intervals and tests."""

from itertools import product
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests

from benchmarks.intervals import simulate
from benchmarks.simulation import NOISE, Assignment, judge, rate
from studio.listening.analysis.analysis import analyze
from studio.listening.analysis.ratings import Ratings
from studio.listening.analysis.statistics import holm, quartiles
from studio.listening.analysis.tables import comparison_table, sentence_table
from studio.listening.design.kinds import KINDS


def ratings(rows, **options):
    table = pd.DataFrame(rows, columns=["listener", "system", "item", "score", "versus"][: len(rows[0])])
    return Ratings(pd.DataFrame({"versus": "", "excluded": "", **table}), **options)


def from_array(scores, **options):
    """Of (listeners, systems, sentences)."""
    return ratings([(f"L{who}", f"{n}", f"i{item}", x) for (who, n, item), x in np.ndenumerate(scores)], **options)


def unanimous(listeners, sentences):
    rows = [(f"L{who}", "new", f"i{item}", 1, "old") for who in range(listeners) for item in range(sentences)]
    return analyze(ratings(rows, kind=KINDS["ab"]))


def textbook(scores):
    """The standard error of a full table's mean, and Satterthwaite's degrees of freedom."""
    height, width = scores.shape
    mean = scores.mean()
    rows = width * scores.mean(1).var(ddof=1)
    columns = height * scores.mean(0).var(ddof=1)
    residual = (height - 1) * (width - 1)
    error = ((scores - scores.mean(1, keepdims=True) - scores.mean(0) + mean) ** 2).sum() / residual
    total = rows + columns - error
    degrees = total**2 / (rows**2 / (height - 1) + columns**2 / (width - 1) + error**2 / residual)
    return np.sqrt(total / scores.size), degrees


def statsmodels_holm(p_values):
    """Whether each is rejected, and its corrected value."""
    with mock.patch("gc.collect"):  # statsmodels collects all garbage on each call, which is most of its time
        return multipletests(p_values, method="holm")[:2]


def crossed(listeners, systems, sentences):
    shapes = (listeners, systems, sentences), (listeners, systems, 1), (1, systems, sentences)
    return sum(map(np.random.default_rng(0).standard_normal, shapes))


def test_a_full_table_gives_the_textbook_interval():
    scores = 50 + 10 * crossed(9, 1, 8)
    error, degrees = textbook(scores[:, 0])
    summary = analyze(from_array(scores)).systems["0"]
    assert (summary.ci_low, summary.ci_high) == pytest.approx(stats.t.interval(0.95, degrees, scores.mean(), error))


def test_with_one_sentence_it_is_students_interval():
    scores = np.array([3.0, 4, 2, 5, 1, 4, 2])
    analysis = analyze(from_array(scores[:, None, None]))
    summary = analysis.systems["0"]
    assert (summary.ci_low, summary.ci_high) == pytest.approx(stats.ttest_1samp(scores, 0).confidence_interval())
    assert "cannot allow for other sentences" in analysis.notes[0]


def test_large_studies_get_the_textbook_tests():
    scores = crossed(24, 4, 20) + np.array([0, 0.1, 0.5, 3])[:, None]
    comparisons = analyze(from_array(scores)).comparisons
    for each in comparisons:
        a = scores[:, int(each.a)]
        b = scores[:, int(each.b)]
        error, degrees = textbook(a - b)
        assert each.p_listeners == pytest.approx(stats.ttest_rel(a.mean(1), b.mean(1)).pvalue)
        assert each.p_items == pytest.approx(stats.ttest_rel(a.mean(0), b.mean(0)).pvalue)
        assert each.p_crossed == pytest.approx(2 * stats.t.sf(each.difference / error, degrees))
    largest = [max(each.p_listeners, each.p_items, each.p_crossed) for each in comparisons]
    rejected, adjusted = statsmodels_holm(largest)
    assert [each.p_holm for each in comparisons] == pytest.approx(adjusted)
    assert [each.significant for each in comparisons] == list(rejected)
    assert [each.ci_low > 0 for each in comparisons] == [p < 0.05 for p in largest]
    assert 0 < rejected.sum() < 6


def test_three_listeners_who_agree_on_two_sentences_show_nothing():
    analysis = unanimous(3, 2)
    assert comparison_table(analysis)[1][3:] == ["-1.00 to 1.00", "100% / 0% / 0%", "n/a", "too few listeners"]
    assert "too few ratings to tell" in analysis.notes[1]


@pytest.mark.parametrize("kind", ["mos", "sliders", "cmos", "ab"])
def test_a_pair_has_too_few_ratings_just_when_the_most_extreme_ones_would_show_nothing(kind):
    test = KINDS[kind]
    verdicts = set()
    for listeners, sentences, others in product((3, 4, 7), (3, 7), (1, 5)):
        cells = list(product(range(listeners), range(sentences)))

        def first_pair(best, worst, cells=cells, others=others):
            """The system `a` against the first of the others."""
            scores = {"a": best} | {f"b{number}": worst for number in range(others)}
            rows = [(who, name, item, score) for who, item in cells for name, score in scores.items()]
            if kind in ("cmos", "ab"):
                rows = [(who, "a", item, best, name) for who, name, item, _ in rows if name != "a"]
            return comparison_table(analyze(ratings(rows, kind=test)))[1][-1]

        middle = test.scores[len(test.scores) // 2]
        extreme = first_pair(test.scores[-1], test.scores[0])
        assert extreme != "no"
        assert first_pair(middle, middle) == ("no" if extreme == "yes" else extreme)
        verdicts.add(extreme[:7])
    assert verdicts == {"yes", "too few"}


def test_unanimous_choices_get_the_sign_tests_p():
    assert unanimous(6, 10).comparisons[0].p_holm == pytest.approx(stats.binomtest(6, 6).pvalue)
    analysis = unanimous(30, 5)
    assert (analysis.comparisons[0].significant, analysis.comparisons[0].too_few) == (False, "sentences")
    assert "did tell apart new and old" in analysis.notes[-1]


@pytest.mark.parametrize("kind", NOISE)
@pytest.mark.parametrize("effects", ["none", "listeners", "sentences", "both"])
def test_small_studies_of_equal_systems_seldom_find_a_difference(kind, effects):
    for size in [(2, 1), (3, 2), (3, 10), (10, 1), (10, 4), (6, 6), (10, 10)]:
        outcomes = simulate(kind, size, effects, 1500)
        assert outcomes.found <= 0.055, size  # 5%, and one standard error of this simulation
        assert not outcomes.misshapen, size


@pytest.mark.parametrize("kind", ["mos", "ab"])
def test_a_large_study_keeps_its_coverage_and_its_power(kind):
    equal = simulate(kind, (30, 20), "both", 1500)
    assert 0.935 <= equal.covered <= 0.97
    assert equal.found < 0.06 < equal.found_plainly
    apart = simulate(kind, (30, 20), "none", 500, gap=0.18)
    assert apart.found >= apart.found_plainly - 0.02 >= 0.6


@pytest.mark.parametrize("larger", [0, 3])
def test_holms_correction_of_many_families_is_that_of_statsmodels(larger):
    families = np.random.default_rng(0).choice([0.001, 0.01, 0.012, 0.04, 0.3, 0.9], (3, 5))  # with ties
    for family, corrected in zip(families, holm(families, larger=larger), strict=True):
        _, expected = statsmodels_holm(np.append(family, np.ones(larger)))
        assert corrected == pytest.approx(expected[: len(family)])


def test_systems_heard_by_different_listeners_on_different_sentences_are_compared_fairly():
    full = Assignment.full(12, 2, 12)
    apart = Assignment(full.listeners + 12 * full.systems, full.systems, full.items + 12 * full.systems)
    differences = judge("mos", apart, rate("mos", apart, np.zeros(2), (0, 0, 1, 1), 2000))[1]
    assert 0.02 < np.mean(differences.p_values().max(axis=0) < 0.05) <= 0.05


@settings(derandomize=True, deadline=None, max_examples=50)
@given(
    st.lists(st.tuples(*map(st.sampled_from, ("abcd", "XYZ", "ijk")), st.integers(1, 5)), min_size=1, max_size=30),
    st.booleans(),
)
def test_any_pattern_of_ratings_gives_intervals_with_a_width_inside_the_scale(rows, paired):
    low, high = (-3, 3) if paired else (1, 5)
    rows = [(*row[:3], row[3] - 2, "W") for row in rows] if paired else rows
    analysis = analyze(ratings(rows, kind=KINDS["cmos" if paired else "mos"]))
    for name, each in analysis.systems.items():
        assert name == "W" or each.mean == pytest.approx(np.mean([row[3] for row in rows if row[1] == name]))
        assert each.ci_low is None or low <= each.ci_low <= each.mean <= each.ci_high <= high
        assert each.ci_low is None or each.ci_low < each.ci_high
    for each in analysis.comparisons:
        assert each.ci_low < each.ci_high
        assert each.too_few if each.p_holm is None else 0 < each.p_holm <= 1


def test_a_files_intervals_stay_inside_the_scale_that_its_scores_suggest():
    analysis = analyze(from_array(np.array([[[1], [5]], [[1], [5]], [[2], [5]]])))
    assert analysis.systems["0"].ci_low == 1
    assert 1 < analysis.systems["1"].ci_low < analysis.systems["1"].ci_high == 5


@pytest.mark.parametrize(
    ("scores", "expected"),
    [([10, 20, 30, 40, 50, 100], (20, 35, 50)), ([70, 10, 20, 30, 40, 50, 60], (25, 40, 55)), ([3], (3, 3, 3))],
)
def test_quartiles_are_the_medians_of_the_halves(scores, expected):
    assert quartiles(np.array(scores)) == expected


def test_the_sentences_on_which_systems_differ_most_come_first():
    scores = {"i": (70, 60, 100, 5), "j": (80, 20, 100, 90), "k": (30, 50, 100, 0)}
    names = ["x", "y", "reference", "anchor35"]
    rows = [("L", name, item, score) for item in scores for name, score in zip(names, scores[item], strict=True)]
    analysis = analyze(ratings(rows, mushra=True, texts={"j": "Read me."}))
    assert analysis.sentences.x.to_dict() == {"j": 80, "k": 30, "i": 70}
    assert sentence_table(analysis, 2)[1:] == [
        ["Read me.", "60.0", "x (80.0)", "y (20.0)", "2"],
        ["k", "20.0", "y (50.0)", "x (30.0)", "2"],
    ]


def test_a_comparison_counts_the_same_in_either_order():
    scores = np.random.default_rng(1).integers(-1, 4, (20, 6))
    rows = [
        (f"L{who}", "new", f"i{item}", score, "old")
        if (who + item) % 2
        else (f"L{who}", "old", f"i{item}", -score, "new")
        for (who, item), score in np.ndenumerate(scores)
    ]
    (comparison,) = analyze(ratings(rows)).comparisons
    assert (comparison.a, comparison.difference) == ("new", pytest.approx(scores.mean()))
    assert comparison.p_listeners == pytest.approx(stats.ttest_1samp(scores.mean(1), 0).pvalue)
    assert comparison.preferred == pytest.approx([(scores > 0).mean(), (scores == 0).mean(), (scores < 0).mean()])


def test_mushra_screening_follows_the_standard():
    scores = {(who, item): {"reference": 90, "anchor70": 90} for who in "abcdefgh" for item in range(20)}
    for who, system, score, items in [
        ("a", "reference", 89, range(3)),  # exactly 15%
        ("b", "reference", 89, range(4)),
        ("c", "anchor70", 91, range(3)),  # 3 of the 19 that remain
        ("d", "anchor70", 91, range(2)),  # with c, exactly 25% of listeners
        *((who, "anchor70", 95, [19]) for who in "def"),  # more than 25%
    ]:
        for item in items:
            scores[who, item][system] = score
    rows = [(who, system, f"i{item}", n) for (who, item), trial in scores.items() for system, n in trial.items()]
    analysis = analyze(ratings(rows, mushra=True))
    assert analysis.excluded == {
        "b": "rated the hidden reference under 90 on 4 of 20 items",
        "c": "rated the 7 kHz anchor over 90 on 3 of 19 items",
    }
    assert "i19" in analysis.notes[0]
    assert analysis.systems["reference"].listeners == 6
    assert analysis.table.score.tolist() == [row[3] for row in rows]
