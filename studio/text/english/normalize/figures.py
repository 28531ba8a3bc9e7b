"""How bare figures are read: as a code, a fraction, a rank, a year, a label or a count."""

import re

from studio.text.english.normalize import numbers
from studio.text.english.normalize.dates import is_year
from studio.text.english.normalize.letters import spell
from studio.text.english.normalize.nouns import counted_noun
from studio.text.english.normalize.numbers import INTEGER, NUMBER
from studio.text.english.wordlists import SHORT_WORDS
from studio.text.rules import Match, Rule, after, before

_START = r"(?<![\w.,$£€-])"
_END = r"(?!\w|[-.,]\d)"
_NAMED = r"(?i)\b(?:room|flight|route|highway|suite|apartment|gate|extension|error|box|boeing|[RG]TX|(?<!-)I-) ?$"
_DIALLED = (
    r"(?i)\b(?:call|dial|text|pin|zip|code|phone|telephone|passcode|ISBN|ID|otp|ending (?:in|with))"
    r"(?: number| code)?(?: is|:)? $"
)


def _digit_groups(found: Match) -> str:
    groups = re.findall(r"\d+", found[0])
    said = ["eight hundred" if group == "800" else numbers.code(group) for group in groups]
    sign = "plus " if found[0].startswith("+") else ""
    return sign + ", ".join(said)


def _phone_or_range(found: Match) -> str:
    is_range = int(found[1]) % 10 == 0 and int(found[2]) % 50 == 0 and found[2][0] != "0"
    return found[0] if is_range and not re.search(_DIALLED, before(found)) else _digit_groups(found)


def _with_commas(found: Match) -> str:
    return f"{int(re.sub('[,. ]', '', found[0])):,}"


def _hyphenated(found: Match) -> str:
    groups = found[0].split("-")
    return _digit_groups(found) if max(map(len, groups)) > 2 else " ".join(map(numbers.number, groups))


def _serial(found: Match) -> str:
    """The hyphens of 1-413-te-5 are not those of a range, as in 3-5-year-olds."""
    is_serial = re.search(r"(?:^|\d-)(?:[A-Za-z]{1,3}-)+\d", found[0])
    return re.sub(r"(?<=\d)-(?=\d)", ", ", found[0]) if is_serial else found[0]


def _dotted(found: Match) -> str:
    groups = found[0].split(".")
    if len(groups) == 4 and max(map(len, groups)) == 3:  # an IP address
        return " dot ".join(map(numbers.digits, groups))
    return " point ".join(map(numbers.number, groups))


def _fraction(found: Match) -> str:
    whole = found["whole"]
    top = int(found["top"])
    bottom = int(found["bottom"])
    start = f"{whole} " if whole else ""
    if (top, bottom) in ((24, 7), (50, 50), (20, 20)):
        return f"{start}{top} {bottom}"
    if re.search(r"(?i)\b(?:rated?|rating|scored?|page|step|it)(?: of| is| a)?:? $", before(found)) or top == bottom:
        return f"{start}{top} out of {bottom}"
    is_familiar = 0 < top < bottom and (bottom <= 10 or bottom in (12, 16, 32, 64, 100) or top == 1)
    said = numbers.fraction(top, bottom) if is_familiar else f"{top} over {bottom}"
    if not whole:
        return said
    article = "an" if bottom == 8 else "a"
    return f"{whole} and {re.sub('^one', article, said)}"


def _model_number(found: Match) -> str:
    """Letters and figures together, such as A100 or 1080p."""
    said = []
    for piece in re.findall(r"\d+(?:\.\d+)?|[A-Za-z]+", found[0]):
        if piece[0].isdigit():
            said.append(numbers.label(piece))
        else:
            is_word = len(piece) > 2 or (piece.islower() and piece in SHORT_WORDS)
            said.append(piece if is_word else spell(piece))
    return " ".join(said)


def _bare(found: Match) -> str:
    figures = found[0]
    left = before(found)
    right = after(found)
    if not figures.isdigit() or len(figures) < 3:
        return numbers.number(figures)
    if (figures == "911" or re.search(_DIALLED, left)) and not counted_noun(right):
        return numbers.code(figures)
    if re.search(_NAMED, left) or re.match(r" (?:AD|BCE?|CE)\b", right):
        return numbers.label(figures)
    if len(figures) == 4 and is_year(int(figures), left, right):
        return numbers.in_pairs(int(figures))
    return numbers.number(figures)


def _plural(found: Match) -> str:
    value = int(found[1].replace(",", ""))
    said = numbers.in_pairs(value)
    return numbers.plural(said.removeprefix("one ") if value in (100, 1000) else said)


def _power(found: Match) -> str:
    return {"2": "squared", "3": "cubed"}.get(found[1], f"to the power of {found[1].replace('-', 'minus ')}")


# Before measures and ranges, which would take these apart.
CODE_RULES: list[Rule] = [
    # 555-0187 x12
    (r"(?<=[-.]\d{4}),? ?(?:x|extension ?)(\d{1,5})\b", lambda found: ", extension " + numbers.digits(found[1])),
    (r"(?<![\w-])(?:\w++-){3,}+\w++", _serial),  # 1-413-te-5
    # (202) 555-0187
    (rf"{_START}(?:\+?1[-. ]?)?(?:\(\d{{3}}\)[-. ]?|\d{{3}}[-./ ])\d{{3}}[-. ]\d{{4}}{_END}", _digit_groups),
    # (020) 7946 0018
    (
        rf"{_START}(?:\(\d{{3}}\) ?\d{{7}}|\((?:0\d{{1,4}}|\+\d{{1,3}})\)(?:[- ]?\d{{2,8}}+){{1,4}}){_END}",
        _digit_groups,
    ),
    # +44 20 7946 0018
    (rf"{_START}(?:\+\d{{1,3}}|0\d{{2,4}})(?:[- ]\(?\d{{1,8}}\)?){{2,5}}{_END}|\+\d{{8,15}}\b", _digit_groups),
    # a card's number, or a ZIP+4 code
    (rf"{_START}\d{{4}}(?: \d{{4}}){{3}}{_END}|(?<=[A-Z] )\d{{5}}-\d{{4}}\b", _digit_groups),
    (rf"{_START}(\d{{3}})-(\d{{4}}){_END}", _phone_or_range),  # 555-0187, 100-1000
    (rf"(?<![\w.,])[1-9]\d?(?:,\d\d){{1,4}},\d{{3}}{_END}", _with_commas),  # lakhs and crores
    # 1.250.000, 12 500
    (
        rf"(?<![\w.,])[1-9]\d{{0,2}}(?:(?:\.\d{{3}}){{0,3}}\.\d{{3}}\.000|(?: \d{{3}}){{0,3}} (?:0\d\d|\d00)){_END}",
        _with_commas,
    ),
    (r"\b1-800(?=-[A-Za-z])", _digit_groups),  # 1-800-FLOWERS
    (r"(?<![\d.])\d++(?:-\d++){2,}+", _hyphenated),  # 4-4-2
    (r"\b[vV](?=\d+\.\d)|\bv(?=\d+\b)", "version "),  # v2.1
    (r"(?<![\d.])\d++(?:\.\d++){2,}+(?!,\d\d ?€)", _dotted),  # 1.2.3
    (r"(?<=\d)[eE]\+?(-?\d{1,3})(?![\w-])", r" times ten^\1"),  # 6e23
    (r"(?<![A-Za-z])\^-(?=\d)|(?<=[A-Za-z])\^-(?=\d)", " to the power of minus "),  # 10^-3
    (r"(?<=\d)-(?=\d\d?/\d)(?<!/\d-)", " "),  # 2-1/2
]
RULES: list[Rule] = [
    # 1920 by 1080
    (r"\b(\d{3,4}) by (\d{3,4})\b", lambda found: f"{numbers.label(found[1])} by {numbers.label(found[2])}"),
    (r"\^(\d++(?:\.\d++)?)", _power),  # x^2
    (r"#(?=\d++\b)", " number "),  # #1
    (r"\b([12]\d{3})/(\d\d|[12]\d{3})\b(?!/)", r"\1 to \2"),  # 2023/24
    # 2 1/2
    (
        r"(?<![\w/.,])(?:(?P<whole>\d{1,3}) )?(?P<top>\d{1,3})/(?P<bottom>\d{1,4})(?i:(?:th|rd|nd)s?)?(?![\w/]|[.,]\d)",
        _fraction,
    ),
    (r"(?<=\d):(?=\d)", " to "),  # 16:9
    # 21st
    (
        r"(?<![\d.])(\d{1,3}(?:,\d{3}){1,4}|\d{1,12})(?i:st|nd|rd|th)(s?)\b",
        lambda found: numbers.ordinal(int(found[1].replace(",", ""))) + found[2],
    ),
    (r"(?<![\w.])(\d{1,3}0|1,000|\d{2,3}(?=s))'?[sS]\b", _plural),  # 1990s
    (r"(?:(?<!\w)'|(?<=\d{4} to ))(0\d)\b", lambda found: numbers.two_digits(int(found[1]))),  # '05
    (r"(?<=\dx)/(?=[a-z])", " per "),  # 3x/day
    (rf"(?<![A-Za-z])({NUMBER})[x×](?!\w| ?[-+=] )", r"\1 times"),  # 10x
    (r"(?<=\d) ?[-–] ?(?=\d)", " minus "),  # 5 - 3 = 2
    (rf"(?<!\d)(?=\d{{1,3}},\d{{3}}){INTEGER}(?=[A-Za-z])", r"\g<0> "),  # 1,000km
    (r"(?<![A-Za-z\d])(?=[A-Za-z]++\d|\d++(?:\.\d++)?[A-Za-z])(?:[A-Za-z]++|\d++(?:\.\d++)?)++", _model_number),  # A100
    (NUMBER, _bare),
]
