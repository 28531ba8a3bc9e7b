"""What the words beside a figure are to it: something that it counts, something that it describes, or neither."""

import re

from studio.text.english.wordlists import CLASS_OF
from studio.text.rules import Match, after, before, word_set

_PLURALS = word_set("""people men women children feet teeth mice cattle sheep fish deer staff police personnel percent
    folk aircraft species households euro yen yuan""")
_OTHERS = word_set("""onwards onward towards afterwards upwards downwards forwards backwards outwards inwards sideways
    perhaps besides indoors outdoors overseas downstairs upstairs marks brings seems remains looks begins ends makes
    takes means goes comes gives says sees feels equals weighs lies north south east west ahead apart above below
    beneath downstream upstream offshore inland outside inside underground overhead uphill downhill further farther
    later earlier today tomorrow yesterday tonight last next here there instead alone anyway again right left home plus
    minus times went took came made gave saw felt lay stood fell rose left spent lost won paid sent cost all cash""")
_SIZES = word_set("long tall high wide deep thick short old square")
_NO_ARTICLE = "further|extra|additional|mere|estimated|good|whopping|full|last|first|next|final|remaining|other|same"
_WORDS = r"[ -]([A-Za-z]+)(?:[ -]([A-Za-z]+))?"


def is_open(word: str) -> bool:
    """Whether it may be a noun, or an adjective before one."""
    word = word.lower()
    is_adverb = re.search("[^ibp]ly$|ily$(?<!family)", word)
    return bool(word) and word not in CLASS_OF and word not in _OTHERS and not is_adverb


def is_plural(word: str) -> bool:
    return word.lower() in _PLURALS or (is_open(word) and bool(re.fullmatch(r"[A-Za-z]{2,}[^\Wsui]s", word)))


def opens_noun(right: str) -> bool:
    found = re.match(r" ([a-z]+|[A-Z][a-z]+s\b)", right)
    return bool(found and is_open(found[1]) and (len(found[1]) < 5 or not found[1].endswith("ed")))


def counted_noun(right: str, adjective: bool = False) -> str:
    """The plural that follows, at once or after one other word."""
    found = re.match(_WORDS, right)
    if found and is_plural(found[1]):
        return found[1]
    if found and adjective and (is_open(found[1]) or found[1] in ("more", "fewer")) and found[1] not in _SIZES:
        return found[2] if is_plural(found[2] or "") else ""
    return ""


def describes_noun(found: Match) -> bool:
    """As in a five dollar bill, where the unit stays singular."""
    left = before(found)
    words = re.match(_WORDS, after(found))
    if not words:
        return False
    if re.search(r"(?i)\ban? $", left) and (is_open(words[1]) or CLASS_OF.get(words[1]) == "number"):
        return True
    if not opens_noun(" " + words[1].lower()):
        return False
    if words[1] in _SIZES and not opens_noun(f" {words[2] or ''}"):
        return False  # a man two meters tall
    opening = re.search(r"(?i)(?:\b([a-z]+|(?<=')s) )?\b([a-z]+) (?:[\d.]+ (?:to|by) )?$", left)
    if not opening:
        return False
    kinds = [CLASS_OF.get("'s" if word == "s" else word) for word in map(str.lower, opening.groups(""))]
    if kinds[1] in ("article", "possessive", "number", "her") or opening[2].lower() in ("this", "each", "every"):
        return True
    is_adjective = kinds[1] is None and not re.fullmatch(rf"{_NO_ARTICLE}|\w+(?:ed|ing|s)", opening[2])
    return kinds[0] in ("article", "possessive") and is_adjective
