"""Turns a webMUSHRA configuration into the settings of a study, and names whatever cannot come along."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from studio.core.errors import StudioError
from studio.core.validation import validated
from studio.listening.design.kinds import KINDS, REFERENCE
from studio.listening.design.translations import wording

_KINDS = {
    "mushra": "mushra",
    "likert_single_stimulus": "mos",
    "likert_multi_stimulus": "mos",
}
_FRAMING = ("generic", "consent", "volume", "finish")
_WHY = {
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


class _Page(BaseModel):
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
        options = [option for each in self.response for option in (each if isinstance(each, list) else [each])]
        if all(re.fullmatch(r"-?\d{1,9}", option.value) for option in options):
            options.sort(key=lambda option: int(option.value))
        return tuple(_text(option.label) or option.value for option in options)

    @property
    def files(self) -> dict[str, Any]:
        if not isinstance(self.stimuli, dict):
            raise StudioError(f"The page {self.id or self.name} has no stimuli. List them as `name: path`.")
        return ({REFERENCE: self.reference} if self.reference else {}) | self.stimuli

    @property
    def shape(self) -> tuple[str, frozenset[str], tuple[str, ...]]:
        kind = _KINDS[self.type]
        return "sliders" if kind == "mushra" and not self.reference else kind, frozenset(self.files), self.labels


def _flatten(pages: Any) -> Iterator[_Page]:
    if isinstance(pages, list):
        for page in pages:
            yield from _flatten(page)
    elif pages != "random":  # every study here is shuffled
        yield validated(_Page, pages)


def _text(markup: str) -> str:
    lines = re.sub(r"(?i)<(br|/p|/li|/h\d|/div)\b[^<>]*>", "\n", markup)
    return "\n".join(filter(None, map(str.strip, html.unescape(re.sub(r"<[^<>]*>", "", lines)).splitlines())))


def convert(config: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """A study has one kind of trial and one set of conditions, so the commonest among the pages is taken."""
    pages = list(_flatten(config["pages"]))
    unknown = sorted({page.type for page in pages} - {*_KINDS, *_FRAMING})
    notes = [f"Pages of type {name} cannot be imported, and are left out.{_WHY.get(name, '')}" for name in unknown]
    rated = [page for page in pages if page.type in _KINDS]
    if not rated:
        raise StudioError(" ".join([*notes, f"The file needs a page of one of these types: {', '.join(_KINDS)}."]))
    shape = Counter(page.shape for page in rated).most_common(1)[0][0]
    trials: dict[str, _Page] = {}
    for number, page in enumerate(rated, 1):
        name = page.id or f"page {number}"
        if page.shape == shape:
            trials[f"{name} ({number})" if name in trials else name] = page
        else:
            notes.append(
                f"The {page.type} page {name} is left out: its type, scale or stimuli differ from the others'."
            )
    kind = shape[0]
    first = next(iter(trials.values()))
    if first.labels and len(first.labels) != KINDS[kind].label_count:
        raise StudioError(f"The Likert scale has {len(first.labels)} points, and a MOS test has 5. Change the scale.")
    if kind in _CHANGES:
        notes.append(_CHANGES[kind])

    questions = {_text(page.content) for page in trials.values()}
    if len(questions) > 1:
        notes.append("The trials' texts differ, so the standard question is asked on all of them.")
    introduction = [_text(page.content) for page in pages if page.type in ("generic", "consent")]
    if not any(page.type == "consent" for page in pages):
        introduction.append(wording().texts["consent"])
    settings = {
        "title": config.get("testname") or config.get("testId"),
        "kind": kind,
        "conditions": [
            {
                "name": name,
                "reference": name == REFERENCE,
                "files": {item: page.files[name] for item, page in trials.items()},
            }
            for name in first.files
        ],
        "question": questions.pop() if len(questions) == 1 else None,
        "labels": first.labels,
        "consent": "\n\n".join(filter(None, introduction)),
        "questionnaire": [
            {
                "text": _text(field.label or field.name),
                "choices": [_text(option.label or option.value) for option in field.response],
                "optional": field.optional,
            }
            for page in pages
            for field in page.questionnaire
        ],
        "sentences_per_listener": len(trials),
    }
    return {name: value for name, value in settings.items() if value}, notes
