import re

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect

from studio.audio.files import write_audio
from studio.audio.voice import Voice

SENTENCE = "The morning train was late again, so we walked along the river and talked about the summer."
NAME = "<b>Me"
LEAD = 8_000  # samples of noise alone


@pytest.fixture
def clips(studio, tmp_path):
    (tmp_path / "<i>broken.webm").write_text("not audio")
    speech = np.pad(studio.speak(SENTENCE, voice="george").audio, (LEAD, 0))
    noisy = speech + np.random.default_rng(0).normal(0, 0.1 * speech.std(), len(speech)).astype(np.float32)
    return [write_audio(tmp_path / "kitchen.mp3", noisy, 24_000), tmp_path / "<i>broken.webm"]


@pytest.fixture
def tuning_steps(studio, monkeypatch):
    """Sets how long the page's fine-tuning lasts."""
    adapt = studio.adapt
    chosen = {}

    def shortened(clips, steps=None, prior_preservation=True, name="", progress=None):
        steps = chosen["steps"] if steps is None else steps
        return adapt(clips, steps=steps, prior_preservation=prior_preservation, name=name, progress=progress)

    monkeypatch.setattr(studio, "adapt", shortened)
    return lambda steps: chosen.update(steps=steps)


def test_clips_become_a_voice_that_can_be_kept_and_used(visit, clips, tuning_steps):
    page = visit.page
    status = visit.page.locator("#clone-status")
    visit.open("Clone a voice")
    visit.upload(clips)
    expect(page.locator(".clip .problem")).to_contain_text(re.compile("broken.webm is damaged"))
    expect(page.locator(".clip").first).to_contain_text(re.compile("speech.*noise.*clipping.*bandwidth", re.S))
    transcript = visit.field("Transcript of kitchen.mp3")
    expect(transcript).to_have_value(re.compile("river"))
    visit.press("Clone this voice")
    expect(status).to_contain_text("confirm that you may use this voice")

    tuning_steps(3)
    visit.field("This is my voice").check()
    visit.field("Name").fill(NAME)
    transcript.fill(SENTENCE.replace("summer", "winter"))
    visit.press("Clone this voice")
    expect(status).to_contain_text(f"“{NAME}” is among your voices")
    expect(page.locator(".loss")).to_have_count(3)
    visit.press("Try without prior preservation")
    expect(page.locator("#clone-cards img")).to_have_count(5)
    noisy, cleaned = (soundfile.read(visit.download(title))[0] for title in ("Reference", "Cleaned"))
    assert np.std(cleaned[:LEAD]) / np.std(cleaned) < 0.3 * np.std(noisy[:LEAD]) / np.std(noisy)
    for title in ("Reference", "Cleaned", "Zero-shot", "Fine-tuned", "Without prior preservation"):
        visit.plays(visit.card(title))

    page.reload()
    visit.open("Clone a voice")
    with page.expect_download() as download:
        visit.press("Download, with its clips")
    saved = clips[0].with_name(download.value.suggested_filename)
    download.value.save_as(saved)
    assert "winter" in Voice.load(saved).clips[-1].text
    page.once("dialog", lambda dialog: dialog.accept())
    visit.press("Delete")
    expect(page.locator("#voices")).to_contain_text("None yet")
    with page.expect_file_chooser() as chooser:
        visit.press("Load a voice file")
    chooser.value.set_files(saved)
    visit.press("Use on Compare")
    expect(visit.field("Voice")).to_have_value(f"{NAME} (yours)")
    visit.only("Stable-TTS", "PL-TTS")
    visit.press("Speak")
    expect(visit.card("Stable-TTS").locator("dl").first).to_contain_text(NAME)
    expect(visit.card("PL-TTS").locator("dl").first).to_contain_text(NAME)


def test_a_recording_gives_way_to_the_sample_whose_zero_shot_voice_is_kept_on_stopping(visit, tuning_steps):
    visit.open("Clone a voice")
    expect(visit.field("Something to read aloud")).to_contain_text("yellow kite")
    visit.press("Record")
    expect(visit.page.locator("time:visible").last).not_to_have_text("0:00")
    visit.press("Stop")
    expect(visit.page.locator(".clip .problem")).to_contain_text("Recording 1")  # the fake microphone only beeps
    visit.press("Clone a noisy sample")
    expect(visit.page.locator("#clone-status")).to_contain_text("Remove your own clips first")
    visit.press("Remove Recording 1")
    expect(visit.page.locator(".clip")).to_have_count(0)
    expect(visit.page.get_by_role("button", name="Record", exact=True)).to_be_visible()

    tuning_steps(400)
    visit.press("Clone a noisy sample")
    expect(visit.page.locator(".loss")).to_have_count(3)
    visit.press("Stop")
    expect(visit.page.locator("#clone-status")).to_contain_text("The zero-shot voice is kept")
    expect(visit.card("Fine-tuned")).to_contain_text("Not finished")
    visit.plays(visit.card("Zero-shot"))
