import re
from collections import Counter

import pytest

from studio.training.descriptions import descriptions
from studio.training.descriptions.grammar import belonging_to, load, tidy

TRAIN = descriptions("train", 8000)
HELD_OUT = descriptions("held-out", 2000)


def stated(row):
    return sum(value is not None for value in (row.gender, row.pitch, row.speed, row.volume))


def test_a_seed_fixes_the_rows():
    assert descriptions("train", 50) == TRAIN[:50] != descriptions("train", 50, seed=1)


def test_an_unknown_split_is_refused():
    with pytest.raises(ValueError, match="held-out"):
        descriptions("test", 1)


@pytest.mark.parametrize("rows", [TRAIN, HELD_OUT], ids=["train", "held-out"])
def test_rows_are_finished_text_in_the_intended_mix(rows):
    assert not [row.text for row in rows if not row.text or re.search(r"[{}\[\]~_]|<\w\w+>|= \d", row.text)]
    counts = Counter(map(stated, rows))
    assert counts[4] / len(rows) == pytest.approx(0.45, abs=0.04)
    assert counts[0] / len(rows) == pytest.approx(0.04, abs=0.015)
    assert {row.speed for row in rows} == {None, 0, -0.6, 0.6, -1, 1, -1.3, 1.3}
    assert sum(row.indirect for row in rows) > 0.05 * len(rows)
    assert sum(len(row.text.split()) < 25 for row in rows) > 0.7 * len(rows)


def test_the_splits_share_no_row_and_no_indirect_phrase():
    assert not {row.text.lower() for row in TRAIN} & {row.text.lower() for row in HELD_OUT}
    trained = " ".join(row.text.lower() for row in TRAIN)
    for attribute in load("attributes").values():
        for level in ("low", "normal", "high"):
            phrases = belonging_to("held-out", attribute[level]["indirect"])
            assert phrases and not any(phrase.lower() in trained for phrase in phrases)


def test_labels_agree_with_plain_words():
    for row in TRAIN:
        text = row.text.lower()
        if re.search(r"\b(she|her)\b", text):
            assert row.gender == "female", row
        if re.search(r"\b(he|his|him)\b", text):
            assert row.gender == "male", row
        if re.search(r"\bpitch: (very )?low(,|$)", text):
            assert row.pitch == (-1.3 if "pitch: very" in text else -1), row
        if "very quickly" in text:
            assert row.speed == 1.3, row


def test_seams_are_mended():
    assert tidy("a  average pace , with a a bit low pitch,") == "an average pace, with a bit low pitch"
