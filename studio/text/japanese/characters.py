"""Fold Japanese text to one form of each character, and its marks to the few that shape a reading."""

import re
import unicodedata

from studio.text.rules import CLUSTER, SINGLE_SPACES, Match, Rule
from studio.text.traced import Traced

KANA = "ぁ-ゖゝゞァ-ヺー-ヾ"
KANJI = "々〆〇\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_READABLE = f"[ -~{KANA}{KANJI}α-ωΑ-Ω°〒]"
_SAME = {
    **dict.fromkeys("‐‑‒–−", "-"),
    **dict.fromkeys("—―─", "…"),
    **dict.fromkeys("“〝«", "「"),
    **dict.fromkeys("”〟〞»", "」"),
    **dict.fromkeys("〜〰", "~"),
    **dict.fromkeys("⁄∕", "/"),
    **dict.fromkeys("○◯", "〇"),
    "’": "'",
}
_BEFORE_FOLDING: list[Rule] = [
    ("[①-⑳]", r"\g<0>、"),
    (r"(?<=\d)(?=[¼-¾⅐-⅞])", "と"),
    (r"(?<=\d)²", "の2乗"),
    (r"(?<=\d)³", "の3乗"),
    ("[Ⅰ-Ⅻ]", lambda numeral: f"{unicodedata.numeric(numeral[0]):g}"),
    ("(?<![○◯])[○◯](?![○◯])", " "),  # one circle is a bullet, and several stand for a name
    ("゛", "\u3099"),
    ("゜", "\u309a"),
    ("[™®]", ""),
]


def fold(paragraph: Traced, notes: list[str]) -> Traced:
    """Half- and full-width forms become one. Emoji and invisible characters go, and other scripts go with a note."""
    from anyascii import anyascii

    foreign = []

    def kept(character: str) -> str:
        kind = unicodedata.category(character)
        if re.match(_READABLE, character) or kind[0] == "P" or kind in ("Sm", "Sc") or character in _SAME:
            return _SAME.get(character, character)
        if unicodedata.name(character, "").startswith("LATIN") or kind == "Nd":
            return anyascii(character)
        if kind[0] == "L":
            foreign.append(character)
        return "" if kind[0] in "LM" or kind == "Cf" else " "

    def folded(cluster: Match) -> str:
        return "".join(map(kept, unicodedata.normalize("NFKC", cluster[0])))

    text = paragraph.rewritten([*_BEFORE_FOLDING, (CLUSTER, folded), *SINGLE_SPACES])
    if foreign:
        shown = "".join(foreign[:12])
        if len(foreign) > 12:
            shown += "…"
        notes.append(f"Left out, since it is neither Japanese nor in Latin letters: {shown}")
    return text


def has_words(text: str) -> bool:
    return any(character.isalnum() and character != "ー" for character in text)
