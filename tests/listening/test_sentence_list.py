"""Lists of sentences, with and without names."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from studio.core.errors import StudioError
from studio.listening.design.sentence_list import named_sentences

PROSE = [
    "Wait; it moves.",
    "No; I think not.",
    "1984; what a year.",
    "Oui ; je viens.",
    "It rained; we left; nobody minded.",
    "今日は晴れ;明日は雨。",
    "1,000 people came.",
    '"Hello."',
]


@settings(derandomize=True)
@given(st.lists(st.sampled_from(PROSE), min_size=1, unique=True))
def test_sentences_with_semicolons_stay_whole(lines):
    assert list(named_sentences(lines).values()) == lines


@settings(derandomize=True)
@given(
    st.lists(st.sampled_from(["a1", "LJ001-0002", "clip_3", "take 4", "005"]), min_size=2, unique=True),
    st.sampled_from([" | ", "|", "｜", "\t", " ; ", ";", "; ", "；"]),
    st.sampled_from(["The ferry leaves.", "Wait; it moves.", "and so on", "雨が降る。", "42"]),
)
def test_names_read_the_same_whatever_parts_them_from_the_text(names, separator, text):
    assert named_sentences([name + separator + text for name in names]) == dict.fromkeys(names, text)


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["a1 ; Hello."], {"a1": "Hello."}),
        (["a1; hello"], {"a1": "hello"}),
        (["intro; Hello.", "Outro.WAV; Bye."], {"intro": "Hello.", "Outro": "Bye."}),
        (["Name;Text;", 'a1;"Say ""no"";yes.";', ";;", "a2;Two.;"], {"a1": 'Say "no";yes.', "a2": "Two."}),
        (['a1 | "Hello."', '"a2"|"Two."'], {"a1": '"Hello."', "a2": "Two."}),
        (["a1 | b2 ; Hello."], {"a1": "b2 ; Hello."}),
    ],
)
def test_a_list_as_people_save_it(lines, expected):
    assert named_sentences(lines) == expected


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["a1 ; One.", "Two."], "Sentence 2 is not one name and one text"),
        (["a1;One.;One again."], "Sentence 1 is not one name and one text"),
        (["Intro; Hello.", "Outro; Goodbye."], "“Intro” could be a name or the first word"),
        (["a1,One.", "a2,Two."], "have a comma after their names"),
        (["One. | a1", "Two. | a2"], "stand before their names"),
        (["One.;a1", "Two.;a2"], "stand before their names"),
        (["a1 ; One.", "A1 ; Two."], "Two sentences are called A1"),
    ],
)
def test_a_list_that_could_be_misread_is_refused(lines, message):
    with pytest.raises(StudioError, match=message):
        named_sentences(lines)


def test_a_study_pairs_its_clips_by_names_before_semicolons(plan):
    assert plan(sentences=["aardvark ; One.", "bandicoot ; Two."]).items == {"aardvark": "One.", "bandicoot": "Two."}
