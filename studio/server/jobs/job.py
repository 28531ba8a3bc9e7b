"""What a row of the table of jobs says, and what one call of it holds."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from studio.audio.take import Take
from studio.audio.voice import Voice
from studio.server.jobs.queues import OnWaiting, unwatched
from studio.server.visitors.access import Caller
from studio.server.visitors.limits import text_of
from studio.server.visitors.settings import Page
from studio.systems import OutsideSource, Registry, Settings, System
from studio.systems.cast import Cast, leading_voice
from studio.text import Lexicon

if TYPE_CHECKING:
    from studio.engine.studio import Studio

_GPU_TUNING_SECONDS = 20
_GPU_CHARACTERS_PER_SECOND = 200


@dataclass(frozen=True)
class Call:
    job: "Policy"
    caller: Caller
    arguments: Mapping[str, Any]  # by name, and only those that were given
    systems: Registry
    waiting: OnWaiting = unwatched

    @property
    def characters(self) -> int:
        return len(text_of(self.arguments))

    @property
    def cast(self) -> Cast:
        return self.arguments.get("cast") or {}

    @property
    def cloned_voices(self) -> list[Voice]:
        plans_voice = getattr(self.arguments.get("text"), "voice", None)  # the text may be a prosody plan
        voices = [self.arguments.get("voice") or plans_voice, *self.cast.values()]
        return [voice for voice in voices if isinstance(voice, Voice)]

    @property
    def named_systems(self) -> list[System]:
        """The systems that it asks for, by their names or by a voice. With none, a built-in one speaks."""
        model = self.arguments.get("model")
        voice = leading_voice(self.arguments.get("voice"), self.cast)
        if self.job.for_each_system:
            models = self.arguments.get("models") or self.systems
            if isinstance(models, str):
                models = [models]
            return [self.systems.named(name) for name in models]
        if model:
            return [self.systems.named(model)]
        if voice and isinstance(voice, str):
            return [self.systems.choose(Settings(voice=self.systems.voice_named(voice)))]
        return []

    @property
    def outside_systems(self) -> list[str]:
        return [system.name for system in self.named_systems if isinstance(system.source, OutsideSource)]

    def is_shipped(self, system: System) -> bool:
        """Whether it is a built-in system, or one of those with other settings."""
        return any(other.built_in and other.source is system.source for other in self.systems.values())

    @property
    def gpu_seconds(self) -> int:
        """The duration to declare to ZeroGPU, or 0 if the call is not worth a visitor's quota."""
        seconds = self.job.gpu_seconds(self)
        if self.job.trains(self):
            seconds += _GPU_TUNING_SECONDS
        if not seconds or self.outside_systems:
            return 0
        return seconds + self.characters // _GPU_CHARACTERS_PER_SECOND


class JobRunner(Protocol):
    """What a job needs of the host."""

    systems: Registry

    @property
    def studio(self) -> "Studio": ...
    @property
    def device_name(self) -> str: ...
    def run(self, call: Call) -> Any: ...


@dataclass(frozen=True)
class Requester:
    """On whose behalf jobs are run."""

    host: JobRunner
    caller: Caller
    waiting: OnWaiting = unwatched
    lexicon: Callable[[], Lexicon] = Lexicon  # their list as it is at each call


@dataclass(eq=False)
class Policy:
    """How a method of `Studio` is run for a caller."""

    method: Callable[["Studio"], Callable[..., Any]]
    _: KW_ONLY
    pages: tuple[Page, ...]  # a visitor needs one of these to be open
    # Every take in a visitor's result is watermarked, unless this says that it is not a real person's voice.
    unmarked: Callable[[Call, Take], bool] = lambda call, take: False
    gpu_seconds: Callable[[Call], int] = lambda call: 0  # on ZeroGPU, for loading and the smallest input
    trains: Callable[[Call], bool] = lambda call: False  # if so it has a queue apart, and never holds up speech
    streams: bool = False  # if so it queues again for each piece, and a long text lets others through
    for_each_system: "Policy | None" = None  # the job that it is split into, if an outside system takes part
    name: str = field(init=False)


@dataclass(eq=False)
class Job[**P, R](Policy):
    """A row of the table. On a `Requester` it is the method itself, with its signature."""

    method: Callable[["Studio"], Callable[P, R]]

    def __set_name__(self, _: type, name: str) -> None:
        self.name = name

    def __get__(self, requester: Requester, _: type) -> Callable[P, R]:
        def run(*args: P.args, **kwargs: P.kwargs) -> R:
            host = requester.host
            signature = inspect.signature(self.method(host.studio))
            arguments = signature.bind(*args, **kwargs).arguments
            if "lexicon" in signature.parameters:
                arguments["lexicon"] = requester.lexicon() | Lexicon.of(arguments.get("lexicon"))
            return host.run(Call(self, requester.caller, arguments, host.systems, requester.waiting))

        return run
