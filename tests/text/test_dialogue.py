import pytest

from studio.core.errors import StudioError
from studio.text import language_of, passages, prepare
from studio.text.dialogue import speakers

CAST = ("Anna", "Ben")


def parts(text):
    return [(chunk.typed, *chunk.role) for chunk in prepare(text, cast=CAST)]


@pytest.mark.parametrize(
    "text",
    [
        "Anna: It is $5.\nBen (softly): Hush.",
        "ANNA:It is $5.\r\n\r\nben(softly) : Hush.\r\n",
        "**Anna:** It is $5.\n__Ben__ (*softly*): Hush.",
        "    Anna: It is\n        $5.\n    Ben (softly):\n    Hush.",
        "Anna: It\nis $5.\nBen（softly）：Hush.",
        "<speak>Anna: It is <emphasis>$5</emphasis>.\nBen (softly): Hush.\n</speak>",
    ],
)
def test_a_turn_is_found_however_a_script_is_laid_out(text):
    found = [(typed, name.title(), direction) for typed, name, direction in parts(text)]
    assert found == [("It is $5.", "Anna", None), ("Hush.", "Ben", "softly")]


def test_other_lines_are_the_narrators_and_a_name_outside_the_cast_is_noted():
    text = "# Night\nAnna: Wait\nThey stop.\nCarl: Why?\nBen: 1984. Yes."
    assert [(typed, name) for typed, name, _ in parts(text)] == [
        ("Night", None),
        ("Wait", "Anna"),
        ("They stop.", None),
        ("Carl: Why?", None),
        ("1984.", "Ben"),
        ("Yes.", "Ben"),
    ]
    (note,) = prepare(text, cast=CAST)[0].notes
    assert "Carl" in note


def test_with_no_cast_the_names_are_read():
    (chunk,) = prepare("Anna: Hello.")
    assert (chunk.text, chunk.voice, chunk.notes) == ("Anna: Hello.", None, ())


def test_ssml_works_within_and_across_turns_and_its_errors_count_lines_as_typed():
    text = '<prosody rate="50%">\nAnna (sad): He said <voice name="Ben">no</voice>\nBen: Yes.</prosody>'
    assert parts(text) == [("He said", "Anna", "sad"), ("no", "Ben", "sad"), ("Yes.", "Ben", None)]
    assert {word.stretch for chunk in prepare(text, cast=CAST) for word in chunk.words} == {2}
    with pytest.raises(StudioError, match="line 3"):
        prepare("Anna: One.\nBen: Two.\nAnna: <emphasis>Three.", cast=CAST)


def test_a_system_that_reads_for_itself_gets_a_passage_for_each_turn():
    found = passages("Anna: It is $5.\nAnna (sad): Oh.\nThe end.", cast=CAST)
    assert [(each.text, *each.role) for each in found] == [
        ("It is $5.", "Anna", None),
        ("Oh.", "Anna", "sad"),
        ("The end.", None, None),
    ]


def test_directions_do_not_decide_the_language():
    assert language_of("Anna (whispering very softly): はい", CAST) == "ja"


def test_names_are_told_from_clauses_times_and_addresses():
    text = """Dr. Li (tired): At 10:30.
    At 10:30 we left.
    https://example.org
    There was only one thing to do: run.
    DR. LI: <voice name="Speaker 2">Go.</voice>
    花子：はい"""
    assert speakers(text) == ["Dr. Li", "花子", "Speaker 2"]
