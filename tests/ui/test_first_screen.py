"""What a newcomer meets on Compare, and what leads from it."""

import re

from playwright.sync_api import expect

from studio.server.demos.sample import SAMPLE_CLONE


def test_the_card_that_follows_a_style_leads_and_plays_and_the_others_say_that_they_do_not(visit):
    visit.press("A giant")
    cards = visit.page.locator("#compare-cards")
    expect(cards.locator("img")).to_have_count(4)
    expect(cards.locator("h3")).to_have_text(["PL-TTS", "Stable-TTS", "GST-BERT-TTS", "E3-TTS"])
    expect(cards.locator("studio-player[autoplay]")).to_have_attribute("label", "PL-TTS")
    expect(cards.locator(".note")).to_have_text([re.compile("takes no style, so that is not used")] * 3)

    visit.press("A dialogue")
    expect(cards.locator("h2")).to_contain_text("Did you hear that?")
    expect(visit.field("Who speaks for Ben")).to_have_value("michael")
    expect(cards.locator("h3").first).to_have_text("PL-TTS")
    expect(visit.card("PL-TTS").locator(".said")).to_have_text(re.compile("^Did you hear that.*It's only", re.S))


def test_the_sliders_need_no_description(visit, engine):
    visit.field("Text").fill("Set by hand.")
    visit.press("Speak")
    expect(visit.page.locator("#compare-cards img")).to_have_count(4)
    visit.unfold("Set the style by hand")
    visit.field("Pitch, low to high").fill("0.5")
    expect(visit.field("Style, for")).to_have_value("pitch=0.5")
    expect(visit.card("PL-TTS").locator("dd[title='+0.50']")).to_have_text("high")
    assert visit.sounds_like("PL-TTS", engine.speak("Set by hand.", "pl-tts", style="pitch=0.5"))


def test_a_visitor_hears_the_sample_clone_and_each_caption_leads_to_its_page(server, browse):
    visit = browse(server.url)
    visit.press("A cloned voice")
    expect(visit.page.locator("#compare-cards dd", has_text=SAMPLE_CLONE)).to_have_count(4)
    visit.wait_until_idle()
    tabs = {"Stable-TTS": "Clone a voice", "GST-BERT-TTS": "Prosody", "E3-TTS": "Edit speech", "PL-TTS": "About"}
    for title, tab in tabs.items():
        visit.open("Compare")
        visit.card(title).get_by_role("button", name="→").click()
        expect(visit.page.get_by_role("tab", name=tab)).to_have_attribute("aria-selected", "true")
    expect(visit.page.locator("#paper-pl-tts")).to_be_in_viewport()
