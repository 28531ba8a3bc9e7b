"""What each browser tab holds on the server. Gradio's own state belongs to one load of the page; this outlasts it.

The browser's half is static/workspace.js, which asks for news while tasks run and keeps what was typed.
"""

import asyncio
import json
import secrets
import threading
import time
from collections import Counter, OrderedDict
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import gradio as gr

from studio.server.context import AppContext
from studio.server.gradio.components import as_update, components_of, page_request
from studio.ui.views import view

if TYPE_CHECKING:
    from studio.ui.tasks import Task

_TAB_HEADER = "x-studio-tab"
_TABS_PER_VISIT = 8
_WRITES_IN_FLIGHT = 16  # to one field, as from a slider whose key is held down
_POLL_SECONDS = 15.0  # proxies end a request that is silent for much longer
_CLOSED_SECONDS = 60.0  # for which work outlasts its page, since a reload closes the page too
_FIELDS = (gr.Textbox, gr.Number, gr.Checkbox, gr.CheckboxGroup, gr.Radio, gr.Dropdown, gr.Slider)
# The kinds of component that a task can change.
_OUTPUTS = (*_FIELDS, gr.HTML, gr.Button, gr.File, gr.Audio, gr.Tabs, gr.Tab, gr.Row, gr.Column, gr.Accordion)
_EMPTY_UPDATE = gr.update()


@dataclass(frozen=True)
class _Property:
    """The latest value that a task gave one property of one component."""

    serial: int  # of the update that set it
    value: Any
    editable: bool  # the user can change it too, so a reload must not set it again
    unless_changed: dict[str, Any] | None  # a field's index, and the values that show that nobody has typed in it


class Workspace:
    """One browser tab's values and tasks, and all that its tasks have shown."""

    def __init__(self, indices: Mapping[Any, int]) -> None:
        """`indices` gives each component's place among the outputs, by which the browser knows it."""
        self.identity = secrets.token_hex(8)
        self.values: dict[object, Any] = {}  # by `TabState`
        self.tasks: list[Task] = []  # those that have not finished, oldest first
        self._indices = indices
        self._last_contact = time.monotonic()  # when the browser last asked for anything
        self._closed = False
        self._serial = 0  # counts the updates
        self._properties: dict[tuple[int, str], _Property] = {}
        self._wake_ups: list[Callable[[], object]] = []  # of the requests that wait for news
        self._lock = threading.Lock()

    def note_contact(self, closed: bool = False) -> None:
        """Notes that the page has just sent a request, which may be to say that it has `closed`."""
        self._last_contact = time.monotonic()
        self._closed = closed

    def is_abandoned(self, patience: float) -> bool:
        """A page that falls silent without closing may only be cut off, so it is waited for `patience` seconds."""
        silence = time.monotonic() - self._last_contact
        longest = _CLOSED_SECONDS if self._closed else patience
        return silence > longest

    def show(
        self,
        updates: Mapping[Any, Any],
        *,
        finished: "Task | None" = None,
        unless_changed: tuple[Any, Any] | None = None,
    ) -> None:
        """Only the latest of each property is held, so a slow connection skips the ones in between.

        `unless_changed` is a field and the value that it had. The browser drops the updates if the user has changed it.
        """
        with self._lock:
            if finished:
                self.tasks.remove(finished)
            self._serial += 1
            guard = self._guard(*unless_changed) if unless_changed else None
            for component, change in updates.items():
                self._record(component, change, guard)
            while self._wake_ups:
                wake_up = self._wake_ups.pop()
                with suppress(RuntimeError):  # the server has stopped
                    wake_up()

    def _record(self, component: Any, change: Any, guard: dict[str, Any] | None) -> None:
        index = self._indices[component]
        for name, value in as_update(change).items():
            if name not in _EMPTY_UPDATE:
                self._properties[index, name] = _Property(self._serial, value, _is_editable(component, name), guard)

    def _guard(self, field: Any, value: Any) -> dict[str, Any]:
        """What the server put in the field is not the user's typing either. Any of its latest may be there by now."""
        index = self._indices[field]
        last = self._properties.get((index, "value"))
        written = [last.value] if last else []
        if last and last.unless_changed and last.unless_changed["field"] == index:
            written += last.unless_changed["values"][1:_WRITES_IN_FLIGHT]
        return {"field": index, "values": [value, *written]}

    async def news(self, drawn: int, seen: int) -> dict[str, Any]:
        """Waits for the updates after number `drawn`, this load's last. An earlier load may have `seen` more."""
        changed = asyncio.Event()
        loop = asyncio.get_running_loop()
        with self._lock:
            self.note_contact()
            if self.tasks and self._serial == drawn:
                self._wake_ups.append(lambda: loop.call_soon_threadsafe(changed.set))
            else:
                changed.set()
        with suppress(TimeoutError):
            await asyncio.wait_for(changed.wait(), _POLL_SECONDS)
        with self._lock:
            updates = self._updates_after(drawn, seen)
            return {"workspace": self.identity, "serial": self._serial, "busy": bool(self.tasks), "updates": updates}

    def _updates_after(self, drawn: int, seen: int) -> list[dict[str, Any]]:
        updates = []
        for (index, name), each in self._properties.items():
            last_sent = seen if each.editable else drawn
            if each.serial > last_sent:
                updates.append(
                    {"index": index, "name": name, "value": each.value, "unlessChanged": each.unless_changed}
                )
        return updates


def _is_editable(component: Any, name: str) -> bool:
    if name == "value":
        return not isinstance(component, gr.HTML | gr.Button)
    return name == "selected"


class Workspaces:
    """Every tab's workspace. Making it puts a view on the page, which also says when the connection is lost."""

    def __init__(self, app: AppContext) -> None:
        self._app = app
        self._by_visit: WeakKeyDictionary[object, OrderedDict[str, Workspace]] = WeakKeyDictionary()
        self._indices: dict[Any, int] = {}
        self._lock = threading.Lock()

        async def news(request: gr.Request, serials: dict[str, int]) -> dict[str, Any]:
            workspace = self.of(await page_request(request))
            return await workspace.news(drawn=int(serials["drawn"]), seen=int(serials["seen"]))

        async def close(request: gr.Request, _: object) -> None:
            self.of(await page_request(request)).note_contact(closed=True)

        self.channel = view(
            elem_id="notice",
            script="studio.workspace.attach(element, trigger, server, watch)",
            html_template='<p class="note" role="alert" hidden><span></span> <button class="link">Close</button></p>',
            server_functions=[news, close],
        )

    def of(self, request: gr.Request) -> Workspace:
        tab = request.headers.get(_TAB_HEADER) or request.session_hash or ""
        with self._lock:
            tabs = self._by_visit.setdefault(self._app.caller(request).visit, OrderedDict())
            if tab not in tabs:
                tabs[tab] = Workspace(self._indices)
            tabs.move_to_end(tab)
            if len(tabs) > _TABS_PER_VISIT:
                tabs.popitem(last=False)
            return tabs[tab]

    def connect(self, blocks: gr.Blocks) -> None:
        """Lets the browser read every field and set any component. Called once all pages are built."""
        outputs = [component for component in components_of(blocks) if isinstance(component, _OUTPUTS)]
        fields: list[Any] = [component for component in outputs if _is_remembered(component)]
        self._indices.update({component: index for index, component in enumerate(outputs)})
        layout = {"outputs": len(outputs), "emptyUpdate": _EMPTY_UPDATE, "fields": self._describe(fields)}
        blocks.load(None, js=f"() => {{ studio.workspace.open({json.dumps(layout)}); }}")
        self.channel.select(None, outputs=outputs, js="() => studio.workspace.deliver()")
        changes = [self.channel.submit, *(field.change for field in fields)]
        save = "(...values) => { studio.workspace.save(values); }"
        gr.on(changes, None, inputs=fields, js=save, trigger_mode="multiple")

    def _describe(self, fields: list[Any]) -> list[dict[str, Any]]:
        """A field's value is remembered under its label, so that it outlasts an update of the studio."""
        label_counts: Counter[object] = Counter()
        descriptions = []
        for field in fields:
            label_counts[field.label] += 1
            choices = None
            if isinstance(field, gr.Radio | gr.CheckboxGroup):  # a dropdown's choices may still be on their way
                choices = [value for _, value in field.choices]
            descriptions.append(
                {
                    "index": self._indices[field],
                    "name": f"{field.label} {label_counts[field.label]}",
                    "initial": field.value,
                    "choices": choices,
                }
            )
        return descriptions


def _is_remembered(component: Any) -> bool:
    is_password = isinstance(component, gr.Textbox) and component.type == "password"
    return isinstance(component, _FIELDS) and not is_password


@dataclass(frozen=True, eq=False)
class TabState[T]:
    """A value that each tab has its own of, and changes in place."""

    workspaces: Workspaces
    make: Callable[[], T]

    def of(self, request: gr.Request) -> T:
        values = self.workspaces.of(request).values
        if self not in values:
            values[self] = self.make()
        value: T = values[self]
        return value
