"""The owner's pages, in Chromium: the builder, and a study's links and results."""

import inspect
import re
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from playwright.sync_api import expect

from studio.core.errors import StudioError
from studio.core.files import write_file
from studio.listening.study import read_studies, studies_home
from studio.server.visitors.access import Caller
from studio.ui.pages import studies
from studio.ui.pages.studies.owner import owner_only
from tests.listening.helpers import MARKUP, write, zipped


def test_a_study_is_built_from_the_owners_audio_and_shows_its_results(server, new_page, audio, tone_prompts, join):
    owner = _builder(server, new_page)
    _add_audio(owner, audio)
    owner.get_by_label("Title").fill(MARKUP)
    owner.get_by_label("MUSHRA", exact=True).check()
    owner.locator("[data-select='reference quokka']").click()
    expect(owner.locator("#conditions .chip")).to_have_count(1)
    owner.get_by_label("Sentences per listener").fill("1")
    owner.get_by_label("Consent text").fill("Tea first.")
    owner.get_by_label("Questionnaire").fill("Your headphones")
    owner.get_by_label("Headphone check").uncheck()
    owner.get_by_label("Attention checks", exact=True).uncheck()
    owner.get_by_role("button", name="Check the study").click()
    expect(owner.locator("#plan")).to_contain_text("Estimated minutes")
    owner.get_by_role("button", name="Build the study").click()
    expect(owner.locator("#studies h2")).to_have_text(MARKUP)
    study = _study_titled(MARKUP)
    assert owner.locator("#study-link").inner_text() == study.link(server.url.rstrip("/"))
    assert (study.texts["consent"], study.manifest.blocks) == ("Tea first.", 1)
    assert not (study.design.headphone_check or study.design.attention_checks)

    def type_markup(view, answer):
        answer["texts"] = [MARKUP for _ in answer["texts"]]

    code = join(study, "id:P7").go(change=type_markup)["code"]
    owner.get_by_role("button", name="Refresh").click()
    expect(owner.locator("#study-listeners td")).to_contain_text(["P7", "finished", "passed", code, MARKUP, MARKUP])
    _assert_results(owner)
    owner.get_by_role("button", name="Erase").click()
    expect(owner.locator("#study-listeners")).to_have_count(0)


def _add_audio(owner, audio):
    """Adds a zip that is none, a zip of one condition, and a folder that holds the other two."""
    owner.get_by_role("tab", name="Add your audio").click()
    _choose(owner, "Choose clips or zips", write(audio.parent / "notes.zip", "Not a zip."))
    expect(owner.locator("#conditions-status")).to_contain_text("cannot be unpacked")
    expect(owner.get_by_text("Error", exact=True)).to_have_count(0)
    walrus = (audio / "walrus").rename(audio.parent / "walrus")
    _choose(owner, "Choose clips or zips", zipped(walrus, audio.parent / "walrus.zip"))
    expect(owner.locator("#conditions li .muted")).to_have_text(["Your audio · 2 clips"])
    (audio / "gibbon/notes (1).txt").write_text("Not a clip.")
    _choose(owner, "Choose a folder", audio)
    expect(owner.locator("#conditions li b")).to_have_text(["walrus", "gibbon", "quokka"])


def _study_titled(title):
    stored, _ = read_studies(studies_home())
    (study,) = [each for each in stored if each.design.title == title]
    return study


def _assert_results(owner):
    means = {"reference": "100.0", "walrus": "75.0", "anchor70": "50.0", "gibbon": "25.0", "anchor35": "0.0"}
    expect(owner.locator("#studies img.scores")).to_be_visible()
    rows = owner.locator("#study-systems tr").all_inner_texts()[1:]
    assert dict(row.split("\t")[:2] for row in rows) == means
    assert set(owner.locator("#study-sentences td button").all_inner_texts()) == {*means.values(), "–"}
    expect(owner.locator("#studies .sheetlike:not([tabindex], :has(button))")).to_have_count(0)  # keys scroll them all
    assert '"walrus"' in _download(owner, "ratings.csv").decode()
    assert _download(owner, "scores.png").startswith(b"\x89PNG\r\n")


def _download(owner, name):
    with owner.expect_download() as download:
        owner.get_by_role("button", name=name).click()
    assert download.value.suggested_filename == name
    return download.value.path().read_bytes()


def _builder(server, new_page):
    owner = new_page()
    owner.goto(server.owner_url)
    owner.get_by_role("tab", name="New study").click()
    return owner


def _choose(page, button, files):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name=button).click()
    chooser.value.set_files(files)


def test_a_loaded_file_fills_the_form_and_the_draft_outlasts_a_reload(server, new_page, audio, tmp_path):
    owner = _builder(server, new_page)
    reaches_outside = write(tmp_path / "study.yaml", {"conditions": [{"name": "a", "folder": str(audio)}]})
    _choose(owner, "load a study file", reaches_outside)
    expect(owner.locator("#plan")).to_contain_text("lies outside")
    settings = {"title": "From a file", "sentences": ["aardvark | First thoughts."], "texts": {"next": "Onward"}}
    write(audio / "study.yaml", settings | {"conditions": [{"name": "natural", "folder": "quokka"}]})
    _choose(owner, "load a study file", zipped(audio, tmp_path / "study.zip"))
    expect(owner.locator("#plan")).to_contain_text("MOS of natural")
    expect(owner.get_by_label("Title")).to_have_value("From a file")
    owner.get_by_label("Diffusion steps").fill("three")
    owner.get_by_role("button", name="Add this system").click()
    expect(owner.locator("#conditions-status")).to_contain_text("Diffusion steps: it must be a whole number")
    owner.get_by_label("Diffusion steps").fill("3")
    owner.get_by_role("button", name="Add this system").dblclick()
    expect(owner.locator("#conditions")).to_contain_text("steps: 3")
    sentences = owner.get_by_role("textbox", name="Sentences One a line")
    sentences.fill("aardvark | Second thoughts.")
    sentences.blur()

    server.app.visits.sweep()  # which must spare the draft's clips
    owner.reload()
    expect(sentences).to_have_value("aardvark | Second thoughts.")
    expect(owner.locator("#conditions li")).to_contain_text(["2 clips", "steps: 3", "own texts: next"])
    owner.get_by_role("button", name="Build the study").click()
    expect(owner.locator("#plan-status")).to_contain_text("has changed")
    owner.get_by_role("button", name="How many listeners").click()
    owner.get_by_label("Difference to detect").fill("0.5")
    owner.get_by_label("Pay by the hour").fill("£9")
    owner.get_by_role("button", name="Work it out").click()
    expect(owner.locator("#plan dt")).to_contain_text(["Smallest detectable", "Listeners needed for 0.5", "Cost of 20"])
    owner.get_by_role("button", name="Build the study").dblclick()
    with owner.expect_popup() as preview:
        owner.get_by_role("link", name="Take a preview").click()
    expect(preview.value.get_by_text("nothing that you answer is stored")).to_be_visible()
    study = _study_titled("From a file")
    assert (study.manifest.items, study.texts["next"]) == ({"aardvark": "Second thoughts."}, "Onward")
    spoken = server.app.studio.steps("speak")[-1]
    assert (spoken["text"], spoken["model"], spoken["steps"]) == ("Second thoughts.", "stable-tts", 3)
    expect(owner.locator("#study-record")).to_contain_text(server.app.systems["stable-tts"].weights())

    # A clip that never ends, so that only leaving its tab can stop it.
    owner.evaluate(
        """() => {
            const { play } = HTMLMediaElement.prototype;
            HTMLMediaElement.prototype.play = function () {
                return play.call((window.clip = Object.assign(this, { loop: true })));
            };
        }"""
    )
    owner.get_by_role("button", name="Play natural, aardvark").click()
    owner.wait_for_function("clip.played.length > 0 && !clip.paused")
    owner.get_by_role("button", name="Copy", exact=True).click()
    expect(owner.get_by_label("Title")).to_have_value("Copy of From a file")
    expect(owner.locator("#conditions li").first).to_contain_text("1 clip")
    owner.wait_for_function("clip.paused")
    owner.get_by_role("tab", name="Your studies").click()
    owner.get_by_role("button", name="Delete").click()
    expect(owner.locator("#study-link")).to_have_count(0)
    assert not study.folder.exists()


def _work_of(handler):
    """What a page's task would run, or else the handler itself."""
    return inspect.getclosurevars(handler).nonlocals.get("work", handler)


def test_every_event_refuses_a_visitor_or_is_known_to_be_harmless(server, handlers):
    sources = "".join(path.read_text(encoding="utf-8") for path in Path(studies.__file__).parent.glob("*.py"))
    own_listener = r"\.(click|change|input|focus|blur|submit|select|upload|then)\("
    assert not re.search(own_listener, sources), "Use `gr.on` or a runner, so that `handlers` has the event."
    works = set(map(_work_of, handlers))
    guarded = {work for work in works if work.__code__ is owner_only(print).__code__}
    assert {work.__name__ for work in works - guarded} == {
        *("enter", "sign_in", "_offer_settings", "_list_pilots"),  # these ask for themselves
        *("_placeholders", "_consent", "_note_sentences"),  # and these touch only what was sent
    }
    assert {"_build", "_act"} < {work.__name__ for work in guarded}
    visitor = SimpleNamespace(app=server.app, request=Caller(server.app.visits.get(None), "", owner=False))
    for work in guarded:
        with pytest.raises(StudioError, match="Only the owner"):
            work(visitor)


def test_only_the_owner_reaches_studies(server, new_page, make_study, join):
    study = make_study("ab", title="wombat", sentences_per_listener=1)
    write_file(study.listeners_folder / "L0123456789a/0000.json", '{"form')
    sent_to_anyone = httpx.get(server.url).text
    assert "Check the study" in sent_to_anyone
    assert "wombat" not in sent_to_anyone
    assert study.id not in sent_to_anyone
    page = new_page()
    page.goto(server.url)
    expect(page.get_by_role("button", name="Sign in")).to_be_visible()
    page.get_by_placeholder("Owner's secret").fill(server.app.auth.secret)
    assert "wombat" not in page.content()
    page.get_by_role("button", name="Sign in").click()
    page.locator(f"[data-select='show {study.id}']").click()
    expect(page.locator("#study-link")).to_be_visible()
    join(study, "id:latecomer").go()
    with page.expect_request(lambda sent: "approve.txt" in (sent.post_data or "")) as asked:
        assert _download(page, "approve.txt") == b"latecomer\n"
    without_cookies = httpx.post(asked.value.url, json=asked.value.post_data_json)
    assert without_cookies.json()["problem"].startswith("Only the owner")
    page.get_by_role("button", name="Close the study").click()
    page.get_by_role("button", name="Erase L0123456789a, whose answers cannot be read").click()
    expect(page.locator("#studies")).not_to_contain_text("L0123456789a")
    expect(page.get_by_role("button", name="Open the study")).to_be_visible()
    assert study.state == "closed"
    expect(page.locator("#study-systems td:nth-child(2)")).to_have_text(["1.00", "0.00", "-1.00"])
