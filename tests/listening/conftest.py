import os
import shutil
from unittest import mock
from urllib.parse import urlsplit

import pytest
import soundfile
from fastapi.testclient import TestClient
from playwright.sync_api import expect, sync_playwright

from studio.core.validation import validated
from studio.listening import sitting
from studio.listening.build import build
from studio.listening.build.plan import plan_study
from studio.listening.design import translations
from studio.listening.design.design import Design
from studio.listening.design.paths import Sources
from studio.listening.serve import answers
from studio.listening.serve.app import standalone_app
from studio.listening.study import studies_home
from tests.fake_engine import FakeStudio
from tests.listening.helpers import CONDITIONS, PROMPTS, Clock, Listener, tone, write_folders

DISABLED_FEATURES = [
    # With these, Chromium starts spare processes for each window, which costs more than a listener's page does.
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "PreloadTopChromeWebUI", "SpareRendererForSitePerProcess"),
    # This list takes the place of Playwright's own, so it repeats those that matter here.
    *("PaintHolding", "HttpsUpgrades", "MediaRouter", "OptimizationHints"),
]


@pytest.fixture(autouse=True)
def own_home(request, tmp_path, monkeypatch):
    """The tests of a module that share a server share its home."""
    if "server" not in request.fixturenames:
        monkeypatch.setenv("TTS_STUDIO_HOME", str(tmp_path / "home"))


@pytest.fixture
def audio(tmp_path):
    return write_folders(tmp_path / "audio")


@pytest.fixture(scope="session")
def tone_prompt_folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("prompts")
    for language in translations.SHIPPED:
        (root / language).mkdir()
        for name, pitch in PROMPTS.items():
            soundfile.write(root / language / f"{name}.ogg", tone(pitch), 24_000)
    return root


@pytest.fixture
def tone_prompts(tone_prompt_folder, monkeypatch):
    """Short prompts that a scripted listener can understand."""
    monkeypatch.setattr(translations, "_PROMPTS", tone_prompt_folder)


@pytest.fixture
def plan(audio, tmp_path, tone_prompts):
    def plan(kind="mos", **settings):
        marked = kind in ("mushra", "similarity")
        conditions = [{"name": name, "folder": name, "reference": marked and name == "quokka"} for name in CONDITIONS]
        design = validated(Design, {"kind": kind, "conditions": conditions, **settings})
        return plan_study(design, Sources(audio, tmp_path))

    return plan


@pytest.fixture
def make_study(plan):
    return lambda *kind, **settings: build.build_study(plan(*kind, **settings), studies_home())


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(answers, "time", clock)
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
def handlers():
    """Every function that the server's page has given to `gr.on`."""
    return []


@pytest.fixture(scope="module")
def server(tmp_path_factory, handlers):
    """The studio's server with the studies as its only page, on the fake engine."""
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
            with mock.patch.object(gr, "on", wraps=gr.on) as on:
                studies.build(shell)
            handlers.extend(call.args[1] for call in on.call_args_list)
            shell.workspaces.connect(blocks)
        return blocks

    # This also undoes what the server itself sets in the environment.
    with mock.patch.dict(os.environ, TTS_STUDIO_HOME=str(tmp_path_factory.mktemp("home"))):
        server = start(AppContext(FakeStudio()), pages, appearance())
        yield server
        server.close()


@pytest.fixture(scope="package")
def browser():
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        arguments = ["--disable-gpu", f"--disable-features={','.join(DISABLED_FEATURES)}"]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=arguments)


@pytest.fixture
def new_page(browser, server):
    """Opens pages on which a script's error, a request to another host, or users' markup that runs fails the test."""
    pages = []
    faults = []

    def note_other_hosts(request):
        if urlsplit(request.url).hostname not in ("127.0.0.1", None):
            faults.append(request.url)

    def new_page(**options):
        page = browser.new_context(**options).new_page()
        pages.append(page)
        page.on("pageerror", faults.append)
        page.on("request", note_other_hosts)
        page.on("dialog", lambda dialog: dialog.accept())
        return page

    yield new_page
    for page in pages:
        assert page.title() != "run"
        page.context.close()
    assert not faults
