"""One-click examples. Each fills a page's fields, and Undo brings back what had been typed there."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import gradio as gr
from gradio.components import Component

from studio.ui.tasks import Runner, Shell, Task
from studio.ui.views import UNQUEUED, render, view
from studio.ui.workspace import TabState


@dataclass(frozen=True)
class Example:
    values: tuple[str, ...]  # one for each field
    gloss: str = ""  # what it means, where it is not English


class Examples:
    """`groups` holds the examples by heading and name."""

    def __init__(self, shell: Shell, fields: Sequence[Component], groups: Mapping[str, Mapping[str, Example]]) -> None:
        self._fields = fields
        self._groups = groups
        self._examples = {name: example for group in groups.values() for name, example in group.items()}
        self._view = view(self._html("[]"))
        # A field, so that it survives whatever the text itself would have. It holds a stack of values, as JSON.
        self._typed = gr.Textbox("[]", label="Typed before an example", visible="hidden")
        shell.opened(self._html, self._typed, self._view, **UNQUEUED)

    def on_choice(
        self, runner: Runner, work: Callable[..., str | None], inputs: Sequence[Component | TabState[Any]]
    ) -> None:
        """Calls `work(task, *inputs, *values)` with the values of the example that is clicked."""

        def choose(task: Task, typed: str, *sent: Any) -> str | None:
            given = sent[: len(inputs)]
            current = list(sent[len(inputs) :])
            stack = json.loads(typed)
            own = [current] if self._is_own(current) and current not in stack else []
            if example := self._examples.get(task.selected):
                self._fill(task, example.values, [*stack, *own])
                return work(task, *given, *example.values)
            if stack:
                self._fill(task, stack[-1], [*own, *stack[:-1]])
            return None

        runner.on([self._view.select], choose, [self._typed, *inputs, *self._fields], replace=True)

    def _is_own(self, values: list[str]) -> bool:
        """Whether a text box holds something that no example put there."""
        for place, (field, value) in enumerate(zip(self._fields, values, strict=True)):
            offered = {"", field.value, *(example.values[place] for example in self._examples.values())}
            if isinstance(field, gr.Textbox) and (value or "") not in offered:
                return True
        return False

    def _fill(self, task: Task, values: Sequence[str], stack: list[list[str]]) -> None:
        typed = json.dumps(stack)
        task.show({**dict(zip(self._fields, values, strict=True)), self._typed: typed, self._view: self._html(typed)})

    def _html(self, typed: str) -> str:
        return render("examples", groups=self._groups, undoable=typed != "[]")
