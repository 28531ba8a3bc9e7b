import re

from playwright.sync_api import expect

from studio.systems.declarations import DECLARATIONS, Declaration
from studio.ui.pages.papers.page import paper_panel, tagline

# Where frame.css relies on the class names in Gradio's markup.
GRADIOS_MARKUP = (
    ".gradio-container .app",
    ".gradio-container footer .divider",
    "#pages [role=tabpanel] > .column",
    ".sheet .column",
    ".sheet .form .block",
    ".form > .inline",
    "#pages [role=tab][data-tab-id=about]",
    ".upload > button .wrap .icon-wrap",
    ".block.view .html-container",
    "#scoreboard .label-wrap span",
)


def test_a_new_model_gets_a_panel_from_its_declaration_alone(chromium, engine, monkeypatch):
    assert tagline() == "Four speech systems and a vocoder, from five papers"
    hum = Declaration("hum-tts", 5, "Hum-TTS", "Doe et al., 2027", "It hums <any> text", "system:HumTTS")
    monkeypatch.setitem(DECLARATIONS, hum.name, hum)
    assert tagline() == "Five speech systems and a vocoder, from six papers"
    with chromium.new_page() as page:
        page.set_content(paper_panel("stable-tts", engine.systems) + paper_panel(hum.name, engine.systems))
        panels = page.get_by_role("article")
        expect(panels.last).to_contain_text("Doe et al., 2027. It hums <any> text.")
        expect(panels.first).to_contain_text("via Prosody Prompting. Han et al., ICASSP 2025. Takes who is speaking")


def test_every_page_fits_a_phone_and_about_names_its_sources(server, browse, engine):
    visit = browse(server.owner_url, phone=True)
    page = visit.page
    page.set_viewport_size({"width": 360, "height": 740})
    tabs = ("Compare", "Clone a voice", "Prosody", "Edit speech", "Vocoder", "Listening tests", "Usage")
    for tab in (*tabs, "About the papers"):
        visit.open(tab)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, tab
    expect(page.locator("#pretrained")).to_contain_text(engine.pretrained()["style"])
    expect(page.locator("#pretrained")).to_contain_text("BERT, for reading Japanese")
    expect(page.locator("#scoreboard table").first).to_contain_text("Stable-TTS")
    page.keyboard.press("Tab")
    expect(page.locator("#scoreboard table").first).to_have_attribute("tabindex", "0")
    assert [selector for selector in GRADIOS_MARKUP if not page.locator(selector).count()] == []
    papers = page.locator(".system a").evaluate_all("links => links.map(link => link.href)")
    assert len(set(papers)) == 5
    assert all(re.search(r"/abs/[\d.]+$|_interspeech\.html$", link) for link in papers)
