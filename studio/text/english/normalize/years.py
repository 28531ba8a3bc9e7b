"""Whether four figures are a year or a count."""

import re

from studio.text.english.normalize.nouns import counted_noun
from studio.text.rules import word_set

_MEASURES = word_set("""years months weeks days hours minutes seconds milliseconds miles feet yards meters metres
    kilometers kilometres kilograms grams pounds dollars euros tons tonnes acres points percent pixels bytes steps words
    pages calories degrees watts liters""")
_DATING = r"(?i)\b(?:in|since|the|year|until|till|circa|during|AD|his|her|their|our|its|early|late|mid|fiscal)[ -]$"
_OFTEN_DATING = (
    r"(?i)\b(?:by|from|before|after|between|through|throughout|as of|"
    r"(?:end|start|class|spring|summer|autumn|fall|winter)(?: of)?|^around|(?:in|from|between) \d{4} (?:to|and|or)) $"
)
_OF_AMOUNTS = (
    r"(?i)\b(?:r[io]sen?|f[ae]ll(?:en)?|gr[eo]wn?|cut|up|down|won|lost|\w+ed|\w+ing|made|seen|read|sent) (?:by|from) $"
)


def is_year(value: int, left: str, right: str) -> bool:
    if not 1000 < value < 2200:
        return False
    noun = counted_noun(re.sub(r"^ (?:to|and|or) \d+", "", right))
    if noun in _MEASURES and not re.search(r"(?:^|[.?!] )(?:In|By|Since) $", left):
        return value == 1500 and left.lower().endswith("the ")  # the race
    if re.search(_DATING, left):
        return True
    if re.search(_OFTEN_DATING, left):
        opens = re.search(r"\b[A-Z][a-z]+ (?:\d{4} \w+ )?$", left)
        return not noun or bool(opens and value > 1400) or (1800 < value < 2100 and not re.search(_OF_AMOUNTS, left))
    return 1400 <= value < 2100 and not (noun and noun.islower())
