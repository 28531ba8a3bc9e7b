import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect

from studio.audio.files import write_audio
from studio.audio.voice import Voice
from tests.fake_engine import HEARD
from tests.fake_takes import tone

NAME = "<b>Me"


def test_clips_become_a_voice_that_can_be_kept_and_used(visit, engine, tmp_path):
    page = visit.page
    status = page.locator("#clone-status")
    (tmp_path / "<i>broken.webm").write_text("not audio")
    visit.open("Clone a voice")
    visit.upload([write_audio(tmp_path / "kitchen.mp3", tone(4), 24_000), tmp_path / "<i>broken.webm"])
    expect(page.locator(".clip .problem")).to_contain_text("broken.webm is damaged")
    expect(page.locator(".clip .chip")).to_have_text(
        ["speech 4.0 s", "noise 30 dB below it", "clipping none", "bandwidth 12.0 kHz"]
    )
    transcript = visit.field("Transcript of kitchen.mp3")
    expect(transcript).to_have_value(HEARD)
    visit.press("Clone this voice")
    expect(status).to_contain_text("confirm that you may use this voice")

    visit.field("This is my voice").check()
    visit.field("Name").fill(NAME)
    transcript.fill("A corrected transcript.")
    visit.press("Clone this voice")
    expect(status).to_contain_text(f"“{NAME}” is among your voices")
    expect(page.locator(".loss figcaption")).to_have_text(["Diffusion loss 0.25", "Prior preservation loss 0.125"])
    visit.press("Try without prior preservation")
    expect(page.locator("#clone-cards img")).to_have_count(5)
    recorded = soundfile.read(visit.download("Reference"))[0]
    cleaned = soundfile.read(visit.download("Cleaned"))[0]
    assert cleaned == pytest.approx(recorded / 2, abs=1e-4)  # which is how the stand-in cleans
    for title in ("Reference", "Cleaned", "Zero-shot", "Fine-tuned", "Without prior preservation"):
        visit.plays(visit.card(title))
    voices = [step["voice"] for step in engine.steps("speak")]
    assert [(voice.steps, voice.prior_preservation) for voice in voices] == [(0, True), (4, True), (4, False)]

    page.reload()
    visit.open("Clone a voice")
    with page.expect_download() as download:
        visit.press("Download, with its clips")
    saved = tmp_path / download.value.suggested_filename
    download.value.save_as(saved)
    assert [clip.text for clip in Voice.load(saved).clips] == ["A corrected transcript."]
    page.once("dialog", lambda dialog: dialog.accept())
    visit.press("Delete")
    expect(page.locator("#voices")).to_contain_text("None yet")
    with page.expect_file_chooser() as chooser:
        visit.press("Load a voice file")
    chooser.value.set_files(saved)
    visit.press("Use on Compare")
    expect(visit.field("Voice")).to_have_value(f"{NAME} (yours)")
    visit.press("Speak")
    expect(visit.card("Stable-TTS").locator("dl").first).to_contain_text(NAME)


def test_a_recording_gives_way_to_the_sample_whose_zero_shot_voice_is_kept_on_stopping(visit, engine):
    page = visit.page
    visit.open("Clone a voice")
    expect(visit.field("Something to read aloud")).to_contain_text("yellow kite")
    visit.press("Record")
    expect(page.locator("time:visible").last).not_to_have_text("0:00")
    visit.press("Stop")
    expect(page.locator(".clip h3")).to_have_text("Recording 1")
    visit.press("Clone a noisy sample")
    expect(page.locator("#clone-status")).to_contain_text("Remove your own clips first")
    visit.press("Remove Recording 1")
    expect(page.locator(".clip")).to_have_count(0)
    expect(page.get_by_role("button", name="Record", exact=True)).to_be_visible()

    engine.hold("tune", after=1)
    visit.press("Clone a noisy sample")
    expect(page.locator(".loss")).to_have_count(2)
    visit.press("Stop")
    expect(page.locator("#clone-status")).to_contain_text("The zero-shot voice is kept")
    expect(visit.card("Fine-tuned")).to_contain_text("Not finished")
    visit.plays(visit.card("Zero-shot"))


def test_another_speaker_is_left_out_until_ticked_and_a_new_voice_starts_afresh(visit, engine, tmp_path):
    page = visit.page
    guest = 0.1 * np.sin(2 * np.pi * 400 * np.arange(4 * 24_000) / 24_000)
    visit.open("Clone a voice")
    visit.upload([write_audio(tmp_path / "talk.wav", np.concatenate([tone(4), guest, tone(4)]), 24_000)])
    note = page.locator("#clips .note")
    expect(note).to_contain_text("4.0 s of speech is left out: talk.wav at 4.0 to 8.0 s.")
    visit.plays(page.locator(".utterances li").nth(2))
    ticked = page.locator(".utterances label:has(:checked)")
    expect(ticked).to_have_text(["We", "painted", "door", "green."])
    visit.press("Only speaker 2")
    expect(ticked).to_have_text(["the", "kitchen"])
    page.get_by_role("checkbox", name="door").check()
    expect(note.last).to_contain_text("the voice is a blend")
    visit.press("Only speaker 1")
    expect(ticked).to_have_count(4)
    page.get_by_role("checkbox", name="door").uncheck()
    expect(note).to_contain_text("As you chose, 6.0 s")

    page.reload()
    visit.open("Clone a voice")
    expect(ticked).to_have_text(["We", "painted", "green."])
    visit.field("This is my voice").check()
    visit.press("Clone this voice")
    expect(page.locator("#clone-status")).to_contain_text("is among your voices")
    voice = engine.steps("speak")[-1]["voice"]
    assert (voice.seconds, voice.clips[0].text) == (6, "We painted green.")

    page.once("dialog", lambda dialog: dialog.accept())
    visit.press("Start a new voice")
    expect(page.locator(".clip, #clone-cards article, .loss")).to_have_count(0)
    expect(visit.field("This is my voice")).not_to_be_checked()
    expect(page.locator("#voices")).to_contain_text("As you chose, 6.0 s")
