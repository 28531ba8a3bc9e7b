"""The owner's listening tests. The page arrives empty, and every event that fills it asks who is calling."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import gradio as gr

from studio.listening.study import Study
from studio.ui.pages.studies.builder import Builder
from studio.ui.pages.studies.overview import Overview
from studio.ui.tasks import Runner, Shell, Task
from studio.ui.views import heading


class Entrances(NamedTuple):
    """How other pages lead here."""

    add_conditions: Callable[[Task, Sequence[Mapping[str, Any]], str], None]  # and a sentence, to the draft
    open_study: Callable[[Task, Study], None]


def build(shell: Shell) -> Entrances:
    def enter(task: Task) -> None:
        owner = task.app.is_owner(task.request)
        task.show({gate: gr.Column(visible=not owner), inside: gr.Column(visible=owner)})
        if owner:
            overview.refresh(task)

    def sign_in(task: Task, typed: str) -> None:
        task.app.sign_in(task.request, typed)
        enter(task)

    with gr.Column(visible=False) as gate:
        heading(
            "Studies",
            "The studio's owner builds blind listening tests here, and reads their results. "
            "If that is you, open the link that the server printed, or enter its secret.",
        )
        with gr.Row(elem_classes="actions"):
            secret = gr.Textbox(
                label="Owner's secret", placeholder="Owner's secret", type="password", container=False, scale=1
            )
            go = gr.Button("Sign in", scale=0)
    runner = Runner(shell, "studies-status")
    with gr.Column(visible=False) as inside, gr.Tabs() as tabs:
        with gr.Tab("Your studies", id=Overview.TAB):
            overview = Overview(shell, tabs, runner, copy=lambda task, study: builder.start_from(task, study))
        with gr.Tab("New study", id=Builder.TAB):
            builder: Builder = Builder(shell, tabs, built=overview.open)
    runner.on([shell.opened], enter)
    runner.on([go.click, secret.submit], sign_in, [secret])
    return Entrances(builder.add_conditions, overview.open)
