"""Words whose spelling hides them: broken over a line, drawn out, or told from another only by an accent."""

import re
import unicodedata

from studio.text.english.pronounce.dictionary import entries, is_listed
from studio.text.rules import Match, Rule, table
from studio.text.traced import Traced

# Without their accents these are other words. Their sounds are in `dictionary.OWN`.
_ACCENTED = table("""résumé=rezoomay, resumé=rezoomay, exposé=expozay, rosé=rozay, pâté=pahtay, paté=pahtay,
    lamé=lahmay, saké=sahkay, maté=mahtay""")


def joined(text: Traced) -> Traced:
    """Mends nega- tive, and leaves well-known and pre- and postwar."""

    def join(found: Match) -> str:
        head, gap, tail = found.groups()
        halves = is_listed(head) and is_listed(tail)
        if gap == " ":
            is_one = is_listed(head + tail) and not (halves and len(tail) > 4) and tail not in ("and", "or", "to", "a")
            return head + tail if is_one and tail.islower() else found[0]
        is_one = is_listed(head + tail) or not (halves or tail.istitle() or (head.isupper() and tail.islower()))
        return head + "-" * (not is_one) + tail

    return text.sub(r"(?<![^\W\d])([^\W\d]++)-([ \n])([^\W\d]++)", join) if "-" in text.text else text


def accented(text: Traced) -> Traced:
    """A final é is heard, though the plain letters may not show it."""

    def respell(found: Match) -> str:
        word, ending = found.groups()
        plain = unicodedata.normalize("NFKD", word).encode("ascii", "ignore").decode()
        if word.lower() in _ACCENTED:
            return _ACCENTED[word.lower()] + ending.lower()
        if any(re.search("(?:EY|IY)[012]$", entry) for entry in entries(plain)[:1]):
            return found[0]
        return re.sub("(?i)ée?$", "ay", word) + ending

    return text.sub(r"(?i)\b([^\W\d]{2,30}ée?)(s?)\b", respell)


def _drawn_out(found: Match) -> str:
    """Sooo and yesss are said as the words that they draw out."""
    shorter = [re.sub(r"(?i)([a-z])\1\1+", run, found[0]) for run in (r"\1", r"\1\1")]
    if not re.search("(?i)[aeiouy]", found[0]) or len(set(found[0].lower())) == 1 or is_listed(found[0]):
        return found[0]
    if shorter[1].lower() in ("good", "cool", "ooh", "too", "see", "all", "off", "hello", "well", "soon"):
        return shorter[1]
    return next(filter(is_listed, shorter), found[0])


RULES: list[Rule] = [
    (r"\b(?=[A-Za-z]{0,20}?([a-z])\1\1)[A-Za-z][a-z]{2,40}\b", _drawn_out),
    (r"(?i)\bm+[- ]?hm+\b", "mhm"),
    (r"(?i)(?<![\d.])(?<!\d )\bs+hh+\b|\bss+h(?=!)|\bsh(?=!)", "shh"),
    (r"(?<![^\s\"(])(?<!\d )Mm\b(?=[,.!?])", "mmm"),
]
