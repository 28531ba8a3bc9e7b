"""A study after it is built: its codes, its record, its copies and its end."""

import csv
import html
import io
import re
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import hypothesis
import pytest
import soundfile
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from studio.cli import main
from studio.core.errors import StudioError
from studio.listening.analysis import description as record
from studio.listening.analysis.cost import budget
from studio.listening.analysis.results import read_results
from studio.listening.build.build import build_study
from studio.listening.design.study_file import copy_study
from studio.listening.design.trials import Stimulus
from studio.listening.markup import escape_markdown
from studio.listening.study import find_study, read_studies, studies_home
from tests.listening.helpers import ToneStudio, plan_file, save_voice, write, wrong

PROLIFIC = "https://platform.example/submissions/complete?cc="


@pytest.mark.slow
def test_a_platforms_listeners_share_codes_that_can_be_registered(make_study, join):
    study = make_study()
    registered = {row[0]: row[1] for row in record.endings_table(study)}
    assert {join(study, key).go()["code"] for key in ("id:A", "id:B\nC")} == {registered["Finished"]}
    assert join(study, "id:careless").go(change=wrong("trial"))["code"] == registered["Failed the attention checks"]
    assert join(study, "id:deaf").go(change=wrong("headphones"))["code"] == registered["Failed the headphone check"]
    assert join(study, "id:shy").get().json()["declined"]["code"] == registered["Did not consent"]
    assert len({*(join(study, key).go()["code"] for key in "ab"), *list(registered.values())[1:]}) == 7
    assert record.to_approve(study) == ["A", "B%0AC"]


@pytest.mark.parametrize(
    ("settings", "ending", "code", "redirect"),
    [
        ({"redirect": PROLIFIC + "OK1"}, "finished", "OK1", PROLIFIC + "OK1"),
        ({"redirect": PROLIFIC + "OK1", "endings": {"failed_attention": "X"}}, "failed_attention", "X", PROLIFIC + "X"),
        ({"redirect": PROLIFIC + "OK1", "endings": {"declined": "NO 1"}}, "declined", "NO 1", PROLIFIC + "NO%201"),
        ({"endings": {"closed": PROLIFIC + "LATE"}}, "closed", "LATE", PROLIFIC + "LATE"),
        (
            {"endings": {"closed": "X https://a.example/{code}/{participant}"}},
            "closed",
            "X",
            "https://a.example/X/P%26",
        ),
        (
            {"redirect": "https://a.example/paid", "endings": {"failed_headphones": "EAR"}},
            "failed_headphones",
            "EAR",
            None,
        ),
    ],
)
def test_each_ending_has_its_code_and_redirect(make_study, settings, ending, code, redirect):
    assert make_study(**settings).completion(ending, "L1", "P&").model_dump() == {"code": code, "redirect": redirect}


@pytest.mark.parametrize(
    ("minutes", "misses", "paid"), [(4.0, 0, True), (4.0, 1, False), (4.1, 1, True), (15, 1, True), (15, 2, False)]
)
def test_one_missed_check_costs_the_ratings_and_only_in_a_short_study_the_pay(
    plan, tone_prompts, join, minutes, misses, paid
):
    conditions = [{"name": f"c{number}", "folder": "walrus"} for number in range(6)]  # 12 trials, so two checks
    planned = plan(conditions=conditions, redirect=PROLIFIC + "OK1", headphone_check=False)
    study = build_study(replace(planned, minutes=minutes), studies_home())
    trials = [trial.role for trial in study.schedule.trials(0)]
    first_page = 2  # after the consent and the volume
    missed = [page for page, role in enumerate(trials, first_page) if role == "trap"][:misses]

    def miss(view, answer):
        if view["number"] in missed:
            wrong("trial")(view, answer)

    last = join(study, "id:P1").go(change=miss)
    registered = {title: redirect for title, _, redirect in record.endings_table(study)}
    assert registered["Finished"] == PROLIFIC + "OK1" != registered["Failed the attention checks"]
    assert last["redirect"] == registered["Finished" if paid else "Failed the attention checks"]
    assert record.to_approve(study) == (["P1"] if paid else [])
    results = read_results(study)
    assert results.listeners.approve.tolist() == ["yes" if paid else "no"]
    assert len(results.analysis.passed) == (0 if misses else 1)


def test_a_study_of_format_2_keeps_the_codes_that_were_registered(join):
    with zipfile.ZipFile(Path(__file__).with_name("released-study-2.zip")) as archive:
        archive.extractall(studies_home())
    study = find_study("65885fd8e535")
    assert [row[1] for row in record.endings_table(study)[1:]] == ["OK1", "OK1", "C7A052EF", "C8741872", "C3399A65"]
    assert join(study, "id:P3").go(change=wrong("trial"))["redirect"] == PROLIFIC + "OK1"
    results = read_results(study)
    assert results.listeners[["participant", "approve", "completion code"]].to_numpy().tolist() == [
        ["P1", "yes", "OK1"],
        ["P2", "no", "OK1"],
        ["P3", "no", "OK1"],
    ]
    assert {name: each.mean for name, each in results.analysis.systems.items()} == {"walrus": 4, "gibbon": 2}


def test_a_released_study_opens_whole_and_can_still_be_sat(join, clock, tmp_path):
    with zipfile.ZipFile(Path(__file__).with_name("released-study.zip")) as archive:
        archive.extractall(studies_home())
    study = find_study("d7d5154e43ad")
    clock.now = 1.79e9 + 300
    assert study.link("", preview=True).endswith("?preview=0c01142746e692bca9b0394a52b3bb43")
    results = read_results(study)
    assert results.analysis.table[["participant", "system", "item", "score"]].to_numpy().tolist() == [
        ["P1", "walrus", "bandicoot", 4],
        ["P1", "gibbon", "aardvark", 2],
        ["P1", "gibbon", "bandicoot", 2],
        ["P1", "walrus", "aardvark", 4],
        ["P2", "gibbon", "bandicoot", 2],
        ["P2", "walrus", "aardvark", 4],
    ]
    assert results.listeners.loc[0, ["Q: Native?", "Q: Your age (Optional)"]].tolist() == ["Yes", "typed"]
    assert (
        join(study, "id:P1").get().json().items()
        >= {"code": "C343BACE", "redirect": "https://example.org/done"}.items()
    )
    view, answer = join(study, "id:P2").listen()
    assert (view["trial"], view["trials"], answer["receipts"]) == (3, 6, ["4d4c857c22bc4932ed98cc5612b814f2"])
    assert [join(study, key).go()["page"] for key in ("id:P2", "newcomer")] == ["done", "done"]
    assert len(read_results(study).analysis.passed) == 3
    described = results.exports["study.md"]().decode()
    assert "Installed when built: stable-tts" in described and "Good night." in described
    assert record.endings_table(study)[1][1] == "one for each listener"
    assert plan_file(copy_study(study, tmp_path / "copy")[0], tmp_path).items == study.manifest.items


def test_the_exports_say_what_a_study_was(plan, join, tone_prompts, tmp_path, client):
    conditions = [{"name": "natural", "folder": "quokka"}, {"name": "fast", "system": "pl-tts", "speed": 1.5}]
    planned = plan(conditions=conditions, sentences=["aardvark | =One.", "bandicoot | Two."], question="How warm?")
    study = build_study(planned, studies_home(), ToneStudio())
    join(study, "id:P1").go()
    assert main(["study", "analyze", study.id, "--out", str(tmp_path / "out")]) == 0
    files = {path.name: path.read_bytes().decode("utf-8-sig", "replace") for path in (tmp_path / "out").iterdir()}
    for words in (study.built, "How warm?", "system: pl-tts · speed: 1.5", "1" * 64, "Two."):
        assert words in files["study.md"]
    assert list(csv.reader(io.StringIO(files["sentences.csv"])))[1] == ["aardvark", "'=One."]
    assert "Two." in files["ratings.csv"]
    assert files["approve.txt"] == "P1\n"
    assert not any(study.manifest.secret in text for text in files.values())
    link = study.stimulus_link(Stimulus("natural", "aardvark"))
    assert soundfile.info(io.BytesIO(client.get(link).content)).duration == 0.3
    assert client.get(link.replace("00000", "00001")).status_code == 404


def test_users_text_stays_text_in_markdown_and_in_the_terminal(plan, tone_prompts, join, capsys):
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


def test_a_copy_starts_a_study_like_the_first(plan, audio, tmp_path):
    conditions = [
        {"name": "natural", "folder": "quokka", "reference": True},
        {"name": "cloned", "system": "stable-tts", "voice": save_voice(audio / "me.safetensors").name},
        {"name": "No", "system": "pl-tts", "style": "Slowly: very."},
    ]
    settings = {"consent": "Read this.\n  name: a: b\n", "completion_code": "0123", "endings": {"closed": "LATE"}}
    settings |= {"prompts": {"level": "gibbon/aardvark.wav"}, "questionnaire": [{"text": "A | B?", "optional": True}]}
    planned = plan("mushra", conditions=conditions, sentences=["aardvark | Hi."], language="ja", **settings)
    study = build_study(planned, studies_home(), ToneStudio())
    shutil.rmtree(audio)
    assert main(["study", "copy", study.id, str(tmp_path / "copy")]) == 0
    assert main(["study", "copy", study.id, str(tmp_path / "copy")]) != 0
    copy = build_study(plan_file(tmp_path / "copy/study.yaml", tmp_path), studies_home(), ToneStudio())
    own = {"title", "conditions", "prompts"}
    assert copy.design.model_dump(exclude=own) == study.design.model_dump(exclude=own)
    assert copy.design.conditions[2] == study.design.conditions[2]
    assert {key: each.frames for key, each in copy.stimuli.items()} == {
        key: each.frames for key, each in study.stimuli.items()
    }


def test_a_copied_folder_is_named_and_deleting_spares_the_owners_files(make_study, join):
    study = make_study()
    listener = join(study)
    listener.go("trial")
    shutil.copytree(study.folder, study.folder.with_name("0 copy"))
    studies, problems = read_studies(studies_home())
    assert [each.folder for each in studies] == [study.folder] and "0 copy is a copy" in problems[0]
    write(study.folder / "notes.txt", "Mine.")
    assert main(["study", "delete", study.id]) != 0
    assert main(["study", "delete", study.id, "--yes"]) == 0
    assert [path.name for path in study.folder.iterdir()] == ["notes.txt"]
    assert listener.get().status_code == 404


@pytest.mark.parametrize(
    ("pay", "cost"), [("£9", "£6.00"), ("9,50 €", "6.40 €"), ("¥1,200", "¥800.00"), ("12.", None), ("-3", None)]
)
def test_the_cost_is_whole_minutes_at_the_hourly_pay(plan, pay, cost):
    if cost:
        assert budget(plan("cmos"), hourly_pay=pay)[0]["Cost of 20 listeners"] == cost
    else:
        with pytest.raises(StudioError, match="hourly pay must be a number"):
            budget(plan("cmos"), hourly_pay=pay)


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
