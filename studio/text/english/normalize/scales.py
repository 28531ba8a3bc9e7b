"""The m of 9m residents, which is no metre, and its fellows."""

import re

from studio.text.english.normalize.nouns import counted_noun
from studio.text.english.normalize.numbers import NUMBER
from studio.text.english.normalize.quantities import CURRENCIES, SCALES
from studio.text.english.wordlists import CLASS_OF
from studio.text.rules import Match, Rule, after, any_of, before, word_set

# Things that are told by their length, far more often than they are counted in millions.
_LONG_THINGS = word_set("""waves swells cables ropes cords poles pipes planks beams rolls walls fences cliffs towers
    masts tunnels bridges pools lanes lengths laps intervals increments sections segments strips gaps drops dives depths
    heights races hurdles sprints heats finals events medals titles champions runners sprinters swimmers records relays
    runs yachts boats ladders ceilings blades dishes telescopes contours""")
_OF_MILLIONS = (
    r"(?i)\b(?:population|audience|revenues?|sales|profits?|budget|worth|followers|subscribers|users|turnover|"
    r"unemployment|sold|earned|costs?|paid)(?: \w+){0,2} $"
)


def _scale(found: Match) -> str:
    left = before(found)
    right = after(found)
    letters = found["scale"].lower()
    if re.search(rf"{any_of(CURRENCIES)} ?(?:[\d.,]+[a-z]*[-–])?$", left):
        return found[0]
    noun = counted_noun(right, adjective=True)
    if letters in ("m", "k") and (noun in _LONG_THINGS or re.match(" (?:run|race|walk)\\b", right)):
        return f"{found['amount']}-m" if letters == "m" else f"{found['amount']} K"
    if re.search(r"(?:[Tt]he|'s) $", left) and re.fullmatch(r"(?:[1248]|15|30|50|10,?0)00m", found[0]):
        return found[0]  # a race
    previous = re.search(r"([A-Za-z]*) ?$", left)
    described = previous and (previous[1].lower() in ("a", "an") or CLASS_OF.get(previous[1].lower()) == "number")
    is_label = re.search(r"(?i)\b(?:class|grade|room|flat|seat|figure|table|section|phase|stage|type|form) $", left)
    is_format = found[0] in ("2K", "4K", "8K") and not re.match("(?:follow|us|view|like|peop|subscr|word|step)", noun)
    counts = (noun and not (described or is_label or is_format)) or re.match(r"-strong| of (?:them|us|whom)\b", right)
    if counts or len(letters) > 1 or (letters == "m" and not found["gap"] and re.search(_OF_MILLIONS, left)):
        return f"{found['amount']} {SCALES[letters]}"
    return found[0]


RULES: list[Rule] = [
    (rf"(?<![A-Za-z])(?P<amount>{NUMBER})(?P<gap> ?)(?P<scale>[mbt]n|[mkM]|(?<! )[bKB])\b(?![/^'])", _scale),
]
