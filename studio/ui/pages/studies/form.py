"""The builder's fields, and the way from them to a design and back."""

from collections.abc import Callable, Sequence
from typing import Any

import gradio as gr

from studio.core.errors import StudioError
from studio.core.validation import validated
from studio.listening.design.design import Design
from studio.listening.design.endings import ENDINGS
from studio.listening.design.kinds import KINDS
from studio.listening.design.study_file import nonblank_lines
from studio.listening.design.translations import ENGLISH, SHIPPED, translation
from studio.ui.pages.studies.draft import Draft
from studio.ui.views import UNQUEUED, heading, view

_LISTS = ("sentences", "questionnaire")  # one entry a line
_OTHER_ENDINGS = {ending: title for ending, title in ENDINGS.items() if ending != "finished"}
_CONSENTS = [translation(tag).texts["consent"] for tag in SHIPPED]


def _line(label: str, placeholder: str) -> gr.Textbox:
    return gr.Textbox(label=label, placeholder=placeholder, max_lines=1)


class Form:
    def __init__(self, draw_conditions: Callable[[], object]) -> None:
        self.fields: dict[str, Any] = {}  # under the names of the settings that they fill
        self._draw_test()
        self._draw_material(draw_conditions)
        self._draw_listeners()
        self._draw_language_and_endings()
        self._follow_kind_and_language()

    def _draw_test(self) -> None:
        form = self.fields
        heading("1. The test")
        with gr.Row():
            form["title"] = _line("Title", "Only you see it")
            kinds = [(kind.title, name) for name, kind in KINDS.items()]
            form["kind"] = gr.Radio(kinds, value="mos", label="Kind of test", scale=3, min_width=280)

    def _draw_material(self, draw_conditions: Callable[[], object]) -> None:
        heading("2. What is compared", "MUSHRA and speaker similarity need one condition to be the reference.")
        with gr.Row():
            with gr.Column(min_width=320):
                draw_conditions()
            with gr.Column(min_width=320):
                self.fields["sentences"] = gr.Textbox(
                    label="Sentences",
                    info="One a line. To pair one with your clips, write `file name | text`. Only systems need them.",
                    lines=13,
                    max_lines=13,
                )

    def _draw_listeners(self) -> None:
        form = self.fields
        words = translation().texts_for("mos")
        heading("3. Listeners")
        with gr.Row():
            form["listeners"] = gr.Number(20, label="Listeners wanted", precision=0)
            form["sentences_per_listener"] = _line("Sentences per listener", "As many as fit in 15 minutes")
            form["completion_code"] = _line("Completion code", "Made for you")
            form["redirect"] = _line("Redirect at the end", "https://…")
        form["question"] = gr.Textbox(label="Question on each trial", placeholder=words["question"], max_lines=4)
        with gr.Row():
            form["consent"] = gr.Textbox(words["consent"], label="Consent text", lines=4, min_width=280)
            form["questionnaire"] = gr.Textbox(
                label="Questionnaire",
                placeholder="One question a line, with any choices after it:\n"
                "Is English your first language? | Yes | No\nYour age (optional)",
                lines=4,
            )
        with gr.Row():
            form["headphone_check"] = gr.Checkbox(True, label="Headphone check")
            form["attention_checks"] = gr.Checkbox(True, label="Attention checks")

    def _draw_language_and_endings(self) -> None:
        form = self.fields
        words = translation().texts_for("mos")
        with gr.Accordion("Language, scale labels and other endings", open=False):
            with gr.Row():
                languages = [(translation(tag).name, tag) for tag in SHIPPED]
                form["language"] = gr.Dropdown(languages, value=ENGLISH, label="Language", allow_custom_value=True)
                form["labels"] = gr.Textbox(label="Scale labels", placeholder=words["labels"], max_lines=1, scale=3)
            view(
                '<p class="muted">The Japanese was written by a language model: have a speaker read the preview. '
                "A study file can replace every other word.</p>"
            )
            with gr.Row():
                form |= {name: _line(title, "A code, an address, or both") for name, title in _OTHER_ENDINGS.items()}

    def _follow_kind_and_language(self) -> None:
        kind = self.fields["kind"]
        language = self.fields["language"]
        consent = self.fields["consent"]
        with_placeholders = [self.fields["question"], self.fields["labels"]]
        gr.on([kind.change, language.change], _placeholders, [kind, language], with_placeholders, **UNQUEUED)
        gr.on(language.input, _consent, [language, consent], consent, **UNQUEUED)

    def design(self, draft: Draft, values: Sequence[Any]) -> Design:
        if not draft.conditions:
            raise StudioError("There is nothing to compare yet. Add a studio system or your own audio.")
        typed = dict(zip(self.fields, values, strict=True))
        given = {name: value for name, value in typed.items() if value is not None and str(value).strip()}
        if given.get("consent") in _CONSENTS:  # so that it follows the language
            del given["consent"]
        for name in given.keys() & _LISTS:
            # A file's entry may hold a line break or a bar, which its line in the form would not give back.
            if draft.loaded and _shown(draft.loaded)[name] == given[name]:
                given[name] = getattr(draft.loaded, name)
            else:
                given[name] = nonblank_lines(given[name])
        endings = {name: given.pop(name) for name in _OTHER_ENDINGS if name in given}
        labels = {name: field.label for name, field in self.fields.items()} | {"endings": "The ending"}
        return validated(Design, given | draft.carried | {"conditions": draft.conditions, "endings": endings}, labels)

    def filled(self, design: Design) -> dict[Any, Any]:
        """A value for every field."""
        return {self.fields[name]: value for name, value in _shown(design).items()}


def _one_a_line(entries: Sequence[object]) -> str:
    lines = [" ".join(str(entry).splitlines()) for entry in entries]
    return "\n".join(lines)


def _shown(design: Design) -> dict[str, Any]:
    """What each field shows for this design."""
    as_they_are = ("title", "kind", "listeners", "headphone_check", "attention_checks", "language")
    typed = ("sentences_per_listener", "completion_code", "redirect")
    return {
        **{name: getattr(design, name) for name in as_they_are},
        **{name: str(getattr(design, name) or "") for name in typed},
        **{name: _one_a_line(getattr(design, name)) for name in _LISTS},
        **{name: design.own_texts.get(name, "") for name in ("question", "labels")},
        "consent": design.own_texts.get("consent", translation(design.language).texts["consent"]),
        **dict.fromkeys(_OTHER_ENDINGS, ""),
        **{name: str(completion) for name, completion in design.endings.items()},
    }


def _placeholders(kind: str, language: str | None) -> list[gr.Textbox]:
    words = translation(language or ENGLISH).texts_for(kind)
    return [gr.Textbox(placeholder=words[name]) for name in ("question", "labels")]


def _consent(language: str | None, consent: str) -> str:
    """The standard consent text follows the language, and the owner's own stays."""
    return translation(language or ENGLISH).texts["consent"] if consent in _CONSENTS else consent
