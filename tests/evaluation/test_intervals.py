import numpy as np
import pytest

from studio.evaluation.reports.intervals import error_rate_columns, mean_columns, mos_columns, share_columns


def test_worked_values():
    # 4 +- t(0.975, 3) * 0.4082 / 2 = 4 +- 0.6496
    assert list(mos_columns("MOS", [3.5, 4, 4, 4.5]).values()) == [4, 3.35, 4.65]
    assert list(mean_columns("Difference", [-0.5, 0, 0, 0.5]).values()) == [0, -0.65, 0.65]
    # Wilson's interval for 81 of 263 is 25.53% to 36.62% (Newcombe, 1998).
    assert list(share_columns("Right", [True] * 81 + [False] * 182).values()) == [30.8, 25.5, 36.7]
    # Garwood's interval for a count of 10 is 4.80 to 18.39.
    assert list(error_rate_columns("WER", [1] * 10 + [0] * 9990, [0.1] * 10_000).values()) == [1, 0.4, 1.9]


def test_few_sentences_give_a_wide_interval_or_none():
    assert list(mos_columns("MOS", [2, 4.9]).values()) == [3.45, 1, 5]
    assert mos_columns("MOS", [4.2]) == {"MOS": 4.2} and error_rate_columns("WER", [1], [8]) == {"WER": 12.5}
    flawless = error_rate_columns("WER", [0] * 10, [8] * 10)
    assert flawless["WER low"] == 0 and 4 < flawless["WER high"] < 8
    assert error_rate_columns("WER", [20, 30], [8, 8])["WER high"] >= 312.5


@pytest.mark.parametrize(("sentences", "rate"), [(5, 0.03), (48, 0.03), (48, 0.2), (240, 0.03)])
def test_the_interval_holds_the_true_rate_when_errors_come_in_bursts(sentences, rate):
    chance = np.random.default_rng(0)
    held = []
    for _ in range(400):
        words = chance.integers(5, 12, sentences)
        errors = chance.binomial(words, chance.beta(6 * rate, 6 * (1 - rate), sentences))
        _, low, high = error_rate_columns("WER", errors.tolist(), words.tolist()).values()
        held.append(low <= 100 * rate <= high)
    assert np.mean(held) >= 0.93
