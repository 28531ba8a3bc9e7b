"""Takes the manual's pictures: python -m benchmarks.screenshots"""

import argparse
import os
import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import Locator, Page, expect, sync_playwright

from studio import Studio
from studio.server.app import start
from studio.server.context import AppContext
from studio.systems import load_registry
from studio.ui.layout import appearance, build_blocks

DOCS = Path(__file__).parent.parent / "docs"
TEXT = "The little boat drifted home under a sky full of stars."
WIDTH = 1366


def save(page: Page, name: str, top: float, last: Locator) -> None:
    """The page from `top` to just under its `last` element."""
    page.mouse.move(0, 0)
    bottom = last.evaluate("element => element.getBoundingClientRect().bottom + scrollY") + 10
    page.screenshot(path=DOCS / name, full_page=True, clip={"x": 0, "y": top, "width": WIDTH, "height": bottom - top})


def compare(page: Page, name: str, cards: int) -> None:
    expect(page.locator("#compare-cards img")).to_have_count(cards)
    expect(page.locator("#compare-status progress")).to_be_hidden()
    word = page.locator("#compare-cards .said span").nth(3)
    word.evaluate("word => { word.click(); word.closest('studio-player').pause(); }")
    save(page, name, 0, page.locator("#compare-cards"))


def built_in(page: Page, cards: int) -> None:
    page.get_by_role("button", name="Happy", exact=True).click()
    compare(page, "screenshot.png", cards)
    page.get_by_role("tab", name="About the papers").click()
    page.locator("#pair-accent .hear").click()
    expect(page.locator("#pair-accent-cards img")).to_have_count(2)
    expect(page.locator("#pair-accent-status progress")).to_be_hidden()
    paper = page.locator(".paper", has=page.locator("#pair-accent"))
    save(page, "papers.png", paper.evaluate("paper => paper.getBoundingClientRect().top + scrollY") - 10, paper)


def with_peers(page: Page, cards: int) -> None:
    page.get_by_label("Text", exact=True).fill(TEXT)
    page.get_by_role("button", name="Speak", exact=True).click()
    compare(page, "peers.png", cards)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kokoro-voices", type=Path, metavar="FOLDER", help="in place of downloading them")
    folder = parser.parse_args().kokoro_voices
    peers = [{"name": "kokoro", "system": "kokoro", "voice_folder": folder}, {"name": "piper", "system": "piper"}]
    expect.set_options(timeout=300_000)
    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        os.environ["TTS_STUDIO_HOME"] = home
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for take_pictures, added in [(built_in, []), (with_peers, peers)]:
            studio = Studio(systems=load_registry().extended(added))
            server = start(AppContext(studio), build_blocks, appearance())
            try:
                page = browser.new_page(viewport={"width": WIDTH, "height": 800})
                page.goto(server.owner_url)
                expect(page.locator(".device")).to_have_text(studio.device_name)
                take_pictures(page, len(studio.systems))
                page.close()
            finally:
                server.close()


if __name__ == "__main__":
    main()
