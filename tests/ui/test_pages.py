import re
import threading
from functools import wraps

import numpy as np
import soundfile
from playwright.sync_api import expect

from studio.audio.files import resample, write_audio


def test_editing_marks_the_span_and_keeps_the_rest(visit, studio, tmp_path):
    spoken = studio.speak("We painted the kitchen door green last week.")
    path = write_audio(tmp_path / "memo.flac", resample(spoken.audio, spoken.sample_rate, 44_100), 44_100)
    visit.open("Edit speech")
    wanted = visit.field("What it should say")
    visit.press("Edit a sample")
    expect(visit.page.locator(".changes ins")).to_have_text(["yellow", "Sunday"])
    expect(visit.page.get_by_role("button", name=re.compile("^After.*yellow"))).to_be_visible()
    (tmp_path / "broken.wav").write_text("not audio")
    visit.upload(tmp_path / "broken.wav")
    expect(visit.page.locator("#edit-status")).to_contain_text("broken.wav")
    expect(visit.card("After")).to_have_count(0)
    expect(wanted).to_have_value("")
    visit.upload(path)
    expect(wanted).to_have_value(re.compile("green"))
    visit.field("What it says").fill(wanted.input_value().replace("week", "weak"))  # a correction, not an edit
    wanted.fill(wanted.input_value().replace("green", "yellow").replace("kitchen", "Kitchen"))
    visit.press("Edit the recording")
    expect(visit.page.locator("#edit-status")).to_contain_text("confirm that you may use this voice")
    visit.field("This is my voice").check()
    visit.press("Edit the recording")
    expect(visit.page.locator(".changes ins")).to_have_text("yellow")
    expect(wanted).to_have_value(re.compile("weak"))
    for title in ("Before", "After"):
        expect(visit.card(title).locator("mark")).to_have_count(1)
    after, rate = soundfile.read(visit.download("After"), dtype="int16")
    assert np.array_equal(after[: rate // 2], soundfile.read(path, dtype="int16")[0][: rate // 2])


def test_the_vocoder_rebuilds_a_take_beside_wavefit(visit, studio, tmp_path, monkeypatch):
    trace = studio.trace
    go = threading.Event()

    @wraps(trace)
    def wavefit_waits(clip, **options):
        assert options["vocoder"] != "wavefit" or go.wait(120)
        return trace(clip, **options)

    monkeypatch.setattr(studio, "trace", wavefit_waits)
    visit.only("Stable-TTS")
    visit.field("Text").fill("Rebuild this take.")
    visit.press("Speak")
    expect(visit.page.locator("#compare-cards img")).to_have_count(1)
    visit.open("Vocoder")
    visit.press("Stable-TTS, heart: Rebuild this take.")
    visit.press("Rebuild")
    titles = visit.page.locator("#vocoder-steps h3")
    expect(titles.nth(2)).to_have_text("WaveTrainerFit, iteration 1")
    go.set()
    expect(titles.nth(3)).to_have_text("WaveFit, iteration 1")
    expect(titles.nth(2)).to_have_text("WaveTrainerFit, iteration 1")  # it has not moved
    for title in ("WaveTrainerFit, start", "WaveTrainerFit, iteration 2", "WaveFit, iteration 2"):
        expect(visit.card(title)).to_contain_text(re.compile(r"Error \d+\.\d\d dB"))
        expect(visit.card(title).locator("img")).to_be_visible()
        visit.plays(visit.card(title))
    expect(visit.card("Original")).to_contain_text("Rebuild this take.")
    expect(visit.card("Learned prior").locator("img")).to_be_visible()
    visit.page.locator("#vocoder-steps").get_by_role("button", name="Play all").click()
    first = visit.card("WaveTrainerFit, iteration 1").locator("studio-player")
    in_line = first.evaluate("player => player.line.map(next => next.getAttribute('label'))")
    assert "WaveFit, iteration 1" in in_line and not any("start" in label for label in in_line)
    visit.press("WaveTrainerFit, from SSL features: Stable-TTS, heart: Rebuild this take.")
    expect(visit.card("Original")).to_contain_text("WaveTrainerFit, from SSL features")

    (tmp_path / "broken.wav").write_text("not audio")
    visit.upload(tmp_path / "broken.wav")
    expect(visit.page.locator("#vocoder-status .problem")).to_contain_text("broken.wav")
    expect(visit.page.get_by_role("article")).to_have_count(0)


def test_every_page_fits_a_phone_and_about_names_its_sources(server, browse, studio):
    visit = browse(server.owner_url, phone=True)
    visit.page.set_viewport_size({"width": 360, "height": 740})
    for tab in ("Compare", "Clone a voice", "Prosody", "Edit speech", "Vocoder", "Listening tests", "Usage", "About"):
        visit.open(tab)
        assert visit.page.evaluate("document.documentElement.scrollWidth") <= 360, tab
    expect(visit.page.locator("#pretrained")).to_contain_text(studio.pretrained()["style"])
    expect(visit.page.locator("#pretrained")).to_contain_text("BERT, for reading Japanese")
    expect(visit.page.locator("#scoreboard table").first).to_contain_text("Stable-TTS")
    visit.page.keyboard.press("Tab")
    expect(visit.page.locator("#scoreboard table").first).to_have_attribute("tabindex", "0")
    papers = visit.page.locator(".system a").evaluate_all("links => links.map(link => link.href)")
    assert len(set(papers)) == 5 and all(re.search(r"/abs/[\d.]+$|_interspeech\.html$", link) for link in papers)
