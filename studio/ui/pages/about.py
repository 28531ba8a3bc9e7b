"""The About page: what each system does, what it is built on, and how it measures."""

import gradio as gr

from studio.evaluation.reports import scoreboard
from studio.systems.checkpoints import KINDS
from studio.ui.tasks import Shell
from studio.ui.views import heading, render, view

_OPEN_RESULTS = 2  # quality and speed beside the peers


def build(shell: Shell, tab: gr.Tab) -> None:
    heading(
        "Five papers, one studio",
        "Each system is a small model trained for this studio, with the mechanisms that its paper names. They are not "
        "the authors' models, and each departs from its paper in size, data and some details.",
    )
    japanese = any("ja" in system.source.languages for system in shell.app.systems.values() if system.built_in)
    view(render("about", kinds=KINDS, japanese=japanese))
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
        return render("pretrained", names=shell.app.visitor(request).pretrained())

    tab.select(name_parts, outputs=parts, show_progress="hidden")
