from playwright.sync_api import expect

SCRIPT = "Anna: Did you hear that?\nBen (slow): Keep your voice down."


def test_each_name_gets_a_list_of_voices_which_outlasts_a_reload(visit, engine):
    lists = visit.page.locator("#compare-cast select")
    expect(lists).to_have_count(0)
    visit.field("Text").fill(SCRIPT)
    expect(lists).to_have_count(2)
    visit.field("Who speaks for Anna").select_option("bella")
    visit.field("Who speaks for Ben").select_option("michael")
    visit.press("Speak")
    expect(visit.card("PL-TTS")).to_contain_text("bella, michael")
    visit.wait_until_idle()
    assert visit.sounds_like("PL-TTS", engine.speak(SCRIPT, cast={"Anna": "bella", "Ben": "michael"}))

    visit.page.reload()
    expect(visit.field("Who speaks for Anna")).to_have_value("bella")
    visit.field("Text").fill('BEN: Only me. <voice name="&lt;b&gt;">And me.</voice>')
    expect(visit.field("Who speaks for <b>")).to_have_value("")
    expect(lists.first).to_have_value("michael")
    visit.field("Text").fill("We left at 10:30.")
    expect(lists).to_have_count(0)
