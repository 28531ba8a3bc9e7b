"""What a planned study can show and what it costs, from the owner's figures as they were typed."""

import math
import re
from dataclasses import dataclass

from studio.core.errors import StudioError
from studio.listening.analysis.power import forecast
from studio.listening.analysis.ratings import Ratings
from studio.listening.design.size import StudySize
from studio.listening.markup import pluralize

# A comma before three digits parts thousands, as in ¥1,200. Before fewer it is a decimal comma.
_AMOUNT = re.compile(
    r"(?P<prefix>[^\d.,+−-]{0,5})"
    r"(?P<whole>\d{1,3}(?:,\d{3}){1,3}|\d{0,9})"
    r"(?:(?:\.|,(?!\d{3}))(?P<fraction>\d{1,6}))?"
    r"(?P<suffix>[^\d.,]{0,5})"
)


@dataclass(frozen=True)
class _Amount:
    """A number, with the unit that was typed before or after it."""

    prefix: str
    value: float
    suffix: str

    def in_same_unit(self, value: float) -> str:
        return f"{self.prefix}{value:,.2f}{self.suffix}"


def _read_amount(typed: str, what: str, example: str) -> _Amount:
    found = _AMOUNT.fullmatch(typed.strip())
    if not (found and (found["whole"] or found["fraction"])):
        raise StudioError(f"The {what} must be a number such as {example}, not “{typed.strip()[:40]}”.")
    whole = found["whole"].replace(",", "")
    fraction = found["fraction"] or "0"
    return _Amount(found["prefix"], float(f"{whole}.{fraction}"), found["suffix"])


def budget(
    size: StudySize, pilot: Ratings | None = None, *, difference: str = "", hourly_pay: str = ""
) -> tuple[dict[str, str], list[str]]:
    """Figures to show beside the size's own, and notes on what they rest on."""
    to_detect = None
    if difference.strip():
        to_detect = _read_amount(difference.replace(",", "."), "difference", example="0.25").value
    expected = forecast(size, pilot, to_detect)
    figures = dict(expected.figures)
    notes = list(expected.notes)
    if hourly_pay.strip():
        pay = _read_amount(hourly_pay, "hourly pay", example="12 or £9.50")
        cents = 100 * pay.value * math.ceil(size.minutes) / 60
        reward = math.ceil(round(cents, 6)) / 100  # rounded first, or a float's error could add a cent
        figures["Pay for a sitting"] = pay.in_same_unit(reward)
        for count in (size.design.listeners, expected.listeners_needed):
            if count:
                figures[f"Cost of {count} {pluralize('listener', count)}"] = pay.in_same_unit(reward * count)
        notes.append("The cost leaves out the platform's fee, and anyone who is paid but screened out.")
    return figures, notes
