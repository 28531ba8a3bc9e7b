"""The page's panels and buttons, and under them the pretrained parts and the scoreboard.

Every declared model has a panel, which shows templates/papers/NAME.html or else the model's summary.
"""

from collections.abc import Callable, Mapping
from functools import partial

import gradio as gr

from studio.core.errors import StudioError
from studio.evaluation.reports import scoreboard
from studio.listening.study import Study
from studio.systems import Registry
from studio.systems.declarations import DECLARATIONS, PLANNER
from studio.systems.vocoders import DEFAULT_VOCODER, VOCODERS
from studio.text.english.normalize.numbers import cardinal
from studio.ui.pages.compare.page import styled_models
from studio.ui.pages.papers.claims import CLAIMS, Pair
from studio.ui.pages.papers.hearing import pair_board
from studio.ui.pages.papers.study import build_pair_study
from studio.ui.places import VOCODER_PLACE, place_of
from studio.ui.tasks import Runner, Shell, Task
from studio.ui.views import UNQUEUED, heading, render, view

_VOCODER = VOCODERS[DEFAULT_VOCODER]
_ROLES = {
    "style": f"Style LLM, for {styled_models()} (the paper uses Llama 2)",
    "bert": "BERT, for reading text",
    f"bert of {PLANNER}-ja": "BERT, for reading Japanese",
    "ssl": f"SSL features, for {_VOCODER}",
    "transcripts": "Transcripts of your recordings",
}


def tagline() -> str:
    """Each model has a paper, and so has the vocoder."""
    systems = cardinal(len(DECLARATIONS)).capitalize()
    return f"{systems} speech systems and a vocoder, from {cardinal(len(DECLARATIONS) + 1)} papers"


def paper_panel(name: str, systems: Registry) -> str:
    model = DECLARATIONS.get(name)
    place = place_of(model) if model else VOCODER_PLACE
    return render(
        "paper",
        name=name,
        title=_title(name),
        model=model,
        claim=CLAIMS.get(name),
        place=None if place.page == "about" else place,
        japanese=any("ja" in system.source.languages for system in systems.values() if system.built_in),
    )


def _title(name: str) -> str:
    return DECLARATIONS[name].title if name in DECLARATIONS else _VOCODER


class PapersPage:
    """`show_study` takes the owner to a study that has been built."""

    def __init__(self, shell: Shell, tab: gr.Tab, show_study: Callable[[Task, Study], None]) -> None:
        self._shell = shell
        self._show_study = show_study
        self._results = scoreboard.load()
        self._panels: dict[gr.HTML, Pair] = {}
        heading(
            "What each paper claims, and how it sounds here",
            "Each system is a small model trained for this studio, with the mechanisms that its paper names. They are "
            "not the authors' models, and each departs from its paper in size, data and some details. Our MOS is "
            "quality from 1 to 5 as a model predicts it, and brackets hold 95% intervals.",
        )
        for name in (*DECLARATIONS, DEFAULT_VOCODER):
            with gr.Column(elem_classes="paper"):
                view(paper_panel(name, shell.app.systems))
                for pair in CLAIMS[name].pairs if name in CLAIMS else ():
                    self._lay_out(pair, _title(name))
        tab.select(self._panels_for, outputs=list(self._panels), **UNQUEUED)
        shell.opened(self._panels_for, outputs=list(self._panels), **UNQUEUED)
        _pretrained_parts(shell, tab)
        _scoreboard(self._results)

    def _lay_out(self, pair: Pair, paper: str) -> None:
        panel = view(self._panel(pair, owner=False), f"pair-{pair.name}")
        runner = Runner(self._shell, f"pair-{pair.name}-status")
        cards = view(elem_id=f"pair-{pair.name}-cards")
        runner.on([panel.select], partial(self._click, pair, paper, cards))
        self._panels[panel] = pair

    def _panel(self, pair: Pair, owner: bool) -> str:
        figures = [figure.measured(self._results) for figure in pair.figures]
        return render("pair", pair=pair, figures=figures, owner=owner)

    def _panels_for(self, request: gr.Request) -> list[str]:
        return [self._panel(pair, self._shell.app.is_owner(request)) for pair in self._panels.values()]

    def _click(self, pair: Pair, paper: str, cards: gr.HTML, task: Task) -> None:
        app = task.app
        app.require_page(task.request, "about")
        app.host.count_job(app.caller(task.request))
        if missing := [side.system for side in pair.sides if side.system not in app.systems]:
            raise StudioError(f"This studio's checkpoints have no {missing[0]}, which this pair needs.")
        if task.selected == "study" and pair.study:
            app.require_owner(task.request)
            task.say("Building the study")
            title = f"{paper}: {' against '.join(side.title for side in pair.sides)}"
            self._show_study(task, build_pair_study(task, title, pair, pair.study))
        else:
            task.say("Getting the pair")
            task.show({cards: pair_board(task, pair)})


def _pretrained_parts(shell: Shell, tab: gr.Tab) -> None:
    def name_parts(request: gr.Request) -> str:
        return render("pretrained", names=shell.app.visitor(request).pretrained(), roles=_ROLES)

    heading("Pretrained parts")
    tab.select(name_parts, outputs=view(elem_id="pretrained"), show_progress="hidden")


def _scoreboard(results: Mapping[str, scoreboard.Result]) -> None:
    heading(
        "Scoreboard", "WER is the share of words that a recogniser gets wrong. RTF is compute time over audio time."
    )
    with gr.Column(elem_id="scoreboard"):
        for place, (title, result) in enumerate(results.items()):
            with gr.Accordion(title, open=place == 0):
                gr.Markdown(scoreboard.body(result), elem_classes="document", latex_delimiters=[])
