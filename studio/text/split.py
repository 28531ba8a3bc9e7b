"""Cut spoken text into sentences, and long sentences into balanced parts."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from studio.text.language import Language
from studio.text.punctuation import LONGEST_WORD

LONGEST_CHUNK = 140  # characters
SHORTEST_PART = 25
PART_PAUSE, SENTENCE_PAUSE, PARAGRAPH_PAUSE = 0.08, 0.2, 0.5  # seconds, beyond what the models leave
IMBALANCE = 60  # a cut this many characters off the even split is as bad as one at an arbitrary space
_MARK_COSTS = {";": -0.2, ":": -0.2, ",": 0.0}


@dataclass(frozen=True)
class Chunk:
    """A sentence or part of one. A final "?" asks for a rising pitch; `pause` is the silence after it, in seconds."""

    text: str
    pause: float


def chunks(spoken: str, language: Language, longest: int) -> list[Chunk]:
    result = []
    for paragraph in spoken.split("\n\n"):
        for sentence in re.split(r"(?<=[.?!]) ", paragraph):
            if sentence.endswith("?") and not language.rises(sentence):
                sentence = sentence[:-1] + "."
            *parts, last = _parts(sentence, language, longest)
            result += [Chunk(part, PART_PAUSE) for part in parts] + [Chunk(last, SENTENCE_PAUSE)]
        result[-1] = Chunk(result[-1].text, PARAGRAPH_PAUSE)
    result[-1] = Chunk(result[-1].text, 0.0)
    return result


def _parts(sentence: str, language: Language, longest: int) -> Iterator[str]:
    start = 0
    while (left := len(sentence) - start) > longest:
        cut = _best_cut(sentence[start : start + 2 * longest], left, language, longest)
        yield sentence[start : start + cut].rstrip(",;:") + ","
        start += cut + 1
    yield sentence[start:]


def _best_cut(ahead: str, left: int, language: Language, longest: int) -> int:
    """Where the next part ends. Words are short enough that some space always lies in range."""
    even = left / math.ceil(left / longest)
    costs, shortest = {}, min(SHORTEST_PART, (longest - LONGEST_WORD) // 2 - 2)
    for pair in re.finditer(r"(\S+)(?= (\S+))", ahead):
        if shortest <= pair.end() < min(longest, left - shortest):
            cost = _MARK_COSTS.get(pair[1][-1], language.break_cost(pair[1], pair[2]))
            costs[pair.end()] = cost + abs(pair.end() - even) / IMBALANCE
    return min(costs, key=costs.__getitem__)
