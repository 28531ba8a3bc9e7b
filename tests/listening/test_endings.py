"""Completion codes, redirects and whom to pay, in new studies and in those that earlier releases stored."""

import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from studio.listening.analysis import description
from studio.listening.analysis.results import read_results
from studio.listening.build.build import build_study
from studio.listening.build.copying import copy_study
from studio.listening.study import find_study, studies_home
from tests.listening.helpers import plan_file, wrong

PROLIFIC = "https://platform.example/submissions/complete?cc="


@pytest.mark.slow
def test_a_platforms_listeners_share_codes_that_can_be_registered(make_study, join):
    study = make_study(sentences_per_listener=1)
    registered = {row[0]: row[1] for row in description.endings_table(study)}
    assert {join(study, key).go()["code"] for key in ("id:A", "id:B\nC")} == {registered["Finished"]}
    assert join(study, "id:careless").go(change=wrong("trial"))["code"] == registered["Failed the attention checks"]
    assert join(study, "id:deaf").go(change=wrong("headphones"))["code"] == registered["Failed the headphone check"]
    assert join(study, "id:shy").get().json()["declined"]["code"] == registered["Did not consent"]
    assert len({*(join(study, key).go()["code"] for key in "ab"), *list(registered.values())[1:]}) == 7
    assert description.to_approve(study) == ["A", "B%0AC"]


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
    ("minutes", "misses", "paid"), [(4.0, 0, True), (4.0, 1, False), (4.1, 1, True), (15, 2, False)]
)
def test_one_missed_check_costs_the_ratings_and_only_in_a_short_study_the_pay(plan, join, minutes, misses, paid):
    conditions = [{"name": f"c{number}", "folder": "walrus"} for number in range(6)]  # 12 trials, so two checks
    planned = plan(conditions=conditions, redirect=PROLIFIC + "OK1", headphone_check=False)
    study = build_study(replace(planned, size=replace(planned.size, minutes=minutes)), studies_home())
    trials = [trial.role for trial in study.schedule.trials(0)]
    first_page = 2  # after the consent and the volume
    missed = [page for page, role in enumerate(trials, first_page) if role == "trap"][:misses]

    def miss(view, answer):
        if view["number"] in missed:
            wrong("trial")(view, answer)

    last = join(study, "id:P1").go(change=miss)
    registered = {title: redirect for title, _, redirect in description.endings_table(study)}
    assert registered["Finished"] == PROLIFIC + "OK1" != registered["Failed the attention checks"]
    assert last["redirect"] == registered["Finished" if paid else "Failed the attention checks"]
    assert description.to_approve(study) == (["P1"] if paid else [])
    results = read_results(study)
    assert results.listeners.approve.tolist() == ["yes" if paid else "no"]
    assert len(results.analysis.passed) == (0 if misses else 1)


def test_a_study_of_format_2_keeps_the_codes_that_were_registered(join):
    with zipfile.ZipFile(Path(__file__).with_name("released-study-2.zip")) as archive:
        archive.extractall(studies_home())
    study = find_study("65885fd8e535")
    codes = [code for _, code, _ in description.endings_table(study)[1:]]
    assert codes == ["OK1", "OK1", "C7A052EF", "C8741872", "C3399A65"]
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
    last_page = join(study, "id:P1").get().json()
    assert (last_page["code"], last_page["redirect"]) == ("C343BACE", "https://example.org/done")
    view, answer = join(study, "id:P2").listen()
    assert (view["trial"], view["trials"], answer["receipts"]) == (3, 6, ["4d4c857c22bc4932ed98cc5612b814f2"])
    assert [join(study, key).go()["page"] for key in ("id:P2", "newcomer")] == ["done", "done"]
    assert len(read_results(study).analysis.passed) == 3
    described = results.exports["study.md"]().decode()
    assert "Installed when built: stable-tts" in described and "Good night." in described
    assert description.endings_table(study)[1][1] == "one for each listener"
    assert plan_file(copy_study(study, tmp_path / "copy")[0], tmp_path).items == study.manifest.items
