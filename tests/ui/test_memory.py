"""The pages lose no work. The engine is a stand-in, and the network a relay that can be cut."""

import re
import socket
import threading
import time
from contextlib import closing, suppress
from functools import wraps
from types import SimpleNamespace

import numpy as np
import pytest
from playwright.sync_api import expect

from studio.audio.files import read_audio, write_audio
from studio.audio.take import Take
from studio.core.errors import StudioError
from studio.core.progress import Progress
from studio.engine.cloning import ClipReport
from studio.ui import workspace

TONE = (0.1 * np.sin(np.arange(24_000) / 20)).astype(np.float32)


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
    with closing(Network(server.blocks.server_port)) as network:
        yield network


@pytest.fixture
def held(studio, monkeypatch):
    """Speech waits until the test lets it go on."""
    go = threading.Event()
    spoken = []
    go.checked = threading.Event()  # set whenever waiting speech has been allowed to go on

    def speak(text, model=None, progress=None, **options):
        spoken.append(model)
        while not go.wait(0.05):
            progress(Progress(0, "Speaking"))
            go.checked.set()
        return Take(TONE, model=model, text=text)

    def examine(clips, transcripts=None, names=None, progress=None):
        return [ClipReport(names[0], None, (transcripts or ["As heard."])[0], 1.0, recording=clips[0], cleaned=TONE)]

    monkeypatch.setattr(studio, "speak", speak)
    monkeypatch.setattr(studio, "examine", examine)
    monkeypatch.setattr(studio, "transcribe", lambda clip: "As heard.")
    go.spoken = spoken
    yield go
    go.set()


@pytest.fixture
def clock(monkeypatch):
    """The time by which a tab's silence is measured. A test adds to `skipped`."""
    clock = SimpleNamespace(skipped=0, monotonic=lambda: time.monotonic() + clock.skipped)
    monkeypatch.setattr(workspace, "time", clock)
    return clock


def test_a_drop_a_reload_and_a_restart_lose_nothing_unsaid(network, serve, studio, browse, held, clock, tmp_path):
    visit = browse(network.address)
    page = visit.page
    notice = visit.page.locator("#notice")
    clip = write_audio(tmp_path / "memo.wav", TONE, 24_000)
    page.evaluate("window.sameLoad = true")
    visit.field("Text").fill("My own words.")
    visit.pick("Voice", "puck")
    page.get_by_role("button", name="Speak", exact=True).dblclick()
    expect(page.locator("#compare-status")).to_contain_text("is speaking")

    network.cut()
    expect(notice).to_contain_text("connection to the studio is lost")
    clock.skipped += 80
    for _ in range(2):  # the first check may have begun before the time was skipped
        held.checked.clear()
        assert held.checked.wait(30)
    held.set()
    visit.open("Clone a voice")
    visit.upload([clip])
    network.up = True
    visit.field("Transcript of memo.wav").fill("As corrected, and not yet sent.")
    expect(notice.locator("p")).to_be_hidden()
    visit.open("Compare")
    expect(page.locator("#compare-cards img")).to_have_count(4)
    assert page.evaluate("window.sameLoad")
    assert len(held.spoken) == 4

    visit.open("Edit speech")
    visit.upload(clip)
    expect(visit.field("What it should say")).to_have_value("As heard.")
    visit.field("What it should say").fill("As wanted.")
    visit.open("Compare")
    held.clear()
    visit.press("A giant")
    expect(visit.field("Text")).to_have_value(re.compile("my mountain"))
    visit.open("Clone a voice")
    visit.field("Transcript of memo.wav").fill("Typed just before the reload.")

    page.reload()
    expect(visit.field("Transcript of memo.wav")).to_have_value("Typed just before the reload.")
    visit.open("Edit speech")
    expect(visit.field("What it should say")).to_have_value("As wanted.")
    assert read_audio(visit.download("Before"), 2).audio == pytest.approx(TONE, abs=1e-4)
    visit.open("Compare")
    expect(page.locator("#compare-status")).to_contain_text("is speaking")
    held.set()
    expect(page.locator("#compare-recent li")).to_have_count(2)

    restarted = serve(studio)
    network.cut()
    network.port = restarted.blocks.server_port
    network.up = True
    expect(notice).to_contain_text(re.compile("restarted.*no longer has.*your clips.*the recording “memo.wav”"))
    tabs = page.get_by_role("tablist").first.bounding_box()
    assert notice.bounding_box()["y"] > tabs["y"] + tabs["height"]
    visit.press("Undo: back to what I typed")
    expect(visit.field("Text")).to_have_value("My own words.")
    expect(visit.field("Voice")).to_have_value(re.compile("puck"))
    visit.press("Speak")
    expect(page.locator("#compare-cards img")).to_have_count(4)


def test_work_ends_soon_after_its_page_is_closed_and_says_so_on_return(server, browse, held, clock, monkeypatch):
    closed = threading.Event()
    hear = workspace.Workspace.hear

    def noting(self, **how):
        hear(self, **how)
        if how.get("closed"):
            closed.set()

    monkeypatch.setattr(workspace.Workspace, "hear", noting)
    visit = browse(server.url)
    visit.press("Speak")
    assert held.checked.wait(30)
    expect(visit.page.locator("#compare-status")).to_contain_text("is speaking")
    [task] = [thread for thread in threading.enumerate() if thread.name == "page task"]
    visit.page.goto("about:blank")
    assert closed.wait(30)
    clock.skipped += 61
    task.join(30)
    visit.page.goto(server.url)
    expect(visit.page.locator("#compare-status")).to_contain_text("Stopped, since this page was closed")


def test_compare_keeps_a_whole_take_from_its_fragment_and_answers_beside_its_forms(server, browse, studio, monkeypatch):
    go = threading.Event()
    speeds = []

    def stream(text, model=None, speed=1.0, seed=0, **options):
        speeds.append(speed)
        piece = Take(TONE / (1 + seed), model=model, text=text[:40])
        yield piece
        while not go.wait(0.05):
            yield Take(TONE[:2], model=model)
        yield from [piece] * 4

    monkeypatch.setattr(studio, "stream", stream)
    visit = browse(server.owner_url, phone=True)
    page = visit.page
    card = visit.card("Stable-TTS")
    download = card.get_by_role("link", name="Download")
    visit.only("Stable-TTS")
    visit.field("Text").fill("The tide came in and went out again. " * 5)
    go.set()
    visit.press("Speak")
    whole = download.get_attribute("href")
    go.clear()
    visit.press("Speak")
    expect(card).to_contain_text("Still speaking")
    visit.press("Stop")
    expect(card).to_contain_text("This is the earlier take")
    expect(download).to_have_attribute("href", whole)
    expect(page.locator("#compare-recent studio-player")).to_have_attribute("src", whole)

    go.set()
    visit.field("Seed").fill("1")
    visit.unfold("Speed and pronunciation")
    speed = page.get_by_role("spinbutton", name="Speed")
    speed.fill("9")
    visit.press("Speak with these")
    refusal = page.get_by_text("The speed must be a number from 0.25 to 4")
    expect(refusal).to_be_in_viewport(ratio=1)
    speed.fill("")
    visit.press("Speak")
    expect(page.locator("#compare-recent li")).to_have_count(2)
    expect(refusal).to_have_count(0)
    assert speeds == [1, 1, 1]
    other = browse(server.url)
    other.open("Vocoder")
    expect(other.page.locator(".takes:visible button")).to_have_text(["A sample sentence"])
    assert download.get_attribute("href").rpartition("/")[2] != whole.rpartition("/")[2]


def test_what_is_typed_outlasts_a_transcript_a_refusal_and_a_wrong_file(visit, studio, held, monkeypatch, tmp_path):
    page = visit.page
    clip = write_audio(tmp_path / "memo.wav", TONE, 24_000)
    said = visit.field("What it says")
    wanted = visit.field("What it should say")
    status = page.locator("#edit-status")
    examine = studio.examine

    @wraps(examine)
    def examine_when_let(*arguments, **options):
        assert held.wait(60)
        return examine(*arguments, **options)

    def refuse(*arguments, **options):
        raise StudioError("That cannot be edited.")

    monkeypatch.setattr(studio, "transcribe", lambda clip: held.wait(60) and "A red door.")
    monkeypatch.setattr(studio, "edit", refuse)
    visit.open("Edit speech")
    visit.upload(clip)
    expect(status).to_contain_text("Writing the transcript")
    wanted.fill("A red gate.")
    held.set()
    expect(said).to_have_value("A red door.")
    expect(wanted).to_have_value("A red gate.")

    said.fill("A bread door.")
    visit.field("This is my voice").check()
    visit.press("Edit the recording")
    expect(status).to_contain_text("That cannot be edited.")
    expect(wanted).to_have_value("A red gate.")

    (tmp_path / "broken.wav").write_text("not audio")
    visit.upload(tmp_path / "broken.wav")
    expect(status).to_contain_text("broken.wav is damaged")
    expect(said).to_have_value("")
    expect(wanted).to_have_value("")
    visit.upload(clip)
    expect(said).to_have_value("A bread door.")
    expect(wanted).to_have_value("A red gate.")

    visit.open("Clone a voice")
    visit.upload([clip])
    transcript = visit.field("Transcript of memo.wav")
    expect(transcript).to_have_value("As heard.")
    held.clear()
    monkeypatch.setattr(studio, "examine", examine_when_let)
    transcript.fill("First try.")
    transcript.blur()
    expect(page.locator("#clips-status")).to_contain_text("Checking memo.wav")
    transcript.fill("Second try.")
    held.set()
    expect(transcript).to_have_js_property("defaultValue", "First try.")
    expect(transcript).to_have_value("Second try.")
