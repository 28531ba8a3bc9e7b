"""The arena's ratings and its stored votes."""

import shutil
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
import statsmodels.api as sm

from studio.core.errors import StudioError
from studio.listening.arena.bradley_terry import Entrant, Vote, bradley_terry
from studio.listening.arena.votes import Arena, Battle, draw
from studio.systems import OutsideSource, System, load_registry

RELEASED = Path(__file__).parent / "released-votes"
X = Entrant("x")
Y = Entrant("y")


class Silent(OutsideSource):
    def speak(self, text):
        return np.zeros(1), 24_000


def test_the_prior_is_the_ridge_penalty_of_statsmodels():
    games = [("a", "b", 1), ("a", "b", 1), ("a", "c", 1), ("b", "c", 0.5), ("c", "b", 0)]  # `a` is unbeaten
    unit = dict(zip("abc", np.eye(3), strict=True))
    model = sm.GLM([share for *_, share in games], [unit[x] - unit[y] for x, y, _ in games], sm.families.Binomial())
    strengths = model.fit_regularized(alpha=0.1 / len(games), L1_wt=0).params
    standings = bradley_terry([Vote(Entrant(x), Entrant(y), share, "one") for x, y, share in games])
    assert [each.rating for each in standings] == pytest.approx(1000 + 400 / np.log(10) * strengths, abs=0.1)


def test_bradley_terry_agrees_with_logistic_regression():
    random = np.random.default_rng(0)
    strength = {"a": 0.8, "b": 0.0, "c": -0.8}
    games = [(x, y) for x, y in combinations("abc", 2) for _ in range(400)]
    shares = [float(random.logistic() < strength[x] - strength[y]) for x, y in games]
    # With c = -a - b, the coefficients are strengths against the mean.
    codes = {"a": np.array([1, 0]), "b": np.array([0, 1]), "c": np.array([-1, -1])}
    fit = sm.Logit(shares, [codes[x] - codes[y] for x, y in games]).fit(disp=False)
    standings = bradley_terry([Vote(Entrant(x), Entrant(y), shares[n], str(n)) for n, (x, y) in enumerate(games)])
    assert [(each.system, each.too_few) for each in standings] == [(name, False) for name in "abc"]
    for standing, interval in zip(standings[:2], 1000 + 400 / np.log(10) * fit.conf_int(), strict=True):
        assert (standing.ci_low, standing.ci_high) == pytest.approx(interval, abs=0.7)


def test_a_few_voters_with_tastes_of_their_own_do_not_part_equal_systems():
    random = np.random.default_rng(0)
    parted = []
    for _ in range(200):
        shares = random.logistic(random.normal(0, 1.5, (8, 1)), size=(8, 15)) > 0
        best = bradley_terry([Vote(X, Y, float(share), str(who)) for (who, _), share in np.ndenumerate(shares)])[0]
        parted.append(best.ci_low > 1000)
    assert np.mean(parted) <= 0.06
    assert bradley_terry([Vote(X, Y, 1, "alone")] * 100)[0].too_few


def test_the_arena_counts_every_vote_once(tmp_path):
    arena = Arena(tmp_path)
    assert arena.leaderboard().standings == []
    arena.vote(Battle("1", X, Y), 0)
    with pytest.raises(StudioError, match="already voted"):
        arena.vote(Battle("1", X, Y), 1)
    # One win gives the strength s that solves sigmoid(-2 s) = 0.1 s, which is 1.064.
    assert arena.leaderboard().standings[0].rating == pytest.approx(1000 + 1.064 * 400 / np.log(10), abs=0.1)
    Arena(tmp_path).vote(Battle("2", Y, X), 0.5)
    for board in (arena.leaderboard(), Arena(tmp_path).leaderboard()):
        assert [(each.system, each.votes, each.won) for each in board.standings] == [("y", 2, 0.75), ("x", 2, 0.25)]


def test_released_votes_open_whole_and_new_weights_start_a_row(tmp_path):
    arena = Arena(shutil.copytree(RELEASED, tmp_path / "arena"))
    ratings = {each.system: round(each.rating) for each in arena.leaderboard().standings}
    assert ratings == {"stable-tts": 1230, "pl-tts": 1184, "gst-bert-tts": 951, "e3-tts": 634}
    arena.vote(Battle("a", Entrant("stable-tts", "abc"), Entrant("pl-tts")), 1)
    rows = {each.weights: each.votes for each in arena.leaderboard().standings if each.system == "stable-tts"}
    assert rows == {"": 3, "abc": 1}


def test_rows_that_never_met_are_rated_apart():
    new = [Vote(Entrant("x", "1"), Entrant("y", "2"), n % 3 > 0, str(n), time=9) for n in range(90)]
    alone = bradley_terry(new)
    beside = bradley_terry([Vote(X, Y, 1, "early"), *new])
    assert [each.weights for each in beside] == ["1", "2", "", ""]
    assert (beside[0].ci_low, beside[0].ci_high) == pytest.approx((alone[0].ci_low, alone[0].ci_high))


@pytest.mark.parametrize("damage", ['{"format": 1, "ti', "[]", '{"format": 1, "a": "x"}', '{"format": 9}'])
def test_the_leaderboard_ignores_strangers_files_and_names_a_damaged_vote(tmp_path, damage):
    folder = shutil.copytree(RELEASED, tmp_path / "arena")
    first, second = sorted(folder.iterdir())[:2]
    shutil.copy(first, folder / f"{first.stem} - Copy.json")
    (folder / "desktop.ini").write_text("[x]")
    second.write_text(damage)
    arena = Arena(folder)
    board = arena.leaderboard()
    assert (sum(each.votes for each in board.standings), board.unreadable) == (8, [second.name])
    shutil.copy(RELEASED / second.name, second)
    assert sum(each.votes for each in arena.leaderboard().standings) == 10


def test_a_pair_shares_a_voice_where_it_can():
    first, second, *_ = load_registry().values()
    outsider = System("mine", Silent(), "Mine")
    assert draw([first, second], "en")[2] in first.voices.keys() & second.voices.keys()
    assert draw([first, outsider], "en")[2] is None
    assert set(draw([first, second, outsider], "en", avoid=["mine"])[:2]) == {first, second}
    with pytest.raises(StudioError, match="Fewer than two"):
        draw([first, outsider], "ja")
