import re

import pytest
import soundfile
from playwright.sync_api import expect

from studio.audio.subtitles import subtitles
from studio.core.errors import StudioError

MARKUP = '<img src=x onerror="window.ran=1"> ${window.ran=1} {{7}}'


def test_the_button_gives_audio_on_every_card(visit, engine):
    visit.field("Text").fill("Every card should speak.")
    visit.pick("Voice", "puck")
    visit.field("Voice").click()
    visit.page.keyboard.press("Tab")
    expect(visit.page.get_by_role("button", name="Speak", exact=True)).to_be_focused()
    expect(visit.page.get_by_role("option")).to_have_count(0)
    visit.open_form("More settings")
    visit.page.keyboard.press("Tab")
    expect(visit.page.get_by_role("checkbox", name="Stable-TTS")).to_have_css("outline-width", "2px")
    visit.field("Seed").fill("7")
    visit.press("Speak")
    expect(visit.page.locator("#compare-cards img")).to_have_count(4)
    for name, system in engine.systems.items():
        visit.plays(visit.card(system.title))
        expect(visit.card(system.title)).to_contain_text(
            re.compile(r"Voice\s*puck.*Seed\s*7\s*Took\s*\d.*Used\s*text", re.S)
        )
        assert visit.card(system.title).locator("path.pitch").get_attribute("d")
        assert visit.sounds_like(system.title, engine.speak("Every card should speak.", name, "puck", seed=7))
        link = visit.card(system.title).get_by_role("link", name="Download").get_attribute("href")
        assert re.search(f"/{name}-puck-every-card-should-speak-[0-9a-f]{{6}}.wav$", link)
    players = visit.page.locator("#compare-cards studio-player")
    assert len({player.get_attribute("axis") for player in players.all()}) == 1

    player = players.first.element_handle()
    player.evaluate("player => { player.audio.loop = true; }")
    visit.plays(visit.card("Stable-TTS"))
    visit.open("Prosody")
    visit.page.wait_for_function("player => player.audio.paused", arg=player)


def test_an_example_runs_in_one_click_and_can_be_replayed_later(visit):
    visit.only("PL-TTS")
    visit.unfold("More examples")
    visit.press("Running late")
    expect(visit.card("PL-TTS").locator(".style")).to_contain_text(re.compile(r"Speed\s*fast.*Volume\s*loud", re.S))
    expect(visit.field("Text")).to_have_value(re.compile("Grab your coat"))
    expect(visit.page.locator("#compare-cards article")).to_have_count(1)

    visit.field("Text").fill("Hello " + MARKUP)
    visit.field("Style, for").fill("<i>Calm</i>")
    visit.press("Speak")
    recent = visit.page.locator("#compare-recent li")
    expect(recent).to_have_count(2)
    expect(recent.first.locator("p")).to_contain_text([MARKUP, "<i>Calm</i>"])
    expect(visit.page.locator("#compare-cards h2")).to_have_text("Hello " + MARKUP)
    assert visit.page.evaluate("window.ran") is None

    visit.plays(recent.last)
    recent.last.get_by_role("button", name="Show cards").click()
    expect(visit.page.locator("#compare-cards h2")).to_contain_text("Grab your coat")

    visit.press("A giant")
    visit.press("Undo: back to what I typed")
    expect(visit.field("Text")).to_have_value("Hello " + MARKUP)
    expect(visit.page.locator(":focus .examples").first).to_be_visible()


def test_a_phone_shows_a_failing_system_beside_the_others_and_keeps_them_after_bad_text(server, browse, engine):
    visit = browse(server.owner_url, phone=True)
    engine.fail("speak", StudioError("The checkpoint is damaged."), model="stable-tts")
    visit.only("Stable-TTS", "GST-BERT-TTS")
    visit.press("Speak")
    expect(visit.card("Stable-TTS")).to_contain_text("The checkpoint is damaged.")
    expect(visit.card("Stable-TTS")).to_be_in_viewport()
    expect(visit.page.locator("#compare-recent li")).to_have_count(1)

    visit.field("Text").fill("")
    visit.page.evaluate("scrollTo(0, 0)")
    visit.press("Speak")
    expect(visit.page.locator("#compare-status").get_by_text("The text is empty")).to_be_in_viewport(ratio=1)
    visit.plays(visit.card("GST-BERT-TTS"))


def test_a_long_text_ends_as_the_whole_take_or_plays_while_it_is_spoken_until_stopped(visit, engine):
    visit.only("Stable-TTS")
    visit.unfold("More examples")
    visit.press("A paragraph")
    expect(visit.card("Stable-TTS").locator(".said")).to_contain_text("ferries")
    assert visit.sounds_like("Stable-TTS", engine.speak(visit.field("Text").input_value(), voice="sarah"))

    second_sentence = engine.hold("speak", after=1)
    engine.hold("speak", after=2)
    visit.field("Text").fill("Go on. " + "The tide came in. " * 20)
    visit.press("Speak")
    player = visit.card("Stable-TTS").locator("studio-player[growing]").element_handle()
    visit.page.wait_for_function("player => player.waiting", arg=player)
    second_sentence.release()
    visit.page.wait_for_function("player => player.audio.currentTime > 0.7", arg=player)  # the first lasts 0.6 s
    visit.press("Stop")
    expect(visit.page.locator("#compare-status")).to_have_text("Stopped.")
    expect(visit.card("Stable-TTS")).to_contain_text("This ends before the text does.")
    assert soundfile.info(visit.download("Stable-TTS")).duration == pytest.approx(0.6 + 1.0)


def test_a_visitor_on_zero_gpu_gets_one_call_and_is_told_the_limit(server, browse, monkeypatch):
    calls = []
    run = server.app.host.run

    def counted(call):
        calls.append(call.job.name)
        return run(call)

    monkeypatch.setattr(server.app.host, "run", counted)
    monkeypatch.setattr(server.app, "zero_gpu", True)
    visit = browse(server.url)
    visit.press("Speak")
    expect(visit.page.locator("#compare-cards img")).to_have_count(4)
    visit.plays(visit.card("GST-BERT-TTS"))
    assert calls == ["compare"]

    visit.field("Text").fill("Too long. " * 200)
    visit.press("Speak")
    expect(visit.page.locator("#compare-status")).to_contain_text(f"{server.app.limits.characters:,} characters")


def test_speed_and_pronunciations_wait_behind_a_card_whose_words_can_be_followed(visit, server, browse, engine):
    text = "Nike sold 12 shoes."
    card = visit.card("GST-BERT-TTS")
    visit.only("GST-BERT-TTS")
    visit.field("Text").fill(text)
    visit.press("Speak")
    visit.page.get_by_role("spinbutton", name="Speed").fill("0.5")
    visit.field("Pronunciations").fill("Nike = sneaker")
    visit.press("Speak with these")
    expect(card).to_contain_text("text, voice, speed")
    expect(card.locator(".said")).to_have_text(text)
    expect(visit.page.locator("#compare-recent li").first).to_contain_text("speed 0.5×")
    take = engine.speak(text, "gst-bert-tts", speed=0.5, lexicon={"Nike": "sneaker"})
    assert visit.sounds_like("GST-BERT-TTS", take)
    expect(card.get_by_text("Took")).to_be_hidden()
    visit.unfold("Details")
    assert visit.download("GST-BERT-TTS", "VTT").read_text() == subtitles(take.typed, ".vtt")

    clicked = """word => {
        const player = word.closest("studio-player");
        word.click();
        player.pause();
        return [player.audio.currentTime, player.querySelector(".now").textContent];
    }"""
    assert card.get_by_text("12", exact=True).evaluate(clicked) == [pytest.approx(0.8, abs=0.01), "12"]
    noting = """said => {
        const note = () => (window.lit = [...(window.lit ?? []), said.querySelector(".now")?.textContent]);
        new MutationObserver(note).observe(said, { subtree: true, attributeFilter: ["class"] });
    }"""
    card.locator(".said").evaluate(noting)
    card.get_by_role("button", name="Play").click()
    visit.page.wait_for_function("window.lit?.includes('shoes.')")

    later = browse(server.owner_url)
    later.press("Speak")
    later.open_form("More settings")
    expect(later.field("Pronunciations")).to_have_value("Nike = sneaker")
    later.field("Pronunciations").fill("")
    later.field("Text").fill(text)
    later.press("Speak")
    expect(later.card("GST-BERT-TTS").locator(".said")).to_have_text(text)
    assert later.sounds_like("GST-BERT-TTS", engine.speak(text, "gst-bert-tts"))


def test_sliders_start_from_what_was_understood_and_speak_that_card_again(visit, engine):
    visit.field("Text").fill("Set by hand.")
    visit.field("Style, for").fill("A man speaking slowly.")
    visit.press("Speak")
    expect(visit.page.locator("#compare-cards img")).to_have_count(4)
    expect(visit.card("PL-TTS").locator(".style")).to_contain_text(re.compile(r"Gender\s*male"))
    expect(visit.card("PL-TTS").locator(".style .bar")).to_have_count(6)
    other = visit.card("GST-BERT-TTS").locator("studio-player").get_attribute("take")
    visit.unfold("Set the style by hand")
    expect(visit.field("Speed, slow to fast")).to_have_value("-0.8")

    size = visit.field("Size, small to big")
    size.fill("0.5")
    for _ in range(4):
        visit.page.keyboard.press("ArrowRight")
    expect(visit.field("Style, for")).to_have_value("A man speaking slowly., size=0.7")
    expect(visit.card("PL-TTS").locator("dd[title='+0.70']")).to_have_text("big")
    expect(size).to_be_focused()
    assert visit.sounds_like("PL-TTS", engine.speak("Set by hand.", "pl-tts", style="A man speaking slowly., size=0.7"))
    assert visit.card("GST-BERT-TTS").locator("studio-player").get_attribute("take") == other
    visit.press("Back to the description")
    expect(visit.field("Style, for")).to_have_value("A man speaking slowly.")


def test_japanese_gets_three_predictors_a_gloss_and_calm_cards(visit):
    visit.unfold("More examples")
    visit.press("Rain or candy")
    cards = visit.page.locator("#compare-cards")
    expect(cards.locator("h3")).to_have_text([re.compile("^GST")] * 3 + ["Stable-TTS", "PL-TTS", "E3-TTS"])
    expect(cards.locator("img")).to_have_count(3)
    expect(cards.locator("dd", has_text="from ")).to_have_text(
        ["from the dictionary's accents", "from BERT", "from the variance adaptor"]
    )
    expect(cards.locator(".placeholder")).to_have_text([re.compile("does not speak Japanese")] * 3)
    expect(cards.locator(".problem")).to_have_count(0)
    expect(cards).to_contain_text("I like rain. I like candy.")
    expect(visit.field("Voice")).to_have_value("alpha (female, Japanese)")

    visit.pick("Voice", "puck")  # who speaks no Japanese, so Recent takes names the man who stood in
    visit.press("Speak")
    expect(visit.page.locator("#compare-recent li .muted")).to_have_text(["kumo · seed 0", "alpha · seed 0"])
