import re
import shutil

import numpy as np
import pytest
from matplotlib.image import imread

from benchmarks.power import as_ratings
from benchmarks.simulation import Layout, rate
from studio.listening.analysis.analysis import analyze
from studio.listening.analysis.figures import figure_file
from studio.listening.analysis.paper import escape_latex, latex_table, methods
from studio.listening.analysis.ratings import read_ratings
from studio.listening.analysis.results import read_results
from studio.listening.serve.sitting import DROPOUT_SECONDS
from tests.listening.helpers import wrong


@pytest.fixture(scope="module")
def analysis():
    layout = Layout.full(20, 4, 20)
    return analyze(as_ratings("mos", layout, rate("mos", layout, np.array([1, 0.01, 0, -3]), (0, 0), 1)[0]))


def test_the_latex_table_marks_significant_differences(analysis):
    rows = [line.removesuffix(r" \\").split(" & ") for line in latex_table(analysis).splitlines() if line[0].isdigit()]
    assert [(row[0], row[4]) for row in rows] == [("1", "2--4"), ("2", "4"), ("3", "4"), ("4", "")]


def test_names_stay_text_in_latex():
    assert escape_latex("[a_b] & 5%\n\\input{x}") == r"{[}a\_b] \& 5\% \textbackslash{}input\{x\}"


@pytest.mark.slow
def test_the_figure_fits_a_column_in_truetype_and_hides_no_median(analysis, tmp_path):
    files = {f"scores.{extension}": figure_file(analysis, extension) for extension in ("png", "pdf")}
    assert b"/FontFile2" in files["scores.pdf"]
    assert b"/Type3" not in files["scores.pdf"]
    assert float(re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", files["scores.pdf"])[1]) <= 80 / 25.4 * 72 + 0.1
    (tmp_path / "scores.png").write_bytes(files["scores.png"])
    ink = np.abs(imread(tmp_path / "scores.png")[..., :3] * 255 - (0x37, 0x30, 0xA3)).max(axis=2) < 2
    assert analysis.systems["3"].median == 1
    assert ink[np.flatnonzero(ink.any(axis=1))[-3]].argmax() < ink.shape[1] / 5  # the lowest mark is at the far left


def test_of_a_file_the_methods_say_only_what_it_shows(analysis):
    text = methods(analysis)
    assert "4 conditions on 20 sentences" in text
    assert "1,600 ratings by 20 listeners (400 for each condition)" in text
    assert "Holm's correction for 6 pairs" in text
    assert "headphone" not in text


def test_a_studys_exports_say_what_it_was_and_read_back(make_study, join, clock, tmp_path):
    study = make_study(
        "cmos", sentences=["aardvark | An aardvark ate.", "bandicoot | =1+1"], question="Which is kinder?"
    )
    join(study, "whole").go()
    join(study, "early").go(until="trial")
    clock.now += DROPOUT_SECONDS
    results = read_results(study)
    for fact in ("(CMOS)", "Which is kinder?", "-3 (Much worse)", "headphone check", "Of 2 listeners, 1 was excluded"):
        assert fact in results.methods
    for name, make in results.exports.items():
        (tmp_path / name).write_bytes(make())
    assert "An aardvark ate." in (tmp_path / "scores-by-sentence.csv").read_text(encoding="utf-8")
    again = analyze(read_ratings(tmp_path / "ratings.csv"))
    assert again.ratings.texts == {"aardvark": "An aardvark ate.", "bandicoot": "=1+1"}
    assert (again.systems, again.comparisons) == (results.analysis.systems, results.analysis.comparisons)


def test_the_methods_count_only_what_was_rated_and_who_was_screened(make_study, join):
    study = make_study("sliders", sentences_per_listener=1)
    assert read_results(study).methods.startswith("No ratings count so far")
    join(study, "whole").go()
    join(study, "deaf").go(change=wrong("headphones"))
    busy = join(study, "busy").go(until="trial")["listener"]
    results = read_results(study)
    assert len(study.manifest.items) == 2
    assert "3 conditions on 1 sentence in" in results.methods
    assert "Of 2 listeners, 1 was excluded" in results.methods
    assert "1 more, still in progress" in results.methods
    assert results.listeners.screening.tolist() == ["passed", "excluded: failed the headphone check", "not yet"]
    assert results.analysis.as_json()["listeners"]["in_progress"] == [busy]
    assert results.exports["results.md"]().startswith(b"1 of 2 listeners passed screening.\n\nStill in progress")


def test_results_go_on_past_a_strangers_file_a_copy_and_a_cut_answer(make_study, join):
    study = make_study()
    whole, cut = (join(study, key).go()["listener"] for key in ("whole", "cut"))
    folder = study.listeners_folder
    shutil.copytree(folder / whole, folder / f"{whole} - Copy")
    for stranger in (folder / "desktop.ini", folder / whole / "Thumbs.db"):
        stranger.write_text("[x]")
    (folder / cut / "0003.json").write_text('{"format": 1, "ti')
    results = read_results(study)
    assert results.analysis.passed == [whole]
    (note,) = [note for note in results.analysis.notes if cut in note]
    assert "0003.json" in note
    assert str(folder) not in note
    assert "1 more could not be read" in results.methods
