import secrets
import threading
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import gradio as gr
import httpx
import numpy as np
import pytest
import soundfile
from gradio_client import Client

from studio.server.app import start
from studio.server.context import AppContext
from studio.server.jobs.table import HostedStudio
from studio.server.visitors.access import KEY_HEADER, Caller
from studio.server.visitors.limits import Limits
from studio.server.visitors.settings import PAGES, HostSettings
from tests.fake_engine import FakeStudio


def careless_pages(app):
    """Events written with no care for privacy, which `Browser` calls by their index."""

    def results(request: gr.Request):
        app.require_owner(request)
        return "the results"

    def sign_in(secret, request: gr.Request):
        app.sign_in(request, secret)

    def address(request: gr.Request):
        return app.address(request)

    with gr.Blocks() as blocks:
        text = gr.Textbox()
        audio = gr.Audio(type="filepath")
        button = gr.Button()
        button.click(results, None, text, queue=False)
        button.click(sign_in, text, None, queue=False)
        button.click(lambda: (8000, np.ones(800, np.int16)), None, audio, queue=False)
        button.click(lambda path: Path(path).name, audio, text, queue=False)
        button.click(address, None, text, queue=False)
    return blocks


class Browser(httpx.Client):
    """Sends what the careless pages would."""

    EVENTS = ("results", "sign in", "make audio", "read audio", "address")

    def __init__(self, server, **options):
        super().__init__(base_url=server.url, verify=False, timeout=60, **options)  # loading certificates is slow
        self.session = secrets.token_hex(8)
        self.get("config")

    def event(self, name, *data, session=None):
        """Its first output, or why it failed."""
        body = {"fn_index": self.EVENTS.index(name), "data": data, "session_hash": session or self.session}
        answer = self.post("gradio_api/run/predict", json=body).json()
        return answer.get("error") or answer.get("detail") or next(iter(answer["data"]), None)

    def upload(self, path):
        (stored,) = self.post("gradio_api/upload", files={"files": (path.name, path.read_bytes())}).json()
        return {"path": stored, "meta": {"_type": "gradio.FileData"}}

    def can_fetch(self, file):
        return self.get(f"gradio_api/file={file['path']}").is_success


@contextmanager
def running(engine, build=careless_pages, pages=PAGES, share=False, **limits):
    app = AppContext(engine, settings=HostSettings(pages=pages, limits=Limits(**limits)))
    with closing(start(app, build, share=share)) as server:
        yield server


@pytest.fixture(scope="session")
def shared_engine():
    return FakeStudio()


@pytest.fixture
def engine(shared_engine):
    yield shared_engine
    shared_engine.reset()


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("TTS_STUDIO_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path / "gradio"))  # so that it is restored afterwards


@pytest.fixture(scope="session")
def shared_server(shared_engine, tmp_path_factory):
    with ExitStack() as stack:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("TTS_STUDIO_HOME", str(tmp_path_factory.mktemp("home")))
            patch.setenv("GRADIO_TEMP_DIR", "")
            server = stack.enter_context(running(shared_engine, upload_bytes=300_000, audio_seconds=5))
        yield server


@pytest.fixture
def server(shared_server, engine, own_home, monkeypatch):
    """The server that tests share, on the fake engine. A test that changes what its owner keeps starts its own."""
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(shared_server.app.visits.root))
    return shared_server


@pytest.fixture
def serve():
    """Starts a server of the test's own. Options that `running` does not name are limits."""
    with ExitStack() as stack:
        yield lambda engine, **options: stack.enter_context(running(engine, **options))


@pytest.fixture
def browse():
    """A new visitor's browser."""
    with ExitStack() as stack:
        yield lambda server, **options: stack.enter_context(closing(Browser(server, **options)))


@pytest.fixture
def hosted():
    """An engine as each of the named callers may use it, with no web server. One called "owner" is the owner."""
    apps = []

    def hosted(engine, names, **settings) -> list[HostedStudio]:
        app = AppContext(engine, settings=HostSettings(**settings))
        apps.append(app)
        return [app.visitor(Caller(app.visits.get(name), "one", owner=name == "owner")) for name in names]

    yield hosted
    for app in apps:
        app.visits.close()


@pytest.fixture
def connect(serve, tmp_path):
    """A new visitor, or the owner, as a `gradio_client`. It is closed before the servers of `serve` are."""
    clients = []

    def connect(server, owner=False, download=False):
        client = Client(
            server.url,
            headers={KEY_HEADER: server.app.auth.secret} if owner else None,
            download_files=tmp_path / "downloads" if download else False,
            verbose=False,
            ssl_verify=False,
            analytics_enabled=False,
        )
        clients.append(client)
        return client

    yield connect
    for client in clients:  # closing waits a second for the client's heartbeat, which nothing here needs
        threading.Thread(target=client.close, daemon=True).start()


@pytest.fixture
def wait_until():
    def wait_until(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.005)

    return wait_until


@pytest.fixture
def wav(tmp_path):
    def wav(seconds=1.0, name="clip.wav"):
        soundfile.write(tmp_path / name, 0.1 * np.sin(np.arange(int(seconds * 8000)) / 5), 8000)
        return tmp_path / name

    return wav


@pytest.fixture(scope="session")
def speech(studio):
    return studio.speak("The old lighthouse keeper wrote a letter to his sister every Sunday.")
