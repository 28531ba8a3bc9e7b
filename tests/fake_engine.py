"""A stand-in for `Studio` that loads no model, for tests whose subject is not the engine.

The registry, the checks on arguments and the text layer are the real ones, so takes have true words and notes. The
sound is a tone for each word, and is the same whenever the request is. Only `prosody`, `examine`, `adapt` and `trace`
import torch, for the types that they return.

Each piece of work is a step: "speak" (a sentence), "prosody", "examine" (a clip), "tune" (one of fine-tuning),
"refit", "transcribe", "edit" and "resynthesize". A test reads those begun with `steps`, and can hold or fail one:

    held = engine.hold("speak", after=1, model="pl-tts")  # its second sentence, and all later ones
    ...
    held.wait_until_reached()
    held.release()
    engine.fail("edit", StudioError("That cannot be edited."))
"""

import threading
import zlib
from dataclasses import dataclass, field, replace

import numpy as np

from studio.audio import SAMPLE_RATE
from studio.audio.clips import clip_name, open_clip
from studio.audio.files import from_pcm16, to_pcm16
from studio.audio.subtitles import TimedWord, TypedWord, join_words, joined_up
from studio.audio.take import Take, Understood, join_takes
from studio.audio.voice import MAX_NAME, MAX_STEPS, MIN_SECONDS, Voice, VoiceClip
from studio.core.errors import StudioError
from studio.core.progress import Progress, ignore
from studio.engine import comparison
from studio.engine.corrections import find_replacements
from studio.systems import OutsideSource, SystemFailed, arguments, load_registry
from studio.systems.checkpoints import pretrained_parts
from studio.systems.declarations import EDITOR, PLANNER
from studio.systems.results import checked_sound
from studio.systems.style import AXES, grade, parse_style
from studio.systems.vocoders import DEFAULT_VOCODER, vocoder_checkpoint
from studio.text import Lexicon, language_of, normalize, prepare

HEARD = "We painted the kitchen door green."  # what every recording says, until a test sets `transcript`
WEIGHTS = "fake"  # of a cloned voice that needs no refitting
WORD_SECONDS = 0.2
TUNING_STEPS = 4
ITERATIONS = 2
_STYLE_WORDS = {"slow": ("speed", -0.8), "fast": ("speed", 0.8), "quiet": ("volume", -0.8), "loud": ("volume", 0.8)}
_PATIENCE = 120  # seconds, after which a wait fails its test
_POLL_SECONDS = 0.02


def tone(seconds=1.0, *request):
    """A tone whose pitch and phase stand for the request, so that different requests sound different."""
    code = zlib.crc32(repr(request).encode())
    hertz = 120 + code % 120
    times = np.arange(round(seconds * SAMPLE_RATE)) / SAMPLE_RATE
    return (0.1 * np.sin(2 * np.pi * hertz * times + code % 1000)).astype(np.float32)


@dataclass
class Hold:
    """Keeps work waiting at a step. It reports progress meanwhile, so that it can still be stopped."""

    step: str
    details: dict
    after: int  # how many such steps pass first
    _reached: threading.Event = field(default_factory=threading.Event)
    _released: threading.Event = field(default_factory=threading.Event)

    def release(self):
        self._released.set()

    def wait_until_reached(self):
        """Returns when work that is waiting here has next reported progress and not been stopped."""
        self._reached.clear()
        assert self._reached.wait(_PATIENCE), f"No work is waiting at {self.step}."

    def keep_waiting(self, report):
        self.after -= 1
        if self.after >= 0:
            return
        for _ in range(round(_PATIENCE / _POLL_SECONDS)):
            if self._released.wait(_POLL_SECONDS):
                return
            report()
            self._reached.set()
        raise AssertionError(f"The hold on {self.step} was never released.")


class FakeStudio:
    def __init__(self, device="auto", checkpoints=None, systems=None, lexicon=None):
        self.systems = load_registry(systems, checkpoints)
        self.lexicon = Lexicon.of(lexicon)
        self.models = tuple(self.systems)
        self.voices = tuple(self.systems.voices)
        self.device_name = "Fake CPU"
        self.device_note = None
        self._holds = []
        self.reset()

    # What a test controls.

    def reset(self):
        """Lets all work go on, and forgets the holds, the failures and the steps."""
        for hold in self._holds:
            hold.release()
        self.transcript = HEARD
        self._holds = []
        self._failures = []
        self._steps = []

    def hold(self, step, after=0, **details):
        hold = Hold(step, details, after)
        self._holds.append(hold)
        return hold

    def fail(self, step, error, **details):
        self._failures.append((step, details, error))

    def steps(self, step):
        """The details of each such step that has begun, in order."""
        return [details for name, details in self._steps if name == step]

    def _step(self, step, progress, state, **details):
        progress(state)
        self._steps.append((step, details))
        for hold in self._holds:
            if hold.step == step and hold.details.items() <= details.items():
                hold.keep_waiting(lambda: progress(replace(state, losses={})))
        for failing, wanted, error in self._failures:
            if failing == step and wanted.items() <= details.items():
                raise error

    # The methods of `Studio`.

    def pretrained(self):
        return pretrained_parts(self.systems.checkpoints, self.systems.values())

    def warm(self, models=None):
        pass

    def forget_voices(self):
        pass

    def speak(
        self,
        text,
        model=None,
        voice=None,
        style=None,
        seed=0,
        steps=None,
        iterations=None,
        prompt=None,
        progress=ignore,
        *,
        speed=1.0,
        predictor=None,
        lexicon=None,
    ):
        settings = (voice, style, seed, steps, iterations, prompt)
        pieces = self.stream(text, model, *settings, progress, speed=speed, predictor=predictor, lexicon=lexicon)
        return join_takes(list(pieces), getattr(text, "text", text))

    def stream(
        self,
        text,
        model=None,
        voice=None,
        style=None,
        seed=0,
        steps=None,
        iterations=None,
        prompt=None,
        progress=ignore,
        *,
        speed=1.0,
        predictor=None,
        lexicon=None,
    ):
        plan = text if hasattr(text, "phrases") else None
        if plan:
            text = plan.text
            model = model or PLANNER
            voice = voice or plan.voice
            predictor = plan.predictor
        asked = arguments.checked_settings(voice, style, seed, speed, steps, iterations, prompt, predictor)
        language = language_of(text)
        system, settings, notes = self._settle(model, asked, language)

        def sentences():
            system.require(language)
            if isinstance(system.source, OutsideSource):
                self._step("speak", progress, Progress(0, system.title), model=system.name, text=text, **vars(settings))
                yield _outside_take(system, text, settings, language, notes)
                return
            chunks = [phrase.chunk for phrase in plan.phrases] if plan else self._chunks(text, language, lexicon)
            for done, chunk in enumerate(chunks):
                state = Progress(done / len(chunks), f"{system.title}: sentence {done + 1} of {len(chunks)}")
                self._step("speak", progress, state, model=system.name, text=chunk.typed, **vars(settings))
                yield _take(system, chunk, settings, notes)

        return sentences()

    def _chunks(self, text, language, lexicon):
        return prepare(text, language, lexicon=self.lexicon | Lexicon.of(lexicon))

    def _settle(self, model, asked, language):
        """The system that speaks, its settings, and notes on what was set aside."""
        system = self.systems.named(model) if model else None
        asked = replace(asked, seed=asked.seed or None, speed=None if asked.speed == 1 else asked.speed)
        known = None
        if isinstance(asked.voice, str):
            asked = replace(asked, voice=self.systems.voice_named(asked.voice, system))
            known = self.systems.voices.get(asked.voice)
        system = system or self.systems.choose(asked, language)
        return system, *system.settle(asked, language, known)

    def compare(self, text, voice=None, style=None, seed=0, models=None, progress=ignore, *, speed=1.0, lexicon=None):
        lineup = self.systems.lineup(language_of(text), _listed(models) if models else None)

        def speak(model, report):
            return self.speak(text, model, voice, style, seed, progress=report, speed=speed, lexicon=lexicon)

        return comparison.compare([system.name for system in lineup], speak, progress)

    def prosody(self, text, voice=None, predictor=None, *, model=PLANNER, lexicon=None):
        from studio.models.gst_bert_tts.plan import Phrase, ProsodyPlan

        language = language_of(text)
        asked = arguments.checked_settings(voice, predictor=predictor)
        _, settings, _ = self._settle(model, asked, language)
        self._step("prosody", ignore, Progress(0, "Predicting"), text=text, **vars(settings))
        chance = np.random.default_rng(zlib.crc32(settings.predictor.encode()))
        phrases = []
        for chunk in self._chunks(text, language, lexicon):
            predicted = chance.normal(0, 0.3, (len(chunk.tokens), 3)).astype(np.float32)
            phrases.append(Phrase(chunk, predicted))
        return ProsodyPlan(text, voice or settings.voice, settings.predictor, tuple(phrases))

    def examine(self, clips, transcripts=None, names=None, progress=ignore):
        from studio.engine.cloning import ClipReport

        clips = _listed(clips)
        reports = []
        for index, clip in enumerate(clips):
            if isinstance(clip, ClipReport):
                reports.append(clip)
                continue
            name = names[index] if names else clip_name(clip, f"Clip {index + 1}")
            typed = _listed(transcripts)[index] if transcripts else None
            self._step("examine", progress, Progress(index / len(clips), f"Listening to {name}"), name=name)
            try:
                recording = open_clip(clip, name)
            except StudioError as error:
                reports.append(ClipReport(name, str(error)))
                continue
            measures = {"speech_seconds": recording.seconds, "snr_db": 30.0, "bandwidth_hz": recording.sample_rate / 2}
            cleaned = recording.at() / 2
            transcript = typed or self.transcript
            reports.append(ClipReport(name, None, transcript, recording=recording, cleaned=cleaned, **measures))
        return reports

    def adapt(
        self,
        clips,
        transcripts=None,
        steps=None,
        prior_preservation=True,
        name="My voice",
        seed=0,
        clean=True,
        progress=ignore,
    ):
        steps = TUNING_STEPS if steps is None else arguments.whole(steps, "Steps", 0, MAX_STEPS)
        name = arguments.short_text(name, "The name", MAX_NAME) or "My voice"
        reports = self.examine(clips, transcripts)
        problems = tuple(report.problem for report in reports if report.problem)
        usable = tuple(
            VoiceClip(from_pcm16(to_pcm16(report.recording.at())), report.transcript)
            for report in reports
            if not report.problem
        )
        voice = Voice(name, usable, steps, prior_preservation, clean, arguments.seed_of(seed), problems, WEIGHTS)
        if voice.seconds < MIN_SECONDS:
            raise StudioError(" ".join([*problems, f"Cloning needs {MIN_SECONDS} seconds of usable clips."]))
        for step in range(1, steps + 1):
            losses = {"diffusion": 1 / step, "prior preservation": 0.5 / step}
            state = Progress(step / steps, f"Fine-tuning, step {step} of {steps}", losses)
            self._step("tune", progress, state, name=name, prior_preservation=prior_preservation)
        return voice

    def is_fitted(self, voice):
        return voice.weights == WEIGHTS

    def refit(self, voice, progress=ignore):
        if self.is_fitted(voice):
            return voice
        self._step("refit", progress, Progress(0.5, f"Fitting {voice.name} again"), name=voice.name)
        return replace(voice, weights=WEIGHTS)

    def transcribe(self, clip):
        open_clip(clip)
        self._step("transcribe", ignore, Progress(0, "Transcribing"))
        return self.transcript

    def edit(self, clip, text, transcript=None, seed=0, progress=ignore):
        """The recording's words are taken to be of equal length, and a tone takes the place of those that change."""
        recording = open_clip(clip)
        rate = recording.sample_rate
        old = normalize(transcript or self.transcript).split()
        changes = find_replacements(old, normalize(text).split())
        self._step("edit", progress, Progress(0, "Making the changes"), text=text, transcript=transcript, seed=seed)
        audio = recording.audio.copy()
        spans = []
        for change in changes:
            start = change.first * len(audio) // len(old)
            end = change.last * len(audio) // len(old)
            audio[start:end] = tone((end - start) / SAMPLE_RATE, change.words, seed)
            spans.append((start / rate, end / rate))
        about = {"text": text, "seed": seed, "compute_seconds": 0.01, "inputs": ("text", "voice")}
        return Take(audio, rate, EDITOR, spans=tuple(spans), replaced=tuple(spans), **about)

    def resynthesize(self, clip, features="ssl", iterations=None, vocoder=DEFAULT_VOCODER, seed=0, progress=ignore):
        iterations = arguments.optional_whole(iterations, "Iterations", arguments.MAX_ITERATIONS)
        return self._iterates(clip, features, iterations or ITERATIONS, vocoder, seed, progress)[-1]

    def trace(self, clip, features="ssl", vocoder=DEFAULT_VOCODER, seed=0, progress=ignore):
        from studio.engine.resynthesis import Trace

        iterates = self._iterates(clip, features, ITERATIONS, vocoder, seed, progress)
        original = Take(open_clip(clip).at(), text=iterates[0].text)
        prior_db = np.linspace(-60, 0, 200).reshape(20, 10) if vocoder == DEFAULT_VOCODER else None
        errors = tuple(12 / (1 + number) for number in range(len(iterates)))
        return Trace(original, prior_db, iterates, errors)

    def _iterates(self, clip, features, iterations, vocoder, seed, progress):
        """The start, and then the recording with less and less of a tone over it."""
        weights = vocoder_checkpoint(vocoder, features)
        audio = open_clip(clip).at()
        self._step("resynthesize", progress, Progress(0.5, "Iterating"), vocoder=vocoder, features=features)
        error = tone(len(audio) / SAMPLE_RATE, weights, seed)
        about = {"model": vocoder, "text": getattr(clip, "text", ""), "seed": seed, "weights": weights}
        return tuple(Take(0.8 * audio + error / 2**number, **about) for number in range(iterations + 1))


def _listed(value):
    return list(value) if isinstance(value, list | tuple) else [value]


def _voice_name(voice):
    return getattr(voice, "name", voice) or ""


def _take(system, chunk, settings, notes):
    """One sentence, in which every word is as long as the next unless it is stretched."""
    speed = settings.speed or 1.0
    voice = _voice_name(settings.voice)
    request = (system.name, replace(settings, voice=getattr(settings.voice, "identity", voice)))
    pieces = [np.zeros(round(chunk.lead / speed * SAMPLE_RATE), np.float32)]
    words = []
    typed = []
    end = chunk.lead / speed
    for word in chunk.words:
        start = end
        end = start + WORD_SECONDS * word.stretch / speed
        pieces.append(tone(end - start, request, word))
        words.append(TimedWord(word.text, start, end))
        shown = word.typed.rstrip()
        ends_sentence = word is chunk.words[-1] and chunk.phonemes.endswith((".", "?", "!"))
        typed.append(TypedWord(shown, start, end, word.typed[len(shown) :], ends_sentence))
    pieces.append(np.zeros(round(chunk.pause / speed * SAMPLE_RATE), np.float32))
    return Take(
        np.concatenate(pieces),
        model=system.name,
        text=chunk.typed,
        voice=voice,
        seed=settings.seed or 0,
        compute_seconds=0.01,
        inputs=("text", *(name for name in ("voice", "style", "speed") if name in settings.given)),
        notes=(*notes, *chunk.notes),
        style=_understood(settings.style) if settings.style else {},
        weights=system.weights(chunk.language),
        language=chunk.language,
        predictor=settings.predictor or "",
        spoken=join_words(word.text for word in chunk.words),
        words=tuple(words),
        typed=joined_up(typed),
    )


def _understood(text):
    """Of a description, only "man", "woman" and a few plain words are understood. Values set by hand always are."""
    style = parse_style(text)
    description = style.description.lower()
    amounts = dict(meaning for word, meaning in _STYLE_WORDS.items() if word in description) | dict(style.values)
    gender = style.gender
    if not gender and "man" in description:
        gender = "female" if "woman" in description else "male"
    understood = {"gender": Understood(gender, 1.0)}
    for axis in AXES:
        value = grade(axis, amounts[axis]) if axis in amounts else None
        understood[axis] = Understood(value, 1.0, amounts.get(axis, 0.0))
    return understood


def _outside_take(system, text, settings, language, notes):
    """An outside system is really called, once, with the whole text."""
    offered = vars(settings) | {"seed": settings.seed or 0, "speed": settings.speed or 1.0}
    inputs = {name: value for name, value in offered.items() if name in system.source.takes}
    try:
        system.source.load()
        audio, rate = checked_sound(system.source.speak(text, **inputs))
    except StudioError as error:
        raise SystemFailed(f"{system.title} failed. {error}") from error
    return Take(
        audio,
        rate,
        model=system.name,
        text=text,
        voice=_voice_name(inputs.get("voice")),
        compute_seconds=0.01,
        inputs=("text", *(name for name in ("voice", "style") if inputs.get(name))),
        notes=tuple(notes),
        weights=system.weights(language),
        language=language,
    )
