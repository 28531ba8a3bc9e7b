"""What an owner asks for: the settings of a study, checked for sense before any file is touched."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from studio.listening.design.conditions import Condition
from studio.listening.design.endings import Address, Completion, Ending, OtherEnding
from studio.listening.design.fields import Line, Name, Settings, require_choice
from studio.listening.design.kinds import ADDED_BY_MUSHRA, ANCHOR_HZ, KINDS, REFERENCE, Kind
from studio.listening.design.translations import ENGLISH, SHIPPED, split_bars, wording

MAX_CONDITIONS = 100
MAX_ITEMS = 5000
_OPTIONAL = re.compile(r"\s*[(（]\s*(optional|任意)\s*[)）]$", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"\{\w+\}")

Paragraphs = Annotated[str, Field(min_length=1, max_length=20_000)]


def _require_distinct(names: Iterable[str], what: str) -> None:
    for name, count in Counter(name.casefold() for name in names).items():
        if count > 1:
            raise ValueError(f"{count} {what} are called {name!r}. Give each its own name")


class Question(Settings):
    text: Annotated[str, Field(min_length=1, max_length=300)]
    choices: Annotated[tuple[Name, ...], Field(max_length=30)] = ()  # none: the answer is typed
    optional: bool = False

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, value: Any) -> Any:
        """Reads `Your headphones | In-ear | Over-ear`, and an `(optional)` at the end of the text."""
        if isinstance(value, str):
            text, *choices = split_bars(value)
            value = {"text": text, "choices": [each for each in choices if each]}
        marked = isinstance(value, dict) and _OPTIONAL.search(str(value.get("text")).strip())
        return value | {"optional": True} if marked else value

    def worded(self, optional: str = "(optional)") -> str:
        return f"{_OPTIONAL.sub('', self.text)} {optional}" if self.optional else self.text

    def __str__(self) -> str:
        return " | ".join([self.worded(), *self.choices])


class Design(Settings):
    title: Annotated[str, Field(min_length=1, max_length=200)] = "Listening test"  # only the owner sees it
    kind: str = "mos"
    conditions: Annotated[tuple[Condition, ...], Field(min_length=1, max_length=MAX_CONDITIONS)]
    sentences: Annotated[tuple[Line, ...], Field(max_length=MAX_ITEMS)] = ()  # each `text` or `name | text`
    language: str = ENGLISH  # of what listeners read and are told
    question: Line | None = None
    labels: tuple[Name, ...] = ()  # of the scale, lowest first
    consent: Paragraphs | None = None
    texts: dict[str, Paragraphs] = Field(default_factory=dict)
    prompts: dict[str, Line] = Field(default_factory=dict)  # each an audio file, or words for the studio to speak
    questionnaire: Annotated[tuple[Question, ...], Field(max_length=12)] = ()
    listeners: Annotated[int, Field(ge=1, le=2000)] = 20
    sentences_per_listener: Annotated[int, Field(ge=1)] | None = None  # for each condition or pair
    headphone_check: bool = True
    attention_checks: bool = True
    completion_code: Name | None = None
    redirect: Address | None = None
    endings: dict[OtherEnding, Completion] = Field(default_factory=dict)

    @property
    def test(self) -> Kind:
        return KINDS[self.kind]

    @property
    def reference(self) -> Condition | None:
        return next((condition for condition in self.conditions if condition.reference), None)

    @property
    def own_texts(self) -> dict[str, str]:
        """The words that the owner has replaced."""
        named = {"question": self.question, "labels": " | ".join(self.labels), "consent": self.consent}
        return self.texts | {name: text for name, text in named.items() if text}

    @property
    def completions(self) -> dict[Ending, Completion]:
        """What the owner has set."""
        finished = Completion(code=self.completion_code, redirect=self.redirect)
        return {"finished": finished, **dict(self.endings.items())}

    def label(self, condition: Condition) -> str:
        """The condition's name in the results."""
        return REFERENCE if condition.reference and self.test.anchored else condition.name

    @property
    def rated(self) -> list[str]:
        names = [self.label(each) for each in self.conditions if self.test.rates_reference or not each.reference]
        return [*names, *ANCHOR_HZ] if self.test.anchored else names

    @field_validator("kind")
    @classmethod
    def _known_kind(cls, kind: str) -> str:
        return require_choice(kind, KINDS)

    @field_validator("language")
    @classmethod
    def _language_tag(cls, language: str) -> str:
        tag = {wording(tag).name.lower(): tag for tag in SHIPPED}.get(language.lower(), language.replace("_", "-"))
        if not re.fullmatch(r"[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8}){0,3}", tag):
            raise ValueError("it must be a language's code, such as en, ja or pt-BR")
        return tag

    @field_validator("labels", mode="before")
    @classmethod
    def _labels_on_a_line(cls, labels: Any) -> Any:
        return split_bars(labels) if isinstance(labels, str) else labels

    @field_validator("texts")
    @classmethod
    def _known_texts(cls, texts: dict[str, str]) -> dict[str, str]:
        originals = wording().of("mos")
        for name, text in texts.items():
            if name not in originals:
                raise ValueError(f"there is no text called {name}. `tts-studio study texts` lists them")
            if unknown := sorted(set(_PLACEHOLDER.findall(text)) - set(_PLACEHOLDER.findall(originals[name]))):
                raise ValueError(f"{name} has nothing to put in {unknown[0]}. Its original is “{originals[name]}”")
        return texts

    @field_validator("prompts")
    @classmethod
    def _known_prompts(cls, prompts: dict[str, str]) -> dict[str, str]:
        return {require_choice(name, wording().prompts): prompt for name, prompt in prompts.items()}

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        _require_distinct((condition.name for condition in self.conditions), "conditions")
        _require_distinct((question.text for question in self.questionnaire), "questions")
        if sum(condition.reference for condition in self.conditions) > 1:
            raise ValueError("Only one condition can be the reference")
        if self.test.open_reference and not self.reference:
            other = ", or choose the multi-slider test (sliders)" if self.test.anchored else ""
            raise ValueError(f"{self.test.title} needs a reference. Mark one condition as the reference{other}")
        layout = self.test.layout
        fewest = max(layout.min_conditions, 2 if self.test.open_reference else 1)
        if len(self.conditions) < fewest:
            raise ValueError(f"{self.test.title} needs at least {fewest} conditions. Add one")
        if len(self.rated) > layout.max_conditions:
            room = f"A trial has room for {layout.max_conditions} clips to rate"
            raise ValueError(f"{room}, and this needs {len(self.rated)}. Split it")
        if (labels := self.own_texts.get("labels")) and len(split_bars(labels)) != self.test.label_count:
            raise ValueError(f"{self.test.title} needs {self.test.label_count} labels, the lowest first. Correct them")
        for condition in self.conditions:
            if condition.system and not self.sentences:
                raise ValueError(f"{condition.name} has nothing to say. Add sentences")
            if condition.resynthesize and not (self.reference and self.reference.is_recorded):
                raise ValueError(f"{condition.name} rebuilds the reference. Mark a folder as the reference")
            if self.test.anchored and not condition.reference and condition.name.lower() in ADDED_BY_MUSHRA:
                raise ValueError(f"The name {condition.name} is reserved in MUSHRA. Choose another")
        return self
