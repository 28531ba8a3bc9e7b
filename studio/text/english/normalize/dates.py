"""Dates. An ambiguous 3/4/2027 is American, month first; a dotted 3.4.2027 is day first."""

import re

from studio.text.english.normalize.nouns import opens_noun
from studio.text.english.normalize.numbers import in_pairs, ordinal, two_digits
from studio.text.rules import Match, Rule, after, before

MONTHS = [
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
]
_BY_PREFIX = {month[:3].lower(): month for month in MONTHS}
_MONTH = rf"(?P<month>(?i:{'|'.join([*MONTHS, *_BY_PREFIX, 'sept'])}))(?![A-Za-z])"
_ONE_TO_31 = r"(?:3[01]|[12]\d|0?[1-9])"
_SUFFIX = r"(?i:st|nd|rd|th)"
_DAYS = rf"(?P<day>{_ONE_TO_31})(?P<suffix>{_SUFFIX})?(?:(?:-| ?– ?| to )(?P<until>{_ONE_TO_31}){_SUFFIX}?)?"
_YEAR = r"(?:,? (?P<year>[12]\d{3})\b)?"
START = r"(?<![\w.:/$£€-])"
_END = r"(?![\w%]|[-./:,]\d)"


def year(figures: str) -> str:
    return in_pairs(int(figures)) if len(figures) > 2 else two_digits(int(figures))


def _numeric(found: Match) -> str:
    parts = found.groupdict()
    month = int(parts["month"])
    day = int(parts["day"])
    if month > 12 or (parts.get("mark") == "." and day <= 12):
        month, day = day, month
    if not (1 <= month <= 12 and 1 <= day <= 31):
        return found[0]
    said = f"{MONTHS[month - 1]} {ordinal(day)}"
    return said + (f", {year(parts['year'])}" if parts.get("year") else "") + (" at" if parts.get("time") else "")


def _named(found: Match) -> str:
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


def _day_of_year(found: Match) -> str:
    """Whether 3/4 is a date: only after a word that announces one, and not before a noun that it measures."""
    announced = re.search(r"(?i)(?:\b(?:on|due|until|since|dated)|day,?) $", before(found))
    return _numeric(found) if announced and not after(found).startswith(" of") else found[0]


RULES: list[Rule] = [
    (rf"{START}(?P<year>[12]\d{{3}})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)(?:(?P<time>T)(?=\d\d:)|{_END})", _numeric),
    (rf"{START}(?P<month>\d\d?)(?P<mark>[-/.])(?P<day>\d\d?)\2(?P<year>[12]\d{{3}}|(?<=/)\d\d){_END}", _numeric),
    (rf"{START}(0?[1-9]|1[0-2])/(19\d\d|20[0-9][1-9]|20[1-9]0){_END}", _numeric_month),
    (r"\b9/11\b(?!/)", "nine eleven"),
    (rf"{START}(?P<month>\d\d?)/(?P<day>\d\d?){_END}", _day_of_year),
    (rf"{START}(?P<day>{_ONE_TO_31})[-/]?{_MONTH}(?:[-/]?(?P<year>\d{{4}}|\d\d))?(?![\w-])", _named),
    (rf"{START}(?P<year>[12]\d{{3}})[-/]{_MONTH}[-/](?P<day>{_ONE_TO_31}){_END}", _named),
    (rf"\b{_MONTH}[-/](?P<day>{_ONE_TO_31})(?:[-/](?P<year>\d{{4}}|\d\d))?{_END}", _named),
    (rf"\b{_MONTH}\.? {_DAYS}{_END}(?! ?[AaPp][Mm]\b){_YEAR}", _named),
    (rf"{START}{_DAYS} (?:of )?{_MONTH}(?:\.(?= \d))?{_YEAR}", _named),
    (rf"\b{_MONTH}(?:\.? |[-/])(?P<year>[12]\d{{3}}){_END}", _month_and_year),
    (r"\b([1-4])Q ?(\d\d|20\d\d)\b", lambda found: f"{ordinal(int(found[1]))} quarter {year(found[2])}"),
]
