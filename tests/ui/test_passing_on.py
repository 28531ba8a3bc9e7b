from dataclasses import replace

import pytest
import soundfile
from playwright.sync_api import expect

from studio.core.errors import StudioError
from studio.ui.pages.compare.links import Link
from tests.fake_engine import HEARD

TEXT = 'Anna: Nike & 100% #1 <img src=x onerror="window.ran=1"> ${window.ran=1}\nThe end.'


def test_a_link_gives_a_visitor_the_same_sound_and_a_card_gives_an_mp3(server, browse, engine):
    sender = browse(server.url)
    sender.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    sender.only("PL-TTS")
    sender.field("Text").fill(TEXT)
    sender.field("Who speaks for Anna").select_option("emma")
    sender.field("Style, for").fill("slow")
    sender.pick("Voice", "puck")
    sender.field("Seed").fill("7")
    sender.press("Speak")
    sender.field("Speed").fill("1.5")
    sender.field("Pronunciations").fill("Nike = nigh-kee\nPrivate = hush")
    sender.press("Speak with these")
    expect(sender.card("PL-TTS")).to_contain_text("speed")
    sender.wait_until_idle()
    sender.press("Copy a link")
    expect(sender.page.locator("[data-copied]")).to_have_count(1)
    link = sender.page.evaluate("navigator.clipboard.readText()")
    assert link.startswith(f"{server.url}#") and "hush" not in link

    receiver = browse(link)
    expect(receiver.page.locator("#compare-cards img")).to_have_count(1)
    take = engine.speak(
        TEXT, "pl-tts", "puck", "slow", 7, speed=1.5, cast={"Anna": "emma"}, lexicon={"Nike": "nigh-kee"}
    )
    assert receiver.sounds_like("PL-TTS", take)
    assert soundfile.info(receiver.download("PL-TTS", "MP3")).duration == pytest.approx(take.seconds, abs=0.1)
    expect(receiver.field("Text")).to_have_value(TEXT)
    receiver.open_form("More settings")
    expect(receiver.field("Seed")).to_have_value("7")
    expect(receiver.field("Who speaks for Anna")).to_have_value("emma")
    assert receiver.page.evaluate("window.ran") is None and receiver.page.url == server.url

    receiver.field("Text").fill("My own words.")
    receiver.page.goto(Link(text="Theirs.", voice="Unshown", systems=["pl-tts"]).url(server.url.rstrip("/")))
    expect(receiver.page.locator("#compare-status")).to_contain_text("'Unshown' is not offered here")
    expect(receiver.field("Text")).to_have_value("Theirs.")
    receiver.press("Undo: back to what I typed")
    expect(receiver.field("Text")).to_have_value("My own words.")


def test_a_link_holds_any_text_and_is_refused_if_it_was_cut_short():
    link = Link(text="雨 %41 \ud83d", systems=["pl-tts"])
    fragment = link.url("").partition("#")[2]
    assert Link.parse(fragment) == link
    with pytest.raises(StudioError, match="cut short"):
        Link.parse(fragment[:-4])


def test_the_owner_shows_a_voice_which_a_link_can_then_name(server, visit, browse, engine):
    replace(engine.adapt([engine.speak(HEARD * 3)]), name="Me").save(server.app.home / "voices/me.safetensors")
    visit.open("Clone a voice")
    visit.page.once("dialog", lambda dialog: dialog.accept())
    visit.press("Show to visitors")
    take_back = visit.page.get_by_role("button", name="Take back from visitors")
    expect(take_back).to_be_visible()
    link = Link(text="Hello there, visitor.", voice="Me", systems=["stable-tts"]).url(server.url.rstrip("/"))
    visitor = browse(link)
    expect(visitor.card("Stable-TTS")).to_contain_text("carries a watermark")
    expect(visitor.field("Voice")).to_have_value("Me (cloned by the owner)")

    take_back.click()
    expect(take_back).to_have_count(0)
    visitor.press("Speak")
    expect(visitor.page.locator("#compare-status")).to_contain_text("no voice called 'Me'")
