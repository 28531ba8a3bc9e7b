"""Times the Compare page in Chromium, from the click to sound: python -m benchmarks.browser"""

import argparse
import os
import shutil
import statistics
import tempfile
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from studio.evaluation.reports import scoreboard
from studio.server.app import start
from studio.server.context import AppContext
from studio.server.memory import cap_kernel_caches
from studio.text import MAX_CHARACTERS
from studio.ui.layout import appearance, build_blocks

# Ten words each, and none used twice, so that nothing comes from a cache.
SENTENCES = [
    "The baker opened his shop an hour before the sunrise.",
    "Nobody expected the river to freeze so early that year.",
    "She carried the heavy basket up three flights of stairs.",
    "Our neighbours planted a row of cherry trees last spring.",
    "Please leave the keys under the mat when you go.",
    "A cold wind blew across the harbour all night long.",
    "He forgot his umbrella on the bus to the city.",
    "The children built a castle out of old cardboard boxes.",
    "We watched the last ferry disappear into the evening fog.",
    "My uncle repairs clocks in a workshop behind the station.",
]

COLUMNS = {"first": "First card (s)", "all": "All four (s)", "plots": "With plots (s)"}

# Presses Speak, and resolves with the seconds until one card can play, all can, and all have their plots.
RACE = """(untilFirst) => new Promise((resolve, reject) => {
    const players = () => [...document.querySelectorAll("#compare-cards studio-player")];
    const old = new Set(players().map((player) => player.getAttribute("take")));
    const times = {};
    const started = performance.now();
    [...document.querySelectorAll("button")].find((button) => button.textContent.trim() === "Speak").click();
    const timer = setInterval(() => {
        const seconds = (performance.now() - started) / 1000;
        const ready = players().filter(({ take, audio }) => take && !old.has(take) && audio.readyState >= 3);
        if (ready.length >= 1) times.first ??= seconds;
        if (ready.length === 4) times.all ??= seconds;
        if (ready.filter((player) => player.querySelector("img")).length === 4) times.plots = seconds;
        const problem = document.querySelector("#compare-cards .problem, #compare-status .problem");
        if (!problem && !(untilFirst ? times.first : times.plots)) return;
        clearInterval(timer);
        problem ? reject(new Error(problem.textContent)) : resolve(times);
    }, 10);
})"""


def race(page: Page, text: str, style: str = "", until_first: bool = False) -> dict[str, float]:
    page.get_by_label("Text", exact=True).fill(text)
    page.get_by_label("Style, for PL-TTS").fill(style)
    page.wait_for_timeout(500)
    times = page.evaluate(RACE, until_first)
    if until_first:
        page.get_by_role("button", name="Stop").click()
    page.locator("#compare-status progress").wait_for(state="detached")
    page.evaluate("document.querySelectorAll('studio-player').forEach((player) => player.pause())")
    return times


def row_of(name: str, races: list[dict[str, float]]) -> scoreboard.Row:
    row: scoreboard.Row = {"Text": name}
    for moment in races[0]:
        row[COLUMNS[moment]] = round(statistics.median(times[moment] for times in races), 2)
    return row


def measure(url: str) -> scoreboard.Table:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(url)
        race(page, "This one only warms up the browser.", "Calmly.")
        endless = " ".join(SENTENCES * 40)
        runs = {
            "Ten words": [race(page, text) for text in SENTENCES[:5]],
            "Ten words and a new style": [
                race(page, text, f"A man speaking {how}.")
                for text, how in zip(SENTENCES[5:], ("slowly", "fast", "softly", "loudly", "low"), strict=True)
            ],
            f"{MAX_CHARACTERS:,} characters": [
                race(page, endless[endless.index(text) :][:MAX_CHARACTERS], until_first=True) for text in SENTENCES[:3]
            ],
        }
    rows = [row_of(name, races) for name, races in runs.items()]
    note = "Medians, warm, until the browser has enough audio to play. Chromium shares the server's cores."
    return scoreboard.Table("From the click on Speak to a playable card", rows, note)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--json", type=Path, metavar="FILE", help="merge the result into this scoreboard")
    args = parser.parse_args()
    cap_kernel_caches()  # as `serve` does
    with tempfile.TemporaryDirectory() as home:
        os.environ["TTS_STUDIO_HOME"] = home
        server = start(AppContext(device=args.device), build_blocks, appearance())
        try:
            server.app.host.warm()
            table = measure(server.owner_url)
        finally:
            server.close()
    studio = server.app.studio
    weights = {system.title: system.weights() for system in studio.systems.values()}
    result = scoreboard.Result("python -m benchmarks.browser", studio.device_name, [table], weights)
    print(scoreboard.render("In the browser", result))
    if args.json:
        scoreboard.merge(args.json, {"In the browser": result})


if __name__ == "__main__":
    main()
