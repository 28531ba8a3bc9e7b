"""Shares a text, as it was typed, among the words that are spoken for it."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

from studio.text.chunk import Chunk
from studio.text.languages import JAPANESE
from studio.text.traced import Origin

_PARTS_WORDS = re.compile(rf"{JAPANESE}|[—―]|--|\.\.|[?!][^a-z]")  # as a space does
_OPENERS = "「『（(【〈《［“‘¥￥$＄€£₩#＃"
_BLANK = re.compile("[ \x00-\x1f\x7f-\x9f\ud800-\udfff]+")


def with_typed(chunks: Sequence[Chunk], origins: Sequence[Origin], typed: str) -> list[Chunk]:
    """`origins` has one for each word of the chunks. Whatever is not spoken goes with the word before it."""
    cuts = {0: 0}
    reach = origins[0][1]
    for index, (start, stop) in enumerate(origins[1:], 1):
        if reach <= start < stop and (cut := _cut(typed, reach, start)) is not None:
            cuts[index] = cut
        reach = max(reach, stop)
    stops = [*list(cuts.values())[1:], len(typed)]
    shares = {index: _BLANK.sub(" ", typed[cut:stop]) for (index, cut), stop in zip(cuts.items(), stops, strict=True)}
    result = []
    first = 0
    for chunk in chunks:
        words = (replace(word, typed=shares.get(index, "").lstrip()) for index, word in enumerate(chunk.words, first))
        result.append(replace(chunk, words=tuple(words)))
        first += len(chunk.words)
    return result


def _cut(typed: str, reach: int, start: int) -> int | None:
    """Where one typed word ends and the next begins, between two spoken ones. None if both are in the same."""
    gap = typed[reach:start]
    if spaced := re.match(r"(?s).*\s", gap):
        return reach + spaced.end()
    if _PARTS_WORDS.search(unicodedata.normalize("NFKC", typed[max(0, reach - 1) : start + 1])):
        return reach + len(gap.rstrip(_OPENERS))
    return None
