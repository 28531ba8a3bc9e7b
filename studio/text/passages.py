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
    lead: float = 0.0  # and before it
    notes: tuple[str, ...] = ()  # the whole text's


def passages(text: str, lexicon: LexiconSource = None) -> list[Passage]:
    """One passage, unless breaks or voices cut the text. Aliases and respellings take their words' places."""
    script = parse(text, get_language(language_of(text)))
    listed = Lexicon.of(lexicon)
    spans = [piece for span in next(script.spans([script.text])) for piece in listed.apply(span)]
    if any(span.manner.sounds for span in spans):
        script.notes.append("This system reads the text itself, so pronunciations in IPA are not used. Respell them.")
    if any(span.manner.changed for span in spans):
        script.notes.append("This system reads the text itself, so emphasis and prosody are left out.")
    if not script.openings:
        return [Passage("".join(span.text for span in spans), notes=tuple(script.notes))]
    result = list[Passage]()
    lead = 0.0
    notes = tuple(dict.fromkeys(script.notes))
    for run in _runs(spans):
        words = html.unescape(run.text).strip()
        if not result:
            lead += run.pause or 0.0
        elif run.pause:
            result[-1] = replace(result[-1], pause=result[-1].pause + run.pause)
        if any(map(str.isalnum, words)):
            if result and not result[-1].pause:
                result[-1] = replace(result[-1], pause=SENTENCE_PAUSE)
            result.append(Passage(words, 0.0, run.manner.voice, 0.0 if result else lead, notes))
        elif result:
            result[-1] = replace(result[-1], text=result[-1].text + words)
    if not result:
        raise NothingToSay("The text has nothing to say, only tags. Add some words.")
    return result


def _runs(spans: list[Span]) -> list[Span]:
    runs = spans[:1]
    for span in spans[1:]:
        if span.pause or span.manner.voice != runs[-1].manner.voice:
            runs.append(span)
        else:
            runs[-1] = replace(runs[-1], text=runs[-1].text + " " * span.opens_sentence + span.text)
    return runs
