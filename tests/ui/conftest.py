import shutil
from contextlib import ExitStack
from urllib.parse import urlsplit

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect, sync_playwright

from studio.audio.files import to_pcm16
from studio.server.app import start
from studio.server.context import AppContext
from studio.server.visitors.settings import Settings
from studio.ui.layout import appearance, build_blocks

PATIENCE = 120_000  # milliseconds: the first use of a model loads it, perhaps on a busy machine
DESKTOP = {"width": 1366, "height": 800}
PHONE = {"width": 390, "height": 720}


class Visit:
    """The studio in one browser, with the few moves that every test makes."""

    def __init__(self, page):
        self.page = page

    def open(self, tab):
        self.page.get_by_role("tab", name=tab, exact=True).click()
        expect(self.page.get_by_role("tab", name=tab, exact=True)).to_have_attribute("aria-selected", "true")

    def field(self, label):
        return self.page.get_by_label(label).locator("visible=true").first

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def pick(self, label, option):
        self.field(label).click()
        self.page.get_by_role("option", name=option).first.click()

    def unfold(self, title):
        self.page.get_by_text(title, exact=True).locator("visible=true").first.click()

    def only(self, *titles):
        expect(self.page.get_by_role("checkbox").first).to_be_visible()
        for box in self.page.get_by_role("checkbox").all():
            box.set_checked(box.evaluate("box => box.labels[0].textContent.trim()") in titles)

    def upload(self, files):
        self.page.locator(".upload:visible input[type=file]").set_input_files(files)

    def card(self, title):
        return self.page.get_by_role("article", name=title, exact=True)

    def download(self, title, link="Download"):
        with self.page.expect_download() as download:
            self.card(title).get_by_role("link", name=link).click()
        return download.value.path()

    def sounds_like(self, title, take):
        return np.array_equal(soundfile.read(self.download(title), dtype="int16")[0], to_pcm16(take.audio))

    def plays(self, where):
        """Presses Play, and waits until the browser has played some of it."""
        player = where.locator("studio-player").first
        player.evaluate(
            """player => {
                player.pause();
                [player.audio.currentTime, player.sounded] = [0, false];
                player.audio.addEventListener("timeupdate", () => (player.sounded ||= player.audio.currentTime > 0.05));
            }"""
        )
        player.get_by_role("button").click()
        self.page.wait_for_function("player => player.sounded", arg=player.element_handle())


@pytest.fixture(scope="package")
def server(studio, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TTS_STUDIO_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("GRADIO_TEMP_DIR", "")  # so that it is restored afterwards
        server = start(AppContext(studio), build_blocks, appearance())
        yield server
        server.close()


@pytest.fixture
def serve(server, tmp_path, monkeypatch):
    """Starts a further server, with a home of its own."""
    monkeypatch.setenv("TTS_STUDIO_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(server.app.visits.root))  # so that the first server gets it back
    with ExitStack() as stack:

        def start_another(studio, **settings):
            another = start(AppContext(studio, settings=Settings(**settings)), build_blocks, appearance())
            stack.callback(another.close)
            return another

        yield start_another


@pytest.fixture(scope="package")
def chromium():
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        microphone = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=microphone)


@pytest.fixture
def browse(chromium):
    """Opens an address in a fresh browser. A script error or a request to another host fails the test."""
    contexts = []
    faults = []

    def open_page(address, phone=False):
        def check_host(request):
            if request.url.startswith("http") and urlsplit(request.url).netloc != urlsplit(address).netloc:
                faults.append(request.url)

        contexts.append(chromium.new_context(viewport=PHONE if phone else DESKTOP))
        contexts[-1].set_default_timeout(PATIENCE)
        page = contexts[-1].new_page()
        page.on("request", check_host)
        page.on("pageerror", faults.append)
        page.goto(address)
        expect(page.locator(".device")).not_to_have_text("Starting…")
        return Visit(page)

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def visit(server, browse):
    """The owner's browser. The voices that it keeps are gone afterwards."""
    yield browse(server.owner_url)
    for path in (server.app.home / "voices").glob("*.safetensors"):
        path.unlink()
