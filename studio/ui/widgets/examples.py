"""One-click examples. Each fills a page's fields, and Undo brings back what had been typed there."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import gradio as gr
from gradio.components import Component

from studio.ui.tasks import Input, Runner, Shell, Task
from studio.ui.views import UNQUEUED, render, view

_NOTHING_TO_UNDO = "[]"


@dataclass(frozen=True)
class FormExample:
    values: tuple[str, ...]  # one for each field
    gloss: str = ""  # what it means, where it is not English


class Examples:
    """`groups` holds the examples by heading and name."""

    def __init__(
        self, shell: Shell, fields: Sequence[Component], groups: Mapping[str, Mapping[str, FormExample]]
    ) -> None:
        self._fields = fields
        self._groups = groups
        self._examples = {name: example for group in groups.values() for name, example in group.items()}
        self._view = view(self._html(_NOTHING_TO_UNDO))
        # What Undo brings back is a stack of the fields' values, as JSON. It is kept in a field, so that it survives
        # whatever the text itself would have.
        self._undo_stack = gr.Textbox(_NOTHING_TO_UNDO, label="Typed before an example", visible="hidden")
        shell.opened(self._html, self._undo_stack, self._view, **UNQUEUED)

    def on_choice(self, runner: Runner, work: Callable[..., str | None], inputs: Sequence[Input]) -> None:
        """Calls `work(task, *inputs, *values)` with the values of the example that is clicked."""

        def choose(task: Task, undo_stack: str, *sent: Any) -> str | None:
            input_values = sent[: len(inputs)]
            field_values = list(sent[len(inputs) :])
            stack = json.loads(undo_stack)
            to_save = self._unsaved(field_values, stack)
            example = self._examples.get(task.selected)
            if example:
                self._fill(task, example.values, stack + to_save)
                return work(task, *input_values, *example.values)
            if stack:  # Undo was clicked. What it writes over goes to the bottom, so nothing typed is lost.
                restored = stack.pop()
                self._fill(task, restored, to_save + stack)
            return None

        runner.on([self._view.select], choose, [self._undo_stack, *inputs, *self._fields], replace=True)

    @property
    def inputs(self) -> list[Component]:
        """Those whose values `write_over` needs."""
        return [self._undo_stack, *self._fields]

    def write_over(self, task: Task, values: Sequence[str], undo_stack: str, *field_values: str) -> None:
        """Fills the fields as an example would, so that Undo brings back what was typed."""
        stack = json.loads(undo_stack)
        self._fill(task, values, stack + self._unsaved(list(field_values), stack))

    def _unsaved(self, values: list[str], stack: list[list[str]]) -> list[list[str]]:
        return [values] if self._has_typing(values) and values not in stack else []

    def _has_typing(self, values: list[str]) -> bool:
        """Whether a text box holds something that no example put there."""
        for place, (field, value) in enumerate(zip(self._fields, values, strict=True)):
            offered = {example.values[place] for example in self._examples.values()}
            if isinstance(field, gr.Textbox) and value and value != field.value and value not in offered:
                return True
        return False

    def _fill(self, task: Task, values: Sequence[str], stack: list[list[str]]) -> None:
        undo_stack = json.dumps(stack)
        updates = dict(zip(self._fields, values, strict=True))
        updates[self._undo_stack] = undo_stack
        updates[self._view] = self._html(undo_stack)
        task.show(updates)

    def _html(self, undo_stack: str) -> str:
        return render("examples", groups=self._groups, undoable=undo_stack != _NOTHING_TO_UNDO)
