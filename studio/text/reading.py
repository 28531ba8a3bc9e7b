"""A whole text, checked and read: into chunks for the models, or into passages for a system that reads for itself."""

import html
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import chain

from studio.core.errors import StudioError
from studio.text.alignment import with_typed
from studio.text.chunk import LONGEST_CHUNK, SENTENCE_PAUSE, Chunk
from studio.text.dialogue import without_labels
from studio.text.languages import by_script, get_language, refuse_other_script
from studio.text.lexicon import Lexicon, LexiconSource
from studio.text.markup import plain_paragraphs
from studio.text.paragraph import Paragraph, TracedChunk
from studio.text.script import Role, Span
from studio.text.ssml import parse
from studio.text.traced import Origin

MAX_CHARACTERS = 20_000
MAX_SPOKEN_CHARACTERS = 100_000  # figures and symbols grow when written out; prose never comes near this


class NothingToSay(StudioError):
    """The text has no words, only marks, emoji or tags."""


def language_of(text: str, cast: Collection[str] = ()) -> str:
    """The code of the language that the text is read in. Names in the `cast` and their directions do not count."""
    if not isinstance(text, str):
        raise StudioError(f"The text must be a string, not {type(text).__name__}. Pass the words to speak.")
    if len(text) > MAX_CHARACTERS:
        raise StudioError(
            f"The text has {len(text):,} characters and the limit is {MAX_CHARACTERS:,}. "
            "Speak it in several parts, or read it with `tts-studio say --file`."
        )
    if not text.strip():
        raise StudioError("The text is empty. Type something to say.")
    without_tags = re.sub(r"</?[A-Za-z?][^<>]*+>", " ", without_labels(text, cast))
    return by_script(without_tags)


def normalize(
    text: str, language: str | None = None, *, lexicon: LexiconSource = None, cast: Collection[str] = ()
) -> str:
    """The text as a person would read it aloud: plain words and marks, with a blank line between paragraphs."""
    paragraphs, _ = _read(text, language, lexicon, cast)
    return "\n\n".join(paragraph.spoken.text for paragraph in paragraphs if paragraph.spoken.text)


def prepare(
    text: str,
    language: str | None = None,
    longest: int = LONGEST_CHUNK,
    lexicon: LexiconSource = None,
    cast: Collection[str] = (),
) -> list[Chunk]:
    """Check, normalise, split and pronounce a text, into the pieces that a model speaks one at a time."""
    paragraphs, notes = _read(text, language, lexicon, cast)
    chunks: list[Chunk] = []
    origins: list[Origin] = []
    silence = None  # seconds of the breaks since the last chunk, which replace its usual pause
    for item in chain.from_iterable(paragraph.chunks(longest, notes) for paragraph in paragraphs):
        if not isinstance(item, TracedChunk):
            silence = (silence or 0.0) + item
            continue
        chunk = item.chunk
        if silence is not None:
            if chunks:
                chunks[-1] = replace(chunks[-1], pause=silence)
            else:
                chunk = replace(chunk, lead=silence)
        chunks.append(chunk)
        origins += item.origins
        silence = None
    chunks[-1] = replace(chunks[-1], pause=silence or 0.0)
    typed = "".join(paragraph.typed for paragraph in paragraphs)
    return with_typed(chunks, origins, typed.rstrip())


def pronounce(text: str, language: str | None = None, *, lexicon: LexiconSource = None) -> list[tuple[str, str]]:
    """Each word as it is read, with its sounds in the models' symbols."""
    chunks = prepare(text, language, lexicon=lexicon)
    return [(word.text, chunk.phonemes[word.start - 1 : word.stop - 1]) for chunk in chunks for word in chunk.words]


def _read(
    text: str, code: str | None, lexicon: LexiconSource, cast: Collection[str]
) -> tuple[list[Paragraph], tuple[str, ...]]:
    """The text's paragraphs, written out, and the notes on how they were read."""
    found = language_of(text, cast)
    language = get_language(found if code is None else code)
    listed = Lexicon.of(lexicon)
    if "\ufffd" in text:
        raise StudioError("The text holds \ufffd, left by a wrong encoding. Retype that character or save as UTF-8.")
    script = parse(text, language, cast)
    if language.code == "en":
        refuse_other_script(script.text)
    paragraphs = []
    spoken_length = 0
    typed_length = 0
    for unlisted in script.spans(plain_paragraphs(script)):
        spans = [piece for span in unlisted for piece in listed.apply(span)]
        _check_length(spoken_length + sum(len(span.text) for span in spans))  # respellings alone may pass the limit
        paragraph = Paragraph(spans, language, script.notes, start=typed_length)
        paragraphs.append(paragraph)
        typed_length += len(paragraph.typed)
        spoken_length += len(paragraph.spoken.text)
        _check_length(spoken_length)
    if not spoken_length:
        raise NothingToSay("The text has nothing to say, only marks or emoji. Add some words or numbers.")
    return paragraphs, tuple(dict.fromkeys(script.notes))


def _check_length(length: int) -> None:
    if length > MAX_SPOKEN_CHARACTERS:
        raise StudioError(
            f"With its numbers and symbols written out the text has more than {MAX_SPOKEN_CHARACTERS:,} characters, "
            "which is the limit for that. Speak it in several parts."
        )


@dataclass(frozen=True)
class Passage:
    """Text for a system that does its own reading: as it was typed, but without SSML's tags."""

    text: str
    pause: float = 0.0  # seconds of silence after it
    voice: str | None = None
    lead: float = 0.0  # seconds of silence before it
    notes: tuple[str, ...] = ()  # on how the whole text was read
    direction: str | None = None

    @property
    def role(self) -> Role:
        return Role(self.voice, self.direction)


def passages(text: str, lexicon: LexiconSource = None, cast: Collection[str] = ()) -> list[Passage]:
    """One passage, unless breaks or voices cut the text. Aliases and respellings take their words' places."""
    script = parse(text, get_language(language_of(text, cast)), cast)
    listed = Lexicon.of(lexicon)
    (whole,) = script.spans([script.text])
    spans = [piece for span in whole for piece in listed.apply(span)]
    if any(span.manner.sounds for span in spans):
        script.notes.append("This system reads the text itself, so pronunciations in IPA are not used. Respell them.")
    if any(span.manner.changed for span in spans):
        script.notes.append("This system reads the text itself, so emphasis and prosody are left out.")
    if not (script.openings or script.turns):
        return [Passage("".join(span.text for span in spans), notes=tuple(script.notes))]
    result = _passages_of(_runs(spans), notes=tuple(dict.fromkeys(script.notes)))
    if not result:
        raise NothingToSay("The text has nothing to say, only tags. Add some words.")
    return result


def _passages_of(runs: list[Span], notes: tuple[str, ...]) -> list[Passage]:
    """A run with no words adds its break and its marks to the passage before it."""
    result = list[Passage]()
    lead = 0.0
    for run in runs:
        words = html.unescape(run.text).strip()
        has_words = any(map(str.isalnum, words))
        passage = Passage(words, voice=run.manner.voice, direction=run.manner.direction, notes=notes)
        pause = run.pause or 0.0
        if not result:
            lead += pause
            if has_words:
                result.append(replace(passage, lead=lead))
            continue
        last = result[-1]
        pause += last.pause
        if has_words:
            result[-1] = replace(last, pause=pause or SENTENCE_PAUSE)
            result.append(passage)
        else:
            result[-1] = replace(last, text=last.text + words, pause=pause)
    return result


def _runs(spans: list[Span]) -> list[Span]:
    """The spans joined up, except at a break or a change of voice."""
    runs = spans[:1]
    for span in spans[1:]:
        if span.pause or span.manner.role != runs[-1].manner.role:
            runs.append(span)
        else:
            gap = " " if span.opens_sentence else ""
            runs[-1] = replace(runs[-1], text=runs[-1].text + gap + span.text)
    return runs
