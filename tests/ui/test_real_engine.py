"""One journey through `tts-studio serve`, in a process of its own and on the real models."""

import json
import os
import re
import subprocess
import sys
from urllib.parse import urljoin
from urllib.request import urlopen

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect

from studio.audio.files import read_audio, write_audio

TITLES = ("Stable-TTS", "PL-TTS", "GST-BERT-TTS", "E3-TTS")
SENTENCE = "We painted the kitchen door green last week, and the garden gate as well."
RATE = 44_100  # of the recording, which is not the models'
LEAD = RATE // 3  # samples of noise alone


@pytest.fixture
def owner_url(tmp_path):
    command = [sys.executable, "-m", "studio", "serve", "--no-browser", "--device", "cpu"]
    environment = os.environ | {"TTS_STUDIO_HOME": str(tmp_path / "home")}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http\S+", process.stdout.readline())[0]
        finally:
            process.terminate()


def test_a_new_process_speaks_while_it_warms_up_and_then_clones_and_edits(browse, owner_url, tmp_path):
    visit = browse(owner_url, wait_for_engine=False)
    visit.field("Text").fill(SENTENCE)
    visit.pick("Voice", "george")
    visit.field("Style, for").fill("He talks fast and loud, as if he were late for a train.")
    visit.press("Speak")
    expect(visit.page.locator("#compare-status")).to_contain_text("is speaking")
    with urlopen(urljoin(owner_url, "health")) as answer:
        models = json.load(answer)["models"]

    every_card_plays(visit)
    recording = noisy_copy(visit.download("Stable-TTS"), tmp_path / "kitchen.flac")
    clone_and_speak(visit, recording)
    edit(visit, recording)
    if models != "warming":
        pytest.skip("All went well, but the browser was too slow to press Speak during the warm-up.")


def every_card_plays(visit):
    visit.wait_until_idle()
    expect(visit.page.locator("#compare-status, #compare-cards").locator(".problem")).to_have_text([], timeout=1)
    for title in TITLES:
        visit.plays(visit.card(title))
        assert visit.card(title).locator("path.pitch").get_attribute("d")
    expect(visit.card("PL-TTS").locator(".style")).to_contain_text(re.compile(r"Gender\s*male.*Speed\s*fast", re.S))


def noisy_copy(source, path):
    speech = np.pad(read_audio(source, 60).at(RATE), (LEAD, 0))
    noise = np.random.default_rng(0).normal(0, 0.05 * speech.std(), len(speech))
    return write_audio(path, speech + noise.astype(np.float32), RATE)


def noise_share(path):
    audio, rate = soundfile.read(path)
    return np.std(audio[: LEAD * rate // RATE]) / np.std(audio)


def clone_and_speak(visit, recording):
    """Fine-tuning is stopped once it has drawn its losses, since the engine's own tests take it to its end."""
    page = visit.page
    visit.open("Clone a voice")
    visit.upload([recording])
    expect(visit.field("Transcript of kitchen.flac")).to_have_value(re.compile("kitchen door green"))
    visit.field("This is my voice").check()
    visit.field("Sentence to try").fill("This is me.")
    visit.press("Clone this voice")
    expect(page.locator(".loss")).to_have_count(3)
    visit.press("Stop")
    expect(page.locator("#clone-status")).to_contain_text("The zero-shot voice is kept")
    assert noise_share(visit.download("Cleaned")) < 0.3 * noise_share(visit.download("Reference"))
    visit.plays(visit.card("Zero-shot"))

    visit.press("Use on Compare")
    expect(visit.field("Voice")).to_have_value("My voice (yours)")
    visit.field("Text").fill("Hello.")
    visit.only("Stable-TTS", "PL-TTS")
    visit.press("Speak")
    expect(page.locator("#compare-cards dd", has_text="My voice")).to_have_count(2)


def edit(visit, recording):
    wanted = visit.field("What it should say")
    visit.open("Edit speech")
    visit.upload(recording)
    expect(wanted).to_have_value(re.compile("green"))
    wanted.fill(wanted.input_value().replace("green", "yellow"))
    visit.field("This is my voice").check()
    visit.press("Edit the recording")
    for title in ("Before", "After"):
        expect(visit.card(title).locator("mark")).to_have_count(1)
    before = soundfile.read(recording, dtype="int16")[0]
    after = soundfile.read(visit.download("After"), dtype="int16")[0]
    assert np.array_equal(after[:RATE], before[:RATE])
    assert np.array_equal(after[-RATE:], before[-RATE:])
    assert not np.array_equal(after, before)
