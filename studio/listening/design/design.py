"""What an owner asks for: the settings of a study, checked for sense before any file is touched."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from studio.listening.design.conditions import Condition
from studio.listening.design.endings import Address, Completion, Ending, OtherEnding
from studio.listening.design.fields import DesignPart, Line, Name, require_choice
from studio.listening.design.kinds import ADDED_BY_MUSHRA, ANCHOR_HZ, KINDS, REFERENCE, StudyKind
from studio.listening.design.translations import ENGLISH, SHIPPED, split_bars, translation

MAX_CONDITIONS = 100
MAX_ITEMS = 5000
_OPTIONAL = re.compile(r"\s*[(（]\s*(optional|任意)\s*[)）]$", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"\{\w+\}")

type Paragraphs = Annotated[str, Field(min_length=1, max_length=20_000)]


def _require_distinct(names: Iterable[str], what: str) -> None:
    for name, count in Counter(name.casefold() for name in names).items():
        if count > 1:
            raise ValueError(f"{count} {what} are called {name!r}. Give each its own name")


class Question(DesignPart):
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
        if isinstance(value, dict) and _OPTIONAL.search(str(value.get("text")).strip()):
            return value | {"optional": True}
        return value

    def worded(self, optional: str = "(optional)") -> str:
        """The text as listeners read it, with `optional` as their language's mark for a question that they may skip."""
        return f"{_OPTIONAL.sub('', self.text)} {optional}" if self.optional else self.text

    def __str__(self) -> str:
        return " | ".join([self.worded(), *self.choices])


class Design(DesignPart):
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
    def test(self) -> StudyKind:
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
        """The code and redirect of each ending, as far as the owner has set them."""
        finished = Completion(code=self.completion_code, redirect=self.redirect)
        return {"finished": finished, **dict(self.endings.items())}

    def label(self, condition: Condition) -> str:
        """The condition's name in the results."""
        return REFERENCE if condition.reference and self.test.anchored else condition.name

    @property
    def rated(self) -> list[str]:
        """The labels of all that listeners rate, with any anchors."""
        names = [self.label(each) for each in self.conditions if self.test.rates_reference or not each.reference]
        return [*names, *ANCHOR_HZ] if self.test.anchored else names

    @field_validator("kind")
    @classmethod
    def _known_kind(cls, kind: str) -> str:
        return require_choice(kind, KINDS)

    @field_validator("language")
    @classmethod
    def _language_tag(cls, language: str) -> str:
        tags_by_name = {translation(tag).name.lower(): tag for tag in SHIPPED}
        tag = tags_by_name.get(language.lower(), language.replace("_", "-"))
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
        originals = translation().texts_for("mos")
        for name, text in texts.items():
            if name not in originals:
                raise ValueError(f"there is no text called {name}. `tts-studio study texts` lists them")
            unknown = set(_PLACEHOLDER.findall(text)) - set(_PLACEHOLDER.findall(originals[name]))
            if unknown:
                raise ValueError(f"{name} has nothing to put in {min(unknown)}. Its original is “{originals[name]}”")
        return texts

    @field_validator("prompts")
    @classmethod
    def _known_prompts(cls, prompts: dict[str, str]) -> dict[str, str]:
        return {require_choice(name, translation().prompts): prompt for name, prompt in prompts.items()}

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        _require_distinct((condition.name for condition in self.conditions), "conditions")
        _require_distinct((question.text for question in self.questionnaire), "questions")
        self._check_reference()
        self._check_counts()
        for condition in self.conditions:
            self._check_condition(condition)
        return self

    def _check_reference(self) -> None:
        if sum(condition.reference for condition in self.conditions) > 1:
            raise ValueError("Only one condition can be the reference")
        if self.test.open_reference and not self.reference:
            other = ", or choose the multi-slider test (sliders)" if self.test.anchored else ""
            raise ValueError(f"{self.test.title} needs a reference. Mark one condition as the reference{other}")

    def _check_counts(self) -> None:
        test = self.test
        fewest = max(test.layout.min_conditions, 2 if test.open_reference else 1)
        if len(self.conditions) < fewest:
            raise ValueError(f"{test.title} needs at least {fewest} conditions. Add one")
        most = test.layout.max_conditions
        if len(self.rated) > most:
            raise ValueError(f"A trial has room for {most} clips to rate, and this needs {len(self.rated)}. Split it")
        labels = self.own_texts.get("labels")
        if labels and len(split_bars(labels)) != test.label_count:
            raise ValueError(f"{test.title} needs {test.label_count} labels, the lowest first. Correct them")

    def _check_condition(self, condition: Condition) -> None:
        if condition.system and not self.sentences:
            raise ValueError(f"{condition.name} has nothing to say. Add sentences")
        if condition.resynthesize and not (self.reference and self.reference.is_recorded):
            raise ValueError(f"{condition.name} rebuilds the reference. Mark a folder as the reference")
        if self.test.anchored and not condition.reference and condition.name.lower() in ADDED_BY_MUSHRA:
            raise ValueError(f"The name {condition.name} is reserved in MUSHRA. Choose another")
