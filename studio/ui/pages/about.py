"""The About page: what each system does, what it is built on, and how it measures.

Every declared model has a panel, which shows templates/papers/NAME.html or else the model's summary.
"""

import gradio as gr

from studio.evaluation.reports import scoreboard
from studio.systems import Registry
from studio.systems.declarations import DECLARATIONS, EDITOR, PLANNER, Declaration
from studio.systems.vocoders import DEFAULT_VOCODER, VOCODERS
from studio.text.english.normalize.numbers import cardinal
from studio.ui.pages.clone.page import CLONER
from studio.ui.pages.compare.page import styled_models
from studio.ui.tasks import Shell
from studio.ui.views import heading, render, view

_OPEN_RESULTS = 2  # quality and speed beside the peers
_VOCODER = VOCODERS[DEFAULT_VOCODER]
_ROLES = {
    "style": f"Style LLM, for {styled_models()} (the paper uses Llama 2)",
    "bert": "BERT, for reading text",
    f"bert of {PLANNER}-ja": "BERT, for reading Japanese",
    "ssl": f"SSL features, for {_VOCODER}",
    "transcripts": "Transcripts of your recordings",
}


def paper_count() -> str:
    """As a word that starts a sentence. Each model has a paper, and so has the vocoder."""
    return cardinal(len(DECLARATIONS) + 1).capitalize()


def paper_panels(systems: Registry) -> str:
    return render(
        "about",
        models=DECLARATIONS.values(),
        pages_of=_pages_of,
        vocoder_name=DEFAULT_VOCODER,
        vocoder_title=_VOCODER,
        japanese=any("ja" in system.source.languages for system in systems.values() if system.built_in),
    )


def _pages_of(model: Declaration) -> list[str]:
    featured = {"Clone a voice": CLONER, "Prosody": PLANNER, "Edit speech": EDITOR}
    return ["Compare", *(page for page, name in featured.items() if name == model.name)]


def build(shell: Shell, tab: gr.Tab) -> None:
    heading(
        f"{paper_count()} papers, one studio",
        "Each system is a small model trained for this studio, with the mechanisms that its paper names. They are not "
        "the authors' models, and each departs from its paper in size, data and some details.",
    )
    view(paper_panels(shell.app.systems))
    heading("Pretrained parts")
    parts = view(elem_id="pretrained")
    heading(
        "Scoreboard",
        "WER is the share of words that a recogniser gets wrong. MOS is quality from 1 to 5, as a model predicts it. "
        "RTF is compute time over audio time.",
    )
    with gr.Column(elem_id="scoreboard"):
        for place, (title, result) in enumerate(scoreboard.load().items()):
            with gr.Accordion(title, open=place < _OPEN_RESULTS):
                gr.Markdown(scoreboard.body(result), elem_classes="document", latex_delimiters=[])

    def name_parts(request: gr.Request) -> str:
        return render("pretrained", names=shell.app.visitor(request).pretrained(), roles=_ROLES)

    tab.select(name_parts, outputs=parts, show_progress="hidden")
