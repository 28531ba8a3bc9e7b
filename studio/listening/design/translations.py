"""The words that listeners read and hear, in each language that ships."""

from functools import cache
from pathlib import Path

from pydantic import BaseModel

from studio.core.yamlfile import read_yaml

_LANGUAGES = Path(__file__).parent / "languages"
_PROMPTS = Path(__file__).parent / "prompts"
SHIPPED = tuple(sorted(path.stem for path in _LANGUAGES.glob("*.yaml")))
ENGLISH = "en"


class Translation(BaseModel, frozen=True):
    name: str
    kinds: dict[str, dict[str, str]]  # each kind's question, and its labels with a | between them
    prompts: dict[str, str]  # what the recordings under prompts/ say
    texts: dict[str, str]

    def texts_for(self, kind: str) -> dict[str, str]:
        """Every text that a listener reads in this kind of test."""
        return self.texts | self.kinds[kind]


def shipped_language(tag: str) -> str | None:
    """The shipped language that serves a tag such as ja-JP."""
    language = tag.partition("-")[0].lower()
    return language if language in SHIPPED else None


@cache
def translation(tag: str = ENGLISH) -> Translation:
    """English stands in for a language that does not ship."""
    return Translation(**read_yaml(_LANGUAGES / f"{shipped_language(tag) or ENGLISH}.yaml", "texts:"))


def shipped_prompt(tag: str, name: str) -> Path:
    return _PROMPTS / (shipped_language(tag) or ENGLISH) / f"{name}.ogg"


def split_bars(line: str) -> list[str]:
    """The parts of `Bad | Poor | Fair`, whose bars a Japanese keyboard types at full width."""
    return [part.strip() for part in line.replace("｜", "|").split("|")]
