import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from studio.audio.files import write_audio
from studio.core.errors import StudioError
from studio.evaluation.folders import read_sentences
from studio.evaluation.inputs import read_lines, read_speakers
from studio.evaluation.suites.wordings import StyleWording, named_levels, read_wordings

LEVELS = {-1: "low", 0: "normal", 1: "high"}
FORMS = ["{level} {noun}", "the {noun} is {level}", "{level} in {noun}", "keep the {noun} {level}"]


@pytest.fixture
def folder(tmp_path):
    write_audio(tmp_path / "a.wav", np.zeros(2400, np.float32))
    return tmp_path


@pytest.mark.parametrize(
    "table",
    [
        'file,speaker,role,text\na.wav,007,clean,"Well, yes"\na.wav,007,judge,No\n',
        "\ufeffClips\r\n\r\nText; Role; Speaker; File\r\nWell, yes; Clean; 007; a.wav\r\n;;;\r\nNo; JUDGE; 007; a.wav",
    ],
)
def test_a_table_of_clips_reads_the_same_however_it_was_saved(folder, table):
    (folder / "clips.csv").write_text(table, encoding="utf-8")
    (speaker,) = read_speakers(folder)
    assert (speaker.name, speaker.clean[0].text, speaker.judge[0].text, speaker.noisy) == ("007", "Well, yes", "No", [])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a.wav,1,clean,Yes", "lacks a clean or a judge clip of 1"),
        ("a.wav,1,test,Yes", "one of the roles"),
        ("a.wav,1,clean,Well, yes", "in quotes"),
        ("b.wav,1,clean,Yes", "b.wav cannot be opened"),
    ],
)
def test_a_bad_table_of_clips_names_its_fault(folder, rows, message):
    (folder / "clips.csv").write_text(f"file,speaker,role,text\n{rows}")
    with pytest.raises(StudioError, match=message):
        read_speakers(folder)


def test_blank_lines_are_no_sentences(tmp_path):
    path = tmp_path / "s.txt"
    path.write_text("One. \r\n\r\nTwo.", encoding="utf-16")
    assert read_lines(path) == ["One.", "Two."]
    path.write_text(" \n")
    with pytest.raises(StudioError, match="empty"):
        read_lines(path)


def test_a_file_of_sentences_may_have_semicolons_after_its_names(tmp_path):
    path = tmp_path / "s.csv"
    path.write_text("a1 ; One.\r\n\r\na2 ; Wait; two.\r\n", encoding="utf-8-sig")
    assert read_sentences(path) == {"a1": "One.", "a2": "Wait; two."}


@settings(derandomize=True)
@given(
    st.permutations(["pitch", "speed", "volume"]),
    st.tuples(*[st.sampled_from(list(LEVELS))] * 3),
    st.tuples(*[st.sampled_from(FORMS)] * 3),
    st.sampled_from([", ", " and ", " but "]),
)
def test_each_level_is_bound_to_its_own_noun(nouns, levels, forms, link):
    parts = (
        form.format(level=LEVELS[level], noun=noun) for noun, level, form in zip(nouns, levels, forms, strict=True)
    )
    assert named_levels(link.join(parts)) == set(zip(nouns, levels, strict=True))


@pytest.mark.parametrize(
    ("text", "contradicts", "omits"),
    [
        ("He drawls slowly; pitch and energy are both low", [], []),
        ("A high-pitched gentleman, slow and quiet", ["pitch"], []),
        ("She has a deep voice and talks slowly and softly", ["gender"], []),
        ("A deep, slow man who is not loud", [], ["volume"]),
    ],
)
def test_the_exclusion_rule(text, contradicts, omits):
    wording = StyleWording(text, {"gender": -1, "pitch": -1, "speed": -1, "volume": -1})
    assert (wording.contradicts, wording.omits) == (contradicts, omits)


def test_wordings_take_their_key(tmp_path):
    path = tmp_path / "styles.txt"
    path.write_text("F_p-high_s-normal_e-low| one ;two;\n")
    asked = {"gender": 1, "pitch": 1, "speed": 0, "volume": -1}
    assert [(wording.text, wording.asked) for wording in read_wordings(path)] == [("one", asked), ("two", asked)]
    path.write_text("loud|one")
    with pytest.raises(StudioError, match="Write it as"):
        read_wordings(path)
