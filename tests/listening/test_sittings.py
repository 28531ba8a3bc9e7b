"""The listeners' server, over HTTP."""

import errno
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.testclient import TestClient

from studio.cli import main
from studio.core.errors import StudioError
from studio.listening.analysis.results import read_results
from studio.listening.design.kinds import KINDS
from studio.listening.serve import proctor
from studio.listening.serve.app import standalone_app
from studio.listening.sitting import DROPOUT_SECONDS, Erased, erase, read_sittings
from tests.listening.helpers import MEANS, Listener, means, wrong


@pytest.mark.parametrize("kind", KINDS)
def test_an_honest_listener_gives_each_condition_its_mean(make_study, join, kind):
    study = make_study(kind, sentences_per_listener=1, headphone_check=False)
    join(study).go()
    assert means(study) == MEANS[kind]


def test_an_answer_needs_every_clip_fetched_and_time_to_hear_it(make_study, join, clock):
    listener = join(make_study("cmos"))
    listener.go("trial")
    _, answer = listener.listen()
    assert listener.send(answer).status_code == 200
    _, answer = listener.listen(seconds=0.1)
    assert "listen" in listener.send(answer).json()["error"]
    clock.now += 10
    assert listener.send(answer | {"receipts": answer["receipts"][:1] * 2}).status_code == 422
    for scores in ([4], [], [1, 1], [0.5], ["1"]):
        assert listener.send(answer | {"scores": scores}).status_code == 422
    assert listener.send(answer).status_code == 200


def test_a_repeat_is_stored_once_and_a_second_answer_is_refused(make_study, join):
    study = make_study()
    listener = join(study)
    listener.go("trial")
    view, answer = listener.listen()
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(listener.send, [answer] * 8))
    assert {reply.json()["number"] for reply in replies} == {view["number"] + 1}
    assert listener.send(answer | {"scores": [3]}).status_code == 409
    assert listener.send(answer | {"number": 99}).status_code == 409
    assert [each["scores"] for each in read_sittings(study)[0].given("trial")] == [answer["scores"]]


def test_a_copied_folder_resumes_at_the_same_trial_on_a_new_server(make_study, join, clock, tmp_path):
    study = make_study("mushra")
    listener = join(study, "id:P1")
    listener.go("trial")
    before = listener.listen()
    copy = shutil.copytree(study.folder, tmp_path / "renamed")
    next(copy.glob("listeners/*")).joinpath(".half.partial").write_text('{"form')
    resumed = Listener(TestClient(standalone_app(copy)), clock, study, "id:P1")
    assert resumed.listen() == before
    assert resumed.go()["page"] == "done"


def test_a_failed_save_is_not_acknowledged(make_study, join, monkeypatch):
    listener = join(make_study())
    listener.go("trial")
    view, answer = listener.listen()

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert listener.send(answer).status_code == 503
    assert listener.get().json() == view
    assert listener.send(answer).json()["number"] == view["number"] + 1


@pytest.mark.slow
def test_slots_of_dropouts_the_inattentive_and_the_erased_are_refilled(make_study, join, clock):
    study = make_study()

    def slot_of(key, **how):
        join(study, f"id:{key}").go(**how)
        return next(each.slot for each in read_sittings(study) if each.participant == key)

    assert [slot_of("whole"), slot_of("leaves", until="trial"), slot_of("next")] == [0, 1, 2]
    clock.now += DROPOUT_SECONDS
    assert slot_of("careless", change=wrong("trial")) == 1
    assert slot_of("refill") == 1
    erase(study, "whole")
    assert slot_of("last") == 0
    assert not any(b'"whole"' in path.read_bytes() for path in study.folder.rglob("*.json"))
    results = read_results(study)
    assert dict(zip(results.listeners.participant, results.listeners.screening, strict=True)) == {
        "leaves": "excluded: did not finish",
        "next": "passed",
        "careless": "excluded: failed 1 of 1 attention checks",
        "refill": "passed",
        "last": "passed",
    }
    assert results.analysis.systems["quokka"].mean == 5
    assert len(results.analysis.table) == 4 * 6  # the careless listener's ratings are kept, and marked
    assert list(results.progress.values()) == ["3 of 20", "0", "1", "1"]
    with pytest.raises(StudioError, match="no listener"):
        erase(study, "..")


def test_an_answer_during_an_erasure_leaves_nothing(make_study, join):
    study = make_study()
    join(study).go("trial")
    (sitting,) = read_sittings(study)
    erase(study, sitting.code)
    with pytest.raises(Erased):
        sitting.save({"page": "trial"})
    assert not list(study.listeners_folder.iterdir())


def test_someone_erased_in_the_middle_is_told_so(make_study, join):
    study = make_study()
    listener = join(study, "id:P1")
    listener.go("trial")
    view, answer = listener.listen()
    erase(study, "P1")
    for reply in (listener.send(answer), listener.get(f"audio/{view['number']}/0")):
        assert "have been erased" in reply.json()["error"]


def test_a_damaged_answer_or_a_stray_file_stops_nothing(make_study, join, clock):
    study = make_study(attention_checks=False, headphone_check=False, sentences_per_listener=1)
    for key in ("id:hurt", "id:whole"):
        join(study, key).go()
    hurt, whole = (study.listeners_folder / each.code for each in read_sittings(study))
    for folder in (study.folder.parent, study.folder, study.listeners_folder, whole):
        (folder / "desktop.ini").write_text("[.ShellClassInfo]")
    shutil.copytree(whole, whole.with_name(f"{whole.name} - Copy"))
    shutil.copy(whole / "0003.json", whole / "0003 (1).json")
    for damage in (b'{"format": 1, "pa', b"", b'{"format": 1}', b"[]", None):
        (hurt / "0003.json").unlink()
        if damage is not None:
            (hurt / "0003.json").write_bytes(damage)
        results = read_results(study)
        assert results.analysis.passed == [whole.name]
        note = f"Listener {hurt.name} (participant hurt) is left out: 0003.json is missing or damaged."
        assert results.analysis.notes[0] == f"{note} Restore it from a copy."
        assert "1 more could not be read" in results.methods

    restarted = TestClient(standalone_app(study.folder))
    assert Listener(restarted, clock, study, "id:hurt").get().json()["view"]["listener"] == hurt.name
    assert Listener(restarted, clock, study, "newcomer").go("level")["page"] == "level"
    for action in (
        ["close", study.id],
        ["status", study.id],
        ["erase", study.id, "hurt"],
        ["erase", study.id, whole.name],
    ):
        assert main(["study", *action]) == 0
    assert len(list(study.listeners_folder.iterdir())) == 2  # the newcomer and desktop.ini


def test_a_sitting_has_one_length_everywhere(plan, make_study, join):
    study = make_study("cmos")
    views = []
    join(study).go(change=lambda view, _: views.append(view))
    assert plan("cmos").size.figures["Trials per listener"] == "8"
    assert (views[-2]["trial"], views[-2]["trials"]) == (8, 8)
    assert list(read_results(study).listeners.trials) == ["8 of 8"]


def test_one_ear_ends_the_test(make_study, join):
    study = make_study()

    assert join(study).go(change=wrong("headphones"))["page"] == "failed"
    assert list(read_results(study).analysis.excluded.values()) == ["failed the headphone check"]


def test_a_preview_needs_its_key_and_stores_nothing(make_study, join):
    study = make_study()
    study.set_open(False)
    assert join(study, **{"x-preview": "guess"}).get().status_code == 403
    assert join(study, **{"x-preview": study.sign("preview")}).go()["page"] == "done"
    assert not study.listeners_folder.exists()


def test_the_oldest_preview_makes_way_for_a_new_one(make_study, join, monkeypatch):
    monkeypatch.setattr(proctor, "_MAX_PREVIEWS", 2)
    study = make_study()
    previews = [join(study, key, **{"x-preview": study.sign("preview")}) for key in "abc"]
    for preview in previews:
        preview.send({"number": 0})
    assert [preview.get().json()["page"] for preview in previews] == ["consent", "level", "level"]


def test_closing_stops_answers_but_not_completion_codes(make_study, join):
    study = make_study(completion_code="0123", questionnaire=["Native? | Yes | No"])
    finished = join(study, "a")
    halfway = join(study, "b")
    finished.go()
    halfway.go("questionnaire")
    _, answer = halfway.listen()
    assert halfway.send(answer | {"texts": ["Maybe"]}).status_code == 422
    study.set_open(False)
    assert "closed" in halfway.send(answer).json()["error"]
    assert halfway.get().json()["view"]["listener"] == read_sittings(study)[1].code
    assert join(study, "newcomer").get().json()["view"] == {"listener": None}
    assert finished.get().json()["code"] == "0123"
    study.set_open(True)
    assert halfway.send(answer).status_code == 200


def test_a_space_needs_a_mounted_volume(make_study, join, monkeypatch, tmp_path):
    study = make_study()
    monkeypatch.setenv("SPACE_ID", "someone/studio")
    monkeypatch.setattr(os.path, "ismount", lambda path: str(path) == path.anchor)
    for attempt in (make_study, lambda: study.set_open(True)):
        with pytest.raises(StudioError, match="wiped"):
            attempt()
    assert join(study).get().status_code == 403
    monkeypatch.setattr(os.path, "ismount", lambda path: path == tmp_path.resolve())
    assert join(study).get().status_code == 200


def test_strangers_cannot_fill_the_disk_or_read_the_folder(make_study, join, client, monkeypatch):
    monkeypatch.setattr(proctor, "_SPARE_SITTINGS", 0)
    study = make_study(listeners=1)
    assert [join(study, f"{n}").send({"number": 0}).status_code for n in range(7)] == [200] * 5 + [403] * 2
    assert join(study, "0").send({"number": 1, "texts": ["x" * 70_000]}).status_code == 413
    assert join(study, "x" * 500).get().status_code == 400
    for path in (
        "study.json",
        "stimuli/00000.flac",
        "audio/1/-1",
        "audio/2/0",
        "audio/x/0",
        "stimuli/00000.flac?key=0",
        "../static/%2e%2e/app.py",
    ):
        assert join(study, "0").get(path).status_code in (404, 409)
    for path in ("/listen/", "/listen/docs/page", "/listen/openapi.json/page", "/openapi.json"):
        assert client.get(path).status_code == 404
    assert client.get(study.link("").rstrip("/") + "?participant=7").url.query == b"participant=7"
