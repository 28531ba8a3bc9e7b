"""A list of voices for each name in the text. With no names, nothing is shown. Its browser half is static/cast.js."""

import json

import gradio as gr
from pydantic import TypeAdapter, ValidationError

from studio.core.errors import StudioError
from studio.text import MAX_CHARACTERS
from studio.text.dialogue import name_key, speakers
from studio.ui.tasks import Shell
from studio.ui.views import UNQUEUED, render, view
from studio.ui.widgets.inputs import voice_choices

_MOST_LISTS = 60
_CAST = TypeAdapter(dict[str, str])


class CastForm:
    def __init__(self, shell: Shell, tab: gr.Tab, text: gr.Textbox) -> None:
        self._app = shell.app
        lists = view(elem_id="compare-cast", script="studio.cast.attach(element, trigger, watch)")
        # Each name's voice, as JSON. It is kept in a field, so that it survives whatever the text does.
        self.chosen = gr.Textbox("{}", label="Chosen cast", visible="hidden")
        # Only the parts of the text that may hold a name, so that other typing sends nothing to the server.
        labels = gr.Textbox("", label="Possible speakers", visible="hidden")
        text.change(None, text, labels, js="(text) => studio.cast.labels(text)", trigger_mode="multiple")
        lists.input(None, self.chosen, self.chosen, js="(chosen) => studio.cast.read(chosen)", trigger_mode="multiple")
        triggers = [labels.change, self.chosen.change, shell.opened, tab.select]
        gr.on(triggers, self._html, [labels, self.chosen], lists, trigger_mode="always_last", **UNQUEUED)

    def _html(self, request: gr.Request, labels: str | None, chosen: str | None) -> str:
        names = speakers((labels or "")[:MAX_CHARACTERS])
        if not names:
            return ""
        voices = _by_key(chosen)
        return render(
            "cast",
            cast={name: voices.get(name_key(name), "") for name in names[:_MOST_LISTS]},
            voices={name: label for label, name in voice_choices(self._app, request)},
            unlisted=len(names[_MOST_LISTS:]),
        )


def cast_for(text: str, chosen: str | None) -> dict[str, str]:
    """The names in the text that have been given voices. The field also remembers those of earlier texts."""
    voices = _by_key(chosen)
    names = speakers(text[:MAX_CHARACTERS])
    return {name: voices[name_key(name)] for name in names if voices.get(name_key(name))}


def as_chosen(cast: dict[str, str]) -> str:
    return json.dumps(cast, ensure_ascii=False)


def with_cast(chosen: str | None, cast: dict[str, str]) -> str:
    """The field's value, with these voices for names that have none."""
    voices = {name: voice for name, voice in _by_key(chosen).items() if voice}
    return as_chosen({name_key(name): voice for name, voice in cast.items()} | voices)


def _by_key(chosen: str | None) -> dict[str, str]:
    try:
        cast = _CAST.validate_json(chosen or "{}")
    except ValidationError:
        raise StudioError("The cast cannot be read. Choose its voices again.") from None
    return {name_key(name): voice for name, voice in cast.items()}
