import re

from playwright.sync_api import expect


def test_every_page_fits_a_phone_and_about_names_its_sources(server, browse, engine):
    visit = browse(server.owner_url, phone=True)
    page = visit.page
    page.set_viewport_size({"width": 360, "height": 740})
    for tab in ("Compare", "Clone a voice", "Prosody", "Edit speech", "Vocoder", "Listening tests", "Usage", "About"):
        visit.open(tab)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, tab
    expect(page.locator("#pretrained")).to_contain_text(engine.pretrained()["style"])
    expect(page.locator("#pretrained")).to_contain_text("BERT, for reading Japanese")
    expect(page.locator("#scoreboard table").first).to_contain_text("Stable-TTS")
    page.keyboard.press("Tab")
    expect(page.locator("#scoreboard table").first).to_have_attribute("tabindex", "0")
    papers = page.locator(".system a").evaluate_all("links => links.map(link => link.href)")
    assert len(set(papers)) == 5
    assert all(re.search(r"/abs/[\d.]+$|_interspeech\.html$", link) for link in papers)
