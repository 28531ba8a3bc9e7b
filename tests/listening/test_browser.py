"""The owner's page and the listener's page, in Chromium."""

import inspect
import json
import os
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import httpx
import numpy as np
import pytest
from playwright.sync_api import expect

from studio.audio.voice import Voice
from studio.core.errors import StudioError
from studio.core.files import write_file
from studio.listening.analysis.description import to_approve
from studio.listening.design.design import Design
from studio.listening.design.kinds import KINDS
from studio.listening.serve.sitting import erase, read_sittings
from studio.listening.study import read_studies, studies_home
from studio.server.visitors.access import Caller
from studio.ui.pages.studies.draft import Draft
from studio.ui.pages.studies.owner import owners
from tests.listening.helpers import CONDITIONS, honest_scores, save_voice, write, wrong, zipped

MARKUP = "<img src=x onerror=\"document.title='run'\">${1+1}{{a}}"
PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}
MEANS = {
    "mos": {"quokka": "5.00", "walrus": "4.00", "gibbon": "2.00"},
    "similarity": {"walrus": "4.00", "gibbon": "2.00"},
    "ab": {"quokka": "1.00", "walrus": "0.00", "gibbon": "-1.00"},
    "cmos": {"quokka": "2.00", "walrus": "0.50", "gibbon": "-2.50"},
    "mushra": {"reference": "100.0", "walrus": "75.0", "anchor70": "50.0", "gibbon": "25.0", "anchor35": "0.0"},
    "sliders": {"quokka": "100.0", "walrus": "75.0", "gibbon": "25.0"},
}


class Ears:
    """Takes a test by keyboard, knowing only what the browser received."""

    def __init__(self, page, link):
        self.page = page
        self.received = []
        page.on("response", lambda response: self.received.append(response))
        page.goto(link)

    def view(self):
        main = self.page.locator("main[data-number][aria-busy=false]")
        number = int(main.get_attribute("data-number"))
        views = (each.json() for each in self.received[::-1] if each.url.endswith(("/page", "/answer")) and each.ok)
        return next(view for view in views if view["number"] == number)

    def hear(self, position, key=None):
        button = self.page.locator(".play").nth(position)
        self.page.keyboard.press(key) if key else button.press("Space")
        self.page.wait_for_function("(button) => button.matches('.heard')", arg=button.element_handle())

    def fill(self, view):
        page = self.page
        keys = self.page.keyboard
        sounds = {each.url.rsplit("/", 1)[1]: each for each in self.received if f"/audio/{view['number']}/" in each.url}
        scores = honest_scores(view, [sounds[str(n)].body() for n in range(view["sounds"])])
        if view["page"] == "consent":
            page.get_by_role("checkbox").press("Space")
        elif view["page"] in ("questionnaire", "comment"):
            page.get_by_role("textbox").fill(MARKUP)
        elif view["page"] != "trial":
            self.hear(0)
            for ear, count in zip(("left", "right"), scores, strict=False):
                page.get_by_role("group", name=ear).get_by_label(str(count)).press("Space")
        else:
            keys.press("1")
            keys.press("Enter")  # too early to do anything
            first = view["reference"]
            for n in range(view["sounds"]):
                self.hear(n, "r" if n < first else chr(ord("a") + n - first))
                if view["layout"] == "sliders" and n >= first:
                    assert page.locator("input[type=range]:enabled").count() == 1
                    score = scores[n - first]
                    for key in (
                        ["End"]
                        if score == 100
                        else ["Home", *["ArrowUp"] * (score // 10), *["ArrowRight"] * (score % 10)]
                    ):
                        keys.press(key)
            if view["layout"] != "sliders":
                keys.press(str(scores[0] - view["lowest"] + 1))

    def send(self, view):
        self.page.locator(".next").press("Enter")
        self.page.wait_for_selector(f"main[data-number='{view['number'] + 1}']")

    def go(self, until="done", seen=lambda: None):
        while (view := self.view())["page"] != until:
            seen()
            self.fill(view)
            assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
            self.send(view)
        return view


def test_every_kind_is_built_taken_blind_and_analysed(server, new_page, audio, tone_prompts, tmp_path):
    owner = _builder(server, new_page)
    owner.get_by_role("tab", name="Add your audio").click()
    _choose(owner, "Choose clips or zips", zipped(audio, tmp_path / "all.zip"))
    expect(owner.locator("#conditions li")).to_have_count(3)
    owner.get_by_label("Sentences per listener").fill("1")
    owner.get_by_label("Consent text").fill(MARKUP)
    owner.get_by_label("Questionnaire").fill("Your headphones")
    for kind in KINDS:
        link = _build(owner, kind)
        ears = Ears(new_page(**(PHONE if kind in ("cmos", "mushra") else {})), f"{link}?PROLIFIC_PID=P7&STUDY_ID=1")
        expect(ears.page.locator(".consent")).to_have_text(MARKUP)
        code = ears.go()["code"]
        expect(ears.page.locator(".code")).to_have_text(code)
        _assert_blind(ears)
        _assert_analysed(owner, kind, code)


def _build(owner, kind):
    owner.get_by_role("tab", name="New study").click()
    owner.get_by_label("Title").fill(f"quokka {kind} {MARKUP}")
    owner.get_by_label(KINDS[kind].title, exact=True).check()
    references = owner.locator("#conditions .chip")
    expect(owner.locator("#conditions li")).to_have_count(3)
    if references.count() != KINDS[kind].open_reference:
        owner.locator("[data-select='reference quokka']").click()
        expect(references).to_have_count(int(KINDS[kind].open_reference))
    owner.get_by_label("Headphone check").set_checked(kind == "mushra")
    owner.get_by_label("Attention checks").set_checked(kind not in ("ab", "sliders"))  # cmos and mushra have the same
    owner.get_by_role("button", name="Check the study").click()
    expect(owner.locator("#plan")).to_contain_text("Estimated minutes")
    owner.get_by_role("button", name="Build the study").click()
    expect(owner.locator("#studies h2")).to_have_text(f"quokka {kind} {MARKUP}")
    return owner.locator("#study-link").inner_text()


def _assert_analysed(owner, kind, code):
    owner.get_by_role("button", name="Refresh").click()
    expect(owner.locator("#studies img.scores")).to_be_visible()
    rows = owner.locator("#study-systems tr").all_inner_texts()[1:]
    assert dict(row.split("\t")[:2] for row in rows) == MEANS[kind]
    expect(owner.locator("#study-listeners td")).to_contain_text(["P7", "finished", "passed", code, MARKUP, MARKUP])
    assert '"walrus"' in _download(owner, "ratings.csv").decode()
    if kind == "mos":
        assert _download(owner, "scores.png").startswith(b"\x89PNG\r\n")
    means = owner.locator("#study-sentences td button").all_inner_texts()
    assert set(means) - {"–"} <= set(MEANS[kind].values()) or KINDS[kind].layout.side_by_side
    assert set(means) - {"–"}
    expect(owner.locator("#studies .sheetlike:not([tabindex], :has(button))")).to_have_count(0)  # keys scroll them all
    owner.get_by_role("button", name="Erase").click()
    expect(owner.locator("#study-listeners")).to_have_count(0)


def _download(owner, name):
    with owner.expect_download() as download:
        owner.get_by_role("button", name=name).click()
    assert download.value.suggested_filename == name
    return download.value.path().read_bytes()


def _assert_blind(ears):
    """Of all that the browser received, only the sound itself tells one condition from another."""
    telling = re.compile("|".join([*CONDITIONS, "aardvark", "bandicoot", "anchor(35|70)", r"\.flac"]).encode(), re.I)
    clips = []
    pages = {}
    for response in ears.received:
        headers = response.all_headers()
        body = response.body()
        assert not telling.search(json.dumps([response.url, headers]).encode() + body), response.url
        if "/audio/" in response.url:
            clips.append(body)
            alike = {name: value for name, value in headers.items() if name not in ("date", "x-receipt")}
            pages.setdefault(response.url.rsplit("/", 1)[0], set()).add((json.dumps(alike, sort_keys=True), body[:44]))
    assert len(set(clips)) == len(clips) > 5
    assert all(len(looks) == 1 for looks in pages.values())
    assert not telling.search(ears.page.content().encode())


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
    _choose(
        owner,
        "load a study file",
        write(tmp_path / "study.yaml", {"conditions": [{"name": "a", "folder": str(audio)}]}),
    )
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
    (study,) = (each for each in read_studies(studies_home())[0] if each.design.title == "From a file")
    assert (study.manifest.items, study.texts["next"]) == ({"aardvark": "Second thoughts."}, "Onward")
    assert ("Second thoughts.", "stable-tts", None, None, 0, 3) in server.app.studio.calls
    expect(owner.locator("#study-record")).to_contain_text("0" * 64)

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


def test_cards_become_conditions_once_and_with_only_what_their_system_takes(server, tmp_path):
    draft = Draft(tmp_path)
    voice = Voice.load(save_voice(tmp_path / "me.safetensors"))
    for name in ("stable-tts", "pl-tts") * 2:
        draft.add_system("", server.app.systems[name], {"voice": voice, "style": "Slowly.", "seed": 0, "steps": None})
    assert list(map(draft.summary, draft.conditions)) == [
        "stable-tts · Me · seed: 0",
        "pl-tts · Me · style: Slowly. · seed: 0",
    ]
    assert Voice.load(draft.sources.path(draft.conditions[0].voice)).identity == voice.identity


def test_new_cards_replace_the_last_ones_and_a_built_study_but_no_unsaved_work(server, tmp_path, audio):
    draft = Draft(tmp_path)

    def take(system, sentence):
        kept = draft.take_cards([(server.app.systems[system], {"name": system})], sentence)
        return [each.name for each in draft.conditions], draft.sentences, kept

    assert take("stable-tts", "One.") == (["stable-tts"], ["One."], False)
    assert take("pl-tts", "a1 ; Two.") == (["pl-tts"], ["001 | a1 ; Two."], False)
    draft.add_files("mine", [audio / "quokka/aardvark.wav"])
    draft.sentences = ["aardvark | Typed."]
    assert take("e3-tts", "Three.") == (["mine", "e3-tts"], ["aardvark | Typed."], True)
    draft.mark_built(Design(conditions=draft.conditions, sentences=draft.sentences))
    assert take("stable-tts", "Four.") == (["stable-tts"], ["Four."], False)


def test_a_chosen_folder_gives_a_named_condition_for_each_of_its_folders(server, new_page, audio, tmp_path):
    owner = _builder(server, new_page)
    owner.get_by_role("tab", name="Add your audio").click()
    _choose(owner, "Choose clips or zips", write(tmp_path / "notes.zip", "Not a zip."))
    expect(owner.locator("#conditions-status")).to_contain_text("cannot be unpacked")
    expect(owner.get_by_text("Error", exact=True)).to_have_count(0)
    (audio / "walrus/bandicoot.wav").rename(audio / "walrus/emu (1).wav")
    (audio / "gibbon/bandicoot.wav").unlink()
    _choose(owner, "Choose a folder", audio)
    expect(owner.locator("#conditions li b")).to_have_text(["gibbon", "quokka", "walrus"])
    expect(owner.locator("#conditions li .muted").first).to_have_text("Your audio · 1 clip")
    _choose(owner, "Choose a folder", (audio / "quokka").rename(tmp_path / "Baseline 2"))
    expect(owner.locator("#conditions li b").last).to_have_text("Baseline 2")


@pytest.fixture
def platform():
    """Stands in for Prolific: it takes only the codes that were registered with it."""
    registered = {"DONE", "CARELESS", "ONE-EAR", "NO", "LATE"}

    class Submissions(BaseHTTPRequestHandler):
        def do_GET(self):
            code = parse_qs(urlsplit(self.path).query).get("cc", [""])[0]
            self.send_response(200)
            self.send_header("Content-Type", "text/plain")
            self.end_headers()
            self.wfile.write(f"Submitted {code}".encode() if code in registered else b"Unknown code")

    with ThreadingHTTPServer(("127.0.0.1", 0), Submissions) as stand_in:
        threading.Thread(target=stand_in.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{stand_in.server_port}/submissions/complete?cc="
        stand_in.shutdown()


def test_each_way_of_ending_leads_back_to_the_platform(server, new_page, make_study, platform, join):
    endings = {"failed_attention": "CARELESS", "failed_headphones": "ONE-EAR", "declined": "NO", "closed": "LATE"}
    study = make_study(redirect=platform + "DONE", endings=endings, sentences_per_listener=1)
    page = new_page()
    page.clock.install(time=0)
    page.clock.pause_at(3600)  # or a last page might leave before it has been read

    def arrive(participant):
        return Ears(page, f"{study.link(server.url.rstrip('/'))}?PROLIFIC_PID={participant}&STUDY_ID=1")

    def leaves_with(code, by_itself=False):
        expect(page.locator(".code")).to_have_text(code)
        if by_itself:
            page.clock.run_for(3000)
        else:
            page.get_by_role("link", name="Go back now").click()
        expect(page.locator("body")).to_have_text(f"Submitted {code}")

    for participant, change, code in (("good", lambda *_: None, "DONE"), ("careless", wrong("trial"), "CARELESS")):
        join(study, f"id:{participant}").go("comment", change)
        ears = arrive(participant)
        ears.send(ears.view())
        leaves_with(code, by_itself=participant == "good")
    join(study, "id:deaf").go(change=wrong("headphones"))
    arrive("deaf")
    leaves_with("ONE-EAR")
    arrive("shy")
    page.get_by_role("button", name="I do not want to take part").click()
    leaves_with("NO")
    listener = arrive("late").go("level")["listener"]
    study.set_open(False)
    page.reload()
    expect(page.locator("footer")).to_contain_text(listener)
    leaves_with("LATE")
    assert to_approve(study) == ["good"]


def test_two_sittings_at_one_browser_in_japanese(server, new_page, make_study):
    study = make_study(
        "sliders", language="ja", headphone_check=False, attention_checks=False, sentences_per_listener=1
    )
    address = server.url.rstrip("/")
    ears = Ears(new_page(**PHONE), study.link(address, lab=True))
    shown = []
    first = ears.go(seen=lambda: shown.append(ears.page.locator("body").inner_text()))
    assert set(re.findall(r"[A-Za-z]{2,}", "".join(shown).replace(first["listener"], ""))) <= {"ID", "Enter"}
    ears.page.get_by_role("button", name="次の参加者を開始").click()
    expect(ears.page.locator(".consent")).to_be_visible()
    second = ears.go("level")
    erase(study, second["listener"])
    ears.fill(second)
    ears.page.keyboard.press("Enter")
    expect(ears.page.locator("main")).to_contain_text("回答は削除された")
    ears = Ears(ears.page, study.link(address, lab=True))
    second = ears.go()
    assert first["code"] != second["code"]
    assert [each.status for each in read_sittings(study)] == ["finished", "finished"]
    ears.page.goto(study.link(address) + "?lab=guess")
    expect(ears.page.locator(".code")).to_have_text(second["code"])
    expect(ears.page.get_by_role("button")).to_have_count(0)
    ears.page.goto(study.link(address, lab=True))
    expect(ears.page.locator(".consent")).to_be_visible()


def test_a_listener_resumes_and_is_told_when_saving_fails(server, new_page, make_study, monkeypatch):
    study = make_study(headphone_check=False, redirect=f"{server.url}health")
    ears = Ears(new_page(), study.link(server.url.rstrip("/")))
    view = ears.go("trial")
    context = ears.page.context
    ears = Ears(context.new_page(), ears.page.url)
    assert ears.view() == view
    ears.fill(view)

    def full(_):
        raise OSError("No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        ears.page.keyboard.press("Enter")
        expect(ears.page.get_by_role("alert")).to_contain_text("not saved")
    expect(ears.page.locator(".place")).to_contain_text("Practice 2")
    assert len(read_sittings(study)[0].given("trial")) == 1
    ears.go("comment")
    ears.page.get_by_role("button", name="Finish").click()
    ears.page.wait_for_url("**/health")


def test_a_blocked_listener_is_told_so_and_not_to_wait(server, new_page, make_study):
    page = new_page(extra_http_headers={"X-Forwarded-For": "203.0.113.7"})
    ears = Ears(page, make_study().link(server.url.rstrip("/")))
    ears.fill(ears.go("level"))
    server.app.blocklist.block("203.0.113.7")
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_contain_text(re.compile("cannot go on.*has blocked your address"))
    expect(page.get_by_role("alert")).to_have_count(0)


def test_switching_fades_out_and_then_in_along_a_raised_cosine(server, new_page, make_study):
    page = new_page()
    # The player is given a context that renders to memory, and two clips that are as far apart as can be.
    page.add_init_script(
        "window.AudioContext = function () { return (window.tape = new OfflineAudioContext(1, 48000, 96000)) }"
    )
    page.goto(make_study().link(server.url.rstrip("/")))
    output = page.evaluate(
        """async () => {
            const { Player } = await import("../static/player.js");
            const clips = [0.5, -0.5].map((value) => {
                const buffer = tape.createBuffer(1, 24000, 96000);
                buffer.getChannelData(0).fill(value);
                return { buffer, seconds: 0.25 };
            });
            const player = new Player(clips, 1, () => {});
            const resume = tape.resume.bind(tape);
            tape.resume = () => {};
            player.play(0);
            tape.suspend(0.1).then(() => (player.toggle(1), resume()));
            return [...(await tape.startRendering()).getChannelData(0)];
        }"""
    )
    rise = 0.25 * (1 - np.cos(np.linspace(0, np.pi, 481)))  # a raised cosine of 5 ms
    for start, expected in ((1920 + 480, rise), (9600 + 1920, np.r_[rise[:0:-1], -rise])):
        assert output[start : start + len(expected)] == pytest.approx(expected, abs=0.002)
    assert (output[9600], output[9600 + 96 * 35], output[-1]) == (0.5, -0.5, 0)


def _work_of(handler):
    """What a page's task would run, or else the handler itself."""
    return inspect.getclosurevars(handler).nonlocals.get("work", handler)


def test_only_the_owner_reaches_studies(server, new_page, make_study, join):
    study = make_study(title="wombat")
    write_file(study.listeners_folder / "L0123456789a/0000.json", '{"form')
    config = httpx.get(f"{server.url}config").text
    assert "wombat" not in config and study.id not in config
    page = new_page()
    page.goto(server.url)
    expect(page.get_by_role("button", name="Sign in")).to_be_visible()
    works = {_work_of(each.fn) for each in server.blocks.fns.values() if inspect.isroutine(each.fn)}
    works = {work for work in works if ".studies" in work.__module__}
    guarded = {work for work in works if work.__code__ is owners(print).__code__}
    assert {work.__name__ for work in works - guarded} == {
        *("enter", "sign_in", "offer", "_list_pilots"),  # these ask for themselves
        *("_placeholders", "_consent", "_note_sentences"),  # and these touch only what was sent
    }
    visitor = SimpleNamespace(app=server.app, request=Caller(server.app.visits.get(None), "", owner=False))
    for work in guarded:
        with pytest.raises(StudioError, match="Only the owner"):
            work(visitor)
    page.get_by_placeholder("Owner's secret").fill(server.app.auth.secret)
    assert "wombat" not in page.content()
    page.get_by_role("button", name="Sign in").click()
    page.locator(f"[data-select='show {study.id}']").click()
    expect(page.locator("#study-link")).to_be_visible()
    join(study, "id:latecomer").go()
    with page.expect_request(lambda sent: "approve.txt" in (sent.post_data or "")) as asked:
        assert _download(page, "approve.txt") == b"latecomer\n"
    answer = httpx.post(asked.value.url, json=asked.value.post_data_json | {"session_hash": "a-visitor"})
    assert answer.json()["problem"].startswith("Only the owner")
    page.get_by_role("button", name="Close the study").click()
    page.get_by_role("button", name="Erase L0123456789a, whose answers cannot be read").click()
    expect(page.locator("#studies")).not_to_contain_text("L0123456789a")
    expect(page.get_by_role("button", name="Open the study")).to_be_visible()
    assert read_studies(studies_home())[0][0].state == "closed"
