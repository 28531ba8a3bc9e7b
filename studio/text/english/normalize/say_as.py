"""SSML's <say-as>: the author says what kind of thing some figures or letters are."""

import re

from studio.text.english.normalize import numbers, roman
from studio.text.english.normalize.addresses import MARK_NAMES
from studio.text.english.normalize.dates import MONTHS, year
from studio.text.english.normalize.letters import spell

_READ_AS_USUAL = ("currency", "unit", "measure", "address", "name", "net", "url", "email")


def say_as(written: str, kind: str, layout: str) -> str | None:
    if kind in ("characters", "character", "spell-out", "verbatim", "letters"):
        return " ".join(_character(character) for character in written if character != " ")
    if kind in ("digits", "number_digit"):
        return re.sub(r"\d+", lambda run: f" {numbers.digits(run[0])} ", written).replace("-", ",").strip()
    if kind == "telephone":
        return _telephone(written)
    if kind in ("cardinal", "number", "ordinal"):
        return _number(written, is_ordinal=kind == "ordinal" or layout == "ordinal")
    if kind == "fraction":
        return _fraction(written)
    if kind == "date":
        return _date(written, layout)
    if kind == "time":
        return re.sub(r"^(\d\d?)[.h]?(\d\d)(?!\d)", r"\1:\2", written)
    return written if kind in _READ_AS_USUAL else None


def _character(character: str) -> str:
    if character.isascii() and character.isalnum():
        return numbers.digits(character) if character.isdigit() else spell(character)
    return MARK_NAMES.get(character, character)


def _telephone(written: str) -> str:
    groups = re.findall(r"\d+|[A-Za-z]+", written)
    said = ", ".join(numbers.code(group) if group.isdigit() else group for group in groups)
    return "plus " + said if written.startswith("+") else said


def _fraction(written: str) -> str | None:
    found = re.fullmatch(r"(?:(\d{1,9})[ +])?(\d{1,9})/([2-9]|[1-9]\d{1,8})", written)
    if not found:
        return None
    whole, top, bottom = found.groups()
    said = numbers.fraction(int(top), int(bottom))
    return f"{whole} and {said}" if whole else said


def _number(written: str, is_ordinal: bool) -> str | None:
    if re.fullmatch(f"(?i){roman.NUMERAL}", written):
        written = str(roman.value(written))
    found = re.fullmatch(r"(-?)(\d{1,21})(\.\d+)?(?:st|nd|rd|th|\.)?", re.sub("[, ]", "", written))
    if not found:
        return None
    minus, whole, decimals = found.groups()
    if is_ordinal and decimals:
        return None
    said = numbers.ordinal(int(whole)) if is_ordinal else numbers.cardinal(int(whole))
    if decimals:
        said += " point " + numbers.digits(decimals[1:])
    return "minus " + said if minus else said


def _date(written: str, layout: str) -> str | None:
    fields = re.findall(r"\d+", written)
    order = "".join(dict.fromkeys(re.findall("[dmy]", layout)))
    if re.search("[A-Za-z]", written) or (not order and len(fields) == 3):
        return written
    if len(fields) == 1 and len(order) > 1:  # 20310704
        widths = {"y": "(.{4})", "m": "(..)", "d": "(..)"}
        found = re.fullmatch("".join(widths[field] for field in order), fields[0])
        fields = list(found.groups()) if found else []
    if not order:
        order = "y" if len(fields) == 1 else "md"
    if len(fields) != len(order) or max(map(len, fields)) > 4:
        return None
    date = dict(zip(order, fields, strict=True))
    if not (1 <= int(date.get("m", 1)) <= 12 and 1 <= int(date.get("d", 1)) <= 31):
        return None
    said = []
    if "m" in date:
        said.append(MONTHS[int(date["m"]) - 1])
    if "d" in date:
        day = numbers.ordinal(int(date["d"]))
        said.append(day + "," if "y" in date else day)
    if "y" in date:
        said.append(year(date["y"]))
    return " ".join(said)
