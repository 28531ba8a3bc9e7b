"""Studio: what the page, the command line and scripts use. Every method may run in many threads."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import wraps
from os import PathLike
from typing import Any, cast

import torch

from studio.audio.clips import Clip, clip_name, open_clip
from studio.audio.spectral import mel_cepstral_distortion
from studio.audio.take import Take, join_takes
from studio.audio.voice import MAX_NAME, MAX_STEPS, Voice, VoiceClip
from studio.core.errors import StudioError
from studio.core.progress import OnProgress, ignore
from studio.engine import cloning, comparison, editing, outside, speaking
from studio.engine.cloning import ClipReport
from studio.engine.comparison import Takes
from studio.engine.keeping import Keep, kept_clips
from studio.engine.resynthesis import Trace, rebuild
from studio.models.cloning.fitting import fit_voice, is_fitted
from studio.models.cloning.tuning import DEFAULT_STEPS
from studio.models.e3_tts.prompts import choose_prompt
from studio.models.gst_bert_tts.plan import ProsodyPlan
from studio.models.loader import ModelLoader
from studio.models.samples import Sample, make_samples
from studio.runtime.device import choose_device, describe, exclusive
from studio.runtime.precision import reduced_precision
from studio.systems import OutsideSource, Registry, arguments, load_registry
from studio.systems.cast import Cast, checked_cast
from studio.systems.checkpoints import pretrained_parts
from studio.systems.declarations import DECLARATIONS, EDITOR, PLANNER
from studio.systems.request import Request
from studio.systems.vocoders import DEFAULT_VOCODER
from studio.text import Lexicon, LexiconSource, language_of

Style = str | Mapping[str, object] | None


def _job[Job: Callable[..., Any]](method: Job) -> Job:
    """Marks a method that works on the device."""

    @wraps(method)
    def run(studio: "Studio", *args: Any, **kwargs: Any) -> Any:
        with torch.no_grad(), exclusive(studio.device):
            return method(studio, *args, **kwargs)

    return cast(Job, run)


def _in_turn(device: torch.device, takes: Iterator[Take]) -> Iterator[Take]:
    """Holds the device while each take is made, and not while the caller has it."""
    while True:
        with exclusive(device):
            take = next(takes, None)
        if take is None:
            return
        yield take


class Studio:
    models: tuple[str, ...] = tuple(DECLARATIONS)  # a studio's own has those of its systems file too

    def __init__(
        self,
        device: str = "auto",
        checkpoints: str | PathLike[str] | None = None,
        systems: str | PathLike[str] | Registry | None = None,
        lexicon: LexiconSource = None,
    ) -> None:
        self.systems = load_registry(systems, checkpoints)
        self.lexicon = Lexicon.of(lexicon)
        self.models = tuple(self.systems)
        self.voices = tuple(self.systems.voices)
        self.device, self.device_note = choose_device(device)
        self.device_name = describe(self.device)
        self._loader = ModelLoader(self.systems.checkpoints, self.device)

    def pretrained(self) -> dict[str, str]:
        """The hub name or folder of each pretrained part."""
        return pretrained_parts(self.systems.checkpoints, self.systems.values())

    def warm(self, models: Sequence[str] | None = None) -> None:
        """Runs each of the papers' models once, so that the next call is as fast as any. Outside systems are left."""
        for system in map(self.systems.named, _listed(models or self.models)):
            if not isinstance(system.source, OutsideSource) and system.speaks("en"):
                self.speak("**1** café.", system.name, style="A calm voice.")

    def forget_voices(self) -> None:
        """Drops from memory what was worked out for recent cloned voices, their audio included."""
        self._loader.forget_voices()

    @_job
    def system(self, model: str, language: str | None = None) -> Any:
        """The loaded model, for those who study it."""
        system = self.systems.named(model)
        language = language or system.language
        system.require(language)
        return self._loader.model_of(system, language)

    def speak(
        self,
        text: str | ProsodyPlan,
        model: str | None = None,
        voice: str | Voice | None = None,
        style: Style = None,
        seed: int = 0,
        steps: int | None = None,
        iterations: int | None = None,
        prompt: str | None = None,
        progress: OnProgress = ignore,
        *,
        speed: float = 1.0,
        predictor: str | None = None,
        lexicon: LexiconSource = None,
        cast: Cast | None = None,
        prior_preservation: bool | None = None,
        prosody_model: bool | None = None,
        stop_step: int | None = None,
        ssl_vocoder: str | None = None,
    ) -> Take:
        """With no model named, the first that can do all that is asked speaks. `notes` tells what was set aside."""
        settings = (voice, style, seed, steps, iterations, prompt)
        pieces = self.stream(
            text,
            model,
            *settings,
            progress,
            speed=speed,
            predictor=predictor,
            lexicon=lexicon,
            cast=cast,
            prior_preservation=prior_preservation,
            prosody_model=prosody_model,
            stop_step=stop_step,
            ssl_vocoder=ssl_vocoder,
        )
        return join_takes(list(pieces), text.text if isinstance(text, ProsodyPlan) else text)

    def stream(
        self,
        text: str | ProsodyPlan,
        model: str | None = None,
        voice: str | Voice | None = None,
        style: Style = None,
        seed: int = 0,
        steps: int | None = None,
        iterations: int | None = None,
        prompt: str | None = None,
        progress: OnProgress = ignore,
        *,
        speed: float = 1.0,
        predictor: str | None = None,
        lexicon: LexiconSource = None,
        cast: Cast | None = None,
        prior_preservation: bool | None = None,
        prosody_model: bool | None = None,
        stop_step: int | None = None,
        ssl_vocoder: str | None = None,
    ) -> Iterator[Take]:
        """`speak`, a sentence at a time. An outside system that reads the text itself may give it all at once."""
        plan = text if isinstance(text, ProsodyPlan) else None
        if isinstance(text, ProsodyPlan):
            model = self._planner(model)
            voice = voice or text.voice
            text = text.text
        switches = (prior_preservation, prosody_model, stop_step, ssl_vocoder)
        asked = arguments.checked_settings(voice, style, seed, speed, steps, iterations, prompt, predictor, *switches)
        if plan and asked.predictor not in (None, plan.predictor):
            raise StudioError(f"This plan was predicted by {plan.predictor}. Give the other predictor to `prosody`.")
        if plan and cast:
            raise StudioError("A prosody plan has its voices already. Give the cast with a text instead.")
        request = Request.make(self.systems, text, model, asked, self.lexicon | Lexicon.of(lexicon), cast)
        source = request.system.source
        if isinstance(source, OutsideSource):
            return outside.stream(source, request, progress)
        return _in_turn(self.device, speaking.stream(self._loader, request, plan, progress))

    def _planner(self, model: str | None) -> str:
        """The system that makes or speaks a prosody plan: the one named, if it can."""
        system = self.systems.named(model or PLANNER)
        declaration = system.source.declaration
        if not (declaration and declaration.plans):
            raise StudioError(f"Only {PLANNER} speaks a prosody plan. Give {system.name} the text instead.")
        return system.name

    def compare(
        self,
        text: str,
        voice: str | Voice | None = None,
        style: Style = None,
        seed: int = 0,
        models: Sequence[str] | None = None,
        progress: OnProgress = ignore,
        *,
        speed: float = 1.0,
        lexicon: LexiconSource = None,
        cast: Cast | None = None,
    ) -> Takes:
        """The take of each system that can speak the text. It raises only if none can."""
        names = _listed(models) if models else None
        # An unknown voice is one error, and not one for each system.
        only = self.systems.named(names[0]) if names and len(names) == 1 else None
        cast = checked_cast(cast, self.systems, only)
        lineup = self.systems.lineup(language_of(text, cast), names)
        if voice and isinstance(voice, str):
            voice = self.systems.voice_named(voice, only)

        def speak(model: str, report: OnProgress) -> Take:
            return self.speak(text, model, voice, style, seed, progress=report, speed=speed, lexicon=lexicon, cast=cast)

        return comparison.compare([system.name for system in lineup], speak, progress)

    @_job
    def prosody(
        self,
        text: str,
        voice: str | Voice | None = None,
        predictor: str | None = None,
        *,
        model: str = PLANNER,
        lexicon: LexiconSource = None,
    ) -> ProsodyPlan:
        """GST-BERT-TTS's values for each word, from "bert", the variance "adaptor" or a language's "dictionary"."""
        asked = arguments.checked_settings(voice, predictor=predictor)
        request = Request.make(self.systems, text, self._planner(model), asked, self.lexicon | Lexicon.of(lexicon))
        return speaking.make_plan(self._loader, request)

    @_job
    def examine(
        self,
        clips: Sequence[Clip | ClipReport],
        transcripts: Sequence[str | None] | None = None,
        names: Sequence[str] | None = None,
        progress: OnProgress = ignore,
    ) -> list[ClipReport]:
        """Transcribes and checks clips for cloning, and tells who says each of their `utterances`."""
        if transcripts:
            transcripts = _listed(transcripts)
        return cloning.examine(self._loader, _listed(clips), transcripts, names, progress)

    @_job
    def adapt(
        self,
        clips: Sequence[Clip | ClipReport],
        transcripts: Sequence[str | None] | None = None,
        steps: int | None = None,
        prior_preservation: bool = True,
        name: str = "My voice",
        seed: int = 0,
        clean: bool = True,
        progress: OnProgress = ignore,
        *,
        keep: Keep = "main",
    ) -> Voice:
        """Clones a voice; `steps=0` is zero-shot. `notes` names what is left out: bad clips, and other speakers.

        `keep` is the "main" speaker's utterances, "all" of them, or those with the given numbers.
        """
        steps = DEFAULT_STEPS if steps is None else arguments.whole(steps, "Steps", 0, MAX_STEPS)
        name = arguments.short_text(name, "The name", MAX_NAME) or "My voice"
        seed = arguments.seed_of(seed)
        # Listening is a small part of the work, so the fraction stays at zero meanwhile.
        reports = self.examine(clips, transcripts, progress=lambda step: progress(replace(step, fraction=0.0)))
        usable, notes = kept_clips(reports, keep)
        voice = Voice(name, usable, steps, bool(prior_preservation), bool(clean), seed, notes)
        return fit_voice(self._loader, voice, progress)

    def is_fitted(self, voice: Voice) -> bool:
        """Whether a cloned voice was fitted to these weights. If not, each new process must fit it before it speaks."""
        return is_fitted(self._loader, voice)

    @_job
    def refit(self, voice: Voice, progress: OnProgress = ignore) -> Voice:
        """The same voice or, if it was made for other weights, one fitted again from its clips. Keep the result."""
        return voice if self.is_fitted(voice) else fit_voice(self._loader, voice, progress)

    def transcribe(self, clip: Clip) -> str:
        return self._heard(clip, None).transcript

    def _heard(self, clip: Clip, transcript: str | None) -> ClipReport:
        (report,) = self.examine([clip], [transcript], [clip_name(clip)])
        if report.problem:
            raise StudioError(report.problem)
        return report

    @_job
    def edit(
        self, clip: Clip, text: str, transcript: str | None = None, seed: int = 0, progress: OnProgress = ignore
    ) -> Take:
        """Makes the recording say `text`. The take has the recording's own sample rate."""
        began = time.perf_counter()
        words = editing.spoken_words(text)
        seed = arguments.seed_of(seed)
        take = editing.edit(self._loader, self._heard(clip, transcript), words, bool(transcript), seed, progress)
        return replace(take, text=text, compute_seconds=time.perf_counter() - began)

    @_job
    def speaker_error(self, query: Clip, query_text: str, candidate: Clip, candidate_text: str, seed: int = 0) -> float:
        """E3-TTS's speaker classification: among candidates, the lowest error names the query's speaker."""
        asked = self._samples(query, query_text)
        offered = self._samples(candidate, candidate_text)
        model = self.system(EDITOR)
        generator = torch.Generator().manual_seed(arguments.seed_of(seed))
        with reduced_precision(self.device):
            voice = model.heard_voice(offered)
            return model.denoising_error(choose_prompt(asked), choose_prompt(offered), voice, generator)

    def _samples(self, clip: Clip, text: str) -> list[Sample]:
        audio = cloning.levelled(open_clip(clip))
        return make_samples(self._loader, [VoiceClip(audio, text)], cleaning=False)

    @_job
    def resynthesize(
        self,
        clip: Clip,
        features: str = "ssl",
        iterations: int | None = None,
        vocoder: str = DEFAULT_VOCODER,
        seed: int = 0,
        progress: OnProgress = ignore,
    ) -> Take:
        """The recording rebuilt from its SSL features or its mel, at its own level."""
        trace = rebuild(self._loader, clip, features, iterations, vocoder, seed, progress, kept=slice(-1, None))
        return trace.iterates[0]

    @_job
    def trace(
        self,
        clip: Clip,
        features: str = "ssl",
        vocoder: str = DEFAULT_VOCODER,
        seed: int = 0,
        progress: OnProgress = ignore,
    ) -> Trace:
        """`resynthesize`, with the learned prior and every iterate."""
        trace = rebuild(self._loader, clip, features, None, vocoder, seed, progress, kept=slice(None))
        errors = tuple(mel_cepstral_distortion(trace.original.audio, take.audio) for take in trace.iterates)
        return replace(trace, errors=errors)


def _listed(value: Any) -> list[Any]:
    """One item where several are expected is a list of one."""
    return list(value) if isinstance(value, Sequence | Iterator) and not isinstance(value, str) else [value]
