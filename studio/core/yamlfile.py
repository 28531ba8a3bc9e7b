"""YAML files, read so that nothing in them is lost or changed."""

from collections.abc import Collection, Hashable
from pathlib import Path
from typing import Any

import yaml
from yaml.composer import Composer
from yaml.constructor import BaseConstructor, ConstructorError
from yaml.cyaml import CParser
from yaml.reader import ReaderError
from yaml.resolver import BaseResolver

from studio.core.errors import StudioError
from studio.core.textfile import read_text

MAX_DOCUMENT_BYTES = 2_000_000
_MAX_VALUES = 200_000
_NULLS = ("~", "null")
_QUOTED = 80  # characters of a faulty line
# What to do about a fault, by words of the parser's complaint.
_ADVICE = {
    "mapping values are not allowed": "Put quotes round text that has a colon, or check the indentation.",
    "could not find expected ':'": "Put a colon and a plain space after each setting's name.",
    "tab character": "Indent with spaces, and delete the tab.",
    "cannot start any token": "Indent with spaces, not tabs, and put quotes round text that starts with a sign.",
}


class _Loader(Composer, CParser, BaseConstructor, BaseResolver):  # type: ignore[misc]
    """LibYAML parses, since it takes the tabs that YAML allows. Python composes, since deep nesting would crash C."""

    def __init__(self, text: str) -> None:
        CParser.__init__(self, text)
        Composer.__init__(self)
        BaseConstructor.__init__(self)
        BaseResolver.__init__(self)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        """PyYAML keeps only the last of two equal keys, so a forgotten dash would drop an entry of a list."""
        mapping = super().construct_mapping(node, deep)
        lines: dict[str, int] = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            if key.value in lines:
                problem = (
                    f"line {line} repeats `{key.value}` from line {lines[key.value]}. "
                    "Delete one, or put a dash before a new entry of a list"
                )
                raise ConstructorError(problem=problem, problem_mark=key.start_mark)
            lines[key.value] = line
            if value.value in _NULLS and not value.style:  # in quotes it is a word
                mapping[key.value] = ""
        return mapping


def read_yaml(path: Path, example: str, lists: Collection[str] = ()) -> dict[str, Any]:
    """The file's settings, less the empty ones. `example` is a line that such a file has, for the error message.

    Every scalar stays a string, so that a code such as 0123 and an answer such as No arrive as typed. A setting that
    `lists` names is an empty list when it has no entries, and so does not fall back on its default.
    """
    text = read_text(path, MAX_DOCUMENT_BYTES)
    try:
        document = yaml.load(text, _Loader) or {}  # type: ignore[arg-type]
        settings = _without_empty_settings(document)
    except (yaml.MarkedYAMLError, ReaderError) as error:
        raise StudioError(f"{path.name} is not valid YAML {_fault(error, text)}") from error
    except RecursionError as error:
        raise StudioError(f"{path.name} is too large or too deeply nested. Simplify it.") from error
    if not isinstance(settings, dict):
        raise StudioError(f"{path.name} holds no settings. It needs lines such as `{example}`.")
    return {name: [] for name in lists if name in document} | settings


def _fault(error: yaml.MarkedYAMLError | ReaderError, text: str) -> str:
    """The line that the parser stopped at, its complaint, and what usually mends that."""
    lines = text.splitlines()
    if isinstance(error, ReaderError):
        number = len(text.encode()[: error.position + 1].splitlines())
        return f"at line {number}: {error.reason}. Type that line again."
    assert error.problem_mark
    number = min(error.problem_mark.line + 1, len(lines))
    complaint = str(error.problem)
    if error.context and error.context_mark:
        complaint = f"{error.context} from line {error.context_mark.line + 1}, {complaint}"
    advice = next((advice for words, advice in _ADVICE.items() if words in complaint), "")
    quoted = lines[number - 1].strip()[:_QUOTED]
    return f"at line {number}, “{quoted}”: {complaint}. {advice}".strip()


def _without_empty_settings(document: Any) -> Any:
    """It counts the values as it goes, since a few aliases can stand for billions."""
    size = 0

    def copy(value: Any) -> Any:
        nonlocal size
        size += 1
        if isinstance(value, str):
            size += len(value) // 100
        if size > _MAX_VALUES:
            raise RecursionError
        if isinstance(value, dict):
            return {key: copy(inner) for key, inner in value.items() if inner != ""}
        if isinstance(value, list):
            return [copy(inner) for inner in value]
        return value

    return copy(document)
