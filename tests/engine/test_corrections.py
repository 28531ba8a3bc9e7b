import random

import pytest

from studio.engine.corrections import Replacement, carry_corrections, differences, find_replacements

HEARD = "A great order rose out of the chaos."


def test_case_and_punctuation_are_not_differences():
    assert find_replacements(["One,", "two", "don’t."], ["one", "four", "five", "don't!"]) == [
        Replacement(1, 2, ["four", "five"])
    ]
    assert differences("One, two three", "one 2 three 4") == [("One,", "One,"), ("two", "2"), ("three",) * 2, ("", "4")]


def test_a_change_before_a_retake_touches_one_word():
    old = "we left at noon we left at noon"
    assert find_replacements(old.split(), old.replace("noon", "dawn", 1).split()) == [Replacement(3, 4, ["dawn"])]


@pytest.mark.parametrize(
    ("corrected", "wanted", "expected"),
    [
        (("order", "ardour"), ("chaos", "calm"), "A great ardour rose out of the calm."),
        (("order", "ardour"), ("order", "ardour"), "A great ardour rose out of the chaos."),
        (("order", "ardour"), ("order", "passion"), "A great passion rose out of the chaos."),
        (("order", "ardour"), ("great", "very small"), "A very small ardour rose out of the chaos."),
        (("order rose", "ardour arose"), ("rose", "came"), "A great ardour came out of the chaos."),
        (("rose", "rose up"), ("rose", "rose up"), "A great order rose up out of the chaos."),
        (("rose", "rose up"), ("rose", "came"), "A great order came up out of the chaos."),
        (("great ", ""), ("the chaos", "it"), "A order rose out of it."),
        ((HEARD, ""), ("chaos", "calm"), "A great order rose out of the calm."),
    ],
)
def test_a_corrected_transcript_is_not_a_change(corrected, wanted, expected):
    assert carry_corrections(HEARD, HEARD.replace(*corrected), HEARD.replace(*wanted)) == expected


def test_corrections_and_changes_to_different_words_both_hold():
    chance = random.Random(0)
    for _ in range(300):
        heard = [f"w{at}" for at in range(12)]
        corrected = list(heard)
        wanted = list(heard)
        both = list(heard)
        for at in chance.sample(range(0, 12, 2), 4):
            new = chance.choice(["", f"x{at}", f"x{at} y{at}", f"w{at} z{at}"])
            both[at] = chance.choice([corrected, wanted])[at] = new
        merged = carry_corrections(*(" ".join(words) for words in (heard, corrected, wanted)))
        assert merged.split() == " ".join(both).split()
