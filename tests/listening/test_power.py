"""The forecast of what a study can show, and its cost."""

import numpy as np
import pytest

from benchmarks.power import DESIGNS, as_ratings, compare, scheduled
from benchmarks.simulation import Assignment, rate
from studio.cli import main
from studio.core.errors import StudioError
from studio.listening.analysis.analysis import analyze
from studio.listening.analysis.cost import budget
from studio.listening.analysis.power import forecast
from studio.listening.analysis.variances import fit_variances
from studio.listening.design.size import StudySize
from tests.listening.helpers import write


def planned(kind, size, *more):
    _, _, sentences, blocks = size
    design, _ = scheduled(kind, size)
    return forecast(StudySize(design, sentences, blocks, minutes=10), *more)


def pilot(kind, assignment, effects=(0.3, 0.4, 0.6, 0.3), seed=0):
    return as_ratings(kind, assignment, rate(kind, assignment, np.zeros(9), effects, 1, seed)[0])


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
    expected = planned("mos", size, pilot("mos", Assignment.full(100, 3, 100))).figures["Expected 95% interval"]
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
        planned("mos", DESIGNS[0], pilot(kind, Assignment.full(listeners, 2, 5)), difference)


@pytest.mark.parametrize(
    ("pay", "cost"), [("£9", "£6.00"), ("9,50 €", "6.40 €"), ("¥1,200", "¥800.00"), ("12.", None), ("-3", None)]
)
def test_the_cost_is_whole_minutes_at_the_hourly_pay(plan, pay, cost):
    if cost:
        assert budget(plan("cmos").size, hourly_pay=pay)[0]["Cost of 20 listeners"] == cost
    else:
        with pytest.raises(StudioError, match="hourly pay must be a number"):
            budget(plan("cmos").size, hourly_pay=pay)


def test_check_says_what_a_design_can_show(audio, capsys):
    path = write(
        audio / "study.yaml", {"conditions": [{"name": name, "folder": name} for name in ("quokka", "walrus")]}
    )
    rows = [
        f"L{who},{name},{item},{(who * item + len(name)) % 5 + 1}"
        for who in range(12)
        for item in range(9)
        for name in ("a", "bb")
    ]
    pilot = write(audio / "pilot.csv", "\n".join(["listener,system,item,score", *rows]))
    assert main(["study", "check", str(path), "--difference", "0,5", "--pay", "12", "--pilot", str(pilot)]) == 0
    printed = capsys.readouterr().out
    figures = dict(line.split(": ", 1) for line in printed.splitlines() if ": " in line)
    assert "a pilot of 12 listeners and 9 sentences" in printed
    assert float(figures["Cost of 20 listeners"]) == 20 * 12 * int(figures["Estimated minutes"]) / 60
    # Two sentences can show nothing, however many listen.
    assert (figures["Smallest detectable difference"], figures["Listeners needed for 0.5"]) == ("none", "over 2000")
