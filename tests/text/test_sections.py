import pytest

from studio.core.errors import StudioError
from studio.text import prepare, sections
from studio.text.sections import MAX_BOOK_CHARACTERS

CAST = ("Anna", "Ben")
SENTENCE = "Mr. Lee paid $5 for bread. "


@pytest.fixture(autouse=True)
def short_sections(monkeypatch):
    monkeypatch.setattr(sections, "_SHORTEST", 40)
    monkeypatch.setattr(sections, "_LONGEST", 150)


def reading(text):
    chunks = prepare(text, cast=CAST)
    return [(word.text.strip(",."), word.stretch, chunk.role) for chunk in chunks for word in chunk.words]


@pytest.mark.parametrize(
    "book",
    [
        f"{SENTENCE}\r\n\r\n" * 12,
        SENTENCE * 12,
        "word " * 80,
        "Anna: Who is there\nBen (softly):\nOnly me\nThey wait.\n" * 6,
        f"Anna: Well?\nBen (softly): {SENTENCE * 12}\nAnna: Oh.",
        f'<speak><voice name="Ben"><prosody rate="50%">{f"<p><s>{SENTENCE}</s></p>" * 9}</prosody></voice></speak>',
        f'<prosody rate="50%">\nBen: {SENTENCE * 12}</prosody>',
        'It was <sub alias="long ago. Truly">then. Yes</sub> <!-- unsaid.\n\nThis --> over. ' * 6,
        f"Use the <voice> tag. {SENTENCE * 12}",
        "雨が好きです。飴が好きです。" * 15,
    ],
    ids=range(10),
)
def test_the_sections_are_read_as_the_whole_would_be(book):
    found = list(sections.sections(book, CAST))
    assert len(found) > 2 and found[-1].pause == 0
    assert [word for section in found for word in reading(section.text)] == reading(book)


def test_a_section_ends_with_a_paragraph_and_knows_its_line():
    paragraph = f"{SENTENCE * 3}\n\n"
    assert list(sections.sections(paragraph * 2)) == [(paragraph, 1, 0.5), (paragraph, 3, 0)]


def test_the_limit_is_stated():
    with pytest.raises(StudioError, match=r"5,000,001.*5,000,000"):
        next(sections.sections("a" * (MAX_BOOK_CHARACTERS + 1)))
