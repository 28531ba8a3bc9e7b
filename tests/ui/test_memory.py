"""The pages lose no work. The network is a relay that can be cut."""

import re
import socket
import threading
import time
from contextlib import closing, suppress
from types import SimpleNamespace

import numpy as np
import pytest
from playwright.sync_api import expect

from studio.audio.files import read_audio
from studio.core.errors import StudioError
from studio.ui import workspace
from tests.fake_engine import HEARD


class Network:
    """Relays to a local port. Chromium's own offline mode leaves open connections alone."""

    def __init__(self, port):
        self.port = port
        self.up = True
        self._open = []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"http://127.0.0.1:{self._listener.getsockname()[1]}/"
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        self.up = False
        while self._open:
            self._end(self._open.pop())

    def close(self):
        self.cut()
        self._end(self._listener)

    def _accept(self):
        with suppress(OSError):
            while near := self._listener.accept()[0]:
                if not self.up:
                    self._end(near)
                    continue
                far = socket.create_connection(("127.0.0.1", self.port))
                self._open += [near, far]
                for pair in ((near, far), (far, near)):
                    threading.Thread(target=self._copy, args=pair, daemon=True).start()

    def _copy(self, source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                target.sendall(data)
        self._end(target)

    @staticmethod
    def _end(connection):
        with suppress(OSError), connection:
            connection.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def network(server):
    with closing(Network(server.port)) as network:
        yield network


@pytest.fixture
def clock(monkeypatch):
    """The time by which a tab's silence is measured. A test adds to `skipped`."""
    clock = SimpleNamespace(skipped=0, monotonic=lambda: time.monotonic() + clock.skipped)
    monkeypatch.setattr(workspace, "time", clock)
    return clock


def test_a_drop_a_reload_and_a_restart_lose_nothing_unsaid(network, serve, engine, browse, clock, clip):
    visit = browse(network.address)
    page = visit.page
    notice = visit.page.locator("#notice")
    speech = engine.hold("speak")
    page.evaluate("window.sameLoad = true")
    visit.field("Text").fill("My own words.")
    visit.pick("Voice", "puck")
    page.get_by_role("button", name="Speak", exact=True).dblclick()
    expect(page.locator("#compare-status")).to_contain_text("is speaking")

    network.cut()
    expect(notice).to_contain_text("connection to the studio is lost")
    clock.skipped += 80
    for _ in range(2):  # the first check may have begun before the time was skipped
        speech.wait_until_reached()
    speech.release()
    visit.open("Clone a voice")
    visit.upload([clip])
    network.up = True
    visit.field("Transcript of memo.wav").fill("As corrected, and not yet sent.")
    expect(notice.locator("p")).to_be_hidden()
    visit.open("Compare")
    expect(page.locator("#compare-cards img")).to_have_count(4)
    assert page.evaluate("window.sameLoad")
    assert len(engine.steps("speak")) == 4

    visit.open("Edit speech")
    visit.upload(clip)
    expect(visit.field("What it should say")).to_have_value(HEARD)
    visit.field("What it should say").fill("As wanted.")
    visit.open("Compare")
    speech = engine.hold("speak")
    visit.press("A giant")
    expect(visit.field("Text")).to_have_value(re.compile("my mountain"))
    visit.open("Clone a voice")
    visit.field("Transcript of memo.wav").fill("Typed just before the reload.")

    page.reload()
    expect(visit.field("Transcript of memo.wav")).to_have_value("Typed just before the reload.")
    visit.open("Edit speech")
    expect(visit.field("What it should say")).to_have_value("As wanted.")
    assert np.array_equal(read_audio(visit.download("Before"), 5).audio, read_audio(clip, 5).audio)
    visit.open("Compare")
    expect(page.locator("#compare-status")).to_contain_text("is speaking")
    speech.release()
    expect(page.locator("#compare-recent li")).to_have_count(2)

    restarted = serve(engine)
    network.cut()
    network.port = restarted.port
    network.up = True
    expect(notice).to_contain_text(re.compile("restarted.*no longer has.*your clips.*the recording “memo.wav”"))
    tabs = page.get_by_role("tablist").first.bounding_box()
    assert notice.bounding_box()["y"] > tabs["y"] + tabs["height"]
    visit.press("Undo: back to what I typed")
    expect(visit.field("Text")).to_have_value("My own words.")
    expect(visit.field("Voice")).to_have_value(re.compile("puck"))
    visit.press("Speak")
    expect(page.locator("#compare-cards img")).to_have_count(4)


def test_work_ends_soon_after_its_page_is_closed_and_says_so_on_return(server, browse, engine, clock, monkeypatch):
    closed = threading.Event()
    note_contact = workspace.Workspace.note_contact

    def noting(self, **how):
        note_contact(self, **how)
        if how.get("closed"):
            closed.set()

    monkeypatch.setattr(workspace.Workspace, "note_contact", noting)
    visit = browse(server.url)
    speech = engine.hold("speak")
    visit.press("Speak")
    expect(visit.page.locator("#compare-status")).to_contain_text("is speaking")
    speech.wait_until_reached()
    [task] = [thread for thread in threading.enumerate() if thread.name == "page task"]
    visit.page.goto(f"{server.url}health")
    assert closed.wait(30)
    clock.skipped += 61
    task.join(30)
    visit.page.goto(server.url)
    expect(visit.page.locator("#compare-status")).to_contain_text("Stopped, since this page was closed")


def test_compare_keeps_a_whole_take_from_its_fragment_and_answers_beside_its_forms(server, browse, engine):
    visit = browse(server.owner_url, phone=True)
    page = visit.page
    card = visit.card("Stable-TTS")
    download = card.get_by_role("link", name="Download")
    visit.only("Stable-TTS")
    visit.field("Text").fill("The tide came in and went out again. " * 5)
    visit.press("Speak")
    whole = download.get_attribute("href")
    visit.wait_until_idle()
    rest = engine.hold("speak", after=1)
    visit.press("Speak")
    expect(card).to_contain_text("Still speaking")
    visit.press("Stop")
    expect(card).to_contain_text("This is the earlier take")
    expect(download).to_have_attribute("href", whole)
    expect(page.locator("#compare-recent studio-player")).to_have_attribute("src", whole)

    rest.release()
    visit.field("Seed").fill("1")
    speed = page.get_by_role("spinbutton", name="Speed")
    speed.fill("9")
    visit.press("Speak with these")
    refusal = page.get_by_text("The speed must be a number from 0.25 to 4")
    expect(refusal).to_be_in_viewport(ratio=1)
    speed.fill("")
    visit.press("Speak")
    expect(page.locator("#compare-recent li")).to_have_count(2)
    expect(refusal).to_have_count(0)
    assert {step["speed"] for step in engine.steps("speak")} == {None}
    other = browse(server.url)
    other.open("Vocoder")
    expect(other.page.locator(".takes:visible button")).to_have_text(["A sample sentence"])
    assert download.get_attribute("href").rpartition("/")[2] != whole.rpartition("/")[2]


def test_what_is_typed_outlasts_a_transcript_a_refusal_and_a_wrong_file(visit, engine, clip, broken):
    page = visit.page
    said = visit.field("What it says")
    wanted = visit.field("What it should say")
    status = page.locator("#edit-status")
    engine.transcript = "A red door."
    transcribing = engine.hold("transcribe")
    engine.fail("edit", StudioError("That cannot be edited."))
    visit.open("Edit speech")
    visit.upload(clip)
    expect(status).to_contain_text("Writing the transcript")
    wanted.fill("A red gate.")
    transcribing.release()
    expect(said).to_have_value("A red door.")
    expect(wanted).to_have_value("A red gate.")

    said.fill("A bread door.")
    visit.field("This is my voice").check()
    visit.press("Edit the recording")
    expect(status).to_contain_text("That cannot be edited.")
    expect(wanted).to_have_value("A red gate.")

    visit.upload(broken)
    expect(status).to_contain_text("broken.wav is damaged")
    expect(said).to_have_value("")
    expect(wanted).to_have_value("")
    visit.upload(clip)
    expect(said).to_have_value("A bread door.")
    expect(wanted).to_have_value("A red gate.")

    visit.open("Clone a voice")
    visit.upload([clip])
    transcript = visit.field("Transcript of memo.wav")
    expect(transcript).to_have_value("A red door.")
    checking = engine.hold("examine")
    transcript.fill("First try.")
    transcript.blur()
    expect(page.locator("#clips-status")).to_contain_text("Checking memo.wav")
    transcript.fill("Second try.")
    checking.release()
    expect(transcript).to_have_js_property("defaultValue", "First try.")
    expect(transcript).to_have_value("Second try.")
