"""Turns a webMUSHRA configuration into the settings of a study, with notes on whatever cannot be imported."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from pydantic import BaseModel

from studio.core.errors import StudioError
from studio.core.validation import validated
from studio.listening.design.kinds import KINDS, REFERENCE
from studio.listening.design.translations import translation

# The kind of test that each type of rating page becomes.
_KINDS = {
    "mushra": "mushra",
    "likert_single_stimulus": "mos",
    "likert_multi_stimulus": "mos",
}
_UNRATED_TYPES = ("generic", "consent", "volume", "finish")
_WHY_LEFT_OUT = {
    "paired_comparison": " They ask which clip is the reference, and the studio has no identification test. "
    "To ask which is preferred, write a study of the kind ab."
}
_CHANGES = {
    "mushra": "Every trial gets a hidden reference and both anchors, in an order that hides them.",
    "mos": "The Likert pages become a MOS test: one clip a page, scored from 1 to 5 in the order of its labels.",
}


class _Option(BaseModel):
    value: str = ""
    label: str = ""


class _Field(BaseModel):
    name: str = ""
    label: str = ""
    optional: bool = False
    response: list[_Option] = []


class _Shape(NamedTuple):
    """What pages must share to be trials of one study."""

    kind: str
    conditions: frozenset[str]
    labels: tuple[str, ...]


class _ImportedPage(BaseModel):
    type: str
    id: str = ""
    name: str = ""
    content: str = ""
    reference: str = ""
    stimuli: Any = None  # a map on the pages that can be imported
    questionnaire: list[_Field] = []
    response: list[_Option | list[_Option]] = []  # a Likert page's scale, or several

    @property
    def labels(self) -> tuple[str, ...]:
        """The lowest first, where the values are numbers. Several scales run together, and so fit no test."""
        options: list[_Option] = []
        for entry in self.response:
            options += entry if isinstance(entry, list) else [entry]
        if all(re.fullmatch(r"-?\d{1,9}", option.value) for option in options):
            options.sort(key=lambda option: int(option.value))
        return tuple(_text(option.label) or option.value for option in options)

    @property
    def files(self) -> dict[str, Any]:
        if not isinstance(self.stimuli, dict):
            raise StudioError(f"The page {self.id or self.name} has no stimuli. List them as `name: path`.")
        if self.reference:
            return {REFERENCE: self.reference} | self.stimuli
        return self.stimuli

    @property
    def shape(self) -> _Shape:
        kind = _KINDS[self.type]
        if kind == "mushra" and not self.reference:
            kind = "sliders"
        return _Shape(kind, frozenset(self.files), self.labels)


def _flatten(pages: Any) -> Iterator[_ImportedPage]:
    if isinstance(pages, list):
        for page in pages:
            yield from _flatten(page)
    elif pages != "random":  # every study here is shuffled
        yield validated(_ImportedPage, pages)


def _text(markup: str) -> str:
    """The plain text of some HTML, with a line for each paragraph."""
    with_breaks = re.sub(r"(?i)<(br|/p|/li|/h\d|/div)\b[^<>]*>", "\n", markup)
    without_tags = re.sub(r"<[^<>]*>", "", with_breaks)
    lines = [line.strip() for line in html.unescape(without_tags).splitlines()]
    return "\n".join(line for line in lines if line)


def convert(config: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """The settings of a `Design`, and notes for the owner."""
    pages = list(_flatten(config["pages"]))
    trials, notes = _choose_trials(pages)
    first = next(iter(trials.values()))
    kind = first.shape.kind
    if first.labels and len(first.labels) != KINDS[kind].label_count:
        raise StudioError(f"The Likert scale has {len(first.labels)} points, and a MOS test has 5. Change the scale.")
    if kind in _CHANGES:
        notes.append(_CHANGES[kind])

    questions = {_text(page.content) for page in trials.values()}
    if len(questions) > 1:
        notes.append("The trials' texts differ, so the standard question is asked on all of them.")
    settings = {
        "title": config.get("testname") or config.get("testId"),
        "kind": kind,
        "conditions": [_condition(name, trials) for name in first.files],
        "question": questions.pop() if len(questions) == 1 else None,
        "labels": first.labels,
        "consent": _consent(pages),
        "questionnaire": [_question(field) for page in pages for field in page.questionnaire],
        "sentences_per_listener": len(trials),
    }
    return {name: value for name, value in settings.items() if value}, notes


def _choose_trials(pages: list[_ImportedPage]) -> tuple[dict[str, _ImportedPage], list[str]]:
    """The pages that become trials, by item, and notes on those that are left out.

    A study has one kind of trial and one set of conditions, so the commonest among the pages is taken.
    """
    notes = []
    for name in sorted({page.type for page in pages} - {*_KINDS, *_UNRATED_TYPES}):
        notes.append(f"Pages of type {name} cannot be imported, and are left out.{_WHY_LEFT_OUT.get(name, '')}")
    rated = [page for page in pages if page.type in _KINDS]
    if not rated:
        raise StudioError(" ".join([*notes, f"The file needs a page of one of these types: {', '.join(_KINDS)}."]))

    commonest, _ = Counter(page.shape for page in rated).most_common(1)[0]
    trials: dict[str, _ImportedPage] = {}
    for number, page in enumerate(rated, 1):
        name = page.id or f"page {number}"
        if page.shape != commonest:
            reason = "its type, scale or stimuli differ from the others'"
            notes.append(f"The {page.type} page {name} is left out: {reason}.")
        elif name in trials:
            trials[f"{name} ({number})"] = page
        else:
            trials[name] = page
    return trials, notes


def _condition(name: str, trials: dict[str, _ImportedPage]) -> dict[str, Any]:
    files = {item: page.files[name] for item, page in trials.items()}
    return {"name": name, "reference": name == REFERENCE, "files": files}


def _consent(pages: list[_ImportedPage]) -> str:
    paragraphs = [_text(page.content) for page in pages if page.type in ("generic", "consent")]
    if not any(page.type == "consent" for page in pages):
        paragraphs.append(translation().texts["consent"])
    return "\n\n".join(paragraph for paragraph in paragraphs if paragraph)


def _question(field: _Field) -> dict[str, Any]:
    choices = [_text(option.label or option.value) for option in field.response]
    return {"text": _text(field.label or field.name), "choices": choices, "optional": field.optional}
