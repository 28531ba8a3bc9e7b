"""A whole text, checked and taken through its language's path."""

import re
from dataclasses import replace

from studio.core.errors import StudioError
from studio.text.chunk import LONGEST_CHUNK, Chunk
from studio.text.languages import by_script, get_language, refuse_other_script
from studio.text.lexicon import Lexicon, LexiconSource
from studio.text.markup import paragraphs
from studio.text.paragraph import Paragraph, Placed
from studio.text.ssml import parse
from studio.text.traced import Origin
from studio.text.typed import with_typed

MAX_CHARACTERS = 20_000
MAX_SPOKEN_CHARACTERS = 100_000  # figures and symbols grow when written out; prose never comes near this


class NothingToSay(StudioError):
    """The text has no words, only marks, emoji or tags."""


def language_of(text: str) -> str:
    """The code of the language that the text is read in."""
    if not isinstance(text, str):
        raise StudioError(f"The text must be a string, not {type(text).__name__}. Pass the words to speak.")
    if len(text) > MAX_CHARACTERS:
        raise StudioError(
            f"The text has {len(text):,} characters and the limit is {MAX_CHARACTERS:,}. Speak it in several parts."
        )
    if not text.strip():
        raise StudioError("The text is empty. Type something to say.")
    return by_script(re.sub(r"</?[A-Za-z?][^<>]*+>", " ", text))


def normalize(text: str, language: str | None = None, *, lexicon: LexiconSource = None) -> str:
    """The text as a person would read it aloud: plain words and marks, with a blank line between paragraphs."""
    return "\n\n".join(filter(None, (paragraph.spoken.text for paragraph in _read(text, language, lexicon)[0])))


def prepare(
    text: str, language: str | None = None, longest: int = LONGEST_CHUNK, lexicon: LexiconSource = None
) -> list[Chunk]:
    """Check, normalise, split and pronounce a text, into the pieces that a model speaks one at a time."""
    read, notes = _read(text, language, lexicon)
    chunks: list[Chunk] = []
    origins: list[Origin] = []
    silence = None  # that the breaks since the last chunk ask for, in place of its own pause
    for item in (item for paragraph in read for item in paragraph.chunks(longest, notes)):
        if not isinstance(item, Placed):
            silence = (silence or 0.0) + item
            continue
        if silence is not None and chunks:
            chunks[-1] = replace(chunks[-1], pause=silence)
        chunks.append(item.chunk if chunks else replace(item.chunk, lead=silence or 0.0))
        origins += item.origins
        silence = None
    chunks[-1] = replace(chunks[-1], pause=silence or 0.0)
    return with_typed(chunks, origins, "".join(paragraph.typed for paragraph in read).rstrip())


def pronounce(text: str, language: str | None = None, *, lexicon: LexiconSource = None) -> list[tuple[str, str]]:
    """Each word as it is read, with its sounds in the models' symbols."""
    chunks = prepare(text, language, lexicon=lexicon)
    return [(word.text, chunk.phonemes[word.start - 1 : word.stop - 1]) for chunk in chunks for word in chunk.words]


def _read(text: str, code: str | None, lexicon: LexiconSource) -> tuple[list[Paragraph], tuple[str, ...]]:
    found = language_of(text)
    language = get_language(found if code is None else code)
    listed = Lexicon.of(lexicon)
    if "\ufffd" in text:
        raise StudioError("The text holds \ufffd, left by a wrong encoding. Retype that character or save as UTF-8.")
    script = parse(text, language)
    if language.code == "en":
        refuse_other_script(script.text)
    read = []
    length = typed = 0
    for plain in script.spans(paragraphs(script)):
        spans = [piece for span in plain for piece in listed.apply(span)]
        _check_length(length + sum(len(span.text) for span in spans))
        read.append(Paragraph(spans, language, script.notes, typed))
        typed += len(read[-1].typed)
        _check_length(length := length + len(read[-1].spoken.text))
    if not length:
        raise NothingToSay("The text has nothing to say, only marks or emoji. Add some words or numbers.")
    return read, tuple(dict.fromkeys(script.notes))


def _check_length(length: int) -> None:
    if length > MAX_SPOKEN_CHARACTERS:
        raise StudioError(
            f"With its numbers and symbols written out the text has more than {MAX_SPOKEN_CHARACTERS:,} characters, "
            "which is the limit for that. Speak it in several parts."
        )
