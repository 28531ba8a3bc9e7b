"""Numbers as American English words."""

import re

INTEGER = r"(?:\d{1,3}(?:,\d{3}){1,11}(?!\d)|\d++)"
NUMBER = rf"(?:(?<!\d){INTEGER}(?:\.\d++)?|(?<![\w.])\.\d++)"
LONGEST_PLAIN = 9  # more digits than this, without separators or round zeros, are a code and not an amount
LONGEST_CARDINAL = 21

_DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def _words(value: int, form: str) -> str:
    from num2words import num2words  # it loads fifty languages, so only text with figures waits for it

    return str(num2words(value, to=form)).replace(",", "").replace(" and ", " ")


def cardinal(value: int) -> str:
    return _DIGITS[value] if value < 10 else _words(value, "cardinal")


def ordinal(value: int) -> str:
    return _words(value, "ordinal")


def digits(figures: str) -> str:
    return " ".join(_DIGITS[int(figure)] for figure in figures)


def code(figures: str) -> str:
    """Digit by digit, with a breath after every four of a long run."""
    if len(figures) < 7:
        return digits(figures)
    groups = re.findall(r"^\d{3}(?=\d{4}$)|\d{5}$|\d{1,4}", figures)
    return ", ".join(map(digits, groups))


def number(written: str) -> str:
    """Anything that matches NUMBER."""
    whole, _, decimals = written.partition(".")
    figures = whole.replace(",", "")
    is_code = len(figures) > LONGEST_CARDINAL or (whole == figures and len(figures.rstrip("0")) > LONGEST_PLAIN)
    said = code(figures) if is_code or figures[:1] in ("", "0") else cardinal(int(figures))
    return f"{said} point {digits(decimals)}".strip() if decimals else said


def two_digits(value: int) -> str:
    """The second half of a year or a time: oh five, forty-five."""
    return f"oh {cardinal(value)}" if value < 10 else cardinal(value)


def in_pairs(value: int) -> str:
    """As years, rooms and model numbers are read: nineteen eighty-four, one oh one, two thousand five."""
    high, low = divmod(value, 100)
    if not high or (high % 10 == 0 and low < 10):
        return cardinal(value)
    return f"{cardinal(high)} {two_digits(low) if low else 'hundred'}"


def label(figures: str) -> str:
    """Figures that name something and count nothing."""
    if not figures.isdigit():
        return number(figures)
    return code(figures) if figures[0] == "0" or len(figures) > 4 else in_pairs(int(figures))


def plural(words: str) -> str:
    if words.endswith("y"):
        return words[:-1] + "ies"
    return words + ("es" if words.endswith("x") else "s")


def fraction(top: int, bottom: int) -> str:
    if bottom == 2:
        return f"{cardinal(top)} {'half' if top == 1 else 'halves'}"
    part = "quarter" if bottom == 4 else ordinal(bottom).removeprefix("one ")
    return f"{cardinal(top)} {part if top == 1 else plural(part)}"
