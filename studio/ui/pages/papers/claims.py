"""What each paper claims, and the pairs that let it be heard, as `claims.toml` has them."""

import tomllib
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from studio.ui.pages.papers.figures import Figure


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Line(_Part):
    text: str
    edited: str = ""  # what an edit makes it say


class Side(_Part):
    """One way of saying a pair's line."""

    title: str
    about: str = ""
    system: str
    settings: dict[str, Any] = {}  # as `Studio.speak` takes them
    edits: bool = False  # the system's take is then edited


class PairStudy(_Part):
    kind: str = "ab"
    question: str | None = None
    language: str = "en"
    lines: str  # the name of a list in the file


class Pair(_Part):
    name: str
    button: str
    line: Line
    gloss: str = ""
    cloned: bool = False  # it is spoken in a clone of the noisy sample, which is not cleaned
    sides: tuple[Side, ...]
    reported: str = ""  # the paper's own figure
    figures: tuple[Figure, ...] = ()
    caveat: str = ""  # how ours were measured otherwise
    study: PairStudy | None = None


class Claim(_Part):
    sentence: str
    pairs: tuple[Pair, ...]


class _ClaimsFile(_Part):
    papers: dict[str, Claim]
    lines: dict[str, tuple[Line, ...]]


_FILE = _ClaimsFile.model_validate(tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")))
CLAIMS = _FILE.papers  # by the name of the model or the vocoder
STUDY_LINES = _FILE.lines
