"""The host's settings file. It lies among the owner's data, so an update leaves it alone."""

import re
from pathlib import Path
from typing import Annotated, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field

from studio.core.errors import StudioError
from studio.core.validation import validated
from studio.core.yamlfile import read_yaml
from studio.server.visitors.limits import Limits

SETTINGS_FILE = "settings.yaml"
_NAMES = re.compile(r"settings\.ya?ml(\.txt)?", re.IGNORECASE)  # Notepad adds .txt, and Windows hides it
Page = Literal["compare", "clone", "prosody", "edit", "vocoder", "arena", "about", "api"]
PAGES: tuple[Page, ...] = get_args(Page)


class HostSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    format: Annotated[int, Field(ge=1, le=1)] = 1
    pages: tuple[Page, ...] = PAGES  # those that visitors get; the owner has them all
    terms: Annotated[str, Field(max_length=20_000)] = ""
    contact: Annotated[str, Field(max_length=500)] = ""
    limits: Limits = Limits()


Settings = HostSettings


def settings_file(folder: Path) -> Path | None:
    """The file under any name that people give it, since one that was passed over would leave every page open."""
    found = sorted(path for path in folder.glob("*") if _NAMES.fullmatch(path.name))
    if len(found) > 1:
        raise StudioError(f"{folder} has both {found[0].name} and {found[1].name}. Keep one, and delete the other.")
    return found[0] if found else None


def read_settings(folder: Path) -> HostSettings:
    """The settings in a folder, or the defaults if it has none."""
    path = settings_file(folder)
    if path is None:
        return HostSettings()
    written = read_yaml(path, "contact: me@example.org", lists=["pages"])
    try:
        return validated(HostSettings, written)
    except StudioError as error:
        raise StudioError(f"{path} cannot be used.\n{error}") from error
