"""What an analysis is saved as: tables, figures, the methods and a study's description."""

import csv
import html
import io
import re

import hypothesis
import numpy as np
import pytest
import soundfile
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from matplotlib.image import imread

from benchmarks.power import as_ratings
from benchmarks.simulation import Assignment, rate
from studio.cli import main
from studio.listening.analysis.analysis import analyze
from studio.listening.analysis.figures import figure_file
from studio.listening.analysis.methods import methods
from studio.listening.analysis.paper import escape_latex, latex_table
from studio.listening.analysis.ratings_file import read_ratings
from studio.listening.analysis.results import read_results
from studio.listening.build.build import build_study
from studio.listening.design.trials import Stimulus
from studio.listening.markup import escape_markdown
from studio.listening.sitting import DROPOUT_SECONDS
from studio.listening.study import studies_home
from tests.fake_engine import FakeStudio
from tests.listening.helpers import wrong


@pytest.fixture(scope="module")
def analysis():
    assignment = Assignment.full(20, 4, 20)
    return analyze(as_ratings("mos", assignment, rate("mos", assignment, np.array([1, 0.01, 0, -3]), (0, 0), 1)[0]))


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


def test_the_exports_say_what_a_study_was(plan, join, tmp_path, client):
    conditions = [{"name": "natural", "folder": "quokka"}, {"name": "fast", "system": "pl-tts", "speed": 1.5}]
    planned = plan(conditions=conditions, sentences=["aardvark | =One.", "bandicoot | Two."], question="How warm?")
    studio = FakeStudio()
    study = build_study(planned, studies_home(), studio)
    join(study, "id:P1").go()
    assert main(["study", "analyze", study.id, "--out", str(tmp_path / "out")]) == 0
    files = {path.name: path.read_bytes().decode("utf-8-sig", "replace") for path in (tmp_path / "out").iterdir()}
    for words in (study.built, "How warm?", "system: pl-tts · speed: 1.5", studio.systems["pl-tts"].weights(), "Two."):
        assert words in files["study.md"]
    assert list(csv.reader(io.StringIO(files["sentences.csv"])))[1] == ["aardvark", "'=One."]
    assert "Two." in files["ratings.csv"]
    assert files["approve.txt"] == "P1\n"
    assert not any(study.manifest.secret in text for text in files.values())
    link = study.stimulus_link(Stimulus("natural", "aardvark"))
    assert soundfile.info(io.BytesIO(client.get(link).content)).duration == 0.3
    assert client.get(link.replace("00000", "00001")).status_code == 404


def test_users_text_stays_text_in_markdown_and_in_the_terminal(plan, join, capsys):
    markup = "<img src=x> *a* [b](c) &amp; #"
    conditions = [{"name": f"{markup} {number}", "folder": "walrus"} for number in (1, 2)]  # identical, so in a note
    study = build_study(plan(title=f"\x1b[2J{markup}", conditions=conditions), studies_home())
    join(study, "id:whole").go()
    hurt = join(study, f"id:\x1b[2J{markup}").go()["listener"]
    (study.listeners_folder / hurt / "0003.json").write_text("{")
    exports = read_results(study).exports
    for name, shown in (("study.md", f"[2J{markup}</h1>"), ("results.md", f"{markup}) is left out")):
        text = exports[name]().decode()
        page = MarkdownIt().enable("table").render(text)
        assert "<img" not in text
        assert not re.search("<(img|em|a)[ >]", page)
        assert shown in html.unescape(page)
    assert main(["study", "status", study.id]) == 0
    assert "\x1b" not in capsys.readouterr().out


@hypothesis.settings(derandomize=True)
@hypothesis.given(
    st.lists(st.sampled_from([*"\\|`*_~[]()<>&#;!+-=.1a ", "<b>", "&lt;", "<0.001"])).map("".join).filter(str.strip)
)
def test_escaped_markdown_reads_as_it_was_typed(text):
    reader = MarkdownIt().enable("strikethrough")
    for start, tag in (("", "p"), ("# ", "h1")):
        assert reader.render(start + escape_markdown(text)) == f"<{tag}>{html.escape(text.strip())}</{tag}>\n"
