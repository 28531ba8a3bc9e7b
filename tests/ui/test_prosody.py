import io
import threading
import time

import numpy as np
import soundfile
from playwright.sync_api import expect

from studio.audio.files import to_pcm16
from studio.models.gst_bert_tts.system import GSTBertTTS

TEXT = "We never see the BBC?"


def predict(visit, text):
    visit.open("Prosody")
    visit.field("Text").fill(text)
    visit.page.get_by_role("button", name="Predict").dblclick()


def ends_as(visit, take):
    """Changes are sent as they come, so other versions may be spoken on the way."""
    player = visit.card("Your version").locator("studio-player")
    deadline = time.monotonic() + 120

    def is_there():
        address = player.evaluate("player => new URL(player.getAttribute('src'), location).href")
        heard, _ = soundfile.read(io.BytesIO(visit.page.request.get(address).body()), dtype="int16")
        return np.array_equal(heard, to_pcm16(take.audio))

    while not is_there() and time.monotonic() < deadline:
        visit.page.wait_for_timeout(300)
    expect(visit.page.locator("#prosody-status button")).to_have_count(0)
    return is_there()


def test_a_word_picked_while_the_page_speaks_takes_every_key_press_and_a_new_voice(visit, studio, monkeypatch):
    release = threading.Event()
    say = GSTBertTTS.say_planned
    monkeypatch.setattr(GSTBertTTS, "say_planned", lambda *arguments: release.wait(120) and say(*arguments))
    predict(visit, TEXT)
    expect(visit.page.locator(".word .name")).to_have_text(["We", "never", "see", "the", "BBC?"])
    visit.press("never")
    expect(visit.page.locator(".sliders h3")).to_have_text("“never”")
    pitch = visit.page.locator("[data-change=semitones]")
    for press in range(6):
        pitch.press("ArrowRight")
        visit.page.wait_for_timeout(150 * press)  # some are sent apart, and the plot is redrawn between them
        if press == 2:
            release.set()
    assert ends_as(visit, studio.speak(studio.prosody(TEXT, "heart").edit(1, semitones=3)))
    expect(visit.page.locator("#prosody-cards img")).to_have_count(3)
    expect(visit.card("Your version").locator(".said")).to_have_text(TEXT)
    expect(pitch).to_have_value("3")
    expect(visit.page.locator(".track .line:not(.dots)")).to_have_count(3 * 3)
    visit.plays(visit.card("Variance adaptor"))

    visit.pick("Voice", "michael")
    expect(visit.card("Your version")).to_contain_text("michael")
    assert ends_as(visit, studio.speak(studio.prosody(TEXT, "michael").edit(1, semitones=3)))

    visit.press("BBC?")
    pitch.press("ArrowLeft")
    visit.press("Predict")
    plan = studio.prosody(TEXT, "michael").edit(1, semitones=3)
    assert ends_as(visit, studio.speak(plan.edit(4, -0.5).edit(5, -0.5).edit(6, -0.5)))
    expect(visit.page.locator(".word.changed .name")).to_have_text(["never", "BBC?"])
    visit.press("never")

    visit.page.reload()
    expect(visit.page.locator(".sliders h3")).to_have_text("“never”")
    expect(pitch).to_have_value("3")
    visit.press("see")
    expect(pitch).to_have_value("0")
    visit.press("Undo all changes")
    expect(visit.card("Your version")).to_contain_text("Pick a word")
    expect(pitch).to_be_focused()


def test_a_click_moves_a_japanese_accent_and_kana_corrects_a_reading(visit, studio):
    predict(visit, "雨が今日も降る。")
    expect(visit.page.locator("#prosody-cards img")).to_have_count(3)
    expect(visit.card("Dictionary")).to_contain_text("does not speak Japanese, so alpha speaks")
    for title in ("Dictionary", "Variance adaptor"):
        expect(visit.card(title)).not_to_contain_text("BERT")
    high = visit.page.locator("[data-word='0'] .high")
    expect(high).to_have_text(["ア"])
    visit.page.locator("[data-word='0'] [data-mora='1']").dblclick()
    expect(high).to_have_text(["メ", "ガ"])

    visit.press("今日も")
    reading = visit.field("Reading, in kana")
    expect(reading).to_have_value("キョーモ")
    reading.fill("today")
    reading.press("Enter")
    expect(visit.page.locator(".sliders :invalid")).to_have_count(1)
    reading.fill("こんにちも")
    reading.press("Enter")
    expect(visit.page.locator("[data-word='1'] [data-mora]")).to_have_text(list("コンニチモ"))
    plan = studio.prosody("雨が今日も降る。").edit(0, accent=0).edit(1, reading="こんにちも")
    assert ends_as(visit, studio.speak(plan))
    expect(visit.page.locator("#prosody-cards img")).to_have_count(4)
