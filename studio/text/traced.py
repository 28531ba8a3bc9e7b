"""Text that remembers, however it is rewritten, where each of its characters was typed."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

type Origin = tuple[int, int]  # the start and stop of some typed characters
type Replacement = str | Callable[[re.Match[str]], str]
_WORD_OR_FIGURE = re.compile(r"[A-Za-z]+|\d+|[^\W_]")


@dataclass(frozen=True)
class Traced:
    text: str
    origins: list[Origin]  # one for each character, in the order of typing

    @classmethod
    def of(cls, text: str, start: int = 0) -> "Traced":
        """Text as it was typed, from `start` on."""
        return cls(text, [(at, at + 1) for at in range(start, start + len(text))])

    @classmethod
    def joined(cls, pieces: list["Traced"]) -> "Traced":
        return cls("".join(piece.text for piece in pieces), [origin for piece in pieces for origin in piece.origins])

    def __getitem__(self, part: slice) -> "Traced":
        return Traced(self.text[part], self.origins[part])

    def sub(self, pattern: str, replacement: Replacement) -> "Traced":
        """As `re.sub`."""
        return self.edited(_edits(self.text, pattern, replacement))

    def rewritten(self, rules: Iterable[tuple[str, Replacement]]) -> "Traced":
        traced = self
        for pattern, replacement in rules:
            traced = traced.sub(pattern, replacement)
        return traced

    def edited(self, edits: Iterable[tuple[int, int, str]]) -> "Traced":
        """Each edit is the start and stop of a stretch, and what takes its place. They come in order."""
        pieces = []
        done = 0
        for start, stop, new in edits:
            pieces += [self[done:start], Traced(new, self._origins_of(new, start, stop))]
            done = stop
        return Traced.joined([*pieces, self[done:]]) if pieces else self

    def _origins_of(self, new: str, start: int, stop: int) -> list[Origin]:
        """Words and figures that an edit keeps stay in their places. What lies between them changes as a whole."""
        old = self.text[start:stop]
        if len(old) == len(new) and old.lower() == new.lower():
            return self.origins[start:stop]
        origins = list[Origin]()
        done = start
        for in_old, in_new in _common_words(old, new):
            word_start = start + in_old.start()
            word_stop = start + in_old.end()
            changed_length = in_new.start() - len(origins)
            origins += [self._whole(done, word_start)] * changed_length
            origins += self.origins[word_start:word_stop]
            done = word_stop
        changed_length = len(new) - len(origins)
        return origins + [self._whole(done, stop)] * changed_length

    def _whole(self, start: int, stop: int) -> Origin:
        """The origin of a stretch, less the spaces around it. An insertion takes that of the character before."""
        stretch = self.text[start:stop]
        if not stretch.strip(" ,"):
            return self.origins[max(0, start - 1)]
        first = stop - len(stretch.lstrip(" ,"))
        last = start + len(stretch.rstrip(" ,")) - 1
        return self.origins[first][0], self.origins[last][1]


def _edits(text: str, pattern: str, replacement: Replacement) -> Iterator[tuple[int, int, str]]:
    for found in re.finditer(pattern, text):
        new = replacement(found) if callable(replacement) else found.expand(replacement)
        if new != found[0]:
            yield found.start(), found.end(), new


def _common_words(old: str, new: str) -> Iterator[tuple[re.Match[str], re.Match[str]]]:
    """The words and figures that both have, in the same order."""
    before = list(_WORD_OR_FIGURE.finditer(old))
    after = list(_WORD_OR_FIGURE.finditer(new))
    old_words = [word[0].lower() for word in before]
    new_words = [word[0].lower() for word in after]
    if set(old_words).isdisjoint(new_words):
        return
    from rapidfuzz.distance import LCSseq

    for old_at, new_at, count in LCSseq.editops(old_words, new_words).as_matching_blocks():
        yield from zip(before[old_at : old_at + count], after[new_at : new_at + count], strict=True)
