"""From typed English to the words that are said. Each module has the rules of one subject, and their order is here."""

from studio.text.english.normalize import (
    abbreviations,
    addresses,
    characters,
    dates,
    figures,
    letters,
    quantities,
    roman,
    spelling,
    symbols,
)
from studio.text.rules import expand
from studio.text.traced import Traced

# From the most particular reading to the most general: each rule takes what it recognises and leaves the rest.
_WORD_RULES = [
    *addresses.WEB_RULES,
    *addresses.STREET_RULES,
    *roman.RULES,
    *letters.SHOUTING_RULES,
    *abbreviations.RULES,
    *spelling.RULES,
]
_FIGURE_RULES = [
    *dates.DATE_RULES,
    *dates.TIME_RULES,
    *figures.CODE_RULES,
    *quantities.SCALE_RULES,
    *quantities.RULES,
    *figures.RULES,
]
_LAST_RULES = [*symbols.RULES, *letters.RULES]


def write_out(folded: Traced) -> Traced:
    """What `characters.fold` returned, as plain words and marks."""
    text = expand(folded, _WORD_RULES)
    if any(character.isdigit() for character in text.text):
        text = expand(text, _FIGURE_RULES)
    text = expand(text, _LAST_RULES)
    return characters.tidy(text)
