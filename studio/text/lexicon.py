"""A pronunciation list: words, each with a respelling or its sounds in IPA."""

import os
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from studio.core.errors import StudioError
from studio.text.languages import JAPANESE, get_language
from studio.text.lexicon_files import entries_in
from studio.text.rules import CLUSTER, Rule, rewrite
from studio.text.script import Manner, Span
from studio.text.traced import Traced

MAX_ENTRIES = 200_000
LONGEST_ENTRY = 200
MAX_FILE_BYTES = 20 * 10**6
type LexiconSource = Lexicon | Mapping[str, str] | str | os.PathLike[str] | None

_IPA = r"/.+/|\[.+\]|.*[\u0250-\u02b8\u02c8\u02cc\u02d0ᵊᵻθ].*"
_LETTER = r"[0-9A-Za-z\u00c0-\u024f\u0370-\u052f]"  # of the scripts that set words apart by spaces
_EDGE = re.compile(rf"(?<!{_LETTER})(?<!{_LETTER}')|(?!{_LETTER})(?!'t\b)")
_WITHIN_JAPANESE = re.compile(rf"(?:(?=\w){JAPANESE}){{2}}")
_WIDE_OR_NARROW = "[\uff01-\uff9f]"
# Entries and texts are compared in one form: composed characters, straight apostrophes and single spaces.
_PLAIN: list[Rule] = [
    (f"(?=[^\0-\u02ff]|.[\u0300-\u036f]){CLUSTER}", lambda cluster: _composed(cluster[0])),
    ("’", "'"),
    (r"[^\S\n]*+\n[^\S\n]*+(?!\n)|[^\S\n]++", " "),
]


class Lexicon:
    """An entry matches whole words in any case or width, but one in capitals matches only capitals: US is not us."""

    def __init__(self, entries: Mapping[str, str] | None = None) -> None:
        entries = entries or {}
        if len(entries) > MAX_ENTRIES:
            raise StudioError(f"The pronunciation list has more than {MAX_ENTRIES:,} entries. Shorten it.")
        self.entries = dict(_checked(written, said) for written, said in entries.items())
        self._any_case = {written.lower(): said for written, said in self.entries.items() if not written.isupper()}
        self._lengths = sorted(set(map(len, self.entries)), reverse=True)

    @classmethod
    def of(cls, source: LexiconSource) -> "Lexicon":
        if isinstance(source, Lexicon):
            return source
        if isinstance(source, str | os.PathLike):
            return cls.read(source)
        if source is None or isinstance(source, Mapping):
            return cls(source)
        raise StudioError(f"A pronunciation list is a mapping or a file's path, not {type(source).__name__}.")

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> "Lexicon":
        from studio.core.textfile import read_text  # whose decoder is slow to import

        text = read_text(Path(path).expanduser(), MAX_FILE_BYTES)
        try:
            return cls.parse(text)
        except StudioError as error:
            raise StudioError(f"{Path(path).name}: {error}") from None

    @classmethod
    def parse(cls, text: str) -> "Lexicon":
        """An entry on each line, such as `Nike = nigh-kee`, or a table, JSON or PLS."""
        entries: dict[str, str] = {}
        for place, written, said in entries_in(text):
            if entries.setdefault(written, said) != said:
                raise StudioError(f"{place} of the pronunciation list gives {written} a second way. Keep one.")
        return cls(entries)

    def __or__(self, other: "Lexicon") -> "Lexicon":
        """Both lists. Where both have a word, in whatever letter case, the entry of `other` is kept."""
        if not other.entries:
            return self
        if not self.entries:
            return other
        kept = {written: said for written, said in self.entries.items() if written.lower() not in other._any_case}
        return Lexicon(kept | other.entries)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Lexicon) and self.entries == other.entries

    def __len__(self) -> int:
        return len(self.entries)

    def apply(self, span: Span) -> list[Span]:
        """The span, cut around the words that are listed, which get their respellings or sounds."""
        if span.manner.fixed_reading or not self.entries:
            return [span]
        pieces = []
        copied = 0
        for start, stop, said in self._matches(span.text):
            pieces.append(Span(span.text[copied:start], span.manner))
            pieces.append(_listed_span(span.text[start:stop], said, span.manner))
            copied = stop
        if not pieces:
            return [span]
        opening = replace(span, text="")  # it keeps any break that comes before the span
        return [opening, *pieces, Span(span.text[copied:], span.manner)]

    def used_in(self, text: str) -> dict[str, str]:
        """The entries that may apply to a text."""
        if not self.entries:
            return {}
        readings = {said for _, _, said in self._matches(text)}
        return {written: said for written, said in self.entries.items() if said in readings}

    def _matches(self, text: str) -> Iterator[tuple[int, int, str]]:
        """The start and stop of each listed word in the text, and how it is said. The longest entry wins."""
        plain = Traced.of(text).rewritten(_PLAIN)
        boundaries = _WordBoundaries(plain.text)
        matched_to = 0
        for start in sorted(boundaries.edges):
            if start < matched_to:
                continue
            for length in self._lengths:
                stop = start + length
                if stop not in boundaries.edges:
                    continue
                written = plain.text[start:stop]
                said = self.entries.get(written) or self._any_case.get(written.lower())
                if said and boundaries.are_whole(start, stop):
                    yield plain.origins[start][0], plain.origins[stop - 1][1], said
                    matched_to = stop
                    break


class _WordBoundaries:
    """Where a text's words may begin and end. Japanese has no spaces, so there its dictionary is asked."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.edges = {edge.start() for edge in _EDGE.finditer(text)}

    def are_whole(self, start: int, stop: int) -> bool:
        doubtful = {at for at in (start, stop) if at and _WITHIN_JAPANESE.match(self.text, at - 1)}
        if not doubtful:
            return True
        edges, affixes = self._japanese
        return doubtful <= edges and (start, stop) not in affixes

    @cached_property
    def _japanese(self) -> tuple[set[int], set[tuple[int, int]]]:
        """The edges of the words that the dictionary finds, and the spans of those that are affixes."""
        from studio.text.japanese.dictionary import word_spans

        words = list(word_spans(self.text))
        edges = {at for word in words for at in (word.start, word.stop)}
        return edges, {(word.start, word.stop) for word in words if word.is_affix}


def _listed_span(written: str, said: str, manner: Manner) -> Span:
    if re.fullmatch(_IPA, said):
        return Span(written, replace(manner, sounds=said))
    # In NIGH-kee the capitals mark stress, and are no letters to spell.
    said = re.sub(r"\b[A-Z]{2,}(?=-[a-z])|(?<=[a-z]-)[A-Z]{2,}\b", lambda stressed: stressed[0].lower(), said)
    return Span(said, manner, typed=written)


def _composed(cluster: str) -> str:
    """Only width is folded, since Nike™ must not become NikeTM."""
    return unicodedata.normalize("NFKC" if re.search(_WIDE_OR_NARROW, cluster) else "NFC", cluster)


def _checked(written: object, said: object) -> tuple[str, str]:
    if not (isinstance(written, str) and isinstance(said, str) and written.strip() and re.search(r"\w", said)):
        raise StudioError(
            f"The pronunciation list has {written!r:.60}: {said!r:.60}. Give a word and how to say it, both as text."
        )
    if max(len(written), len(said)) > LONGEST_ENTRY:
        raise StudioError(f"The entry for {written[:40]} is longer than {LONGEST_ENTRY} characters. Shorten it.")
    said = said.strip()
    if re.fullmatch(_IPA, said):
        get_language("en").sounds(said)  # it raises for what is not IPA
    if not written.isascii():
        written = rewrite(written, _PLAIN)
    return " ".join(written.split()), said
