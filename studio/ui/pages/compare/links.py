"""A link to a result. Its values follow the #, so the server keeps nothing and no log on the way sees them."""

import json
from collections.abc import Collection
from urllib.parse import quote, unquote

from pydantic import BaseModel, ConfigDict

from studio.core.errors import StudioError

_PREFIX = "result="  # as in static/links.js


class Link(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    text: str
    style: str = ""
    voice: str = ""
    speed: float = 1.0
    seed: int = 0
    systems: list[str]
    cast: dict[str, str] = {}
    pronunciations: dict[str, str] = {}  # only those of the sender's list that the text uses

    @classmethod
    def parse(cls, fragment: str) -> "Link":
        try:
            return cls.model_validate(json.loads(unquote(fragment.removeprefix(_PREFIX))))
        except (ValueError, RecursionError):
            raise StudioError("This link is damaged, or was cut short. Ask for it again, and copy all of it.") from None

    def url(self, address: str) -> str:
        # Pydantic's own JSON refuses half of an emoji, which pasted text may hold.
        values = json.dumps(self.model_dump(exclude_defaults=True), separators=(",", ":"))
        return f"{address}/#{_PREFIX}{quote(values, safe='')}"

    def voices_outside(self, names: Collection[str]) -> list[str]:
        """Its voices that are not among `names`."""
        voices = dict.fromkeys([self.voice, *self.cast.values()])
        return [voice for voice in voices if voice and voice not in names]
