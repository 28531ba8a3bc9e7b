"""Has the studio speak or rebuild a study's clips: a few of them to check it, and all of them to build it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

from studio.audio.decoding import TooLong
from studio.audio.files import Recording, read_audio
from studio.audio.take import Take
from studio.audio.voice import Voice
from studio.core.errors import StudioError
from studio.core.files import file_digest
from studio.core.progress import OnProgress, Progress, ignore
from studio.listening.build.findings import Findings
from studio.listening.build.plan import Plan
from studio.listening.build.recordings import measure
from studio.listening.design.conditions import Condition
from studio.listening.json_files import Record

_NEAR_LIMIT = 0.8  # if a clip lasts this share of the limit, the next shorter sentence is tried too


class Engine(Protocol):
    """What a study needs of a `Studio`."""

    def speak(self, text: str, *args: Any, **settings: Any) -> Take: ...
    def resynthesize(self, clip: Path, *args: Any, **settings: Any) -> Take: ...
    def refit(self, voice: Voice, progress: OnProgress = ...) -> Voice: ...


@dataclass(frozen=True)
class Rendered:
    recording: Recording
    lufs: float
    origin: Record  # its provenance

    @classmethod
    def of(cls, recording: Recording, name: str, origin: Record) -> "Rendered":
        """Measures a clip. `name` is what an error calls it."""
        return cls(recording, measure(recording, name), origin)


class StimulusRenderer:
    def __init__(self, plan: Plan, studio: Engine | None, findings: Findings, progress: OnProgress) -> None:
        """A study of recordings alone needs no `studio`."""
        if studio is None and plan.needs_studio:
            raise StudioError("Some of these clips are rendered by the studio. Pass a Studio.")
        self._plan = plan
        self._studio = studio
        self._findings = findings
        self.voices = {name: self.studio.refit(voice, progress) for name, voice in plan.voices.items()}

    @property
    def studio(self) -> Engine:
        assert self._studio
        return self._studio

    def clip(self, condition: Condition, item: str) -> Rendered:
        if condition.is_recorded:
            rendered = self._file(self._plan.files[condition.name][item], condition.name)
        else:
            try:
                rendered = self._generate(condition, item)
            except StudioError as error:
                raise StudioError(f"{condition.name}, sentence {item}: {error}") from error
        self._findings.note_if_identical(condition.name, item, rendered.recording.audio)
        return rendered

    def prompt(self, name: str) -> Rendered:
        prompt = self._plan.prompts[name]
        if isinstance(prompt, Path):
            return self._file(prompt, "prompts")
        return self._take(self.studio.speak(prompt), {"text": prompt})

    def _file(self, path: Path, folder: str) -> Rendered:
        name = f"{folder}/{path.name}"
        recording = read_audio(path, self._plan.design.test.max_seconds, name)
        return Rendered.of(recording, name, {"file": path.name, "sha256": file_digest(path)})

    def _generate(self, condition: Condition, item: str) -> Rendered:
        plan = self._plan
        settings = condition.settings
        origin = condition.model_dump(exclude={"name", "reference"}, exclude_none=True)
        if voice := self.voices.get(condition.name):
            settings["voice"] = voice
            origin |= {"voice": voice.name, "voice_sha256": voice.identity}
        if condition.resynthesize:
            assert plan.design.reference  # a design is refused without one
            original = plan.files[plan.design.reference.name][item]
            take = self.studio.resynthesize(original, features=condition.resynthesize, **settings)
            origin["seed"] = take.seed
        else:
            system = plan.systems[condition.name]
            origin = system.settings.given | origin
            take = self.studio.speak(plan.items[item], model=system.name, **settings)
            if "seed" in system.source.takes:
                origin["seed"] = take.seed
        for remark in _remarks(take, origin):
            self._findings.remark(condition.name, item, remark)
        return self._take(take, origin)

    def _take(self, take: Take, origin: Record) -> Rendered:
        limit = self._plan.design.test.max_seconds
        if take.seconds > limit:
            raise TooLong(f"It lasts {take.seconds:.1f} s, and the limit is {limit:g} s. Cut it.")
        facts = {"spoken_by": take.voice, "weights": take.weights, "predictor": take.predictor, "notes": take.notes}
        origin = origin | {name: fact for name, fact in facts.items() if fact}
        return Rendered.of(Recording(take.audio, take.sample_rate), "What was made", origin)


def _remarks(take: Take, origin: Record) -> list[str]:
    if "style" in origin and "style" not in take.inputs:
        return ["Its style was not understood, so it is spoken with none.", *take.notes]
    volume = take.style.get("volume")
    if volume and volume.value in ("quiet", "loud"):
        return ["Its style sets a volume, which is not heard: all clips are brought to one loudness.", *take.notes]
    return list(take.notes)


def rehearse(plan: Plan, studio: Engine | None, progress: OnProgress = ignore) -> Plan:
    """Tries each generated condition on the longest sentence, for what only the models can tell.

    That is a style that is not understood, a system that fails, a sentence that runs over, or a setting that changes
    nothing.
    """
    findings = Findings()
    design = plan.design
    renderer = StimulusRenderer(plan, studio, findings, progress)
    generated = [condition for condition in design.conditions if not condition.is_recorded]
    longest_first = sorted(plan.items, key=lambda item: -plan.seconds.get(item, 0))
    for done, condition in enumerate(generated):
        for item in longest_first:
            progress(Progress(done / len(generated), f"Trying {condition.name}"))
            try:
                seconds = renderer.clip(condition, item).recording.seconds
                next_may_run_over = seconds > _NEAR_LIMIT * design.test.max_seconds
            except StudioError as error:
                findings.problems.append(str(error))
                next_may_run_over = isinstance(error.__cause__, TooLong)
            if condition.resynthesize or not next_may_run_over:
                break
    for name, prompt in plan.prompts.items():
        if isinstance(prompt, str):
            with findings.collecting(f"The prompt {name}"):
                renderer.prompt(name)
    return replace(plan, voices=renderer.voices, warnings=(*plan.warnings, *findings.warnings_or_raise()))
