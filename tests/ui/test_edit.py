import re

from playwright.sync_api import expect

from tests.fake_engine import HEARD


def test_an_edit_is_marked_and_a_corrected_transcript_is_no_edit(visit, engine, clip, broken):
    page = visit.page
    wanted = visit.field("What it should say")
    visit.open("Edit speech")
    visit.press("Edit a sample")
    expect(page.locator(".changes ins")).to_have_text(["yellow", "Sunday"])
    expect(page.get_by_role("button", name=re.compile("^After.*yellow"))).to_be_visible()
    visit.upload(broken)
    expect(page.locator("#edit-status")).to_contain_text("broken.wav")
    expect(visit.card("After")).to_have_count(0)
    expect(wanted).to_have_value("")

    visit.upload(clip)
    expect(wanted).to_have_value(HEARD)
    visit.field("What it says").fill("We panted the kitchen door green.")
    wanted.fill("We painted the Kitchen door yellow.")
    visit.press("Edit the recording")
    expect(page.locator("#edit-status")).to_contain_text("confirm that you may use this voice")
    visit.field("This is my voice").check()
    visit.press("Edit the recording")
    expect(page.locator(".changes ins")).to_have_text("yellow.")
    expect(wanted).to_have_value("We panted the Kitchen door yellow.")
    for title in ("Before", "After"):
        expect(visit.card(title).locator("mark")).to_have_attribute("title", "3.33 to 4.00 s")
    assert visit.sounds_like("After", engine.edit(clip, wanted.input_value(), "We panted the kitchen door green."))
