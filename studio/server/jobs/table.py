"""The table of jobs: all that a caller can ask of the engine, each with its policies. Pages see nothing else of it."""

from studio.audio.take import Take
from studio.audio.voice import Voice
from studio.core.progress import OnProgress, ignore
from studio.server.failures import without_folders
from studio.server.jobs.job import Call, Job, Requester

_SHORT_TEXT = 300  # characters, which one system speaks on the CPU sooner than a GPU's worker starts


def _built_in_voice(call: Call, take: Take) -> bool:
    """Of an added checkpoint or an outside system nothing is known: any of its voices may be a real person's."""
    is_clone = bool(call.cloned_voices) and "voice" in take.inputs
    return call.is_shipped(call.systems[take.model]) and not is_clone


def _nothing_changed(_: Call, take: Take) -> bool:
    return not take.spans


def _the_recording_itself(_: Call, take: Take) -> bool:
    return not take.model


def _has_steps(call: Call) -> bool:
    return call.arguments.get("steps") != 0


def _voice_has_steps(call: Call) -> bool:
    return any(voice.steps for voice in call.cloned_voices)


def _fine_tunes_first(call: Call) -> bool:
    """A kept voice is fitted to the shipped checkpoints, so an added one fine-tunes it before it speaks.

    So may a system that sets prior preservation for itself.
    """
    if not _voice_has_steps(call):
        return False
    if any(system.settings.prior_preservation is not None for system in call.named_systems):
        return True
    added = [system.source.declaration for system in call.named_systems if not call.is_shipped(system)]
    return any(declaration.fine_tunes for declaration in added if declaration)


class HostedStudio(Requester):
    """`Studio` as one caller may use it."""

    speak = Job(
        lambda studio: studio.speak,
        pages=("compare", "clone", "prosody", "edit", "vocoder", "api"),
        unmarked=_built_in_voice,
        gpu_seconds=lambda call: 8 if call.characters > _SHORT_TEXT else 0,
        trains=_fine_tunes_first,
    )
    stream = Job(
        lambda studio: studio.stream,
        pages=("compare", "api"),
        unmarked=_built_in_voice,
        trains=_fine_tunes_first,
        streams=True,
    )
    compare = Job(
        lambda studio: studio.compare,
        pages=("compare", "arena", "api"),
        unmarked=_built_in_voice,
        gpu_seconds=lambda call: 10,
        trains=_fine_tunes_first,
        for_each_system=speak,
    )
    prosody = Job(lambda studio: studio.prosody, pages=("prosody",))
    examine = Job(lambda studio: studio.examine, pages=("clone",))
    adapt = Job(lambda studio: studio.adapt, pages=("clone",), trains=_has_steps)
    refit = Job(lambda studio: studio.refit, pages=("clone",), trains=_voice_has_steps)
    transcribe = Job(lambda studio: studio.transcribe, pages=("clone", "edit"))
    edit = Job(lambda studio: studio.edit, pages=("edit",), unmarked=_nothing_changed, gpu_seconds=lambda call: 10)
    resynthesize = Job(lambda studio: studio.resynthesize, pages=("vocoder",), gpu_seconds=lambda call: 10)
    trace = Job(
        lambda studio: studio.trace, pages=("vocoder",), unmarked=_the_recording_itself, gpu_seconds=lambda call: 10
    )

    def fitted(self, voice: Voice, progress: OnProgress = ignore) -> Voice:
        """`refit`, with no wait in a queue for a voice that does not need it."""
        return voice if self.host.studio.is_fitted(voice) else self.refit(voice, progress)

    @property
    def device_name(self) -> str:
        return self.host.device_name

    @property
    def device_note(self) -> str | None:
        return self.host.studio.device_note

    def pretrained(self) -> dict[str, str]:
        names = self.host.studio.pretrained()
        return names if self.caller.owner else {role: without_folders(name) for role, name in names.items()}


class StudyStudio(Requester):
    """What builds a study on ZeroGPU. Fine-tuning leaves the server's process, and nothing else spends any quota."""

    speak = Job(lambda studio: studio.speak, pages=(), trains=_fine_tunes_first)
    resynthesize = Job(lambda studio: studio.resynthesize, pages=())

    def refit(self, voice: Voice, progress: OnProgress = ignore) -> Voice:
        return HostedStudio(self.host, self.caller).fitted(voice, progress)
