"""A paragraph read aloud, with its author's directions carried over to the words that come out.

The paragraph is read whole, since a figure's reading depends on its neighbours. Each span is then read alone, to find
which of the letters are its own. Places are counted in letters, as splitting changes only marks.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, zip_longest
from typing import NamedTuple

from studio.core.errors import StudioError
from studio.text.alignment import piece_starts
from studio.text.chunk import PARAGRAPH_PAUSE, PART_PAUSE, SENTENCE_PAUSE, Chunk, Word
from studio.text.language import Language, Pronunciation
from studio.text.languages import JAPANESE
from studio.text.script import Span
from studio.text.symbols import token_ids
from studio.text.traced import Origin, Traced

_MARKS = ",.;:?!、。？！"
_LONGEST_GIVEN = 48  # characters that one pronunciation may stand for


class TracedChunk(NamedTuple):
    chunk: Chunk
    origins: list[Origin]  # where each of its words was typed


class Paragraph:
    def __init__(self, spans: list[Span], language: Language, notes: list[str], start: int) -> None:
        """`start` is where it begins in the typed text, less its markup."""
        self.language = language
        self.notes = notes
        spans = [word for span in spans for word in self._pronounced_words(span)]
        spans = _punctuated(spans)
        self.spans = _merged(spans)
        self.typed = "".join(span.shown for span in spans) + "\n"
        self.spoken = language.read(language.fold(_traced(spans, start), notes))
        self._origins = [self.spoken.origins[at] for at in _offsets(self.spoken.text)]  # of each spoken letter

    def chunks(self, longest: int, notes: tuple[str, ...]) -> Iterator[TracedChunk | float]:
        """The chunks, with the seconds of each break where it stands among them."""
        spans = self.spans
        starts = self._starts()
        breaks = [(start, span.pause) for start, span in zip(starts, spans, strict=True) if span.pause is not None]
        cuts = sorted(starts[at] for at in range(1, len(spans)) if _cuts(spans[at - 1], spans[at]))
        position = 0
        for part, pause in self._parts(longest, cuts):
            while breaks and breaks[0][0] <= position:
                yield breaks.pop(0)[1]
            chunk, origins = self._chunk(part, position, starts)
            yield TracedChunk(replace(chunk, pause=pause, notes=notes), origins)
            position += len(_letters(part))
        yield from (seconds for _, seconds in breaks)

    def _read_alone(self, text: str) -> str:
        return self.language.read(self.language.fold(Traced.of(text), [])).text

    def _pronounced_words(self, span: Span) -> list[Span]:
        """A span with sounds becomes single words that no rule will change or split."""
        if span.manner.sounds is None or not span.text.strip():
            return [span]
        plain = replace(span.manner, sounds=None)
        sounds = self.language.sounds(span.manner.sounds)
        words = re.findall(r"\w[\w'-]*", self._read_alone(span.text))
        if not (sounds and words):
            self.notes.append(f"The pronunciation given for “{span.text.strip()[:40]}” could not be used.")
            return [replace(span, manner=plain)]
        if len(words) == len(sounds.split()):
            pairs = list(zip(words, sounds.split(), strict=True))
        else:
            pairs = [("-".join(words), sounds)]
        if len(pairs[0][0]) > _LONGEST_GIVEN:
            raise StudioError(f"The pronunciation for “{span.text[:40]}…” spans too much. Give one for each word.")
        leading_space = " " if span.text[0].isspace() else ""
        spans = [replace(span, text=leading_space, manner=plain, typed="")]
        # Each word shows its own part of what was typed, if there is one for each.
        shown = re.findall(r"\s*\S+\s*", span.shown)
        if len(shown) != len(pairs):
            shown = [span.shown]
        for (word, said), typed in zip_longest(pairs, shown):
            spans += [Span(word, replace(plain, sounds=said), typed=typed or ""), Span(" ", plain, typed="")]
        ending = re.search(r"[,;:?!]*\s*$", span.text)
        return [*spans[:-1], Span(ending[0] if ending else "", plain, typed="")]

    def _starts(self) -> list[int]:
        """The letter of the spoken text at which each span starts."""
        if len(self.spans) == 1:
            return [0]
        return piece_starts([_letters(self._read_alone(span.text)) for span in self.spans], _letters(self.spoken.text))

    def _parts(self, longest: int, cuts: list[int]) -> Iterator[tuple[str, float]]:
        """The text of each chunk, and the pause after it. A chunk also ends at each letter in `cuts`."""
        sentences = list(self.language.split(self.spoken.text, longest)) if self.spoken.text else []
        position = 0
        for parts in sentences:
            last_pause = PARAGRAPH_PAUSE if parts is sentences[-1] else SENTENCE_PAUSE
            for number, part in enumerate(parts, 1):
                offsets = _offsets(part)
                inside = cuts[bisect_right(cuts, position) : bisect_left(cuts, position + len(offsets))]
                edges = {0, len(part)} | {offsets[cut - position] for cut in inside}
                for start, stop in pairwise(sorted(edges)):
                    text = part[start:stop].strip()
                    if stop < len(part) and text[-1].isalnum():
                        text += ","  # the mark at the cut was part of a word, as in Dr., and was read with it
                    ends_sentence = number == len(parts) and stop == len(part)
                    yield text, last_pause if ends_sentence else PART_PAUSE
                position += len(offsets)

    def _chunk(self, part: str, position: int, starts: list[int]) -> TracedChunk:
        """`position` is the letter of the spoken text at which the part starts."""
        phonemes, plain_words = self.language.pronounce(part, self._given(part, position, starts))
        letters = _letters(part)
        word_starts = piece_starts([_letters(word.text) for word in plain_words], letters)
        edges = [position + start for start in [*word_starts, len(_offsets(part))]]
        words = []
        origins = []
        for word, (start, stop) in zip(plain_words, pairwise(edges), strict=True):
            words.append(self._changed(word, start, stop, starts))
            of_letters = self._origins[start:stop] or [(0, 0)]
            origins.append((of_letters[0][0], of_letters[-1][1]))
        manner = self.spans[bisect_right(starts, position) - 1].manner
        chunk = Chunk(
            text=part,
            pause=0.0,
            language=self.language.code,
            phonemes=phonemes,
            tokens=tuple(token_ids(phonemes, self.language.symbols)),
            words=tuple(words),
            voice=manner.voice,
            direction=manner.direction,
        )
        return TracedChunk(chunk, origins)

    def _given(self, part: str, position: int, starts: list[int]) -> list[Pronunciation]:
        """The pronunciations that the author gave for words of the part."""
        offsets = _offsets(part)
        end = position + len(offsets)
        given = []
        for at in _overlapping(starts, position, end):
            sounds = self.spans[at].manner.sounds
            start = starts[at]
            stop = min(starts[at + 1], end) if at + 1 < len(starts) else end
            if sounds and position <= start < stop:
                given.append(Pronunciation(offsets[start - position], offsets[stop - position - 1] + 1, sounds))
        return given

    def _changed(self, word: Word, start: int, stop: int, starts: list[int]) -> Word:
        """A word takes a change of prosody that is asked of any part of it."""
        for at in _overlapping(starts, start, stop):
            manner = self.spans[at].manner
            has_no_letters = at + 1 < len(starts) and starts[at] == starts[at + 1]
            if manner.changed and not has_no_letters:
                return replace(
                    word,
                    semitones=manner.semitones,
                    decibels=manner.decibels,
                    stretch=manner.stretch,
                    silent=manner.silent,
                )
        return word


def _overlapping(starts: list[int], start: int, stop: int) -> range:
    """The indices of the spans that lie at least partly between two letters."""
    return range(bisect_right(starts, start) - 1, bisect_left(starts, stop))


def _cuts(before: Span, span: Span) -> bool:
    """Whether a chunk must end between two spans."""
    return bool(span.pause) or span.opens_sentence or span.manner.role != before.manner.role


def _punctuated(spans: list[Span]) -> list[Span]:
    """With a mark wherever a break or another voice cuts the words, so that each side is a phrase."""
    result = spans[:1]
    for at, span in enumerate(spans[1:], 1):
        previous = spans[at - 1]
        if _cuts(previous, span):
            before = "".join(earlier.text for earlier in result[-8:])
            after = "".join(later.text for later in spans[at : at + 8])
            mark = _mark_at_cut(before, after, span)
            gap = " " if _would_fuse(before, after) else ""
            result.append(Span(mark + " ", replace(previous.manner, sounds=None), typed=gap))
        result.append(span)
    return result


def _mark_at_cut(before: str, after: str, following: Span) -> str:
    """None is needed beside another mark, or at either end of the paragraph."""
    left = before.rstrip(" \"'”’)")[-1:]
    right = after.lstrip(" \"'“‘(")[:1]
    if not left or not right or left in _MARKS or right in _MARKS:
        return ""
    ends_sentence = following.opens_sentence or (following.pause is None and right.isupper())
    return "." if ends_sentence else ","


def _would_fuse(before: str, after: str) -> bool:
    """Whether two words that only a tag parts need a space to be shown, as those of <s>One</s><s>Two</s> do."""
    if re.search(JAPANESE, before[-1:] + after[:1]):
        return False
    return bool(re.search(r"""[^\s("“‘]["”]?$""", before[-2:]) and re.match(r"""["“‘(]*[\w$£€]""", after))


def _merged(spans: list[Span]) -> list[Span]:
    """Neighbours that are said in the same manner become one span, so that fewer have to be aligned."""
    merged = spans[:1]
    for span in spans[1:]:
        if span.manner == merged[-1].manner and span.pause is None and not span.opens_sentence:
            merged[-1] = replace(merged[-1], text=merged[-1].text + span.text)
        else:
            merged.append(span)
    return merged


def _traced(spans: list[Span], start: int) -> Traced:
    """The text to read. Each character of an alias or a respelling has the whole typed word as its origin."""
    pieces = []
    for span in spans:
        if span.typed is None:
            pieces.append(Traced.of(span.text, start))
        else:
            first = start + len(span.typed) - len(span.typed.lstrip())
            pieces.append(Traced(span.text, [(first, first + len(span.typed.strip()))] * len(span.text)))
        start += len(span.shown)
    return Traced.joined(pieces)


def _offsets(text: str) -> list[int]:
    """The place of each letter or digit."""
    return [at for at, character in enumerate(text) if character.isalnum()]


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text)).lower()
