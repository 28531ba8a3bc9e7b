"""Files of ratings, as people save them."""

import csv
import gzip
import io
import json

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from studio.cli import main
from studio.core.errors import StudioError
from studio.listening.analysis.analysis import analyze
from studio.listening.analysis.ratings import to_csv
from studio.listening.analysis.ratings_file import read_ratings

CLEAN = "listener,system,item,score\nZoë,A,s1,3.5\nZoë,B,s1,2\nBo,A,s2,4.5\nBo,B,s2,1\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
seeded = settings(derandomize=True, deadline=None, max_examples=100, suppress_health_check=list(HealthCheck))


def read(tmp_path, content, name="ratings.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_ratings(tmp_path / name)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        SEMICOLONS.replace("\n", "\r\n").encode("cp1252"),
        "sep=;\n" + SEMICOLONS,
        "My test, May\n\n" + CLEAN.replace("\n", ",,\n,,,\n"),
        CLEAN.replace("listener,system,item,score", " Listener , SYSTEM,Item,Score").replace("\n", "\r"),
        CLEAN.replace("Bo,A", "listener,system,item,score\nBo,A"),
        CLEAN.replace("Zoë,B", "Zoe\u0308\u00a0,\u200bB"),
        CLEAN + CLEAN,
    ],
)
def test_files_as_spreadsheets_save_them(tmp_path, content):
    pd.testing.assert_frame_equal(read(tmp_path, content).table, read(tmp_path, CLEAN).table)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("item", "utterance"), "no column is called item"),
        (CLEAN.replace("4.5", "good"), "line 4 has the score 'good'"),
        (CLEAN.replace("4.5", "inf"), "line 4"),
        (CLEAN.replace("4.5", "4,5"), "line 4 has more cells"),
        (CLEAN + "Mean,,,2.75\n", "line 6 lacks"),
        (CLEAN.replace("Bo,A", "Bo,a"), "A and a"),
        (CLEAN.replace("B,s1", 'B,"s1'), "line 3 opens a quote"),
        ("listener,system,item,score,versus\nx,A,i,1,B\nx,b,j,1,A\n", "b and B"),
        (b"PK\x03\x04\x00\x00\x08\x00\xff\x81\x00", "not a text file"),
    ],
)
def test_what_is_ambiguous_is_named(tmp_path, content, message):
    with pytest.raises(StudioError, match=message):
        read(tmp_path, content)


def test_empty_scores_are_left_out_aloud(tmp_path):
    ratings = read(tmp_path, gzip.compress(CLEAN.replace("4.5", "").encode()), "ratings.csv.gz")
    assert len(ratings.table) == 3
    assert "line 4" in ratings.notes[0]


@pytest.mark.slow
def test_the_command_screens_webmushra_results(tmp_path, capsys):
    lines = ["session_test_id,age,session_uuid,trial_id,rating_stimulus,rating_score,rating_time,rating_comment"]
    for who, hidden, ours in (("u1", 100, 70), ("u2", 95, 80), ("u3", 40, 5)):
        for trial in ("t1", "t2"):
            lines += [f'x,30,{who},{trial},reference,{hidden},9,"a, b\nc"', f"x,30,{who},{trial},C1,{ours},9,"]
    (tmp_path / "mushra.csv").write_text("\n".join(lines))
    assert main(["study", "analyze", str(tmp_path / "mushra.csv"), "--json", "--out", str(tmp_path / "out")]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["systems"]["C1"]["mean"], result["systems"]["C1"]["n"]) == (75, 4)
    assert list(result["listeners"]["excluded"]) == ["u3"]
    assert (tmp_path / "out" / "scores.pdf").read_bytes().startswith(b"%PDF")
    assert analyze(read_ratings(tmp_path / "out" / "ratings.csv")).as_json() == result
    assert main(["study", "analyze", str(tmp_path / "out" / "ratings.csv"), "--out", str(tmp_path / "out")]) == 2


@pytest.mark.slow
@seeded
@given(st.text("=+-@'\",;\t\r\n a1é", min_size=1).filter(str.strip))
def test_typed_text_never_becomes_a_formula_and_reads_back(tmp_path, text):
    name = text.strip()
    saved = to_csv(pd.DataFrame([{"listener": "x", "system": name, "item": "i", "score": -2, "comment": text}]))
    row = list(csv.reader(io.StringIO(saved, newline="")))[1]
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in (row[1], row[4]))
    assert read(tmp_path, saved).table.loc[0, ["system", "score"]].tolist() == [" ".join(name.split()), -2]


@seeded
@given(
    st.integers(0, len(CLEAN)), st.one_of(st.binary(max_size=8), st.text(',;"\n\r-e19.', max_size=8).map(str.encode))
)
def test_a_damaged_table_gives_figures_or_a_message(tmp_path, place, junk):
    try:
        analysis = analyze(read(tmp_path, CLEAN.encode()[:place] + junk + CLEAN.encode()[place:]))
    except StudioError:
        return
    assert json.loads(json.dumps(analysis.as_json(), allow_nan=False))["systems"]


def test_a_no_break_space_makes_no_second_listener(tmp_path):
    table = read(tmp_path, CLEAN.replace("Bo,A", "Bo\u00a0Li,Ours™").replace("Bo,B", "Bo Li,B")).table
    assert (set(table.listener), set(table.system)) == ({"Zoë", "Bo Li"}, {"A", "B", "Ours™"})


def test_a_copy_counts_once_and_a_repeated_rating_twice(tmp_path):
    copied = read(tmp_path, CLEAN + "Bo,A,s2,4.5\nBo,B,s2,1\n")
    assert (len(copied.table), copied.notes) == (4, ("From line 6, every row of Bo is a copy. Each counts once.",))
    repeated = read(tmp_path, CLEAN + "Bo,A,s2,4.5\n")
    assert len(repeated.table) == 5
    assert "line 6" in repeated.notes[0]


@pytest.mark.parametrize("no", ["N", "NA", "#N/A", "No", "FALSE", "0.0", "nan", "None", "-", "\u00a0"])
def test_only_a_reason_excludes(tmp_path, no):
    content = f"listener,system,item,score,excluded,versus\nx,A,i,1,{no},NA\ny,A,i,2,asleep,\ny,A,j,2,{no},\n"
    analysis = analyze(read(tmp_path, content))
    assert (analysis.passed, analysis.excluded, list(analysis.systems)) == (["x"], {"y": "asleep"}, ["A"])
    assert "Only some rows of y" in analysis.notes[0]


@pytest.mark.parametrize(
    ("scores", "odd"),
    [
        ([1, 3, 99, 5], "Line 4 has the score 99, and the rest run from 1 to 5"),
        ([-3, 0, 2, 3, -99], "Line 6 has the score -99, and the rest run from -3 to 3"),
        ([10, 55, 999, 100], "Line 4 has the score 999, and the rest run from 0 to 100"),
        ([0] + [1, 2, 3, 4, 5] * 20, "Line 2 has the score 0,"),
        ([1, 2, 3, 4, 5, 5, 6, 7], None),
        ([3, 40, 75, 100], None),
    ],
)
def test_a_score_off_the_scale_gets_a_note(tmp_path, scores, odd):
    ratings = read(tmp_path, "listener,system,item,score\n" + "".join(f"x,A,{n},{s}\n" for n, s in enumerate(scores)))
    assert ratings.table.score.tolist() == scores
    assert [note[: len(odd or "")] for note in ratings.notes] == ([odd] if odd else [])


def without_uuid(*sittings):
    """As webMUSHRA 1.4.3 writes it. A sitting is an age, a score and a time."""
    lines = ["session_test_id,age,trial_id,rating_stimulus,rating_score,rating_time,rating_comment"]
    for age, score, time in sittings:
        for n in (1, 2):
            lines += [f"x,{age},t{n},reference,100,{time * n},", f"x,{age},t{n},C1,{score},{time * n},"]
    return "\n".join(lines)


def test_webmushras_results_without_a_session_are_split_by_their_order(tmp_path):
    ratings = read(tmp_path, without_uuid((30, 70, 11), (30, 70, 12), (41, 50, 13), (30, 10, 14), (30, 10, 14)))
    ours = ratings.table[ratings.table.system == "C1"]
    assert ours.groupby("listener").score.agg(list).tolist() == [[70, 70], [70, 70], [50, 50], [10, 10]]
    assert ratings.mushra
    assert "there are 4" in ratings.notes[0]
    mirrored = "\n".join(",".join(line.split(",")[::-1]) for line in without_uuid((30, 70, 11), (30, 9, 12)).split())
    assert read(tmp_path, mirrored).table.listener.nunique() == 2
    with pytest.raises(StudioError, match="Add a column session_uuid"):
        read(tmp_path, without_uuid((30, 70, 11), (30, 60, 12)).rpartition("\n")[0])
