"""The listener's page, in Chromium."""

import json
import os
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from string import ascii_lowercase
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect

from studio.listening.analysis.description import to_approve
from studio.listening.sitting import erase, read_sittings
from tests.listening.helpers import CONDITIONS, MARKUP, MEANS, honest_scores, means, wrong

PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}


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
        if key:
            self.page.keyboard.press(key)
        else:
            button.press("Space")
        self.page.wait_for_function("(n) => document.querySelectorAll('.play')[n].matches('.heard')", arg=position)

    def fill(self, view):
        page = self.page
        sounds = {each.url.rsplit("/", 1)[1]: each for each in self.received if f"/audio/{view['number']}/" in each.url}
        scores = honest_scores(view, [sounds[str(n)].body() for n in range(view["sounds"])])
        if view["page"] == "consent":
            page.get_by_role("checkbox").press("Space")
        elif view["page"] in ("questionnaire", "comment"):
            page.get_by_role("textbox").fill(MARKUP)
        elif view["page"] == "trial":
            self._rate(view, scores)
        else:
            self.hear(0)
            for ear, count in zip(("left", "right"), scores, strict=False):
                page.get_by_role("group", name=ear).get_by_label(str(count)).press("Space")

    def _rate(self, view, scores):
        keys = self.page.keyboard
        keys.press("1")
        keys.press("Enter")  # too early to do anything
        first = 1 if view["reference"] else 0
        if view["reference"]:
            self.hear(0, "r")
        for number in range(view["sounds"] - first):
            self.hear(first + number, ascii_lowercase[number])
            if view["layout"] == "sliders":
                self._slide_to(scores[number])
        if view["layout"] != "sliders":
            keys.press(str(scores[0] - view["lowest"] + 1))

    def _slide_to(self, score):
        assert self.page.locator("input[type=range]:enabled").count() == 1
        if score > 50:
            tens, ones = divmod(100 - score, 10)
            keys = ["End", *["ArrowDown"] * tens, *["ArrowLeft"] * ones]
        else:
            tens, ones = divmod(score, 10)
            keys = ["Home", *["ArrowUp"] * tens, *["ArrowRight"] * ones]
        for key in keys:
            self.page.keyboard.press(key)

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


@pytest.mark.parametrize(
    ("kind", "device", "settings"),
    [
        ("mos", {}, {}),
        ("similarity", {}, {}),
        ("cmos", PHONE, {"questionnaire": ["Your headphones"], "headphone_check": True}),
        ("mushra", PHONE, {"attention_checks": True}),
    ],
)
def test_each_page_of_trials_is_taken_blind_by_keyboard(server, new_page, make_study, kind, device, settings):
    """An A/B test has the page of CMOS, and the multi-slider test is taken in Japanese below."""
    shortest = {"sentences_per_listener": 1, "headphone_check": False, "attention_checks": False}
    study = make_study(kind, title="quokka", consent=MARKUP, **shortest | settings)
    ears = Ears(new_page(**device), f"{study.link(server.url.rstrip('/'))}?PROLIFIC_PID=P7&STUDY_ID=1")
    expect(ears.page.locator(".consent")).to_have_text(MARKUP)
    code = ears.go()["code"]
    expect(ears.page.locator(".code")).to_have_text(code)
    _assert_blind(ears)
    assert means(study) == MEANS[kind]
    (sitting,) = read_sittings(study)
    assert (sitting.participant, sitting.answers[-1]["texts"]) == ("P7", [MARKUP])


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
    study = make_study(headphone_check=False)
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
