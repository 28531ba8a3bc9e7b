"""A stand-in for `Studio` that loads no model, for tests whose subject is not the engine.

The registry, the request, the text layer and the way to outside systems are the real ones, so takes have true words and
notes. Only `prosody`, `examine`, `adapt` and `trace` import torch, for the types that they return.

Each piece of work is a step that a test can read, hold or fail: "speak" (a sentence), "prosody", "examine" (a clip),
"tune" (one of fine-tuning), "refit", "transcribe", "edit" and "resynthesize".
"""

import zlib
from dataclasses import replace

import numpy as np

from studio.audio import SAMPLE_RATE
from studio.audio.clips import clip_name, open_clip
from studio.audio.take import Take, join_takes
from studio.audio.voice import MAX_NAME, MAX_STEPS, Voice
from studio.core.errors import StudioError
from studio.core.progress import Progress, ignore
from studio.engine import comparison, outside
from studio.engine.corrections import find_replacements
from studio.systems import OutsideSource, arguments, load_registry
from studio.systems.checkpoints import pretrained_parts
from studio.systems.declarations import EDITOR, PLANNER
from studio.systems.request import Request
from studio.systems.vocoders import DEFAULT_VOCODER, vocoder_checkpoint
from studio.text import Lexicon, language_of, normalize
from tests.fake_steps import StepControl
from tests.fake_takes import take_of, tone, utterances_in

HEARD = "We painted the kitchen door green."  # what every recording says, until a test sets `transcript`
WEIGHTS = "fake"  # of a cloned voice that needs no refitting
TUNING_STEPS = 4
ITERATIONS = 2


class FakeStudio(StepControl):
    def __init__(self, device="auto", checkpoints=None, systems=None, lexicon=None):
        self.systems = load_registry(systems, checkpoints)
        self.lexicon = Lexicon.of(lexicon)
        self.models = tuple(self.systems)
        self.voices = tuple(self.systems.voices)
        self.device_name = "Fake CPU"
        self.device_note = None
        super().__init__()

    def reset(self):
        super().reset()
        self.transcript = HEARD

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
        cast=None,
        prior_preservation=None,
        prosody_model=None,
        stop_step=None,
        ssl_vocoder=None,
    ):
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
        cast=None,
        prior_preservation=None,
        prosody_model=None,
        stop_step=None,
        ssl_vocoder=None,
    ):
        plan = text if hasattr(text, "phrases") else None
        if plan:
            text = plan.text
            model = model or PLANNER
            voice = voice or plan.voice
            predictor = plan.predictor
        switches = (prior_preservation, prosody_model, stop_step, ssl_vocoder)
        asked = arguments.checked_settings(voice, style, seed, speed, steps, iterations, prompt, predictor, *switches)
        request = self._request(text, model, asked, lexicon, cast)
        system = request.system

        def begin(state, text):
            self._step("speak", progress, state, model=system.name, text=text, **vars(request.settings))

        def sentences():
            system.require(request.language)
            if isinstance(system.source, OutsideSource):
                begin(Progress(0, system.title), text)
                yield from outside.stream(system.source, request, progress)
                return
            chunks = [phrase.chunk for phrase in plan.phrases] if plan else request.chunks()
            for done, chunk in enumerate(chunks):
                begin(request.progress(done, len(chunks)), chunk.typed)
                yield take_of(request.in_role(chunk.role), chunk)

        return sentences()

    def _request(self, text, model, asked, lexicon, cast=None):
        return Request.make(self.systems, text, model, asked, self.lexicon | Lexicon.of(lexicon), cast)

    def compare(
        self, text, voice=None, style=None, seed=0, models=None, progress=ignore, *, speed=1.0, lexicon=None, cast=None
    ):
        lineup = self.systems.lineup(language_of(text, cast or ()), _listed(models) if models else None)

        def speak(model, report):
            return self.speak(text, model, voice, style, seed, progress=report, speed=speed, lexicon=lexicon, cast=cast)

        return comparison.compare([system.name for system in lineup], speak, progress)

    def prosody(self, text, voice=None, predictor=None, *, model=PLANNER, lexicon=None):
        from studio.models.gst_bert_tts.plan import Phrase, ProsodyPlan

        request = self._request(text, model, arguments.checked_settings(voice, predictor=predictor), lexicon)
        settings = request.settings
        self._step("prosody", ignore, Progress(0, "Predicting"), text=text, **vars(settings))
        chance = np.random.default_rng(zlib.crc32(settings.predictor.encode()))
        phrases = []
        for chunk in request.chunks():
            predicted = chance.normal(0, 0.3, (len(chunk.tokens), 3)).astype(np.float32)
            phrases.append(Phrase(chunk, predicted))
        return ProsodyPlan(text, voice or settings.voice, settings.predictor, tuple(phrases))

    def examine(self, clips, transcripts=None, names=None, progress=ignore):
        from studio.engine.cloning import ClipReport, with_speakers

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
            report = ClipReport(name, None, transcript, recording=recording, cleaned=cleaned, **measures)
            reports.append(replace(report, utterances=utterances_in(recording, transcript)))
        return with_speakers(reports)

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
        *,
        keep="main",
    ):
        from studio.engine.keeping import kept_clips

        steps = TUNING_STEPS if steps is None else arguments.whole(steps, "Steps", 0, MAX_STEPS)
        name = arguments.short_text(name, "The name", MAX_NAME) or "My voice"
        reports = self.examine(clips, transcripts)
        usable, notes = kept_clips(reports, keep)
        voice = Voice(name, usable, steps, prior_preservation, clean, arguments.seed_of(seed), notes, WEIGHTS)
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
