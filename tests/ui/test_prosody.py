import io
from urllib.parse import urljoin

import numpy as np
import soundfile
from playwright.sync_api import expect

from studio.audio.files import to_pcm16

TEXT = "We never see the BBC?"


def predict(visit, text):
    visit.open("Prosody")
    visit.field("Text").fill(text)
    visit.page.get_by_role("button", name="Predict").dblclick()


def expect_your_version(visit, take):
    """Changes are sent as they come, so other versions may be spoken on the way."""
    player = visit.card("Your version").locator("studio-player")
    while True:
        address = player.get_attribute("src")
        file = visit.page.request.get(urljoin(visit.page.url, address)).body()
        heard, _ = soundfile.read(io.BytesIO(file), dtype="int16")
        if np.array_equal(heard, to_pcm16(take.audio)):
            break
        expect(player).not_to_have_attribute("src", address)
    visit.wait_until_idle()


def test_a_word_picked_while_the_page_speaks_takes_every_key_press_and_a_new_voice(visit, engine):
    speech = engine.hold("speak")
    predict(visit, TEXT)
    expect(visit.page.locator(".word .name")).to_have_text(["We", "never", "see", "the", "BBC?"])
    visit.press("never")
    expect(visit.page.locator(".sliders h3")).to_have_text("“never”")
    pitch = visit.page.locator("[data-change=semitones]")
    for _ in range(3):
        pitch.press("ArrowRight")
    expect(visit.page.locator("#prosody-score .legend")).to_contain_text("Your version")  # the plot has been redrawn
    pitch.press("ArrowRight")
    speech.release()
    expect(visit.card("Your version").locator("studio-player")).to_be_visible()
    for _ in range(2):
        pitch.press("ArrowRight")
    expect_your_version(visit, engine.speak(engine.prosody(TEXT, "heart").edit(1, semitones=3)))
    expect(visit.page.locator("#prosody-cards img")).to_have_count(3)
    expect(visit.card("Your version").locator(".said")).to_have_text(TEXT)
    expect(pitch).to_have_value("3")
    expect(visit.page.locator(".track .line:not(.dots)")).to_have_count(3 * 3)
    visit.plays(visit.card("Variance adaptor"))

    visit.pick("Voice", "michael")
    expect(visit.card("Your version")).to_contain_text("michael")
    expect_your_version(visit, engine.speak(engine.prosody(TEXT, "michael").edit(1, semitones=3)))

    visit.press("BBC?")
    pitch.press("ArrowLeft")
    visit.press("Predict")
    plan = engine.prosody(TEXT, "michael").edit(1, semitones=3)
    expect_your_version(visit, engine.speak(plan.edit(4, -0.5).edit(5, -0.5).edit(6, -0.5)))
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


def test_a_click_moves_a_japanese_accent_and_kana_corrects_a_reading(visit, engine):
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
    plan = engine.prosody("雨が今日も降る。").edit(0, accent=0).edit(1, reading="こんにちも")
    expect_your_version(visit, engine.speak(plan))
    expect(visit.page.locator("#prosody-cards img")).to_have_count(4)
