"""Studio: the one door that the page, the command line and scripts use. Every method may run in many threads."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch

from studio import arguments, cloning
from studio.audio import SAMPLE_RATE, Samples
from studio.audio.level import at_speech_level, limit_peaks
from studio.audio.spectral import mel_cepstral_distortion
from studio.catalog import SYSTEMS, VOICES, WHISPER
from studio.clips import Clip, clip_name, open_clip
from studio.cloning import ClipReport
from studio.device import choose_device, describe
from studio.editing import Editor, find_changes, spoken_words
from studio.errors import StudioError
from studio.models.e3_tts.system import choose_prompt
from studio.models.gst_bert_tts.system import PREDICTORS
from studio.models.parts import Parts
from studio.models.samples import make_samples
from studio.models.system import Request, Speaker
from studio.models.wave_trainer_fit.vocoder import Vocoder
from studio.nn.checkpoint import read_config
from studio.nn.precision import lowered
from studio.paths import CHECKPOINTS
from studio.plan import ProsodyPlan
from studio.progress import OnProgress, Progress, ignore
from studio.resynthesis import Trace, checkpoint_for
from studio.take import Take
from studio.text import Chunk, prepare
from studio.voice import MAX_NAME, MAX_STEPS, Voice, VoiceClip

_Piece = tuple[Chunk, Callable[[torch.Generator], torch.Tensor]]  # a chunk, and what says it


class Studio:
    models = tuple(SYSTEMS)
    voices = tuple(VOICES)

    def __init__(self, device: str = "auto", checkpoints: str | PathLike[str] | None = None) -> None:
        self.device, self.device_note = choose_device(device)
        self.device_name = describe(self.device)
        self._parts = Parts(Path(checkpoints or CHECKPOINTS), self.device)

    def pretrained(self) -> dict[str, str]:
        """The hub name or folder of each pretrained part."""
        parts = {
            "style": ("pl-tts-style", "llm"),
            "bert": ("gst-bert-tts", "bert"),
            "ssl": ("wave-trainer-fit-ssl", "ssl"),
        }
        return {role: read_config(self._parts.folder / at)[key] for role, (at, key) in parts.items()} | {
            "transcripts": WHISPER
        }

    def warm(self, models: Sequence[str] | None = None) -> None:
        """Loads the systems and runs each once, so that the next call is as fast as any."""
        self.compare("**1** café.", style="A calm voice.", models=models)

    def forget_voices(self) -> None:
        """Drops from memory what was worked out for recent cloned voices, their audio included."""
        self._parts.recent.clear()

    def system(self, model: str) -> Any:
        """The loaded system, for those who study it."""
        module, name = SYSTEMS[arguments.one_of(model, SYSTEMS, "model")].entry.split(":")
        return self._parts.get(getattr(import_module(module), name))

    def speak(
        self,
        text: str | ProsodyPlan,
        model: str | None = None,
        voice: str | Voice | None = None,
        style: str | None = None,
        seed: int = 0,
        steps: int | None = None,
        iterations: int | None = None,
        prompt: str | None = None,
        progress: OnProgress = ignore,
    ) -> Take:
        """The model is Stable-TTS unless one is named, and GST-BERT-TTS for a plan."""
        takes = list(self.stream(text, model, voice, style, seed, steps, iterations, prompt, progress))
        return replace(
            takes[0],
            audio=np.concatenate([take.audio for take in takes]),
            text=text if isinstance(text, str) else text.text,
            compute_seconds=sum(take.compute_seconds for take in takes),
        )

    def stream(
        self,
        text: str | ProsodyPlan,
        model: str | None = None,
        voice: str | Voice | None = None,
        style: str | None = None,
        seed: int = 0,
        steps: int | None = None,
        iterations: int | None = None,
        prompt: str | None = None,
        progress: OnProgress = ignore,
    ) -> Iterator[Take]:
        """`speak`, a sentence at a time."""
        planned = isinstance(text, ProsodyPlan)
        model = arguments.one_of(model or ("gst-bert-tts" if planned else "stable-tts"), SYSTEMS, "model")
        if planned and model != "gst-bert-tts":
            raise StudioError(f"Only gst-bert-tts speaks a prosody plan. Give {model} the text instead.")
        request = Request(
            arguments.voice_of(voice or getattr(text, "voice", None)),
            arguments.short_text(style, "The style", arguments.MAX_STYLE),
            arguments.optional_whole(steps, "Steps", arguments.MAX_STEPS),
            arguments.optional_whole(iterations, "Iterations", arguments.MAX_ITERATIONS),
            prompt,
        )
        return self._stream(text, model, request, arguments.seed_of(seed), progress)

    def _pieces(
        self, text: str | ProsodyPlan, chunks: list[Chunk], system: Any, request: Request
    ) -> tuple[Speaker, list[_Piece]]:
        with torch.no_grad(), lowered(self.device, exported=True):
            speaker = system.speaker(request)
        if isinstance(text, ProsodyPlan):
            planned = replace(speaker, inputs=(*speaker.inputs, "prosody"), keeps_level=True)
            return planned, [(phrase.chunk, partial(system.say_phrase, phrase, request)) for phrase in text.phrases]
        chunks = chunks if speaker.longest == Speaker.longest else prepare(text, longest=speaker.longest)
        return speaker, [(chunk, partial(speaker.say, chunk.text)) for chunk in chunks]

    def _stream(
        self, text: str | ProsodyPlan, model: str, request: Request, seed: int, progress: OnProgress
    ) -> Iterator[Take]:
        chunks = [] if isinstance(text, ProsodyPlan) else prepare(text)  # so that a bad text loads no model
        system, began = self.system(model), time.perf_counter()
        speaker, pieces = self._pieces(text, chunks, system, request)
        generator = torch.Generator().manual_seed(seed)
        for done, (chunk, say) in enumerate(pieces):
            progress(Progress(done / len(pieces), f"{SYSTEMS[model].title}: sentence {done + 1} of {len(pieces)}"))
            with torch.no_grad(), lowered(self.device, exported=True):
                audio = _finite(say(generator)[0])
            audio = limit_peaks(audio) if speaker.keeps_level else at_speech_level(audio)
            yield Take(
                np.pad(_faded(audio), (0, round(chunk.pause * SAMPLE_RATE))),
                model=model,
                text=chunk.text,
                voice=speaker.voice,
                seed=seed,
                compute_seconds=time.perf_counter() - began,
                inputs=speaker.inputs,
                notes=speaker.notes,
                style=speaker.style,
            )
            began = time.perf_counter()

    def compare(
        self,
        text: str,
        voice: str | Voice | None = None,
        style: str | None = None,
        seed: int = 0,
        models: Sequence[str] | None = None,
        progress: OnProgress = ignore,
    ) -> dict[str, Take]:
        chosen = [arguments.one_of(model, SYSTEMS, "model") for model in _listed(models or self.models)]
        return {
            model: self.speak(text, model, voice, style, seed, progress=_share(progress, index, len(chosen)))
            for index, model in enumerate(chosen)
        }

    def prosody(self, text: str, voice: str | Voice | None = None, predictor: str = "bert") -> ProsodyPlan:
        """GST-BERT-TTS's values for each word: BERT's, or with `predictor="adaptor"` the variance adaptor's own."""
        voice, predictor = arguments.voice_of(voice), arguments.one_of(predictor, PREDICTORS, "predictor")
        chunks, system = prepare(text), self.system("gst-bert-tts")
        with torch.no_grad(), lowered(self.device, exported=True):
            style = system.style(voice)
            return ProsodyPlan(
                text, voice, predictor, tuple(system.phrase(chunk, style, predictor) for chunk in chunks)
            )

    @torch.no_grad()
    def examine(
        self,
        clips: Sequence[Clip | ClipReport],
        transcripts: Sequence[str | None] | None = None,
        names: Sequence[str] | None = None,
        progress: OnProgress = ignore,
    ) -> list[ClipReport]:
        """Transcribes and checks clips for cloning."""
        return cloning.examine(self._parts, _listed(clips), transcripts and _listed(transcripts), names, progress)

    @torch.no_grad()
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
    ) -> Voice:
        """Clones a voice; `steps=0` is zero-shot. Clips with a problem are left out, and named in `notes`."""
        steps = cloning.DEFAULT_STEPS if steps is None else arguments.whole(steps, "Steps", 0, MAX_STEPS)
        name, seed = arguments.short_text(name, "The name", MAX_NAME) or "My voice", arguments.seed_of(seed)
        usable, notes = cloning.usable_clips(self.examine(clips, transcripts, progress=_share(progress, 0, math.inf)))
        voice = Voice(name, usable, steps, bool(prior_preservation), bool(clean), seed, notes)
        return self.system("stable-tts").fit(voice, progress)

    def transcribe(self, clip: Clip) -> str:
        return self._heard(clip, None).transcript

    def _heard(self, clip: Clip, transcript: str | None) -> ClipReport:
        (report,) = self.examine([clip], [transcript], [clip_name(clip)])
        if report.problem:
            raise StudioError(report.problem)
        return report

    @torch.no_grad()
    def edit(
        self, clip: Clip, text: str, transcript: str | None = None, seed: int = 0, progress: OnProgress = ignore
    ) -> Take:
        """Makes the recording say `text`. The take has the recording's own sample rate."""
        began, new, seed = time.perf_counter(), spoken_words(text), arguments.seed_of(seed)
        report = self._heard(clip, transcript)
        assert report.recording
        editor = Editor(self._parts, report.recording, report.transcript)
        found = find_changes([word.text for word in editor.words], new)
        changes = [change for change in found if transcript or not editor.already_says(change)]
        notes = [] if changes else [f'Nothing was changed, since the recording was heard to say: "{report.transcript}"']
        if changes and len(changes) < len(found):
            notes.append("Where the text differs from the transcript but fits the sound better, the sound was kept.")
        audio, spans, replaced = editor.apply(changes, torch.Generator().manual_seed(seed), progress)
        return Take(
            audio,
            report.recording.sample_rate,
            "e3-tts",
            text,
            seed=seed,
            compute_seconds=time.perf_counter() - began,
            inputs=("text", "voice"),
            notes=tuple(notes),
            spans=tuple(spans),
            replaced=tuple(replaced),
        )

    @torch.no_grad()
    def speaker_error(self, query: Clip, query_text: str, candidate: Clip, candidate_text: str, seed: int = 0) -> float:
        """E3-TTS's speaker classification: among candidates, the lowest error names the query's speaker."""
        asked, offered = (
            make_samples(self._parts, [VoiceClip(cloning.levelled(open_clip(clip)), text)], cleaning=False)
            for clip, text in ((query, query_text), (candidate, candidate_text))
        )
        system = self.system("e3-tts")
        with lowered(self.device):
            generator = torch.Generator().manual_seed(arguments.seed_of(seed))
            return system.denoising_error(
                choose_prompt(asked), choose_prompt(offered), system.heard_voice(offered), generator
            )

    def resynthesize(
        self,
        clip: Clip,
        features: str = "ssl",
        iterations: int | None = None,
        vocoder: str = "wave-trainer-fit",
        seed: int = 0,
        progress: OnProgress = ignore,
    ) -> Take:
        """The recording rebuilt from its SSL features or its mel, at its own level."""
        return self._rebuild(clip, features, iterations, vocoder, seed, progress, slice(-1, None)).iterates[0]

    def trace(
        self,
        clip: Clip,
        features: str = "ssl",
        vocoder: str = "wave-trainer-fit",
        seed: int = 0,
        progress: OnProgress = ignore,
    ) -> Trace:
        """`resynthesize`, with the learned prior and every iterate."""
        trace = self._rebuild(clip, features, None, vocoder, seed, progress, slice(None))
        return replace(
            trace, errors=tuple(mel_cepstral_distortion(trace.original.audio, t.audio) for t in trace.iterates)
        )

    def _rebuild(
        self,
        clip: Clip,
        features: str,
        iterations: int | None,
        vocoder: str,
        seed: int,
        progress: OnProgress,
        kept: slice,
    ) -> Trace:
        name, seed = checkpoint_for(vocoder, features), arguments.seed_of(seed)
        iterations = arguments.optional_whole(iterations, "Iterations", arguments.MAX_ITERATIONS)
        audio, model = open_clip(clip).at(), self._parts.get(Vocoder, name)
        began = time.perf_counter()
        with torch.no_grad(), lowered(self.device, exported=True):
            made, log_std = model.rebuild(
                torch.tensor(audio)[None], torch.Generator().manual_seed(seed), iterations, progress
            )
        seconds, text = time.perf_counter() - began, getattr(clip, "text", "")
        takes = (
            Take(limit_peaks(_finite(x)), model=vocoder, text=text, seed=seed, compute_seconds=seconds)
            for x in made[kept]
        )
        prior = log_std.mul_(20 / math.log(10)).numpy() if model.network.config.trainable_prior else None
        return Trace(Take(audio, text=text), prior, tuple(takes), ())


def _listed(value: Any) -> list[Any]:
    """One item where several are expected is a list of one."""
    return list(value) if isinstance(value, Sequence | Iterator) and not isinstance(value, str) else [value]


def _share(progress: OnProgress, index: int, count: float) -> OnProgress:
    """Reports part `index` of `count` as a share of the whole."""
    return lambda report: progress(replace(report, fraction=(index + report.fraction) / count))


def _finite(audio: torch.Tensor) -> Samples:
    samples = audio.float().cpu().numpy().copy()
    if not np.isfinite(samples).all():
        raise StudioError("The model gave no usable sound. If the voice is a cloned one, clone it again.")
    return samples


def _faded(audio: Samples) -> Samples:
    """Five milliseconds at each end, so that chunks join without a click."""
    ramp = np.linspace(0, 1, SAMPLE_RATE // 200, dtype=np.float32)
    audio[: len(ramp)] *= ramp
    audio[-len(ramp) :] *= ramp[::-1]
    return audio
