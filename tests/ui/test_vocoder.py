from playwright.sync_api import expect


def test_a_take_is_rebuilt_beside_wavefit(visit, engine, broken):
    page = visit.page
    visit.field("Text").fill("Rebuild this take.")
    visit.press("Speak")
    expect(page.locator("#compare-cards img")).to_have_count(4)  # each new take moves the others down the list
    visit.open("Vocoder")
    visit.press("Stable-TTS, heart: Rebuild this take.")
    wavefit = engine.hold("resynthesize", vocoder="wavefit")
    visit.press("Rebuild")
    titles = page.locator("#vocoder-steps h3")
    expect(titles.nth(2)).to_have_text("WaveTrainerFit, iteration 1")
    wavefit.release()
    expect(titles.nth(3)).to_have_text("WaveFit, iteration 1")
    expect(titles.nth(2)).to_have_text("WaveTrainerFit, iteration 1")  # it has not moved
    errors = {"WaveTrainerFit, start": "12.00", "WaveTrainerFit, iteration 1": "6.00", "WaveFit, iteration 2": "4.00"}
    for title, error in errors.items():
        expect(visit.card(title)).to_contain_text(f"Error {error} dB")
        expect(visit.card(title).locator("img")).to_be_visible()
        visit.plays(visit.card(title))
    expect(visit.card("Original")).to_contain_text("Rebuild this take.")
    expect(visit.card("Learned prior").locator("img")).to_be_visible()

    page.locator("#vocoder-steps").get_by_role("button", name="Play all").click()
    first = visit.card("WaveTrainerFit, iteration 1").locator("studio-player")
    in_line = first.evaluate("player => player.line.map(next => next.getAttribute('label'))")
    assert in_line == ["WaveFit, iteration 1", "WaveTrainerFit, iteration 2", "WaveFit, iteration 2"]
    visit.press("WaveTrainerFit, from SSL features: Stable-TTS, heart: Rebuild this take.")
    expect(visit.card("Original")).to_contain_text("WaveTrainerFit, from SSL features")

    visit.upload(broken)
    expect(page.locator("#vocoder-status .problem")).to_contain_text("broken.wav")
    expect(page.get_by_role("article")).to_have_count(0)
