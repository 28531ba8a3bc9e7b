"""Times of day, and lengths of time that are written like them."""

import re

from studio.text.english.normalize.dates import START
from studio.text.english.normalize.letters import spell
from studio.text.english.normalize.nouns import opens_noun
from studio.text.english.normalize.numbers import cardinal, two_digits
from studio.text.rules import Match, Rule, after, before, in_sentence

_MERIDIEM = r" ?(?P<half>[AaPp][Mm])\b"
_ZONE = r" ?(?:hours|hrs|Z|UTC|GMT|BST|CES?T|[ECMP][SD]?T)\b"
_AT = r"\b(?:at|until|till|before|after|by|from|around|since|between)"
_DOTTED = r"(?:2[0-3]|[01]?\d)\.[0-5]\d"
_OF_AMOUNTS = (
    r"(?i)\b(?:pric|valu|trad|sell|sold|bought|share|stock|index|rat(?:e|io|ing)|r[io]s(?:e|ing)|f[ae]ll|gr[eo]w|drop|"
    r"increas|decreas|improv|scor|ph\b|estimat|st(?:an|oo)d|peak|averag|mean\b|var[iy]|rang|multipl|divid|version|cost|"
    r"dollar|euro|pound|yield|odds|gpa|up\b|down\b|set\b|stead)"
)
_OF_TIMES = (
    r"(?i)\b(?:leav|left|arriv|depart|open|start|begin|began|meet|met\b|w[ao]ke|get up|got up|pick|train|bus|flight|"
    r"land|lunch|dinner|breakfast|alarm|time|today|tomorrow|tonight|morning|evening|\w+day)"
)


def _count(count: int, unit: str) -> str:
    return f"{cardinal(count)} {unit}{'s' * (count > 1)}"


def _time(found: Match) -> str:
    parts = found.groupdict()
    hour, minute, second = (int(parts.get(name) or 0) for name in ("hour", "minute", "second"))
    on_clock = parts["half"] or re.search(rf"(?i)(?:{_AT}|\d at) $", before(found)) or re.match(_ZONE, after(found))
    if parts.get("second") and hour <= 12 and not on_clock:
        counts = zip((hour, minute, second), ("hour", "minute", "second"), strict=True)
        return " ".join(_count(count, unit) for count, unit in counts if count) or "zero"
    military = parts["hour"][0] == "0" and hour and not parts["half"] and re.match(_ZONE, after(found))
    said = two_digits(hour) if military else cardinal(hour)
    if minute:
        said += " " + two_digits(minute)
    elif not parts["half"] and not after(found).startswith(" o'clock"):
        said += " o'clock" if 1 <= hour <= 12 and not military else " hundred"
    if second:
        said += " and " + _count(second, "second")
    return said + (" " + spell(parts["half"]) if parts["half"] else "")


def _dotted(found: Match) -> str:
    """Whether 9.30 is a time. It takes a word such as "at", and nothing that speaks of an amount."""
    left, right = in_sentence(found)
    sure = re.match(rf"{_MERIDIEM}| (?:o'clock|sharp|train|bus|flight|in the (?:morn|even|after))", right)
    sure = sure or (re.match(_ZONE, right) if re.search(f"(?i){_AT} $", left) else None)
    announced = re.search(rf"(?i)(?:{_AT}(?: about)?|\bit's|\btime is|day[,:]?|hours:?) $", left)
    amounts = re.findall(_OF_AMOUNTS, re.sub(r"(?i)\b(?:get|got|w[ao]ke|pick)s?( \w+)? up\b", "", left))
    likely = not amounts and (found[0][-1] in "05" or re.search(_OF_TIMES, left + right))
    measured = opens_noun(right) or re.match(r" ?[%°€$£/]| (?:per|[A-Z]{1,3})\b(?<! I)", right)
    return found[0].replace(".", ":") if sure or (announced and likely and not measured) else found[0]


RULES: list[Rule] = [
    (rf"{START}{_DOTTED}(?:(?: ?[-–] ?| to | and | until ){_DOTTED})?(?!\d|[.,]\d|(?![AaPp][Mm])[A-Za-z])", _dotted),
    (r"(?:(?<=\d[ap]m)|(?<=\d [ap]m)) ?([ecmp][sd]t|gmt|utc)\b", lambda found: " " + found[1].upper()),
    (r"(?:(?<=:\d\d)|(?<=\d[AaPp][Mm])|(?<=\d [AaPp][Mm])) ?[-–] ?(?=\d)", " to "),
    (r"(?<=\d)[-–](?=\d\d?(?::\d\d| ?[AaPp][Mm]\b))", " to "),
    (r"(?<=\d\d:\d\d)Z\b", " UTC"),
    (rf"{START}(?P<hour>1[0-2]|0?[1-9])(?:[:.](?P<minute>[0-5]\d))?{_MERIDIEM}", _time),
    (
        rf"{START}(?P<hour>2[0-4]|[01]?\d):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d))?(?:{_MERIDIEM}|(?![\d:]\d|\d))",
        _time,
    ),
]
