"""Reduce a paragraph of words to the alphabet that the models know."""

import re

from studio.text.rules import Match, Rule
from studio.text.traced import Traced

LONGEST_WORD = 48  # longer than any in a dictionary


def tidy(text: Traced) -> Traced:
    """Words, single spaces and single marks, ending as a sentence does. Empty if there are no words."""
    return text.rewritten(_RULES)


def _strongest(run: Match) -> str:
    return next((mark for mark in "?!.;:," if mark in run[0]), "") + " "


def _in_pieces(word: Match) -> str:
    if "-" in word[0]:
        return re.sub(_LONG_WORD, _in_pieces, word[0].replace("-", " "))
    letters = word[0].replace("'", "")
    count = -(-len(letters) // (LONGEST_WORD // 2))
    return " ".join(letters[len(letters) * i // count : len(letters) * (i + 1) // count] for i in range(count))


_LONG_WORD = rf"[A-Za-z'-]{{{LONGEST_WORD + 1},}}"
_RULES: list[Rule] = [
    (r"\.(?: ?\.)++", "…"),
    (r"…(?=[\"' ]*+[A-Z][a-z])", "."),  # trailing off, then a new sentence
    (r"--+|(?<!\S)-(?!\S)|[…–()\[\]{}|]", ","),
    (r"(?<![A-Za-z])['-]|['-](?![A-Za-z])|[^A-Za-z',.;:?!-]", " "),
    (r"[ ,.;:?!]{2,}|[,.;:?!]", _strongest),
    (_LONG_WORD, _in_pieces),
    (r"^[ ,.;:?!]+|[ ,;:]+$", ""),
    (r"(?<=[A-Za-z])$", "."),
]
