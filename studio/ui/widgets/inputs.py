"""Controls that several pages have: a voice, a number, audio, and the user's word that they may use it."""

import gradio as gr

from studio.audio.files import EXTENSIONS
from studio.audio.voice import MAX_SECONDS, Voice
from studio.core.errors import StudioError
from studio.server.context import AppContext
from studio.server.demos.sample import SAMPLE_CLONE
from studio.text import LANGUAGES, get_language
from studio.ui.tasks import Shell, Task
from studio.ui.views import UNQUEUED


def voice_picker(shell: Shell, tab: gr.Tab, label: str = "Voice", unset: str = "") -> gr.Dropdown:
    """`unset` labels a first choice of no voice."""
    no_voice = [(unset, "")] if unset else []
    named = no_voice + _named_voices(shell.app)
    default = named[0][1] if named else None
    picker = gr.Dropdown(named, value=default, label=label, filterable=False, min_width=150, scale=2)

    def refresh(request: gr.Request, picked: str) -> gr.Dropdown:
        choices = _cloned_voices(shell.app, request) + named
        if any(name == picked for _, name in choices):
            return gr.Dropdown(choices=choices)
        return gr.Dropdown(choices=choices, value=default)

    gr.on([shell.opened, tab.select], refresh, picker, picker, preprocess=False, **UNQUEUED)
    return picker


def voice_choices(app: AppContext, request: gr.Request) -> list[tuple[str, str]]:
    """The label and the name of each voice that this user can speak in."""
    return _cloned_voices(app, request) + _named_voices(app)


def _cloned_voices(app: AppContext, request: gr.Request) -> list[tuple[str, str]]:
    own = [(f"{name} (yours)", name) for name, voice in app.voices(request).items() if isinstance(voice, Voice)]
    return own + [(f"{name} (cloned by the owner)", name) for name in app.shown_voices(request)]


def _named_voices(app: AppContext) -> list[tuple[str, str]]:
    choices = []
    for name, voice in app.systems.voices.items():
        language = get_language(voice.language).name if voice.language in LANGUAGES else voice.language
        about = ", ".join(filter(None, [voice.gender, language]))
        choices.append((f"{name} ({about})" if about else name, name))
    return [*choices, (f"{SAMPLE_CLONE} (from a noisy clip)", SAMPLE_CLONE)]


def number_field(label: str, unset: str = "Default") -> gr.Textbox:
    """A gr.Number cannot start out empty."""
    return gr.Textbox("", label=label, placeholder=unset, max_lines=1, min_width=130)


def audio_inputs(many: bool) -> tuple[gr.File, gr.Audio]:
    """An upload and a microphone. They are two because gr.Audio refuses WebM files, which browsers call video."""
    upload = gr.File(
        label="Upload clips" if many else "Upload a recording",
        file_count="multiple" if many else "single",
        file_types=list(EXTENSIONS),
        min_width=260,
        elem_classes="upload",
    )
    microphone = gr.Audio(
        label="Or record", sources=["microphone"], type="filepath", editable=False, buttons=[], min_width=260
    )
    return upload, microphone


def audio_limit(task: Task) -> float:
    """The seconds of audio that this user may give one job."""
    return MAX_SECONDS if task.app.is_owner(task.request) else task.app.limits.audio_seconds


def consent_box() -> gr.Checkbox:
    return gr.Checkbox(label="This is my voice, or I have the speaker's permission to use it", elem_classes="inline")


def require_consent(given: bool) -> None:
    if not given:
        raise StudioError("Tick the box to confirm that you may use this voice.")
