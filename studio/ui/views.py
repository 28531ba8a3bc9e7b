"""HTML from templates. They escape every value, so that users' text stays text."""

import re
from pathlib import Path
from typing import Any

import gradio as gr
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from studio.server.mp3 import mp3_url
from studio.systems.style import EMOTIONS, GRADES, WIDEST
from studio.ui.widgets import plots

STATIC = Path(__file__).parent / "static"
_TEMPLATES = Environment(
    loader=FileSystemLoader([Path(__file__).parent / "templates", STATIC]),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals.update(
    ticks=plots.ticks,
    line_points=plots.line_points,
    pitch_height=plots.pitch_height,
    EMOTIONS=EMOTIONS,
    GRADES=GRADES,
    WIDEST=WIDEST,
)

_SCRIPT = "studio.view(element, trigger, watch)"  # in static/views.js
UNQUEUED: dict[str, Any] = {"queue": False, "show_progress": "hidden"}  # for an event that needs no engine


def _with_code(text: str) -> Markup:
    """The text, with what stands between backticks set as code."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))


_TEMPLATES.filters.update(with_code=_with_code, mp3_url=mp3_url)


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(f"{template}.html").render(values)


def view(html: str = "", elem_id: str | None = None, script: str = _SCRIPT, **options: Any) -> gr.HTML:
    """A place for rendered HTML. A click on a `data-select` fires `select`, and a changed field fires `input`.

    A button with a name counts as a field.
    """
    return gr.HTML(html, js_on_load=script, apply_default_css=False, elem_id=elem_id, elem_classes="view", **options)


def heading(title: str, lead: str = "") -> gr.HTML:
    return view(render("heading", title=title, lead=lead))
