"""American English."""

from studio.text.english import abbreviations, dates, figures, letters, phrasing, quantities, roman, symbols, web
from studio.text.language import Language, expand

# From the most particular reading to the most general: each stage takes what it recognises and leaves the rest.
_WORD_RULES = [*roman.RULES, *letters.SHOUTING, *abbreviations.RULES]
_FIGURE_RULES = [*dates.RULES, *figures.CODES, *quantities.RULES, *figures.RULES]


def read(text: str) -> str:
    text = expand(text, [*web.RULES, *_WORD_RULES])
    if any(character.isdigit() for character in text):
        text = expand(text, _FIGURE_RULES)
    return expand(text, [*symbols.RULES, *letters.RULES])


LANGUAGE = Language("English", read, phrasing.rises, phrasing.break_cost)
