"""What the host's settings change on the pages, and what a visitor sees of the queue."""

import re
from dataclasses import replace

from playwright.sync_api import expect

from tests.fake_engine import TUNING_STEPS


def test_visitors_get_the_open_pages_and_the_owner_sees_their_use(serve, engine, browse):
    server = serve(engine, pages=("vocoder", "about"), terms="Be <b>kind</b>.", contact="host@example.org")
    visitor = browse(server.url)
    expect(visitor.page.get_by_role("tab")).to_have_text(["Vocoder", "Listening tests", "About the papers"])
    visitor.unfold("Terms of use")
    expect(visitor.page.locator("#terms")).to_contain_text(re.compile("Be <b>kind</b>.*host@example.org", re.S))
    visitor.field("From mels").check()
    visitor.press("Rebuild")  # with no recording, so it makes a sample
    expect(visitor.page.locator("#vocoder-steps")).to_contain_text("trained on SSL features only")
    expect(visitor.card("Rebuilt").locator(".note code")).to_have_text("tts-studio detect")
    visitor.plays(visitor.card("Rebuilt"))

    owner = browse(server.owner_url)
    owner.open("Clone a voice")
    owner.open("Usage")
    expect(owner.page.locator("#usage tr").nth(1).locator("td")).to_contain_text(["1", "2 speak 1, trace 1"])
    owner.page.get_by_placeholder("203.0.113.7").fill("203.0.113.7")
    owner.press("Block this address")
    expect(owner.page.locator("#usage")).to_contain_text("203.0.113.7 is blocked")
    assert "203.0.113.7" in server.app.blocklist
    owner.press("Unblock 203.0.113.7")
    expect(owner.page.locator("#usage")).not_to_contain_text("is blocked")
    assert not server.app.blocklist.entries()


def test_a_visitor_sees_their_place_stops_at_once_and_is_refused_before_training(server, engine, browse, clip):
    tuning = engine.hold("tune")
    first = browse(server.url)
    second = browse(server.url)
    for visit in (first, second):
        visit.open("Clone a voice")
        visit.upload([clip])
        expect(visit.page.locator(".clip")).to_have_count(1)
        visit.field("This is my voice").check()
        visit.page.get_by_role("button", name="Clone this voice").dblclick()
        expect(visit.card("Fine-tuned")).to_be_visible()
        tuning.wait_until_reached()
    status = second.page.locator("#clone-status")
    expect(status).to_contain_text("you are number 1 in the queue")
    second.press("Stop")
    expect(status).to_contain_text("Stopped. The zero-shot voice is kept")
    assert status.evaluate("status => status.contains(document.activeElement)")
    second.press("Clone this voice")
    expect(status.locator(".problem")).to_contain_text("may keep 1")
    tuning.release()
    expect(first.page.locator("#clone-status")).to_contain_text("Done.")
    assert len(engine.steps("tune")) == TUNING_STEPS


def test_a_voice_for_other_weights_is_fitted_once_before_any_card(visit, server, engine, clip):
    stale = replace(engine.adapt([clip], name="Old"), weights="0" * 64)
    stale.save(server.app.home / "voices" / "old.safetensors")
    refitting = engine.hold("refit")
    visit.open("Prosody")
    visit.open("Compare")  # which lists the voices again
    visit.pick("Voice", "Old (yours)")
    visit.press("Speak")
    expect(visit.page.locator("#compare-status")).to_contain_text("Fitting Old again")
    expect(visit.page.locator("#compare-cards studio-player")).to_have_count(0)
    refitting.release()
    expect(visit.page.locator("#compare-cards img")).to_have_count(4)
    visit.field("Text").fill("Once more.")
    visit.press("Speak")
    expect(visit.page.locator("#compare-recent li")).to_have_count(2)
    assert engine.steps("refit") == [{"name": "Old"}]
