import shutil
from urllib.parse import urlsplit

import pytest
import soundfile
from fastapi.testclient import TestClient
from playwright.sync_api import expect, sync_playwright

from studio.core.validation import validated
from studio.listening.build import build
from studio.listening.build.plan import plan_study
from studio.listening.design import translations as wording
from studio.listening.design.design import Design
from studio.listening.design.paths import Sources
from studio.listening.serve import session as proctor
from studio.listening.serve import sitting
from studio.listening.serve.app import standalone_app
from studio.listening.study import studies_home
from tests.listening.helpers import CONDITIONS, PROMPTS, Clock, Listener, ToneStudio, tone, write_folders


@pytest.fixture(autouse=True)
def own_home(request, tmp_path, monkeypatch):
    """The tests of a module that share a server share its home."""
    if "server" not in request.fixturenames:
        monkeypatch.setenv("TTS_STUDIO_HOME", str(tmp_path / "home"))


@pytest.fixture
def audio(tmp_path):
    return write_folders(tmp_path / "audio")


@pytest.fixture
def tone_prompts(tmp_path, monkeypatch):
    """Short prompts that a scripted listener can understand."""
    for language in wording.SHIPPED:
        (folder := tmp_path / "prompts" / language).mkdir(parents=True)
        for name, pitch in PROMPTS.items():
            soundfile.write(folder / f"{name}.ogg", tone(pitch), 24_000)
    monkeypatch.setattr(wording, "_PROMPTS", tmp_path / "prompts")


@pytest.fixture
def plan(audio, tmp_path):
    def plan(kind="mos", **settings):
        marked = kind in ("mushra", "similarity")
        conditions = [{"name": name, "folder": name, "reference": marked and name == "quokka"} for name in CONDITIONS]
        design = validated(Design, {"kind": kind, "conditions": conditions, **settings})
        return plan_study(design, Sources(audio, tmp_path))

    return plan


@pytest.fixture
def make_study(plan, tone_prompts):
    return lambda *kind, **settings: build.build_study(plan(*kind, **settings), studies_home())


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(proctor, "time", clock)
    monkeypatch.setattr(sitting, "time", clock)
    return clock


@pytest.fixture
def client():
    with TestClient(standalone_app(studies_home())) as client:
        yield client


@pytest.fixture
def join(client, clock):
    return lambda study, key="someone", **headers: Listener(client, clock, study, key, **headers)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """The studies alone, on tones."""
    import gradio as gr

    from studio.server.app import start
    from studio.server.context import AppContext
    from studio.ui.layout import appearance
    from studio.ui.pages import studies
    from studio.ui.tasks import Shell
    from studio.ui.workspace import Workspaces

    def pages(app):
        with gr.Blocks(fill_width=True) as blocks:
            shell = Shell(app, blocks, None, Workspaces(app))
            studies.build(shell)
            shell.workspaces.connect(blocks)
        return blocks

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TTS_STUDIO_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("GRADIO_TEMP_DIR", "")  # so that it is restored afterwards
        server = start(AppContext(ToneStudio()), pages, appearance())
        yield server
        server.close()


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def new_page(browser, server):
    pages = []
    faults = []

    def new_page(**options):
        pages.append(page := browser.new_context(**options).new_page())
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: urlsplit(sent.url).hostname in ("127.0.0.1", None) or faults.append(sent.url))
        page.on("dialog", lambda dialog: dialog.accept())
        return page

    yield new_page
    for page in pages:
        assert page.title() != "run"
        page.context.close()
    assert not faults
