import re
import time
from functools import wraps

import pytest
import soundfile
from playwright.sync_api import expect

from studio.audio.subtitles import subtitles
from studio.core.errors import StudioError

MARKUP = '<img src=x onerror="window.ran=1"> ${window.ran=1} {{7}}'


def test_the_button_gives_audio_on_every_card(visit, studio):
    visit.field("Text").fill("Every card should speak.")
    visit.pick("Voice", "puck")
    visit.field("Voice").click()
    visit.page.keyboard.press("Tab")
    expect(visit.field("Seed")).to_be_focused()
    expect(visit.page.get_by_role("option")).to_have_count(0)
    visit.page.keyboard.press("Tab")
    visit.page.keyboard.press("Tab")
    expect(visit.page.get_by_role("checkbox", name="Stable-TTS")).to_have_css("outline-width", "2px")
    visit.field("Seed").fill("7")
    visit.press("Speak")
    expect(visit.page.locator("#compare-cards img")).to_have_count(4)
    for name, system in studio.systems.items():
        visit.plays(visit.card(system.title))
        expect(visit.card(system.title)).to_contain_text(re.compile(r"Took\s*\d.*Voice\s*puck.*Used\s*text", re.S))
        assert visit.card(system.title).locator("path.pitch").get_attribute("d")
        assert visit.sounds_like(system.title, studio.speak("Every card should speak.", name, "puck", seed=7))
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
    expect(visit.card("PL-TTS").locator(".style")).to_contain_text(re.compile(r"Gender\s*male.*Speed\s*fast", re.S))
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

    visit.press("A whisper")
    visit.press("Undo: back to what I typed")
    expect(visit.field("Text")).to_have_value("Hello " + MARKUP)
    expect(visit.page.locator(":focus .examples").first).to_be_visible()


def test_a_phone_shows_a_failing_system_beside_the_others_and_keeps_them_after_bad_text(
    server, browse, studio, monkeypatch
):
    visit = browse(server.owner_url, phone=True)
    speak = studio.speak

    @wraps(speak)
    def failing(text, model, **options):
        if model == "stable-tts":
            raise StudioError("The checkpoint is damaged.")
        return speak(text, model, **options)

    monkeypatch.setattr(studio, "speak", failing)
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


def test_a_long_text_ends_as_the_whole_take_or_plays_while_it_is_spoken_until_stopped(visit, studio, monkeypatch):
    visit.only("Stable-TTS")
    visit.unfold("More examples")
    visit.press("A paragraph")
    expect(visit.card("Stable-TTS").locator(".said")).to_contain_text("ferries")
    whole = studio.speak(visit.field("Text").input_value(), voice="sarah")
    heard, _ = soundfile.read(visit.download("Stable-TTS"), dtype="float32")
    assert heard == pytest.approx(whole.audio, abs=1e-4)

    stream = studio.stream

    @wraps(stream)
    def unhurried(*arguments, **options):
        for piece in stream(*arguments, **options):
            yield piece
            time.sleep(0.5)

    monkeypatch.setattr(studio, "stream", unhurried)
    visit.field("Text").fill("Go on. " + "The tide came in and went out again. " * 500)
    visit.press("Speak")
    player = visit.card("Stable-TTS").locator("studio-player[growing]").element_handle()
    # The first sentence lasts about a second, so by then the player has moved on to a longer file.
    visit.page.wait_for_function("player => player.audio.currentTime > 2", arg=player)
    visit.press("Stop")
    expect(visit.page.locator("#compare-status")).to_have_text("Stopped.")
    expect(visit.card("Stable-TTS")).to_contain_text("This ends before the text does.")
    assert soundfile.info(visit.download("Stable-TTS")).duration > 2


def test_a_visitor_on_zero_gpu_gets_one_call_and_is_told_the_limit(server, browse, monkeypatch):
    calls = []
    run = server.app.host.run

    def counted(call):
        calls.append(call.job.name)
        return run(call)

    monkeypatch.setattr(server.app.host, "run", counted)
    monkeypatch.setattr(server.app, "zero_gpu", True)
    visit = browse(server.url)
    visit.only("Stable-TTS", "GST-BERT-TTS")
    visit.press("Speak")
    expect(visit.page.locator("#compare-cards img")).to_have_count(2)
    visit.plays(visit.card("GST-BERT-TTS"))
    assert calls == ["compare"]

    visit.field("Text").fill("Too long. " * 200)
    visit.press("Speak")
    expect(visit.page.locator("#compare-status")).to_contain_text(f"{server.app.limits.characters:,} characters")


def test_speed_and_pronunciations_wait_behind_a_card_whose_words_can_be_followed(visit, server, browse, studio):
    text = "Nike sold 12 shoes."
    card = visit.card("GST-BERT-TTS")
    visit.only("GST-BERT-TTS")
    expect(visit.page.get_by_text("Speed and pronunciation")).to_be_hidden()
    visit.field("Text").fill(text)
    visit.press("Speak")
    visit.unfold("Speed and pronunciation")
    visit.page.get_by_role("spinbutton", name="Speed").fill("0.5")
    visit.field("Pronunciations").fill("Nike = sneaker")
    visit.press("Speak with these")
    expect(card.locator(".said")).to_have_text("sneaker sold twelve shoes.", ignore_case=True)
    expect(visit.page.locator("#compare-recent li").first).to_contain_text("speed 0.5×")
    take = studio.speak(text, "gst-bert-tts", speed=0.5, lexicon={"Nike": "sneaker"})
    assert visit.sounds_like("GST-BERT-TTS", take)
    assert visit.download("GST-BERT-TTS", "VTT").read_text() == subtitles(take.words, ".vtt")

    clicked = """word => {
        const player = word.closest("studio-player");
        word.click();
        player.pause();
        return [player.audio.currentTime, player.querySelector(".now").textContent];
    }"""
    assert card.get_by_text("twelve").evaluate(clicked) == [pytest.approx(take.words[2].start, abs=0.01), "twelve"]
    noting = """said => {
        const note = () => (window.lit = [...(window.lit ?? []), said.querySelector(".now")?.textContent]);
        new MutationObserver(note).observe(said, { subtree: true, attributeFilter: ["class"] });
    }"""
    card.locator(".said").evaluate(noting)
    card.get_by_role("button", name="Play").click()
    visit.page.wait_for_function("window.lit?.includes('shoes.')")

    later = browse(server.owner_url)
    later.only("GST-BERT-TTS")
    later.press("Speak")
    later.unfold("Speed and pronunciation")
    expect(later.field("Pronunciations")).to_have_value("Nike = sneaker")
    later.field("Pronunciations").fill("")
    later.field("Text").fill(text)
    later.press("Speak")
    expect(later.card("GST-BERT-TTS").locator(".said")).to_contain_text("Nike")


def test_sliders_start_from_what_was_understood_and_speak_that_card_again(visit, studio):
    visit.only("PL-TTS", "GST-BERT-TTS")
    visit.field("Text").fill("Set by hand.")
    visit.field("Style, for").fill("A man speaking slowly.")
    visit.press("Speak")
    expect(visit.page.locator("#compare-cards img")).to_have_count(2)
    expect(visit.card("PL-TTS").locator(".style .bar")).to_have_count(6)
    other = visit.card("GST-BERT-TTS").locator("studio-player").get_attribute("take")
    visit.unfold("Set the style by hand")
    understood = studio.speak("Set by hand.", "pl-tts", style="A man speaking slowly.").style
    assert float(visit.field("Speed, slow to fast").input_value()) == pytest.approx(
        understood["speed"].amount, abs=0.03
    )

    size = visit.field("Size, small to big")
    size.fill("0.5")
    for _ in range(4):
        visit.page.keyboard.press("ArrowRight")
    expect(visit.field("Style, for")).to_have_value("A man speaking slowly., size=0.7")
    expect(visit.card("PL-TTS").locator("dd[title='+0.70']")).to_have_text("big")
    expect(size).to_be_focused()
    assert visit.sounds_like("PL-TTS", studio.speak("Set by hand.", "pl-tts", style="A man speaking slowly., size=0.7"))
    assert visit.card("GST-BERT-TTS").locator("studio-player").get_attribute("take") == other
    visit.press("Back to the description")
    expect(visit.field("Style, for")).to_have_value("A man speaking slowly.")


def test_japanese_gets_three_predictors_a_gloss_and_calm_cards(visit):
    visit.press("Japanese: rain or candy")
    cards = visit.page.locator("#compare-cards")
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
