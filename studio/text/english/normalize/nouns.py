"""What the words beside a figure are to it: something that it counts, something that it describes, or neither."""

import re

from studio.text.english.wordlists import CLASS_OF
from studio.text.rules import Match, after, before, word_set

_PLURALS = word_set("""people men women children feet teeth mice cattle sheep fish deer staff police personnel percent
    folk aircraft species households euro yen yuan""")
_NOT_NOUNS = word_set("""onwards onward towards afterwards upwards downwards forwards backwards outwards inwards
    sideways perhaps besides indoors outdoors overseas downstairs upstairs marks brings seems remains looks begins ends
    makes takes means goes comes gives says sees feels equals weighs lies north south east west ahead apart above below
    beneath downstream upstream offshore inland outside inside underground overhead uphill downhill further farther
    later earlier today tomorrow yesterday tonight last next here there instead alone anyway again right left home plus
    minus times went took came made gave saw felt lay stood fell rose left spent lost won paid sent cost all cash""")
_SIZES = word_set("long tall high wide deep thick short old square")
# In "an extra five dollars", the amount is the noun, and describes nothing.
_BEFORE_AMOUNTS = (
    "further|extra|additional|mere|estimated|good|whopping|full|last|first|next|final|remaining|other|same"
)
_NEXT_WORDS = r"[ -]([A-Za-z]+)(?:[ -]([A-Za-z]+))?"


def _may_be_nominal(word: str) -> bool:
    """Whether it may be a noun, or an adjective before one."""
    word = word.lower()
    is_adverb = re.search("[^ibp]ly$|ily$(?<!family)", word)
    return bool(word) and word not in CLASS_OF and word not in _NOT_NOUNS and not is_adverb


def _is_plural(word: str) -> bool:
    return word.lower() in _PLURALS or (_may_be_nominal(word) and bool(re.fullmatch(r"[A-Za-z]{2,}[^\Wsui]s", word)))


def opens_noun(right: str) -> bool:
    """Whether the text after a figure starts with a noun, or with an adjective before one."""
    found = re.match(r" ([a-z]+|[A-Z][a-z]+s\b)", right)
    return bool(found and _may_be_nominal(found[1]) and (len(found[1]) < 5 or not found[1].endswith("ed")))


def counted_noun(right: str, *, adjective: bool = False) -> str:
    """The plural that follows a figure, or nothing. With `adjective`, one other word may come between."""
    found = re.match(_NEXT_WORDS, right)
    if not found:
        return ""
    first, second = found.groups("")
    if _is_plural(first):
        return first
    is_adjective = (_may_be_nominal(first) or first in ("more", "fewer")) and first not in _SIZES
    return second if adjective and is_adjective and _is_plural(second) else ""


def describes_noun(found: Match) -> bool:
    """As in a five dollar bill, where the unit stays singular."""
    left = before(found)
    words = re.match(_NEXT_WORDS, after(found))
    if not words:
        return False
    if re.search(r"(?i)\ban? $", left) and (_may_be_nominal(words[1]) or CLASS_OF.get(words[1]) == "number"):
        return True
    if not opens_noun(" " + words[1].lower()):
        return False
    if words[1] in _SIZES and not opens_noun(f" {words[2] or ''}"):
        return False  # a man two meters tall
    return _is_inside_noun_phrase(left)


def _is_inside_noun_phrase(left: str) -> bool:
    """Whether the text ends in a determiner, or in one and an adjective."""
    opening = re.search(r"(?i)(?:\b([a-z]+|(?<=')s) )?\b([a-z]+) (?:[\d.]+ (?:to|by) )?$", left)
    if not opening:
        return False
    earlier, last = opening.groups("")
    if _class_of(last) in ("article", "possessive", "number", "her") or last.lower() in ("this", "each", "every"):
        return True
    is_adjective = _class_of(last) is None and not re.fullmatch(rf"{_BEFORE_AMOUNTS}|\w+(?:ed|ing|s)", last)
    return is_adjective and _class_of(earlier) in ("article", "possessive")


def _class_of(word: str) -> str | None:
    word = word.lower()
    return CLASS_OF.get("'s" if word == "s" else word)
