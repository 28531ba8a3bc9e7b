"""Dates, years and times.

An ambiguous 3/4/2027 is American, month first; a dotted 3.4.2027 is day first.
"""

import re

from studio.text.english.normalize.letters import spell
from studio.text.english.normalize.nouns import counted_noun, opens_noun
from studio.text.english.normalize.numbers import cardinal, in_pairs, ordinal, two_digits
from studio.text.rules import Match, Rule, after, before, in_sentence, word_set

MONTHS = [
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
]  # fmt: skip
_BY_PREFIX = {month[:3].lower(): month for month in MONTHS}
_MONTH = rf"(?P<month>(?i:{'|'.join([*MONTHS, *_BY_PREFIX, 'sept'])}))(?![A-Za-z])"
_ONE_TO_31 = r"(?:3[01]|[12]\d|0?[1-9])"
_SUFFIX = r"(?i:st|nd|rd|th)"
_DAYS = rf"(?P<day>{_ONE_TO_31})(?P<suffix>{_SUFFIX})?(?:(?:-| ?– ?| to )(?P<until>{_ONE_TO_31}){_SUFFIX}?)?"
_YEAR = r"(?:,? (?P<year>[12]\d{3})\b)?"
_START = r"(?<![\w.:/$£€-])"
_END = r"(?![\w%]|[-./:,]\d)"

_MEASURES = word_set("""years months weeks days hours minutes seconds milliseconds miles feet yards meters metres
    kilometers kilometres kilograms grams pounds dollars euros tons tonnes acres points percent pixels bytes steps words
    pages calories degrees watts liters""")
_BEFORE_YEARS = (
    r"(?i)\b(?:in|since|the|year|until|till|circa|during|AD|his|her|their|our|its|early|late|mid|fiscal)[ -]$"
)
_OFTEN_BEFORE_YEARS = (
    r"(?i)\b(?:by|from|before|after|between|through|throughout|as of|"
    r"(?:end|start|class|spring|summer|autumn|fall|winter)(?: of)?|^around|(?:in|from|between) \d{4} (?:to|and|or)) $"
)
_CHANGE_OF_AMOUNT = (
    r"(?i)\b(?:r[io]sen?|f[ae]ll(?:en)?|gr[eo]wn?|cut|up|down|won|lost|\w+ed|\w+ing|made|seen|read|sent) (?:by|from) $"
)

_MERIDIEM = r" ?(?P<half>[AaPp][Mm])\b"
_ZONE = r" ?(?:hours|hrs|Z|UTC|GMT|BST|CES?T|[ECMP][SD]?T)\b"
_AT = r"\b(?:at|until|till|before|after|by|from|around|since|between)"
_DOTTED = r"(?:2[0-3]|[01]?\d)\.[0-5]\d"
# The stems of words which show that a sentence is about amounts, and of those which show that it is about times.
_OF_AMOUNTS = (
    r"(?i)\b(?:pric|valu|trad|sell|sold|bought|share|stock|index|rat(?:e|io|ing)|r[io]s(?:e|ing)|f[ae]ll|gr[eo]w|drop|"
    r"increas|decreas|improv|scor|ph\b|estimat|st(?:an|oo)d|peak|averag|mean\b|var[iy]|rang|multipl|divid|version|cost|"
    r"dollar|euro|pound|yield|odds|gpa|up\b|down\b|set\b|stead)"
)
_OF_TIMES = (
    r"(?i)\b(?:leav|left|arriv|depart|open|start|begin|began|meet|met\b|w[ao]ke|get up|got up|pick|train|bus|flight|"
    r"land|lunch|dinner|breakfast|alarm|time|today|tomorrow|tonight|morning|evening|\w+day)"
)


def year(figures: str) -> str:
    return in_pairs(int(figures)) if len(figures) > 2 else two_digits(int(figures))


def _numeric_date(found: Match) -> str:
    parts = found.groupdict()
    month = int(parts["month"])
    day = int(parts["day"])
    if month > 12 or (parts.get("mark") == "." and day <= 12):
        month, day = day, month
    if not (1 <= month <= 12 and 1 <= day <= 31):
        return found[0]
    said = f"{MONTHS[month - 1]} {ordinal(day)}"
    if parts.get("year"):
        said += f", {year(parts['year'])}"
    if parts.get("time"):
        said += " at"
    return said


def _named_date(found: Match) -> str:
    parts = found.groupdict()
    if parts["month"] in ("may", "march", "mar") and not (parts.get("suffix") or parts["year"]):
        return found[0]  # the verb
    in_month = re.search(r"(?i)\b(?:in|during|throughout|last|this|early|late) $", before(found))
    if in_month and found[0][-1].isdigit() and not parts["year"] and opens_noun(after(found)):
        return found[0]  # in March, 15 people
    month = _BY_PREFIX[parts["month"][:3].lower()]
    days = [ordinal(int(day)) for day in (parts["day"], parts.get("until")) if day]
    in_year = f", {year(parts['year'])}" if parts["year"] else ""
    if found.start("month") < found.start("day"):
        return f"{month} {' to '.join(days)}{in_year}"
    article = "" if before(found).lower().endswith("the ") else "the "
    return f"{article}{' to the '.join(days)} of {month}{in_year}"


def _month_and_year(found: Match) -> str:
    return f"{_BY_PREFIX[found['month'][:3].lower()]} {year(found['year'])}"


def _numeric_month(found: Match) -> str:
    return f"{MONTHS[int(found[1]) - 1]} {year(found[2])}"


def _date_or_fraction(found: Match) -> str:
    """Whether 3/4 is a date: only after a word that announces one, and not before a noun that it measures."""
    announced = re.search(r"(?i)(?:\b(?:on|due|until|since|dated)|day,?) $", before(found))
    return _numeric_date(found) if announced and not after(found).startswith(" of") else found[0]


def is_year(value: int, left: str, right: str) -> bool:
    """Whether four figures, with this text on either side, are a year and not a count."""
    if not 1000 < value < 2200:
        return False
    noun = counted_noun(re.sub(r"^ (?:to|and|or) \d+", "", right))
    if noun in _MEASURES and not re.search(r"(?:^|[.?!] )(?:In|By|Since) $", left):
        return value == 1500 and left.lower().endswith("the ")  # the race
    if re.search(_BEFORE_YEARS, left):
        return True
    if re.search(_OFTEN_BEFORE_YEARS, left):
        if not noun:
            return True
        opens_sentence = re.search(r"\b[A-Z][a-z]+ (?:\d{4} \w+ )?$", left)
        if opens_sentence and value > 1400:
            return True
        return 1800 < value < 2100 and not re.search(_CHANGE_OF_AMOUNT, left)
    return 1400 <= value < 2100 and not noun.islower()


def _count(count: int, unit: str) -> str:
    return f"{cardinal(count)} {unit}s" if count > 1 else f"{cardinal(count)} {unit}"


def _duration(hours: int, minutes: int, seconds: int) -> str:
    counts = {"hour": hours, "minute": minutes, "second": seconds}
    return " ".join(_count(count, unit) for unit, count in counts.items() if count) or "zero"


def _time(found: Match) -> str:
    parts = found.groupdict()
    hour = int(parts["hour"])
    minute = int(parts["minute"] or 0)
    second = int(parts.get("second") or 0)
    meridiem = parts["half"]
    has_zone = re.match(_ZONE, after(found))
    is_time_of_day = meridiem or has_zone or re.search(rf"(?i)(?:{_AT}|\d at) $", before(found))
    if parts.get("second") and hour <= 12 and not is_time_of_day:
        return _duration(hour, minute, second)
    is_military = parts["hour"].startswith("0") and hour > 0 and has_zone and not meridiem
    said = two_digits(hour) if is_military else cardinal(hour)
    if minute:
        said += " " + two_digits(minute)
    elif not meridiem and not after(found).startswith(" o'clock"):
        said += " o'clock" if 1 <= hour <= 12 and not is_military else " hundred"
    if second:
        said += " and " + _count(second, "second")
    if meridiem:
        said += " " + spell(meridiem)
    return said


def _dotted_time(found: Match) -> str:
    return found[0].replace(".", ":") if _is_time(found) else found[0]


def _is_time(dotted: Match) -> bool:
    """Whether 9.30 is a time. It takes a word such as "at", and nothing that speaks of an amount."""
    left, right = in_sentence(dotted)
    if re.match(rf"{_MERIDIEM}| (?:o'clock|sharp|train|bus|flight|in the (?:morn|even|after))", right):
        return True
    if re.search(f"(?i){_AT} $", left) and re.match(_ZONE, right):
        return True
    if not re.search(rf"(?i)(?:{_AT}(?: about)?|\bit's|\btime is|day[,:]?|hours:?) $", left):
        return False
    without_getting_up = re.sub(r"(?i)\b(?:get|got|w[ao]ke|pick)s?( \w+)? up\b", "", left)
    has_unit = opens_noun(right) or re.match(r" ?[%°€$£/]| (?:per|[A-Z]{1,3})\b(?<! I)", right)
    if has_unit or re.search(_OF_AMOUNTS, without_getting_up):
        return False
    return dotted[0].endswith(("0", "5")) or bool(re.search(_OF_TIMES, left + right))


DATE_RULES: list[Rule] = [
    # 2031-07-04
    (
        rf"{_START}(?P<year>[12]\d{{3}})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)(?:(?P<time>T)(?=\d\d:)|{_END})",
        _numeric_date,
    ),
    # 7/4/2031
    (rf"{_START}(?P<month>\d\d?)(?P<mark>[-/.])(?P<day>\d\d?)\2(?P<year>[12]\d{{3}}|(?<=/)\d\d){_END}", _numeric_date),
    (rf"{_START}(0?[1-9]|1[0-2])/(19\d\d|20[0-9][1-9]|20[1-9]0){_END}", _numeric_month),  # 07/2031
    (r"\b9/11\b(?!/)", "nine eleven"),
    (rf"{_START}(?P<month>\d\d?)/(?P<day>\d\d?){_END}", _date_or_fraction),  # due 7/4
    (rf"{_START}(?P<day>{_ONE_TO_31})[-/]?{_MONTH}(?:[-/]?(?P<year>\d{{4}}|\d\d))?(?![\w-])", _named_date),  # 4-Jul-31
    (rf"{_START}(?P<year>[12]\d{{3}})[-/]{_MONTH}[-/](?P<day>{_ONE_TO_31}){_END}", _named_date),  # 2031-Jul-04
    (rf"\b{_MONTH}[-/](?P<day>{_ONE_TO_31})(?:[-/](?P<year>\d{{4}}|\d\d))?{_END}", _named_date),  # Jul-04-2031
    (rf"\b{_MONTH}\.? {_DAYS}{_END}(?! ?[AaPp][Mm]\b){_YEAR}", _named_date),  # July 4, 2031
    (rf"{_START}{_DAYS} (?:of )?{_MONTH}(?:\.(?= \d))?{_YEAR}", _named_date),  # 4th of July 2031
    (rf"\b{_MONTH}(?:\.? |[-/])(?P<year>[12]\d{{3}}){_END}", _month_and_year),  # July 2031
    (r"\b([1-4])Q ?(\d\d|20\d\d)\b", lambda found: f"{ordinal(int(found[1]))} quarter {year(found[2])}"),  # 3Q24
]

TIME_RULES: list[Rule] = [
    # at 9.30
    (
        rf"{_START}{_DOTTED}(?:(?: ?[-–] ?| to | and | until ){_DOTTED})?(?!\d|[.,]\d|(?![AaPp][Mm])[A-Za-z])",
        _dotted_time,
    ),
    (r"(?:(?<=\d[ap]m)|(?<=\d [ap]m)) ?([ecmp][sd]t|gmt|utc)\b", lambda found: " " + found[1].upper()),  # 9am est
    (r"(?:(?<=:\d\d)|(?<=\d[AaPp][Mm])|(?<=\d [AaPp][Mm])) ?[-–] ?(?=\d)", " to "),  # 9:00-10:00
    (r"(?<=\d)[-–](?=\d\d?(?::\d\d| ?[AaPp][Mm]\b))", " to "),  # 9-10am
    (r"(?<=\d\d:\d\d)Z\b", " UTC"),
    (rf"{_START}(?P<hour>1[0-2]|0?[1-9])(?:[:.](?P<minute>[0-5]\d))?{_MERIDIEM}", _time),  # 9 pm
    # 21:30:15
    (
        rf"{_START}(?P<hour>2[0-4]|[01]?\d):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d))?(?:{_MERIDIEM}|(?![\d:]\d|\d))",
        _time,
    ),
]
