"""American English."""

import re

from studio.text.english import numbers, phrasing
from studio.text.language import Language


def read(text: str) -> str:
    return re.sub(numbers.NUMBER, lambda found: f" {numbers.number(found[0])} ", text)


LANGUAGE = Language("English", read, phrasing.rises, phrasing.break_cost)
