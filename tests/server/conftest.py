import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import gradio as gr
import numpy as np
import pytest
import soundfile
from gradio_client import Client

from studio.audio.take import Take
from studio.server.app import start
from studio.server.context import AppContext
from studio.server.jobs.table import HostedStudio
from studio.server.visitors.access import KEY_HEADER, Caller
from studio.server.visitors.limits import Limits
from studio.server.visitors.settings import PAGES, Settings
from studio.text import Lexicon


class ScriptedEngine:
    """Answers at once with a tone, unless a test has it wait or fail."""

    def __init__(self):
        self.failure = None
        self.tuning = threading.Event()
        self.finish_tuning = threading.Event()
        self.refits = 0
        self.lexicon = Lexicon()

    def speak(self, text, model=None, voice=None, style=None, seed=0, *, speed=1.0, lexicon=None):
        if self.failure:
            raise self.failure
        return Take(0.1 * np.sin(np.arange(24_000, dtype=np.float32) / 10), model=model or "stable-tts", text=text)

    def stream(self, text, *args, **kwargs):
        yield from map(self.speak, text.split("."))

    def adapt(self, clips, transcripts=None, steps=None, name="My voice", seed=0):
        self.tuning.set()
        assert self.finish_tuning.wait(30)

    def is_fitted(self, voice):
        return voice.weights == "today's"

    def refit(self, voice, progress=None):
        self.refits += 1
        return replace(voice, weights="today's")

    def transcribe(self, clip):
        return "Hello."


@pytest.fixture
def engine():
    return ScriptedEngine()


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("TTS_STUDIO_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path / "gradio"))  # so that it is restored afterwards


@pytest.fixture
def serve():
    """Starts a server, with the API and by default no pages."""
    servers = []

    def serve(engine, build=lambda app: gr.Blocks(), pages=PAGES, **limits):
        servers.append(start(AppContext(engine, settings=Settings(pages=pages, limits=Limits(**limits))), build))
        return servers[-1]

    yield serve
    for server in servers:
        server.close()


@pytest.fixture
def hosted():
    """An engine as each of the named callers may use it, with no web server. One called "owner" is the owner."""
    apps = []

    def hosted(engine, names, **settings) -> list[HostedStudio]:
        apps.append(app := AppContext(engine, settings=Settings(**settings)))
        return [app.visitor(Caller(app.visits.get(name), "one", name == "owner")) for name in names]

    yield hosted
    for app in apps:
        app.visits.close()


@pytest.fixture
def connect(serve, tmp_path):
    """A new visitor, or the owner, as a `gradio_client`."""
    clients = []

    def connect(server, owner=False, download=False):
        headers = {KEY_HEADER: server.app.auth.secret} if owner else None
        folder = download and tmp_path / "downloads"
        clients.append(
            Client(server.url, headers=headers, download_files=folder, verbose=False, analytics_enabled=False)
        )
        return clients[-1]

    yield connect
    with ThreadPoolExecutor() as pool:  # each takes a second
        list(pool.map(Client.close, clients))


@pytest.fixture
def wav(tmp_path):
    def wav(seconds=1.0, name="clip.wav"):
        soundfile.write(tmp_path / name, 0.1 * np.sin(np.arange(int(seconds * 8000)) / 5), 8000)
        return tmp_path / name

    return wav


@pytest.fixture(scope="session")
def speech(studio):
    return studio.speak("The old lighthouse keeper wrote a letter to his sister every Sunday, and never posted it.")
