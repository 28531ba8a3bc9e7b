import random
import re
import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from studio import StudioError
from studio.text import MAX_CHARACTERS, NothingToSay, normalize, passages, prepare, pronounce
from studio.text.symbols import SYMBOLS, token_ids

WORD = r"[A-Za-z]+(?:['-][A-Za-z]+)*"
CHUNK = re.compile(rf"{WORD}(?:[,;:]? {WORD})*[,.?!]")
PIECES = [
    *string.punctuation,
    *" \n\t–—…°²½€πµé’“🎉",
    *["0", "00", "1", "12", "31", "555", "2024", "1,000", "9" * 30, " ", " ", " ", "\n\n", "st", "th", "am", "km", "s"],
    *["A", "I", "US", "IV", "Dr.", "St.", "No.", "May", "Mon", "com", "http://", "<b>", "word", "LOUD", "ab" * 40],
]
seeded = settings(derandomize=True, deadline=None, max_examples=300, database=None)


def letters(text):
    return re.sub("[^A-Za-z]", "", text)


def check(text):
    try:
        chunks = prepare(text, "en")  # a few characters of Japanese could outweigh so short a text
    except StudioError as error:
        assert re.search("is empty|nothing to say|written out|another script|wrong encoding|too deeply", str(error))
        return
    for chunk in chunks:
        assert CHUNK.fullmatch(chunk.text) and len(chunk.text) <= 140
    assert [chunk.pause > 0 for chunk in chunks] == [True] * (len(chunks) - 1) + [False]
    assert letters("".join(chunk.text for chunk in chunks)) == letters(normalize(text, "en"))


@seeded
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_any_mix_of_figures_and_marks_gives_clean_chunks(text):
    check(text)


@seeded
@given(st.text(max_size=8))
def test_any_unicode_gives_clean_chunks_or_a_message(text):
    check(f"Say {text} now")


def test_long_sentences_keep_every_word_and_leave_no_tiny_part():
    draw = random.Random(0)
    vocabulary = ["rain", "and", "the", "in", "slowly,", "hills;", "unquestionably"]
    for length in range(30, 150, 2):
        words = draw.choices(draw.sample(vocabulary, draw.randint(1, len(vocabulary))), k=length)
        chunks = prepare(" ".join(words))
        assert re.findall(WORD, " ".join(chunk.text for chunk in chunks)) == [word.strip(",;") for word in words]
        assert all(25 <= len(chunk.text) <= 140 for chunk in chunks)
        assert all(chunk.text.endswith(",") and chunk.pause == 0.08 for chunk in chunks[:-1])


@pytest.mark.slow
@pytest.mark.parametrize("unit", ["ab", "7", "."])
def test_the_longest_text_is_handled_whatever_it_repeats(unit):
    check(("Go " + unit * MAX_CHARACTERS)[:MAX_CHARACTERS])


@pytest.mark.parametrize("unit", ["word ", "1,", "A.", "a@", "*a ", "<a b=c ", "AB "])
def test_more_repeats_than_python_can_recurse_are_handled(unit):
    check("Go " + unit * 1100)


def test_the_longest_sentence_is_spoken_whole():
    text = "word " * (MAX_CHARACTERS // 5)
    assert sum(chunk.text.count("word") for chunk in prepare(text)) == MAX_CHARACTERS // 5


def test_pauses_follow_the_structure():
    chunks = prepare("One. Two!\n\nThree")
    assert [(chunk.text, chunk.pause) for chunk in chunks] == [("One.", 0.2), ("Two!", 0.5), ("Three.", 0.0)]


def test_words_hold_their_own_tokens():
    (chunk,) = prepare("Cats, of the hill.")
    assert chunk.tokens == tuple(token_ids(chunk.phonemes))
    assert ["".join(SYMBOLS[token] for token in chunk.tokens[word.span]) for word in chunk.words] == [
        sounds for _, sounds in pronounce("Cats, of the hill.")
    ]
    assert pronounce("Cats, of the hill.") == [("Cats,", "kˈæts"), ("of", "ʌv"), ("the", "ðə"), ("hill.", "hˈɪl")]


@pytest.mark.parametrize("joint", [", we", " because we"])
def test_a_long_sentence_breaks_between_clauses(joint):
    first = "The ferry stayed tied up in the small grey harbour all that long morning"
    chunks = prepare(f"{first}{joint} could see dark clouds piling up over the islands to the west of the bay.")
    assert len(chunks) == 2 and chunks[0].text == first + ","


@pytest.mark.parametrize(
    ("question", "mark"),
    [
        ("Is it far?", "?"),
        ("Do you know where it is?", "?"),
        ("It's far, isn't it?", "?"),
        ("You went where?", "?"),
        ("When you left, was it dark?", "?"),
        ("Did you see Tom, who was there?", "?"),
        ("Where is it?", "."),
        ("And what's that?", "."),
        ("Tom, how far is it?", "."),
        ("In which year?", "."),
        ("If it rains, what do we do?", "."),
        ("What do you want, tea or coffee?", "."),
    ],
)
def test_only_rising_questions_keep_their_mark(question, mark):
    assert prepare(question)[-1].text[-1] == mark


def test_tokens_are_places_in_the_alphabet_between_two_edges():
    assert token_ids("ba", "_^ab") == [1, 3, 2, 1]
    with pytest.raises(StudioError, match="not trained on the symbols c d"):
        token_ids("dabc", "_^ab")


@pytest.mark.parametrize(("read", "text"), [(prepare, "🎉 ... ?!"), (passages, "<speak><break/></speak>")])
def test_a_text_without_words_has_an_error_of_its_own(read, text):
    with pytest.raises(NothingToSay):
        read(text)
