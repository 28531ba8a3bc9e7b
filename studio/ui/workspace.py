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
from typing import TYPE_CHECKING, Any, Generic, TypeVar
from weakref import WeakKeyDictionary

import gradio as gr
from gradio.blocks import Block

from studio.server.context import AppContext
from studio.ui.views import page_request, view

if TYPE_CHECKING:
    from studio.ui.tasks import Task

T = TypeVar("T")
_TAB_HEADER = "x-studio-tab"
_TABS_PER_VISIT = 8
_POLL_SECONDS = 15.0  # proxies end a request that is silent for much longer
_CLOSED_SECONDS = 60.0  # for which work outlasts its page, since a reload closes the page too
_FIELDS = (gr.Textbox, gr.Number, gr.Checkbox, gr.CheckboxGroup, gr.Radio, gr.Dropdown, gr.Slider)
_SHOWN = (*_FIELDS, gr.HTML, gr.Button, gr.File, gr.Audio, gr.Tabs, gr.Tab, gr.Row, gr.Column, gr.Accordion)


def _id_of(block: Block) -> int:
    """Gradio has no public name for a component that the browser knows too."""
    return block._id


@dataclass(frozen=True)
class _Property:
    serial: int
    value: Any
    once: bool  # the user can change it too, so a reload must not set it again
    unless_changed: dict[str, Any] | None  # a field's id, and the values that show that nobody has typed in it


class Workspace:
    def __init__(self) -> None:
        self.identity = secrets.token_hex(8)
        self.values: dict[object, Any] = {}
        self.tasks: list[Task] = []  # those that have not finished, oldest first
        self._heard = time.monotonic()  # when the browser last asked for anything
        self._closed = False
        self._serial = 0
        self._properties: dict[tuple[int, str], _Property] = {}
        self._waiting: list[Callable[[], object]] = []
        self._lock = threading.Lock()

    def hear(self, closed: bool = False) -> None:
        self._heard = time.monotonic()
        self._closed = closed

    def is_abandoned(self, patience: float) -> bool:
        """A page that falls silent without closing may only be cut off, so it is waited for `patience` seconds."""
        return time.monotonic() - self._heard > (_CLOSED_SECONDS if self._closed else patience)

    def show(
        self, updates: Mapping[Any, Any], finished: "Task | None" = None, over: tuple[Block, Any] | None = None
    ) -> None:
        """Only the latest of each property is held, so a slow connection skips the ones in between.

        `over` is a field and the value that it had. The browser drops the updates if the user has changed it since.
        """
        with self._lock:
            self._serial += 1
            guard = self._guard(*over) if over else None
            for block, update in updates.items():
                for name, value in (
                    update.constructor_args if isinstance(update, Block) else {"value": update}
                ).items():
                    once = name == "selected" or (name == "value" and not isinstance(block, gr.HTML | gr.Button))
                    self._properties[_id_of(block), name] = _Property(self._serial, value, once, guard)
            if finished:
                self.tasks.remove(finished)
            while self._waiting:
                with suppress(RuntimeError):  # the server has stopped
                    self._waiting.pop()()

    def _guard(self, field: Block, value: Any) -> dict[str, Any]:
        """What the server last put in the field is not the user's typing either, and may have arrived since."""
        last = self._properties.get((_id_of(field), "value"))
        return {"field": _id_of(field), "values": [value, last.value] if last else [value]}

    async def news(self, drawn: int, seen: int) -> dict[str, Any]:
        """Waits for what this load of the page has not `drawn`. An earlier load may have `seen` more."""
        changed = asyncio.Event()
        loop = asyncio.get_running_loop()
        with self._lock:
            self.hear()
            if self.tasks and self._serial == drawn:
                self._waiting.append(lambda: loop.call_soon_threadsafe(changed.set))
            else:
                changed.set()
        with suppress(TimeoutError):
            await asyncio.wait_for(changed.wait(), _POLL_SECONDS)
        with self._lock:
            updates = [
                {"id": block, "name": name, "value": each.value, "unlessChanged": each.unless_changed}
                for (block, name), each in self._properties.items()
                if each.serial > (seen if each.once else drawn)
            ]
            return {"workspace": self.identity, "serial": self._serial, "busy": bool(self.tasks), "updates": updates}


class Workspaces:
    """Made once for the page, where it says so when the connection is lost."""

    def __init__(self, app: AppContext) -> None:
        self._app = app
        self._by_visit: WeakKeyDictionary[object, OrderedDict[str, Workspace]] = WeakKeyDictionary()
        self._lock = threading.Lock()

        async def news(request: gr.Request, asked: dict[str, int]) -> dict[str, Any]:
            workspace = self.of(await page_request(request))
            return await workspace.news(int(asked["drawn"]), int(asked["seen"]))

        async def close(request: gr.Request, _: object) -> None:
            self.of(await page_request(request)).hear(closed=True)

        self.channel = view(
            elem_id="notice",
            script="studio.workspace.attach(element, trigger, server, watch)",
            html_template='<p class="note" role="alert" hidden><span></span> <button class="link">Close</button></p>',
            server_functions=[news, close],
        )

    def of(self, request: gr.Request) -> Workspace:
        name = request.headers.get(_TAB_HEADER) or request.session_hash or ""
        with self._lock:
            tabs = self._by_visit.setdefault(self._app.caller(request).visit, OrderedDict())
            tabs[name] = workspace = tabs.pop(name, None) or Workspace()
            if len(tabs) > _TABS_PER_VISIT:
                tabs.popitem(last=False)
            return workspace

    def connect(self, blocks: gr.Blocks) -> None:
        """Lets the browser read every field and set any component. Called once all pages are built."""
        shown: list[Any] = [block for block in blocks.blocks.values() if isinstance(block, _SHOWN)]
        fields = [each for each in shown if isinstance(each, _FIELDS) and getattr(each, "type", "") != "password"]
        counts: Counter[object] = Counter()
        described = []
        for field in fields:
            counts[field.label] += 1
            fixed = isinstance(field, gr.Radio | gr.CheckboxGroup)  # a dropdown's choices may still be on their way
            choices = [value for _, value in getattr(field, "choices", ())] if fixed else None
            name = f"{field.label} {counts[field.label]}"
            described.append({"id": _id_of(field), "name": name, "initial": field.value, "choices": choices})
        layout = json.dumps({"shown": [_id_of(each) for each in shown], "fields": described})
        blocks.load(None, js=f"() => {{ studio.workspace.open({layout}); }}")
        self.channel.select(None, None, shown, js="() => studio.workspace.deliver()")
        save = "(...values) => { studio.workspace.save(values); }"
        changes = [self.channel.submit, *(field.change for field in fields)]
        gr.on(changes, None, fields, js=save, trigger_mode="multiple")


@dataclass(frozen=True, eq=False)
class TabState(Generic[T]):
    """A value that each tab has its own of, and changes in place."""

    workspaces: Workspaces
    make: Callable[[], T]

    def of(self, request: gr.Request) -> T:
        values = self.workspaces.of(request).values
        if self not in values:
            values[self] = self.make()
        kept: T = values[self]
        return kept
