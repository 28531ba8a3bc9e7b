"""The ways in which a sitting ends, and the code and the address that a crowd platform needs for each."""

import math
import re
from typing import Annotated, Any, Literal
from urllib.parse import quote, unquote

from pydantic import AfterValidator, model_validator

from studio.listening.design.fields import DesignPart, Line, Name

type OtherEnding = Literal["failed_attention", "failed_headphones", "declined", "closed"]
type Ending = Literal["finished"] | OtherEnding
ENDINGS: dict[Ending, str] = {
    "finished": "Finished",
    "failed_attention": "Failed the attention checks",
    "failed_headphones": "Failed the headphone check",
    "declined": "Did not consent",
    "closed": "The study was closed or full",
}
_PROLIFIC_CODE = re.compile(r"(?<=[?&]cc=)[^&#{]+")
_BEFORE_ADDRESS_OR_END = re.compile(r"(?=\b\w+://|\b[\w.-]+\.\w+/)|\Z")
_SHORT_STUDY_MINUTES = 5


def misses_to_reject(minutes: float) -> int:
    """How many attention checks a listener must fail to go unpaid, by Prolific's policy.

    It goes by the length that the consent page states, which is rounded up.
    """
    return 1 if math.ceil(minutes) < _SHORT_STUDY_MINUTES else 2


def _web_address(address: str) -> str:
    if not re.fullmatch(r"https?://\S+", address):
        raise ValueError("it must be an address that starts with https://")
    return address


type Address = Annotated[Line, AfterValidator(_web_address)]


class Completion(DesignPart):
    """What a listener leaves with. The address may hold `{code}` and `{participant}`."""

    code: Name | None = None
    redirect: Address | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_line(cls, value: Any) -> Any:
        """Reads a code, an address, or a code and then an address."""
        if not isinstance(value, str):
            return value
        code, redirect = _BEFORE_ADDRESS_OR_END.split(value, maxsplit=1)
        return {"code": code.strip(" |") or None, "redirect": redirect or None}

    def __str__(self) -> str:
        return " ".join(filter(None, [self.code, self.redirect]))

    @property
    def registered_code(self) -> str | None:
        """The code inside a Prolific completion address."""
        found = _PROLIFIC_CODE.search(self.redirect or "")
        return unquote(found[0]) if found else None

    @property
    def pattern(self) -> str | None:
        """The address with `{code}` in the place of its code, if it has one, so that other endings can use it."""
        address = _PROLIFIC_CODE.sub("{code}", self.redirect or "")
        return address if "{code}" in address else None

    def filled(self, default_code: str, participant: str | None) -> "Completion":
        """A copy that has a code, and whose address is filled in. With no `participant`, that placeholder stays."""
        code = self.code or self.registered_code or default_code
        address = self.redirect or ""
        address = address.replace("{code}", quote(code, safe=""))
        if participant is not None:
            address = address.replace("{participant}", quote(participant, safe=""))
        return self.model_copy(update={"code": code, "redirect": address or None})
