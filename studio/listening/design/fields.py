"""What the parts of a study's design have in common."""

from collections.abc import Collection
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

type Name = Annotated[str, Field(min_length=1, max_length=100)]
type Line = Annotated[str, Field(min_length=1, max_length=1000)]


class DesignPart(BaseModel):
    """Settings that refuse unknown keys, and cannot be changed once they are checked."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)


def require_choice(value: str, choices: Collection[str]) -> str:
    if value.lower() not in choices:
        raise ValueError(f"{value!r} is unknown. Choose from {', '.join(choices)}")
    return value.lower()
