"""A style description, with what it asks for."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Description:
    text: str
    gender: str | None = None
    amounts: Mapping[str, float] = field(default_factory=dict)  # of the axes that it states; 0 is stated as normal
    limit: str | None = None  # what it asks for that cannot be given

    @property
    def stated(self) -> set[str]:
        """The attributes that it speaks of."""
        stated = set(self.amounts)
        if self.gender:
            stated.add("gender")
        if self.limit:
            stated.add("limit")
        return stated
