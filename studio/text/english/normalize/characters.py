"""Fold Unicode to ASCII, keeping the symbols that are read aloud."""

import unicodedata

from studio.text.english.normalize import foreign, spelling
from studio.text.rules import SINGLE_SPACES, Rule
from studio.text.traced import Traced

_KEPT = "°©®§¶‰′″–✓✔✗✘♯♭❤"  # beside every mathematical and currency symbol
_MARKS = {
    **dict.fromkeys("‘’‚‛ʼʻʹ´", "'"),
    **dict.fromkeys("“”„‟«»‹›", '"'),
    **dict.fromkeys("‐‑‒−", "-"),
    **dict.fromkeys("—―•", " -- "),
    **dict.fromkeys("¡¿†‡™℠®", " "),
    **dict.fromkeys("⁄∕", "/"),
    **dict.fromkeys("º˚", "°"),
    "·": " -- ",
    "№": "No. ",
    "‽": "?",
    "✖": "×",
    "➕": "+",
    "➗": "÷",
    "➡": "→",
}
_DIGITS: list[Rule] = [
    (r"(?<=\d)[\u2009\u202f\xa0](?=\d{3}\b)", ","),
    ("[⁻⁰¹²³⁴-⁹]+", r"^\g<0>"),
    ("[¼-¾⅐-⅞]", r" \g<0>"),
]


def fold(text: Traced, notes: list[str]) -> Traced:
    """ASCII with single spaces, plus symbols and lone Greek letters. Emoji and invisible characters go."""
    text = spelling.joined(text.sub(r".?[^\x00-\x7f]+", lambda run: unicodedata.normalize("NFC", run[0])))
    foreign.note_language(text.text, notes)
    if not (text.text.isascii() and text.text.isprintable()):
        text = foreign.romanised(spelling.accented(text).rewritten(_DIGITS), notes)
        text = text.sub("[^ -~]", lambda character: _fold_character(character[0]))
    return text.rewritten(SINGLE_SPACES)


def _fold_character(character: str) -> str:
    from anyascii import anyascii

    if character in _MARKS:
        return _MARKS[character]
    if character in _KEPT or " " <= character <= "~":
        return character
    if (plain := unicodedata.normalize("NFKC", character)) != character:
        return "".join(map(_fold_character, plain))
    kind = unicodedata.category(character)
    name = unicodedata.name(character, "")
    if kind[0] == "M" or kind == "Cf":
        return ""
    if kind[0] in "PN" or name.startswith(("LATIN", "MODIFIER LETTER", "NEGATIVE SQUARED LATIN", "NEGATIVE CIRCLED")):
        return anyascii(character)
    return character if kind in ("Sm", "Sc") or name.startswith("GREEK") else " "
