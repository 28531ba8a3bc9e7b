"""A text for a system that does its own reading: as it was typed, but without SSML's tags."""

import html
from dataclasses import dataclass, replace

from studio.text.chunk import SENTENCE_PAUSE
from studio.text.languages import get_language
from studio.text.lexicon import Lexicon, LexiconSource
from studio.text.reading import NothingToSay, language_of
from studio.text.script import Span
from studio.text.ssml import parse


@dataclass(frozen=True)
class Passage:
    text: str
    pause: float = 0.0  # seconds of silence after it
    voice: str | None = None
    lead: float = 0.0  # seconds of silence before it
    notes: tuple[str, ...] = ()  # on how the whole text was read


def passages(text: str, lexicon: LexiconSource = None) -> list[Passage]:
    """One passage, unless breaks or voices cut the text. Aliases and respellings take their words' places."""
    script = parse(text, get_language(language_of(text)))
    listed = Lexicon.of(lexicon)
    (whole,) = script.spans([script.text])
    spans = [piece for span in whole for piece in listed.apply(span)]
    if any(span.manner.sounds for span in spans):
        script.notes.append("This system reads the text itself, so pronunciations in IPA are not used. Respell them.")
    if any(span.manner.changed for span in spans):
        script.notes.append("This system reads the text itself, so emphasis and prosody are left out.")
    if not script.openings:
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
        pause = run.pause or 0.0
        if not result:
            lead += pause
            if has_words:
                result.append(Passage(words, voice=run.manner.voice, lead=lead, notes=notes))
            continue
        last = result[-1]
        pause += last.pause
        if has_words:
            result[-1] = replace(last, pause=pause or SENTENCE_PAUSE)
            result.append(Passage(words, voice=run.manner.voice, notes=notes))
        else:
            result[-1] = replace(last, text=last.text + words, pause=pause)
    return result


def _runs(spans: list[Span]) -> list[Span]:
    """The spans joined up, except at a break or a change of voice."""
    runs = spans[:1]
    for span in spans[1:]:
        if span.pause or span.manner.voice != runs[-1].manner.voice:
            runs.append(span)
        else:
            gap = " " if span.opens_sentence else ""
            runs[-1] = replace(runs[-1], text=runs[-1].text + gap + span.text)
    return runs
