"""Work that a page shows as it goes. It can be stopped, and it outlasts a dropped connection or a reload."""

import contextvars
import hashlib
import re
import secrets
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import gradio as gr
from gradio.components import Component

from studio.audio.files import Recording
from studio.audio.subtitles import SUBTITLES, subtitles
from studio.audio.take import Take
from studio.audio.voice import Voice
from studio.core.progress import Progress
from studio.server.context import AppContext
from studio.server.demos.sample import SAMPLE_CLONE
from studio.server.failures import Stopped
from studio.server.jobs.table import HostedStudio
from studio.ui.views import UNQUEUED, render, view
from studio.ui.widgets.cards import Card, Sound
from studio.ui.workspace import TabState, Workspaces

type Input = Component | TabState[Any]
type Work = Callable[[], str | None]  # it returns what is to stay on the status line

_REPORT_SECONDS = 0.25  # redrawing more often takes the processor from the models
_KEPT_TAKES = 40
_ABANDONED = "Stopped, since this page was closed or out of reach for too long."
_UPLOADS = (gr.File, gr.Audio, gr.UploadButton)


@dataclass
class Shell:
    """What the pages share."""

    app: AppContext
    blocks: gr.Blocks
    tabs: gr.Tabs
    workspaces: Workspaces
    take_lists: list[gr.HTML] = field(default_factory=list)  # the views that offer `takes`

    def __post_init__(self) -> None:
        self.takes: TabState[list[tuple[str, Sound]]] = self.keep(list)  # newest first, each with a label
        self.opened = self.workspaces.channel.submit  # fires once the fields are restored, and after a reconnection

    def keep[T](self, make: Callable[[], T]) -> TabState[T]:
        """A value that each browser tab has its own of. `make` gives a new tab's."""
        return TabState(self.workspaces, make)


class Task:
    """One run of a page's work, in a thread of its own."""

    def __init__(self, shell: Shell, request: gr.Request, runner: "Runner", *, selected: str, cause: object) -> None:
        self.app = shell.app
        self.request = request
        self.runner = runner
        self.cause = cause  # equal for the two clicks of a double click; None if it runs beside the other tasks
        self.selected = selected  # the `data-select` that was clicked or the name of the field, if that started it
        self.takes = shell.takes.of(request)
        self.stopping = threading.Event()
        self.finished = threading.Event()
        self._take_lists = shell.take_lists
        self._workspace = shell.workspaces.of(request)
        self._reported_at = 0.0
        self._activity = "Working"

    @property
    def takes_turns(self) -> bool:
        return self.cause is not None

    @property
    def studio(self) -> HostedStudio:
        return self.app.visitor(self.request, self.wait)

    def show(self, updates: Mapping[Any, Any]) -> None:
        """Gives components new values, or new properties as in `gr.update(visible=False)`, but not new choices."""
        self._workspace.show(updates)

    def show_unless_changed(self, field: Component, was: str | None, updates: Mapping[Any, Any]) -> None:
        """As `show`, unless the user has typed in `field` since it held `was`."""
        self._workspace.show(updates, unless_changed=(field, was or ""))

    def say(self, message: str, fraction: float | None = None) -> None:
        """Shows on the status line what the task is doing, and how far it has got."""
        self._activity = message
        self._show_status(message, fraction)

    def wait(self, place: int) -> None:
        """The queue's callback, with 1 for the next in line and 0 when the turn has come."""
        self.check()
        if not place:
            self._show_status(self._activity)
        elif self.redraw_is_due:
            self._show_status(f"Waiting for a turn: you are number {place} in the queue")

    def _show_status(self, message: str, fraction: float | None = None) -> None:
        self.check()
        self._reported_at = time.monotonic()
        self.show({self.runner.status: render("status", message=message, fraction=fraction, running=True)})

    @property
    def redraw_is_due(self) -> bool:
        return time.monotonic() - self._reported_at >= _REPORT_SECONDS

    def report(self, progress: Progress) -> None:
        """The engine's progress callback."""
        self.check()
        if self.redraw_is_due:
            self.say(progress.message, progress.fraction)

    def check(self, _: Progress | None = None) -> None:
        """Ends the task if Stop was pressed or the page has gone. As a progress callback, it shows nothing."""
        if self.stopping.is_set() or self._workspace.is_abandoned(self.app.limits.linger_seconds):
            raise Stopped

    def voice(self, name: str | None) -> str | Voice | None:
        """A cloned voice that was made for other weights is first fitted again, with its progress shown."""
        if name == SAMPLE_CLONE and name not in self.app.voice_names(self.request):
            return self.app.demos.clone(self.report)
        return self.app.voice(self.request, name, self.report, self.wait)

    def publish(self, clip: Take | Recording, name: str, key: str | None = None) -> Sound:
        """The file's name ends in a digest of its samples, so that different sounds are never saved under one name."""
        digest = hashlib.blake2s(clip.audio.tobytes(), digest_size=3).hexdigest()
        path = self.app.publish(self.request, clip, f"{name[:70]}-{digest}.wav")
        played = path
        if isinstance(clip, Take) and clip.channels and clip.channels.encoding == "DOUBLE":  # no browser plays that
            played = self.app.publish(self.request, Recording(clip.audio, clip.sample_rate), path.name)
        return Sound(
            path=path,
            url=self.app.url(played),
            seconds=clip.seconds,
            key=key or secrets.token_hex(8),
            download=self.app.url(path),
        )

    def fill_card(self, card: Card, take: Take, name: str) -> None:
        """Puts a finished take on a card, and offers it to the other pages."""
        description = f"{name[:60]} {take.voice[:20]} {take.text[:30]}"
        file_name = "-".join(re.findall(r"\w+", description.lower()))
        key = card.sound.key if card.growing and card.sound else None  # the player of a stream plays on
        card.sound = self.publish(take, file_name, key)
        card.growing = False
        card.describe(take)
        card.subtitles = self._publish_subtitles(take, card.sound.path.stem)
        speaker = f"{card.title}, {take.voice}" if take.voice else card.title
        self.offer(f"{speaker}: {take.text[:60]}", card.sound)

    def offer(self, label: str, sound: Sound) -> None:
        """Lists a sound wherever a take can be picked."""
        self.takes.insert(0, (label, sound))
        del self.takes[_KEPT_TAKES:]
        self.show(dict.fromkeys(self._take_lists, render("takes", takes=self.takes)))

    def _publish_subtitles(self, take: Take, stem: str) -> dict[str, str]:
        """The address of each format's file, by the format's name. A take with no word times has none."""
        if not take.typed:
            return {}
        urls = {}
        for suffix in SUBTITLES:
            path = self.app.publish(self.request, subtitles(take.typed, suffix).encode(), stem + suffix)
            urls[suffix.removeprefix(".").upper()] = self.app.url(path)
        return urls

    def start(self, work: Work, after: "Task | None", uploads: list[Path]) -> None:
        """Runs `work` once the task that it comes `after` has finished. Its `uploads` are kept while it runs."""
        self._workspace.note_contact()
        self._workspace.tasks.append(self)
        context = contextvars.copy_context()  # ZeroGPU finds the visitor's quota through it
        arguments = (self._run, work, after, uploads)
        try:
            threading.Thread(target=context.run, args=arguments, name="page task", daemon=True).start()
        except RuntimeError:  # the system has no thread to give
            self._finish({})
            raise

    def _run(self, work: Work, after: "Task | None", uploads: list[Path]) -> None:
        last_updates = {}
        try:
            message, failed = self._outcome(work, after, uploads)
            if self.takes_turns or message:  # one that runs beside another must not clear the other's status
                last_updates[self.runner.status] = render("status", message=message, failed=failed, running=False)
        finally:
            self._finish(last_updates)

    def _finish(self, last_updates: Mapping[Any, Any]) -> None:
        """Whatever went wrong, the page must stop waiting and the tab's later tasks must start."""
        try:
            self._workspace.show(last_updates, finished=self)
        finally:
            self.finished.set()

    def _outcome(self, work: Work, after: "Task | None", uploads: list[Path]) -> tuple[str | None, bool]:
        """The message for the status line, and whether the work failed."""
        try:
            if after and not after.finished.is_set():
                try:
                    self.say("Waiting for the last job")
                finally:  # even if stopped, or the next in line would overtake the one under way
                    after.finished.wait()
            self.check()
            with self.app.visits.hold(self.app.caller(self.request).visit, uploads):
                return work(), False
        except Stopped:
            message = "Stopped." if self.stopping.is_set() else _ABANDONED
            return message, False
        except Exception as error:
            return self.app.explain(self.request, error), True


class Runner:
    """A status line with a Stop button, and the tasks behind it. One tab's tasks run one after another."""

    def __init__(self, shell: Shell, elem_id: str, queue_with: "Runner | None" = None) -> None:
        self._shell = shell
        # The tasks of runners that share this object take turns.
        self._queue: object = queue_with._queue if queue_with else object()
        self.status = view(render("status", message=None, running=False), elem_id)
        self.status.select(self._stop, **UNQUEUED)

    def on(
        self,
        triggers: Sequence[Callable[..., object]],
        work: Callable[..., str | None],
        inputs: Sequence[Input] = (),
        *,
        fields_of: gr.HTML | None = None,
        replace: bool = False,
        at_once: bool = False,
    ) -> None:
        """Calls `work(task, *inputs)`, whose result stays on the status line.

        The named fields inside `fields_of` come as a last argument. `replace` stops the tasks that are under way.
        Work that needs no engine can run `at_once`, beside them.
        """
        components = [each for each in inputs if not isinstance(each, TabState)]
        js = None
        if fields_of:
            js = f"(...values) => [...values.slice(0, {len(components)}), studio.fields('{fields_of.elem_id}')]"
            components.append(gr.JSON(visible=False))

        async def start(request: gr.Request, event: gr.EventData, *sent: Any) -> str:
            selected = _selected(event)
            cause = None if at_once else (work, selected, sent)
            last = None if at_once else self._last_task(request)
            is_double_click = last is not None and last.cause == cause and not last.stopping.is_set()
            if not is_double_click:
                if replace:
                    await self._stop(request)
                arguments = _arguments(inputs, sent, request)
                task = Task(self._shell, request, self, selected=selected, cause=cause)
                task.start(lambda: work(task, *arguments), after=last, uploads=_uploads(components, sent))
            return secrets.token_hex(4)  # a new value makes the browser ask for news

        gr.on(
            list(triggers),  # type: ignore[arg-type]
            start,
            inputs=components,
            outputs=self._shell.workspaces.channel,
            js=js,
            queue=self._shell.app.zero_gpu,  # the browser sends a visitor's GPU quota only with a queued event
            show_progress="hidden",
            trigger_mode="multiple",
        )

    def clear(self, task: Task) -> None:
        task.show({self.status: render("status", message=None, running=False)})

    def _tasks(self, request: gr.Request) -> list[Task]:
        tasks = list(self._shell.workspaces.of(request).tasks)
        return [task for task in tasks if task.takes_turns and task.runner._queue is self._queue]

    def _last_task(self, request: gr.Request) -> Task | None:
        tasks = self._tasks(request)
        return tasks[-1] if tasks else None

    async def _stop(self, request: gr.Request) -> None:
        for task in self._tasks(request):
            task.stopping.set()


def _selected(event: gr.EventData) -> str:
    try:
        return str(event.value)
    except (AttributeError, TypeError):  # the event has no value, or like a click no data at all
        return ""


def _arguments(inputs: Sequence[Input], sent: Sequence[Any], request: gr.Request) -> list[Any]:
    """What the browser sent, with this tab's value of each `TabState` put in its place."""
    arguments = list(sent)
    for place, each in enumerate(inputs):
        if isinstance(each, TabState):
            arguments.insert(place, each.of(request))
    return arguments


def _uploads(components: Sequence[Component], values: Sequence[Any]) -> list[Path]:
    paths = []
    for component, value in zip(components, values, strict=True):
        if isinstance(component, _UPLOADS) and value:
            paths += value if isinstance(value, list) else [value]
    return [Path(path) for path in paths]
