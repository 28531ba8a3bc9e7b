"""The pages are tested in Chromium, on the stand-in for the engine. test_real_engine.py has the models' journey."""

import shutil
import threading
from contextlib import ExitStack
from urllib.parse import urljoin, urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from studio.audio.files import write_audio
from studio.server.app import start
from studio.server.context import AppContext
from studio.server.visitors.limits import Limits
from studio.server.visitors.settings import HostSettings
from studio.ui.layout import appearance, build_blocks
from tests.fake_engine import FakeStudio
from tests.fake_takes import tone
from tests.ui.visit import Visit

PATIENCE = 120_000  # milliseconds: the first use of a model loads it, perhaps on a busy machine
DESKTOP = {"width": 1366, "height": 800}
PHONE = {"width": 390, "height": 720}


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    """The server that most tests share. A visitor may keep one voice on it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TTS_STUDIO_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("GRADIO_TEMP_DIR", "")  # so that it is restored afterwards
        app = AppContext(FakeStudio(), settings=HostSettings(limits=Limits(voices=1)))
        server = start(app, build_blocks, appearance())
        yield server
        server.close()


@pytest.fixture
def engine(server):
    """The shared server's engine. Afterwards its work ends, and the owner's voices are deleted."""
    engine = server.app.studio
    yield engine
    engine.reset()
    for thread in threading.enumerate():
        if thread.name == "page task":
            thread.join()
    engine.reset()
    for path in (server.app.home / "voices").glob("*.safetensors"):
        path.unlink()


@pytest.fixture
def serve(server, tmp_path, monkeypatch):
    """Starts a further server, with a home of its own."""
    monkeypatch.setenv("TTS_STUDIO_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(server.app.visits.root))  # so that the first server gets it back
    with ExitStack() as stack:

        def start_another(studio, **settings):
            another = start(AppContext(studio, settings=HostSettings(**settings)), build_blocks, appearance())
            stack.callback(another.close)
            return another

        yield start_another


@pytest.fixture(scope="package")
def chromium():
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        microphone = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
        with playwright.chromium.launch(executable_path=shutil.which("chromium"), args=microphone) as browser:
            yield browser


@pytest.fixture(scope="package")
def spare_pages():
    """Tabs that earlier tests have left. One that has Gradio's scripts compiled loads the studio in half the time."""
    return []


@pytest.fixture
def browse(chromium, spare_pages, server, engine):
    """Opens an address as a newcomer. A script error or a request to another host fails the test."""
    faults = []

    def put_away(page):
        page.goto(urljoin(server.url, "health"))
        spare_pages.append(page)

    def open_page(address, phone=False, wait_for_engine=True):
        def check_host(request):
            if request.url.startswith("http") and urlsplit(request.url).netloc != urlsplit(address).netloc:
                faults.append(request.url)

        page = spare_pages.pop() if spare_pages else chromium.new_context().new_page()
        stack.callback(put_away, page)
        page.set_default_timeout(PATIENCE)
        page.set_viewport_size(PHONE if phone else DESKTOP)
        page.goto(urljoin(address, "health"))
        page.evaluate("sessionStorage.clear()")
        page.context.clear_cookies()
        for event, listener in {"request": check_host, "pageerror": lambda error: faults.append(error)}.items():
            page.on(event, listener)
            stack.callback(page.remove_listener, event, listener)
        page.goto(address)
        if wait_for_engine:
            expect(page.locator(".device")).not_to_have_text("Starting…")
        return Visit(page)

    with ExitStack() as stack:
        yield open_page
    assert not faults


@pytest.fixture
def visit(server, browse):
    """The owner's browser."""
    return browse(server.owner_url)


@pytest.fixture
def clip(tmp_path):
    """A recording that is long enough to clone."""
    return write_audio(tmp_path / "memo.wav", tone(4), 24_000)


@pytest.fixture
def broken(tmp_path):
    path = tmp_path / "broken.wav"
    path.write_text("not audio")
    return path
