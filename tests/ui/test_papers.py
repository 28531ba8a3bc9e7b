"""The papers' pairs: hearing them, their figures and their studies."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from studio.core.progress import ignore
from studio.evaluation.reports import scoreboard
from studio.evaluation.reports.scoreboard import Result, Table
from studio.listening.study import read_studies, studies_home
from studio.server.demos.shelf import Shelf
from studio.training.descriptions import written
from studio.ui.pages.papers.claims import CLAIMS
from studio.ui.pages.papers.figures import BORNE_OUT, NOT_BORNE_OUT, UNPROVEN, Figure

PAIRS = {pair.name: pair for claim in CLAIMS.values() for pair in claim.pairs}
TAB = "About the papers"


def verdict(with_it, without, **options):
    rows = [
        {"Condition": name, "X": value, "X low": value - margin, "X high": value + margin}
        for name, (value, margin) in {"A": with_it, "B": without, "A less B": (0.5, 0.25)}.items()
    ]
    figure = Figure(label="X", heading="H", table="T", column="X", rows={"With": "A", "Without": "B"}, **options)
    return figure.measured({"H": Result("", "", [Table("T", rows)])}).verdict


def test_a_verdict_follows_the_interval_of_the_difference():
    # Margins of 3 and 4 give the difference one of 5.
    assert verdict((16, 3), (10, 4)) == BORNE_OUT
    assert verdict((14, 3), (10, 4)) == UNPROVEN
    assert verdict((14, 3), (10, 4), margin=1.5) == BORNE_OUT
    assert verdict((10, 3), (10, 4)) == NOT_BORNE_OUT
    assert verdict((16, 3), (10, 4), lower_is_better=True) == NOT_BORNE_OUT
    assert verdict((4, 3), (10, 4), lower_is_better=True) == BORNE_OUT
    assert verdict((10.5, 3), (10, 4), paired="A less B") == BORNE_OUT


@pytest.mark.parametrize("name", PAIRS)
def test_each_pair_has_figures_with_intervals_on_the_scoreboard(name):
    measured = [figure.measured(scoreboard.load()) for figure in PAIRS[name].figures]
    values = [value for each in measured for value in each.values.values()]
    assert values and all(value.endswith("]") for value in values)


def test_the_readers_wording_is_not_among_those_that_they_learned():
    (style,) = {side.settings["style"] for side in PAIRS["reader"].sides}
    learned = written("train", "moods", "axes", "emotions", "wordings")
    assert not [each for each in learned if style.lower().strip(".") in each.text.lower()]


def test_a_shelf_makes_a_file_once_and_again_for_other_weights(tmp_path):
    weights = tmp_path / "checkpoints" / "model" / "model.safetensors"
    weights.parent.mkdir(parents=True)
    made = []

    def write(path):
        made.append(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()

    for content in (b"old", b"old", b"new"):
        weights.write_bytes(content)
        shelf = Shelf(tmp_path / "shelf", tmp_path / "checkpoints")
        with ThreadPoolExecutor() as threads:
            list(threads.map(shelf.file, ["recipe"] * 4, [".wav"] * 4, [write] * 4, [ignore] * 4))
    assert [path.exists() for path in made] == [False, True]


def test_every_pair_is_made_once_with_its_switch_and_plays_in_turn(server, browse, engine):
    first = browse(server.url)
    first.open(TAB)
    expect(first.page.get_by_text("Make this a blind study")).to_have_count(0)
    held = engine.hold("speak", ssl_vocoder="wavefit")
    first.page.get_by_role("button", name=PAIRS["vocoder"].button).dblclick()
    held.wait_until_reached()
    second = browse(server.url, phone=True)
    second.open(TAB)
    second.press(PAIRS["vocoder"].button)
    expect(second.page.locator("#pair-vocoder-status")).to_contain_text("Someone else asked for this first")
    first.page.reload()
    held.release()
    player = second.card("WaveFit").locator("studio-player").element_handle()
    second.page.wait_for_function("player => player.audio.played.length", arg=player)
    assert [step["ssl_vocoder"] for step in engine.steps("speak")] == ["wave-trainer-fit", "wavefit"]

    for pair in PAIRS.values():
        second.press(pair.button)
        cards = second.page.locator(f"#pair-{pair.name}-cards")
        expect(cards.locator("img")).to_have_count(len(pair.sides) + pair.cloned)
    assert second.page.evaluate("document.documentElement.scrollWidth") <= 390
    expect(second.card("After the edit").locator("mark")).to_have_count(1)
    first.open(TAB)
    expect(first.card("WaveFit")).to_be_visible()


def test_one_button_gives_the_owner_a_study_that_is_ready_to_send(visit):
    studied = [pair for pair in PAIRS.values() if pair.study]
    before = {study.id for study in read_studies(studies_home())[0]}
    for pair in studied:
        visit.open(TAB)
        visit.page.locator(f"#pair-{pair.name}").get_by_text("Make this a blind study").click()
        expect(visit.page.locator("#studies")).to_contain_text(pair.sides[-1].title)
        expect(visit.page.locator("#studies")).to_be_visible()
    built = [study for study in read_studies(studies_home())[0] if study.id not in before]
    conditions = {each.name: each for study in built for each in study.design.conditions}
    assert conditions.keys() == {side.title for pair in studied for side in pair.sides}
    assert conditions["Without prior preservation"].prior_preservation is False
    for study in built:
        study.delete()
