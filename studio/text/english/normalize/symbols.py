"""Symbols that are said aloud."""

import re
import unicodedata

from studio.text.english.normalize.letters import spell
from studio.text.english.normalize.quantities import CURRENCIES
from studio.text.rules import Match, Rule, any_of, table

_NAMES = table("""&=and, +=plus, @=at, %=percent, °=degrees, ©=copyright, §=section, §§=sections, ¶=paragraph,
    ×=times, ÷=divided by, ±=plus or minus, +/-=plus or minus, ≈=approximately, ≠=is not equal to, ∞=infinity, →=to,
    ->=to, ←=from, ⇒=implies, √=the square root of, ∑=the sum of, ∫=the integral of, ∈=in, ∆=delta, ♯=sharp, ♭=flat,
    ≤=less than or equal to, ≥=greater than or equal to, ✓=check, ✔=check, ✗=cross, ✘=cross, &&=and, λ=lambda,
    Λ=lambda, π=pie, μ=mew, ‰=per mille""")
_NAMES |= {  # `table` cannot hold an equals sign
    "=": "equals",
    "==": "equals",
    "!=": "is not equal to",
    "=>": "to",
    "<=": "less than or equal to",
    ">=": "greater than or equal to",
}


def _unusual(found: Match) -> str:
    """Any other symbol goes by its Unicode name."""
    if found[0] in CURRENCIES:
        return CURRENCIES[found[0]].partition("/")[0]
    name = re.sub(r"^GREEK .* | SIGN$| OPERATOR$", "", unicodedata.name(found[0], ""))
    return re.sub(r"[^a-z]+", " ", name.lower())


RULES: list[Rule] = [
    (r"\b(I|[Ww]e) ?❤", r"\1 love "),
    (r"(?<!\S)(?:[:;]-?[()DP]|=\))(?![\w(])|[-=+~*#_]{3,}|[′❤]", " "),  # smileys and rules are decoration
    (r"\b([A-Z]{1,2})&([A-Z])\b", lambda found: f"{spell(found[1])} and {spell(found[2])}"),  # R&D
    (r"\bkm/h\b", "kilometers per hour"),
    (r"(?<=[a-z])\((e?s)\)", r"\1"),  # word(s)
    (r"(?<=\b[A-G])#", " sharp "),  # C#
    (r"#(?=[A-Za-z])", " hashtag "),
    (r"#", " hash "),
    (any_of(_NAMES), lambda found: f" {_NAMES[found[0]]} "),
    (r"(?:(?<![<\w])<|</)(?=[A-Za-z])([^<>]++)>", r" \1 "),  # the brackets of a tag are silent
    (r"(?<![<>])<(?=[ \w])", " less than "),
    (r"(?<![<>])>(?=[ \w])", " greater than "),
    (r"(?<=\w)(?: \* |\*(?=\w\b))(?=\w)", " times "),
    (r"(?<=\w) ?\^ ?(?=[\w(])", " to the power of "),
    (r"(?<![\w~])~ ?(?=\w)", " about "),
    (r"(?i)\b(he|his|him|yes|true|on)/(?=(?:she|her|no|false|off)\b)", r"\1 or "),  # yes/no
    (r"(?<=\w)(?: ?/ ?)(?=\w)|(?<!\S)/(?=[A-Za-z])", " slash "),
    (r"(?<=\w)\\(?=\w)", " backslash "),
    (r"(?<=[a-z])\.(?=[a-z])", " dot "),
    (r"(?<=[A-Za-z])–(?=[A-Z])", " "),  # Paris–Rome
    (r"\$|[^ -~–]", lambda found: f" {_unusual(found)} "),
]
