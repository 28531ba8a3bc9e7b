"""One engine shared by many callers: it admits, queues, runs and watermarks each job as the table says."""

import logging
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from studio.audio.take import Take
from studio.core.errors import StudioError
from studio.core.progress import OnProgress, ignore
from studio.engine.comparison import Takes, compare
from studio.server.failures import explained
from studio.server.jobs.job import Call, Policy
from studio.server.jobs.lengths import least_seconds, made_seconds
from studio.server.jobs.queues import FairQueue
from studio.server.jobs.takes import map_takes
from studio.server.jobs.zerogpu import CPU_NOTE, NoGPU, ZeroGPU
from studio.server.visitors.access import Caller
from studio.server.visitors.limits import Closed, Rate
from studio.server.visitors.settings import HostSettings, Page
from studio.server.visitors.usage import Timing, Usage
from studio.server.visitors.voices import ShownVoice
from studio.systems import Registry
from studio.text import language_of

if TYPE_CHECKING:
    from studio.engine.studio import Studio

_MOST_THREADS = 8  # the queues' slots, and the rest for the owner
_WAITING_OUTSIDE = 8  # jobs for one outside system. Each holds a thread of the web server's while that system hangs.


class Host:
    def __init__(
        self,
        make_studio: Callable[[], "Studio"],
        systems: Registry,
        settings: HostSettings,
        usage: Usage,
        gpu: ZeroGPU | None,
    ) -> None:
        self.systems = systems
        self.settings = settings
        self.usage = usage
        self.gpu = gpu
        limits = settings.limits
        self.limits = limits
        self.job_rate = Rate(limits.jobs_per_minute, limits.visitors_per_address, "jobs")
        self.request_rate = Rate(limits.events_per_minute, limits.visitors_per_address, "requests")
        self.speech_queue = FairQueue(slots=2, limits=limits)
        self.tuning_queue = FairQueue(slots=1, limits=limits)
        outside_limits = limits.model_copy(update={"waiting": min(limits.waiting, _WAITING_OUTSIDE)})
        self._outside_queues = {name: FairQueue(slots=2, limits=outside_limits) for name in systems}
        self.state = "warming"  # then "ready", or "degraded" if a model failed to load
        self._make_studio = make_studio
        self._studio: Studio | None = None
        self._lock = threading.Lock()
        # torch keeps buffers and a team of threads for every thread that calls it, so jobs share the same few.
        self._threads = ThreadPoolExecutor(_MOST_THREADS, "engine")

    @property
    def studio(self) -> "Studio":
        with self._lock:
            if self._studio is None:
                self._studio = self._make_studio()
            return self._studio

    @property
    def device_name(self) -> str:
        return "ZeroGPU" if self.gpu else self.studio.device_name

    @property
    def queued(self) -> int:
        """Visitors' jobs, running and waiting."""
        queues = [self.speech_queue, self.tuning_queue, *self._outside_queues.values()]
        return sum(len(queue) for queue in queues)

    def warm(self) -> None:
        """Loads each system by itself, so that a broken one leaves the others."""
        loaded = [_try_loading(model, partial(self._warm, model)) for model in self.systems]
        loaded.append(_try_loading("The watermark", _load_watermark))
        self.state = "ready" if all(loaded) else "degraded"

    def _warm(self, model: str) -> None:
        self.studio.warm([model])

    def forget_voices(self) -> None:
        if self._studio:
            self._studio.forget_voices()

    def count_job(self, caller: Caller) -> None:
        if not caller.owner:
            self.job_rate.count(caller.name, caller.address)

    def count_request(self, caller: Caller) -> None:
        if not caller.owner:
            self.request_rate.count(caller.name, caller.address)

    def require_page(self, caller: Caller, *pages: Page) -> None:
        """Refuses a visitor unless one of the pages is open to visitors."""
        if not (caller.owner or set(pages) & set(self.settings.pages)):
            raise Closed("The owner of this studio has turned that off for visitors.")

    def run(self, call: Call) -> Any:
        if call.job.streams:
            return self._stream(call)
        with self._admitted(call) as timing:
            if call.job.for_each_system and call.outside_systems:
                return self._split(call, call.job.for_each_system, timing)
            return self._queued(call, partial(self._dispatch, call), timing)

    def _stream(self, call: Call) -> Iterator[Any]:
        """A stalled reader holds no slot, since each piece is made only when it is asked for."""
        with self._admitted(call) as timing:
            if self.gpu and call.job.trains(call):  # a stream is made in this process, which must never train
                raise StudioError("On ZeroGPU, only the built-in systems can stream a fine-tuned voice.")
            pieces = call.job.method(self.studio)(**call.arguments)
            started = False
            seconds = 0.0
            while True:
                piece = self._queued(call, partial(next, pieces, None), timing, admitted=started)
                if piece is None:
                    return
                started = True
                seconds += piece.seconds
                if not call.caller.owner:
                    self.limits.check_speech(seconds)
                yield piece

    def _split(self, call: Call, job: Policy, timing: Timing) -> Takes:
        """Each system waits in its own queue, so that one that hangs holds no other's."""
        shared = {name: value for name, value in call.arguments.items() if name != "models"}

        def speak(model: str, progress: OnProgress) -> Take:
            part = replace(call, job=job, arguments=shared | {"model": model, "progress": progress})
            return self._queued(part, partial(self._dispatch, part), timing)

        language = language_of(shared["text"], call.cast)
        lineup = self.systems.lineup(language, [system.name for system in call.named_systems])
        return compare([system.name for system in lineup], speak, shared.get("progress", ignore))

    @contextmanager
    def _admitted(self, call: Call) -> Iterator[Timing]:
        with self.usage.job(call.job.name, call.caller) as timing:
            self.require_page(call.caller, *call.job.pages)
            self.count_job(call.caller)
            if not call.caller.owner:
                self.limits.check(call.arguments)
            yield timing

    def _queued(self, call: Call, work: Callable[[], Any], timing: Timing, *, admitted: bool = False) -> Any:
        """Does `work` when the caller's turn comes. The later pieces of a stream have been `admitted` already."""
        if call.outside_systems:  # it only waits for an answer, and must not do so in one of the engine's threads
            queue = self._outside_queues[call.outside_systems[0]]
        else:
            queue = self.tuning_queue if call.job.trains(call) else self.speech_queue
            work = partial(self._in_engine_thread, work)
        caller = call.caller
        if caller.owner:
            return work()
        timing.queue_length = max(timing.queue_length, self.queued + 1)
        with ExitStack() as stack:
            with timing.waiting():
                stack.enter_context(queue.slot(caller.name, caller.address, admitted=admitted, waiting=call.waiting))
            for voice in call.cloned_voices:
                if isinstance(voice, ShownVoice):
                    voice.require_shown()
            if not admitted:
                self.limits.check_audio(call.arguments)
                self.limits.check_speech(least_seconds(call))
            return map_takes(work(), partial(self._for_a_visitor, call))

    def _for_a_visitor(self, call: Call, take: Take) -> Take:
        """The take as a visitor may have it: within their limit, and watermarked."""
        self.limits.check_speech(made_seconds(call, take))
        if call.job.unmarked(call, take):
            return take
        from studio.server.jobs.watermark import mark

        return self._in_engine_thread(partial(mark, take))

    def _in_engine_thread(self, work: Callable[[], Any]) -> Any:
        with explained():
            return self._threads.submit(copy_context().run, work).result()  # ZeroGPU finds the visitor in the context

    def _dispatch(self, call: Call) -> Any:
        """Runs the call in this process or, where that is worth a visitor's quota, on ZeroGPU."""
        job = call.job
        in_this_process = partial(job.method(self.studio), **call.arguments)
        if self.gpu is None or not call.gpu_seconds:
            return in_this_process()
        try:
            if self.state == "warming":  # a worker forked now could inherit a half-finished import, and hang on it
                raise NoGPU
            return self.gpu.run(job.name, call.arguments, call.gpu_seconds)
        except NoGPU:
            result = self.gpu.run_in_subprocess(job.name, call.arguments) if job.trains(call) else in_this_process()
            return map_takes(result, _with_cpu_note)


def _with_cpu_note(take: Take) -> Take:
    return replace(take, notes=(*take.notes, CPU_NOTE))


def make_studio(device: str, **options: Any) -> "Studio":
    from studio.engine.studio import Studio

    return Studio(device, **options)


def _load_watermark() -> None:
    from studio.server.jobs.perth import perth

    perth()


def _try_loading(name: str, load: Callable[[], object]) -> bool:
    try:
        with explained():
            load()
    except Exception as error:  # nobody waits on the warm-up, so the log is the only place to say it
        expected = isinstance(error, StudioError)
        logging.getLogger(__name__).error("%s is unavailable: %s", name, error, exc_info=not expected)
        return False
    return True
