"""Where the places of one string lie in another that is much like it."""

from difflib import SequenceMatcher
from itertools import accumulate

_REACH = 80  # letters on either side of a boundary that its neighbours' context may change


def places(source: str, target: str) -> list[int]:
    """For each offset in `source`, and for its end, the offset in `target`."""
    found = [len(target)] * (len(source) + 1)
    for _, start, end, first, last in SequenceMatcher(None, source, target, autojunk=False).get_opcodes():
        for offset in range(end - start):
            found[start + offset] = first + offset * (last - first) // (end - start)
    return found


def piece_starts(pieces: list[str], whole: str) -> list[int]:
    """Where each piece starts in a whole that differs from their sum only near their ends. The time is linear."""
    joined = "".join(pieces)
    starts = [0]
    shift = 0
    for boundary in accumulate(map(len, pieces[:-1])):
        first = max(0, boundary - _REACH)
        nearby = joined[first : boundary + _REACH]
        if first + shift < 0 or not whole.startswith(nearby, first + shift):
            offset = max(0, first + shift - _REACH // 2)
            window = whole[offset : boundary + shift + 3 * _REACH // 2]
            shift = offset + places(nearby, window)[boundary - first] - boundary
        starts.append(min(max(boundary + shift, starts[-1]), len(whole)))
    return starts
