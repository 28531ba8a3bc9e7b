"""The arena's page, in Chromium."""

import os
from unittest import mock

import gradio as gr
import soundfile
from playwright.sync_api import expect

from studio.core.errors import StudioError
from studio.listening.arena.votes import Arena
from studio.server.app import start
from studio.server.context import AppContext
from studio.systems import OutsideSource, Registry, System
from studio.ui.layout import appearance
from studio.ui.pages import arena as arena_page
from studio.ui.tasks import Shell
from studio.ui.workspace import Workspaces
from tests.fake_engine import FakeStudio
from tests.listening.helpers import tone


class Tone(OutsideSource):
    def __init__(self, rate=24_000, digest="", broken=False):
        self.rate = rate
        self.digest = digest
        self.broken = broken

    def weights(self, language):
        return self.digest

    def speak(self, text):
        if self.broken:
            raise StudioError("It is out of order.")
        return tone(400, self.rate), self.rate


def page_of(app):
    with gr.Blocks() as blocks:
        workspaces = Workspaces(app)
        with gr.Tabs() as tabs, gr.Tab("Arena"):
            arena_page.ArenaPage(Shell(app, blocks, tabs, workspaces))
        workspaces.connect(blocks)
    return blocks


@mock.patch.dict(os.environ)  # to undo what the server sets there
def test_a_battle_in_the_browser(browser):
    sources = {"quokka": Tone(16_000, "1" * 64), "walrus": Tone(48_000, "2" * 64, broken=True)}
    systems = Registry(System(name, source, name.title()) for name, source in sources.items())
    server = start(AppContext(FakeStudio(systems=systems)), page_of, appearance())
    page = browser.new_page()
    watcher = browser.new_page()
    try:
        watcher.clock.install()
        for each in (watcher, page):
            each.goto(server.url)
            expect(each.locator("#leaderboard")).to_contain_text("No votes yet")
        page.get_by_role("button", name="Hear two systems").click()
        expect(page.locator("#arena-status")).to_contain_text("Nothing is counted against it")
        sources["walrus"].broken = False
        page.get_by_role("button", name="Hear two systems").dblclick()
        expect(page.locator("#battle studio-player")).to_have_count(2)
        page.reload()
        vote = page.get_by_role("button", name="B is better")
        for side in "AB":
            expect(vote).to_be_disabled()
            page.get_by_role("button", name=f"Play {side}").click()
            player = page.locator(f"studio-player[label={side}]").element_handle()
            page.wait_for_function("({ audio }) => audio.played.length && audio.paused", arg=player)
        assert not any(name in page.locator("#battle").inner_html().lower() for name in sources)
        assert {soundfile.info(path).samplerate for path in server.app.visits.root.rglob("[AB]-*.wav")} == {48_000}
        vote.dblclick()
        expect(page.locator("#battle")).to_contain_text("Your vote is counted")
        loser, winner = page.locator("#battle h3").all_inner_texts()
        expect(page.locator("#leaderboard td b")).to_have_text([winner, loser])

        folder = server.app.home / "arena"
        standings = Arena(folder).leaderboard().standings
        assert {each.system: (each.weights, each.votes) for each in standings} == {
            name: (source.digest, 1) for name, source in sources.items()
        }
        (folder / "abc.json").write_text("{")
        watcher.clock.fast_forward(15_000)
        expect(watcher.locator("#leaderboard td b")).to_have_text([winner, loser])
        expect(watcher.locator("#leaderboard .note")).to_contain_text("restores them: abc.json.")
    finally:
        page.close()
        watcher.close()
        server.close()
