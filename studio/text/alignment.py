"""Lines up two forms of one text, such as what was typed and what is said."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import accumulate, pairwise

from studio.text.chunk import Chunk
from studio.text.languages import JAPANESE
from studio.text.traced import Origin

_REACH = 80  # letters on either side of a boundary that its neighbours' context may change

_WORD_SEPARATOR = re.compile(rf"{JAPANESE}|[—―]|--|\.\.|[?!][^a-z]")  # besides a space
_OPENERS = "「『（(【〈《［“‘¥￥$＄€£₩#＃"
_BLANK = re.compile("[ \x00-\x1f\x7f-\x9f\ud800-\udfff]+")


def align(source: str, target: str) -> list[int]:
    """For each offset in `source`, and for its end, the offset in `target`."""
    found = [len(target)] * (len(source) + 1)
    for _, start, end, target_start, target_end in SequenceMatcher(None, source, target, autojunk=False).get_opcodes():
        for offset in range(end - start):
            found[start + offset] = target_start + offset * (target_end - target_start) // (end - start)
    return found


def piece_starts(pieces: list[str], whole: str) -> list[int]:
    """Where each piece starts in a whole that differs from their sum only near their ends. The time is linear."""
    joined = "".join(pieces)
    starts = [0]
    shift = 0  # how far the whole has run ahead of the joined pieces
    for boundary in accumulate(map(len, pieces[:-1])):
        first = max(0, boundary - _REACH)
        nearby = joined[first : boundary + _REACH]
        if first + shift < 0 or not whole.startswith(nearby, first + shift):
            offset = max(0, first + shift - _REACH // 2)
            window = whole[offset : boundary + shift + 3 * _REACH // 2]
            shift = offset + align(nearby, window)[boundary - first] - boundary
        start = max(boundary + shift, starts[-1])
        starts.append(min(start, len(whole)))
    return starts


def with_typed(chunks: Sequence[Chunk], origins: Sequence[Origin], typed: str) -> list[Chunk]:
    """The chunks, with each word's share of the typed text. `origins` has one entry for each of their words."""
    shares = iter(_shares(origins, typed))
    result = []
    for chunk in chunks:
        words = tuple(replace(word, typed=next(shares)) for word in chunk.words)
        result.append(replace(chunk, words=words))
    return result


def _shares(origins: Sequence[Origin], typed: str) -> list[str]:
    """Of several words that are said for one typed word, the first has it. What is not said joins the word before."""
    cuts = {0: 0}  # where each share starts, by the index of its word
    reach = origins[0][1]  # how far into the typed text the words so far go
    for index, (start, stop) in enumerate(origins[1:], 1):
        if reach <= start < stop:
            cut = _cut(typed, reach, start)
            if cut is not None:
                cuts[index] = cut
        reach = max(reach, stop)
    shares = [""] * len(origins)
    for index, (start, stop) in zip(cuts, pairwise([*cuts.values(), len(typed)]), strict=True):
        shares[index] = _BLANK.sub(" ", typed[start:stop]).lstrip()
    return shares


def _cut(typed: str, reach: int, start: int) -> int | None:
    """Where one typed word ends and the next begins, between two spoken ones. None if both are in the same."""
    gap = typed[reach:start]
    if spaced := re.match(r"(?s).*\s", gap):
        return reach + spaced.end()
    if _WORD_SEPARATOR.search(unicodedata.normalize("NFKC", typed[max(0, reach - 1) : start + 1])):
        return reach + len(gap.rstrip(_OPENERS))
    return None
