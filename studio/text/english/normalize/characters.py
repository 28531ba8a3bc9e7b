"""The first step and the last: `fold` turns Unicode into ASCII, and `tidy` leaves only what the models know."""

import math
import re
import unicodedata
from itertools import pairwise

from studio.text.english.normalize import foreign, spelling
from studio.text.rules import SINGLE_SPACES, Match, Rule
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
    (r"(?<=\d)[\u2009\u202f\xa0](?=\d{3}\b)", ","),  # a thin space between thousands
    ("[⁻⁰¹²³⁴-⁹]+", r"^\g<0>"),  # powers
    ("[¼-¾⅐-⅞]", r" \g<0>"),  # fractions
]

LONGEST_WORD = 48  # longer than any in a dictionary
_LONG_WORD = rf"[A-Za-z'-]{{{LONGEST_WORD + 1},}}"


def fold(text: Traced, notes: list[str]) -> Traced:
    """ASCII with single spaces, plus symbols and lone Greek letters. Emoji and invisible characters go."""
    text = text.sub(r".?[^\x00-\x7f]+", lambda run: unicodedata.normalize("NFC", run[0]))
    text = spelling.join_broken_words(text)
    foreign.note_language(text.text, notes)
    if not (text.text.isascii() and text.text.isprintable()):
        text = spelling.respell_accented_words(text)
        text = text.rewritten(_DIGITS)
        text = foreign.romanised(text, notes)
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


def tidy(text: Traced) -> Traced:
    """Words, single spaces and single marks, ending as a sentence does. Empty if there are no words."""
    return text.rewritten(_TIDYING)


def _strongest_mark(run: Match) -> str:
    return next((mark for mark in "?!.;:," if mark in run[0]), "") + " "


def _in_pieces(word: Match) -> str:
    """An overlong word is cut at its hyphens, or else into even pieces."""
    if "-" in word[0]:
        return re.sub(_LONG_WORD, _in_pieces, word[0].replace("-", " "))
    letters = word[0].replace("'", "")
    count = math.ceil(len(letters) / (LONGEST_WORD // 2))
    edges = [len(letters) * piece // count for piece in range(count + 1)]
    return " ".join(letters[start:stop] for start, stop in pairwise(edges))


_TIDYING: list[Rule] = [
    (r"\.(?: ?\.)++", "…"),
    (r"…(?=[\"' ]*+[A-Z][a-z])", "."),  # trailing off, then a new sentence
    (r"--+|(?<!\S)-(?!\S)|[…–()\[\]{}|]", ","),  # dashes and brackets are pauses
    (r"(?<![A-Za-z])['-]|['-](?![A-Za-z])|[^A-Za-z',.;:?!-]", " "),  # whatever is not in the alphabet
    (r"[ ,.;:?!]{2,}|[,.;:?!]", _strongest_mark),  # one mark of several
    (_LONG_WORD, _in_pieces),
    (r"^[ ,.;:?!]+|[ ,;:]+$", ""),
    (r"(?<=[A-Za-z])$", "."),
]
