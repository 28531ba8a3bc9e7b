from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.power import DESIGNS, as_ratings, compare, scheduled
from benchmarks.simulation import Layout, rate
from studio.core.errors import StudioError
from studio.listening.analysis.analysis import analyze
from studio.listening.analysis.power import forecast
from studio.listening.analysis.variances import fit_variances


def planned(kind, size, *more):
    design = scheduled(kind, size)[0]
    items = dict.fromkeys(range(size[2]))
    return forecast(SimpleNamespace(design=design, items=items, blocks=size[3]), *more)


def pilot(kind, layout, effects=(0.3, 0.4, 0.6, 0.3), seed=0):
    return as_ratings(kind, layout, rate(kind, layout, np.zeros(9), effects, 1, seed)[0])


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "design", "gap"), [("mos", 3, 0.5), ("ab", 1, 0.45), ("sliders", 0, 0.65)])
def test_planned_power_is_that_of_the_analysis(kind, design, gap):
    _, promised, found = compare(kind, DESIGNS[design], 1500, gap, pilots=4)
    assert 0.4 < found < 0.75
    assert promised == pytest.approx(found, abs=0.05)


def test_a_pilots_variances_are_recovered_from_an_incomplete_design():
    fitted = fit_variances(pilot("sliders", scheduled("mos", (4, 200, 200, 20))[1], (0.3, 0.4, 0.6, 0.5)))
    assert fitted.own / 14**2 == pytest.approx([0.45, 0.41, 1], abs=0.07)
    assert fitted.shared / 14**2 == pytest.approx([0.36, 0.25, 0], abs=0.07)


def test_the_expected_interval_is_the_one_that_such_studies_get():
    size = (3, 20, 30, 10)
    expected = planned("mos", size, pilot("mos", Layout.full(100, 3, 100))).figures["Expected 95% interval"]
    studies = [analyze(pilot("mos", scheduled("mos", size)[1], seed=seed)) for seed in range(10)]
    halves = [each.ci_high - each.mean for study in studies for each in study.systems.values()]
    assert float(expected.removeprefix("±")) == pytest.approx(np.median(halves), rel=0.1)


def test_the_listeners_needed_are_just_enough():
    needed = planned("mos", (4, 20, 40, 10), None, 0.35).listeners_needed
    enough, fewer = (planned("mos", (4, n, 40, 10), None, 0.35).figures for n in (needed, needed - 4))
    assert float(enough["Smallest detectable difference"]) <= 0.35 < float(fewer["Smallest detectable difference"])
    assert enough["Chance of detecting 0.35"] in ("80%", "81%", "82%")


def test_too_few_sentences_are_named_before_anyone_is_paid():
    result = planned("ab", (2, 50, 4, 4), None, 0.5)
    assert (result.figures["Smallest detectable difference"], result.listeners_needed) == ("none", None)
    assert "Add sentences" in result.notes[-1]
    assert list(planned("mos", (1, 1, 1, 1)).figures) == ["Expected 95% interval"]


@pytest.mark.parametrize(
    ("kind", "listeners", "difference", "message"),
    [
        ("sliders", 5, None, "MOS runs from 1 to 5"),
        ("mos", 2, None, "at least 3 of each"),
        ("mos", 5, 10, "at most 4"),
        ("mos", 5, float("nan"), "above 0"),
    ],
)
def test_what_cannot_be_planned_from_is_named(kind, listeners, difference, message):
    with pytest.raises(StudioError, match=message):
        planned("mos", DESIGNS[0], pilot(kind, Layout.full(listeners, 2, 5)), difference)
