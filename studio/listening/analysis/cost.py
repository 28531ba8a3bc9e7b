"""What a plan can show and what it costs, from the owner's figures as they were typed."""

import math
import re

from studio.core.errors import StudioError
from studio.listening.analysis.power import forecast
from studio.listening.analysis.ratings import Ratings
from studio.listening.build.plan import Plan

# A comma before three digits parts thousands, as in ¥1,200. Before fewer it is a decimal comma.
_AMOUNT = re.compile(r"([^\d.,+−-]{0,5})(\d{1,3}(?:,\d{3}){1,3}|\d{0,9})(?:(?:\.|,(?!\d{3}))(\d{1,6}))?([^\d.,]{0,5})")


def _amount(typed: str, what: str, example: str) -> tuple[str, float, str]:
    """A number, with the unit that stands before or after it."""
    found = _AMOUNT.fullmatch(typed.strip())
    if not (found and (found[2] or found[3])):
        raise StudioError(f"The {what} must be a number such as {example}, not “{typed.strip()[:40]}”.")
    return found[1], float(f"{found[2].replace(',', '')}.{found[3] or 0}"), found[4]


def budget(
    plan: Plan, pilot: Ratings | None = None, difference: str = "", hourly_pay: str = ""
) -> tuple[dict[str, str], list[str]]:
    """Figures to show beside the plan's own, and notes on what they rest on."""
    wanted = _amount(difference.replace(",", "."), "difference", "0.25")[1] if difference.strip() else None
    expected = forecast(plan, pilot, wanted)
    figures = dict(expected.figures)
    notes = list(expected.notes)
    if hourly_pay.strip():
        before, rate, after = _amount(hourly_pay, "hourly pay", "12 or £9.50")
        reward = math.ceil(round(100 * rate * math.ceil(plan.minutes) / 60, 6)) / 100
        figures["Pay for a sitting"] = f"{before}{reward:,.2f}{after}"
        for count in filter(None, (plan.design.listeners, expected.listeners_needed)):
            figures[f"Cost of {count} listener{'s' * (count != 1)}"] = f"{before}{reward * count:,.2f}{after}"
        notes.append("The cost leaves out the platform's fee, and anyone who is paid but screened out.")
    return figures, notes
