"""Words whose spelling hides them: broken over a line, drawn out, or told from another only by an accent."""

import re
import unicodedata

from studio.text.english.pronounce.dictionary import entries, is_listed
from studio.text.rules import Match, Rule, table
from studio.text.traced import Traced

# Without their accents these are other words. Their sounds are in `dictionary.ADDED_WORDS`.
_ACCENTED = table("""résumé=rezoomay, resumé=rezoomay, exposé=expozay, rosé=rozay, pâté=pahtay, paté=pahtay,
    lamé=lahmay, saké=sahkay, maté=mahtay""")
_TRIPLED = r"(?i)([a-z])\1\1+"


def join_broken_words(text: Traced) -> Traced:
    """Mends nega- tive, and leaves well-known and pre- and postwar."""
    if "-" not in text.text:
        return text
    return text.sub(r"(?<![^\W\d])([^\W\d]++)-([ \n])([^\W\d]++)", _joined)


def _joined(found: Match) -> str:
    head, gap, tail = found.groups()
    both_are_words = is_listed(head) and is_listed(tail)
    if gap == "\n":
        is_compound = both_are_words or tail.istitle() or (head.isupper() and tail.islower())
        return f"{head}-{tail}" if is_compound and not is_listed(head + tail) else head + tail
    # A space may be where a line once ended, but it is less sure.
    stands_alone = (both_are_words and len(tail) > 4) or tail in ("and", "or", "to", "a") or not tail.islower()
    return head + tail if is_listed(head + tail) and not stands_alone else found[0]


def respell_accented_words(text: Traced) -> Traced:
    """A final é is heard, though the plain letters may not show it."""

    def respell(found: Match) -> str:
        word, ending = found.groups()
        plain = unicodedata.normalize("NFKD", word).encode("ascii", "ignore").decode()
        if word.lower() in _ACCENTED:
            return _ACCENTED[word.lower()] + ending.lower()
        listed = entries(plain)
        if listed and re.search("(?:EY|IY)[012]$", listed[0]):  # the dictionary sounds the final e already
            return found[0]
        return re.sub("(?i)ée?$", "ay", word) + ending

    return text.sub(r"(?i)\b([^\W\d]{2,30}ée?)(s?)\b", respell)


def _drawn_out(found: Match) -> str:
    """Sooo and yesss are said as the words that they draw out."""
    if not re.search("(?i)[aeiouy]", found[0]) or len(set(found[0].lower())) == 1 or is_listed(found[0]):
        return found[0]
    single = re.sub(_TRIPLED, r"\1", found[0])
    double = re.sub(_TRIPLED, r"\1\1", found[0])
    if double.lower() in ("good", "cool", "ooh", "too", "see", "all", "off", "hello", "well", "soon"):
        return double
    return next(filter(is_listed, (single, double)), found[0])


RULES: list[Rule] = [
    (r"\b(?=[A-Za-z]{0,20}?([a-z])\1\1)[A-Za-z][a-z]{2,40}\b", _drawn_out),
    (r"(?i)\bm+[- ]?hm+\b", "mhm"),
    (r"(?i)(?<![\d.])(?<!\d )\bs+hh+\b|\bss+h(?=!)|\bsh(?=!)", "shh"),
    (r"(?<![^\s\"(])(?<!\d )Mm\b(?=[,.!?])", "mmm"),
]
