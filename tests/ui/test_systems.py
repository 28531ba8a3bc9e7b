"""Compare with a systems file: a retrained checkpoint, a function, and outside systems that cannot speak."""

import re
import shutil

import pytest
from playwright.sync_api import expect
from safetensors.numpy import load_file, save_file

from studio.core.paths import CHECKPOINTS
from studio.listening.analysis.description import conditions_table
from studio.listening.study import Study, studies_home
from studio.systems import OutsideSource, Registry, System, SystemFailed, load_registry
from tests.fake_engine import FakeStudio
from tests.fake_takes import tone

TEXT = "Side by side."
FUNCTION = """
import numpy as np

def speak(text):
    return 0.1 * np.sin(np.arange(1600 * len(text)) / 8), 16_000
"""
SYSTEMS = """
systems:
  - {name: retrained, checkpoint: retrained}
  - {name: mine, python: "mine.py:speak"}
"""


class Tone(OutsideSource):
    def speak(self, text):
        return tone(), 24_000


class Japanese(Tone):
    languages = ("ja",)


@pytest.fixture
def extended(tmp_path):
    folder = shutil.copytree(CHECKPOINTS / "stable-tts", tmp_path / "retrained")
    weights = load_file(folder / "model.safetensors")
    biases = {name: values * values.dtype.type(0.9) for name, values in weights.items() if name.endswith(".bias")}
    save_file(weights | biases, folder / "model.safetensors")
    (tmp_path / "mine.py").write_text(FUNCTION)
    (tmp_path / "systems.yaml").write_text(SYSTEMS)
    listed = load_registry(tmp_path / "systems.yaml").values()
    added = [System("ja", Japanese(), "Japanese only"), System("slow", Tone(), "Slow")]
    return FakeStudio(systems=Registry([*listed, *added]))


def test_any_system_stands_beside_the_four_is_heard_blind_and_becomes_a_study(serve, extended, browse):
    visit = browse(serve(extended).owner_url)
    page = visit.page
    cards = visit.page.locator("#compare-cards article")
    slow = extended.hold("speak", model="slow")
    extended.fail("speak", SystemFailed("Slow failed. It gave no answer."), model="slow")
    visit.field("Text").fill(TEXT)
    visit.press("Speak")
    expect(page.locator("#compare-cards img")).to_have_count(6)
    expect(visit.card("Japanese only").locator(".placeholder")).to_have_text("Japanese only does not speak English.")
    expect(visit.card("Slow")).to_contain_text("Speaking…")
    visit.press("Show cards")  # which must not stop it
    slow.release()
    expect(page.locator("#compare-cards .problem")).to_have_text("Slow failed. It gave no answer.")
    visit.wait_until_idle()
    visit.plays(visit.card("mine"))

    visit.open_form("Add a card with other settings")
    visit.pick("System", "E3-TTS")
    visit.field("Vocoder iterations").fill("2")
    visit.press("Add the card")
    expect(page.locator("#compare-forms-status").get_by_text("E3-TTS takes no iterations")).to_be_in_viewport()
    visit.field("Vocoder iterations").fill("")
    visit.field("Diffusion steps").fill("2")
    visit.pick("Its voice", "puck")
    visit.press("Add the card")
    expect(page.locator("#compare-cards img")).to_have_count(7)
    visit.wait_until_idle()
    assert visit.sounds_like("E3-TTS, voice puck, steps 2", extended.speak(TEXT, "e3-tts", "puck", steps=2))

    def takes():
        pairs = "cards => cards.map(card => [card.ariaLabel, card.querySelector('studio-player')?.getAttribute('src')])"
        return {title: take for title, take in cards.evaluate_all(pairs) if take}

    named = takes()
    players = cards.locator("studio-player")
    named_keys = players.evaluate_all("players => players.map(player => player.take)")
    players.first.evaluate("player => { player.audio.loop = true; }")
    visit.plays(cards.first)
    visit.press("Hide the names")
    expect(cards.locator("h3")).to_have_text(list("ABCDEFG"))
    assert players.evaluate_all("players => players.every(({ audio }) => audio.paused && audio.currentTime === 0)")
    assert not set(named_keys) & set(players.evaluate_all("players => players.map(player => player.take)"))
    for part in ("#compare-cards", "#compare-recent"):
        expect(page.locator(part)).not_to_contain_text(re.compile("TTS|mine|Took"))
    expect(cards.get_by_role("link")).to_have_count(0)
    blind = takes()
    visit.press("Show the names")
    expect(cards.first).to_contain_text("A: ")
    titles = {take: title for title, take in named.items()}
    assert takes() == {f"{letter}: {titles[take]}": take for letter, take in blind.items()}

    visit.press("Make a study of these")
    expect(page.locator("#conditions li")).to_have_count(7)
    expect(visit.field("Sentences")).to_have_value(TEXT)
    visit.press("Check the study")
    visit.press("Build the study")
    expect(page.get_by_role("tab", name="Your studies")).to_have_attribute("aria-selected", "true")
    [folder] = [path for path in studies_home().iterdir() if path.is_dir()]
    recorded = {row[0]: row[-1] for row in conditions_table(Study(folder))}
    assert recorded["retrained"] == extended.systems["retrained"].weights() != recorded["Stable-TTS"]
    for name in ("stable-tts", "pl-tts", "gst-bert-tts", "e3-tts", "mine"):
        assert recorded[extended.systems[name].title] == extended.systems[name].weights()
