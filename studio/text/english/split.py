"""Cut spoken text into sentences, and long sentences into balanced parts."""

import math
import re
from collections.abc import Iterator

from studio.text.english.normalize.punctuation import LONGEST_WORD
from studio.text.english.phrasing import break_cost, rises

SHORTEST_PART = 25
IMBALANCE = 60  # a cut this many characters off the even split is as bad as one at an arbitrary space
_MARK_COSTS = {";": -0.2, ":": -0.2, ",": 0.0}


def sentences(spoken: str, longest: int) -> Iterator[list[str]]:
    for sentence in re.split(r"(?<=[.?!]) ", spoken):
        if sentence.endswith("?") and not rises(sentence):
            sentence = sentence[:-1] + "."
        yield list(_parts(sentence, longest))


def _parts(sentence: str, longest: int) -> Iterator[str]:
    start = 0
    while (left := len(sentence) - start) > longest:
        cut = _best_cut(sentence[start : start + 2 * longest], left, longest)
        yield sentence[start : start + cut].rstrip(",;:") + ","
        start += cut + 1
    yield sentence[start:]


def _best_cut(ahead: str, left: int, longest: int) -> int:
    """Where the next part ends. Words are short enough that some space always lies in range."""
    even = left / math.ceil(left / longest)
    costs = {}
    shortest = min(SHORTEST_PART, (longest - LONGEST_WORD) // 2 - 2)
    for pair in re.finditer(r"(\S+)(?= (\S+))", ahead):
        if shortest <= pair.end() < min(longest, left - shortest):
            cost = _MARK_COSTS.get(pair[1][-1], break_cost(pair[1], pair[2]))
            costs[pair.end()] = cost + abs(pair.end() - even) / IMBALANCE
    return min(costs, key=costs.__getitem__)
