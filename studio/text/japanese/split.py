"""Cut Japanese into sentences, and long sentences into balanced parts, with no spaces to go by."""

import math
import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, pairwise

from studio.text.japanese.characters import KANJI, has_words

_MORAE_A_LETTER = 0.45  # what is said in the time of one letter of English
# A sentence runs on past the end of a quotation that a particle takes up: 「雨だ。」と言った。
_SENTENCE_END = re.compile(r"[。？！]++[」』)]*+(?:(?<![」』)])|(?![とっをはがのにも、]))|」(?=「)")
# Where a breath may fall, from the best place to the worst, and its cost in morae off the even split.
_BREATHS = [
    (f"(?<=[、…;」』)])[^、…;」』)とっをはがのにも]|(?<=、)[{KANJI}ぁ-ゖ]", 0),
    ("(?<=[はがをにでとても])[^ぁ-ゖー、。？！…」』)]|(?<=を).", 20),
    ("(?<=[ぁ-ゖ ・])[^ぁ-ゖー、。？！…」』)]", 35),
    (r"(?<![\dA-Za-z.,])[^ぁぃぅぇぉっゃゅょァィゥェォッャュョー、。？！…」』)]", 100),
]
_ANYWHERE = 200


def sentences(spoken: str, longest: int) -> Iterator[list[str]]:
    ends = [found.end() for found in _SENTENCE_END.finditer(spoken)]
    for start, end in pairwise([0, *ends, len(spoken)]):
        parts = [part for part in _parts(spoken[start:end], longest * _MORAE_A_LETTER) if has_words(part)]
        if parts:
            yield parts


def _morae(character: str) -> float:
    """A guess, good enough to balance parts by."""
    if character in "123456789":
        return 3
    return 1.8 if re.match(f"[{KANJI}A-Z]", character) else 1


def _parts(sentence: str, most_morae: float) -> Iterator[str]:
    said = [0, *accumulate(map(_morae, sentence))]  # morae before each character
    costs = {found.start(): cost for pattern, cost in reversed(_BREATHS) for found in re.finditer(pattern, sentence)}
    start = 0
    while (left := said[-1] - said[start]) > most_morae:
        even = said[start] + left / math.ceil(left / most_morae)
        reach = range(start + 1, bisect_right(said, said[start] + most_morae))
        cut = min(reach, key=lambda at: costs.get(at, _ANYWHERE) + abs(said[at] - even))
        yield sentence[start:cut].rstrip("、 ") + "、"
        start = cut
    yield sentence[start:]
