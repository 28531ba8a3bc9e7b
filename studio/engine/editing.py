"""Changing words inside a recording with E3-TTS. What is not changed stays sample for sample."""

import textwrap
from dataclasses import replace

import numpy as np
import torch

from studio.audio import FRAME_RATE, HOP, SAMPLE_RATE, Samples
from studio.audio.channels import Channels
from studio.audio.files import resample
from studio.audio.level import gain_to_speech_level, limit_peaks
from studio.audio.spectral import MELS
from studio.audio.take import Take, finite
from studio.audio.voice import VoiceClip
from studio.core.checkpoint import joint_digest
from studio.core.progress import OnProgress, Progress
from studio.engine.cloning import ClipReport
from studio.engine.corrections import Replacement, find_replacements
from studio.engine.splicing import Patch, spliced
from studio.models.cloning.top_band import measure_brightness, with_top_band
from studio.models.e3_tts.prompts import NO_SPEECH, Segment
from studio.models.e3_tts.system import E3TTS
from studio.models.loader import ModelLoader
from studio.models.samples import Sample, aligner_of, make_samples
from studio.models.utterances import AlignedWord, misfit, pause_scores, time_words
from studio.runtime.precision import reduced_precision
from studio.systems.declarations import EDITOR
from studio.text import normalize
from studio.text.symbols import MARKS

_CONTEXT_FRAMES = 220  # either side of a change
_CONTEXT_LETTERS = 45
_LONGEST_FILL = 60  # letters; a longer insertion is said in parts
_VOICE_FRAMES = 800  # either side: the voice is that of the speech around a change
_PLACE_SECONDS = 0.3  # either side: new words are placed among the channels as the sound around them is
_SLACK = 2  # frames of the neighbours that are made anew, since sounds run into each other
_STEPS = 16


def spoken_words(text: str) -> list[str]:
    return normalize(text).replace("-", " ").split()


def _frames(words: list[AlignedWord], change: Replacement, total: int) -> tuple[int, int]:
    """The frames that a change takes the place of. Pauses next to it are kept, but for one beside a deletion."""
    if change.first == change.last:
        start = words[change.first].start if change.first < len(words) else words[-1].end
        end = start
    else:
        start = words[change.first].start
        end = words[change.last - 1].end
    if change.words:
        return max(0, start - _SLACK), min(total, end + _SLACK)
    if change.first > 0 and change.last < len(words):
        before = words[change.first - 1].end
        after = words[change.last].start
        return (before, end) if start - before < after - end else (start, after)
    return start, end


def _context(audio: Samples, words: list[AlignedWord], edge: int, direction: int) -> Segment:
    """As many of `words`, which run away from frame `edge`, as fit."""
    taken: list[AlignedWord] = []
    far = edge
    for word in words:
        reach = word.end if direction > 0 else word.start
        if abs(reach - edge) > _CONTEXT_FRAMES or sum(len(w.text) + 1 for w in [*taken, word]) > _CONTEXT_LETTERS:
            break
        taken.append(word)
        far = reach if (reach - edge) * direction > 0 else edge
    if far == edge:
        return NO_SPEECH
    text = " ".join(word.text for word in taken[::direction])
    return Segment(text, audio[min(edge, far) * HOP : max(edge, far) * HOP])


class Editor:
    def __init__(self, loader: ModelLoader, report: ClipReport) -> None:
        assert report.recording and report.aligned is not None
        self.loader = loader
        self.recording = report.recording
        self.system: E3TTS = loader.model(EDITOR)
        self.offset = self.recording.audio.mean()
        self.full_scale = max(1.0, float(np.abs(self.recording.audio).max()))
        audio = self.recording.at() - self.offset
        self.gain = np.float32(gain_to_speech_level(audio))
        self.audio = audio * self.gain
        self.aligned = report.aligned
        self.words = time_words(aligner_of(loader), self.aligned, spoken_words(report.transcript))

    def already_says(self, change: Replacement) -> bool:
        """Whether the new words fit the sound better than the old, which means that the old were misheard."""
        first = max(0, change.first - 1)
        last = min(len(self.words), change.last + 1)
        heard = self.aligned[max(0, self.words[first].start - 4) * HOP : (self.words[last - 1].end + 4) * HOP]
        if len(heard) < 8 * HOP:
            return False
        old = [word.text for word in self.words[first:last]]
        new = [*old[: change.first - first], *change.words, *old[change.last - first :]]
        scores = pause_scores(aligner_of(self.loader), heard)
        before, after = (misfit(scores, " ".join(word.rstrip(MARKS) for word in words)) for words in (old, new))
        return after <= before < np.inf

    def _speech_around(self, start: int, end: int) -> list[Sample]:
        near = [word for word in self.words if word.end > start - _VOICE_FRAMES and word.start < end + _VOICE_FRAMES]
        near = near or self.words
        audio = self.audio[max(0, near[0].start - 10) * HOP : (near[-1].end + 10) * HOP]
        clip = VoiceClip(audio, " ".join(word.text for word in near))
        return make_samples(self.loader, [clip], cleaning=False)

    def _say(self, change: Replacement, start: int, end: int, generator: torch.Generator) -> Samples:
        """The new words at the recording's own level and rate."""
        before = _context(self.audio, self.words[: change.first][::-1], start, -1)
        after = _context(self.audio, self.words[change.last :], end, 1)
        texts = textwrap.wrap(" ".join(change.words), _LONGEST_FILL)
        pieces = []
        with reduced_precision(self.loader.device, exported=True):
            around = self._speech_around(start, end)
            voice = self.system.heard_voice(around)
            for index, text in enumerate(texts, 1):
                following = after if index == len(texts) else NO_SPEECH
                canvas, frames = self.system.fill(before, text, following, voice, generator, _STEPS)
                before = Segment(text, canvas[0, len(before.audio) :][: frames * HOP].cpu().numpy())
                pieces.append(before.audio)
        made = self._as_wide_as(around, np.concatenate(pieces), generator)
        said = resample(made / self.gain, SAMPLE_RATE, self.recording.sample_rate) + self.offset
        return limit_peaks(finite(said) / self.full_scale) * self.full_scale

    def _as_wide_as(self, around: list[Sample], made: Samples, generator: torch.Generator) -> Samples:
        """The new words get a top band if the speech around them has one."""
        if any(sample.bands < MELS for sample in around):
            return made
        brightness = measure_brightness(self.loader, around)
        return with_top_band(self.loader, torch.tensor(made)[None], brightness, generator)[0].cpu().numpy()

    def apply(self, changes: list[Replacement], generator: torch.Generator, progress: OnProgress) -> Take:
        mono = self.recording.audio
        rate = self.recording.sample_rate
        patches: list[Patch] = []
        for done, change in enumerate(changes):
            progress(Progress(done / len(changes), f"Making change {done + 1} of {len(changes)}"))
            frames = _frames(self.words, change, len(self.audio) // HOP)
            start, end = (max(patches[-1][1] if patches else 0, frame * rate // FRAME_RATE) for frame in frames)
            patches.append((start, end, self._say(change, *frames, generator) if change.words else None))
        audio, spans = spliced(mono, patches, rate)
        if channels := self.recording.channels:
            reach = round(_PLACE_SECONDS * rate)
            placed = [
                (start, end, None if new is None else channels.spread(new, slice(max(0, start - reach), end + reach)))
                for start, end, new in patches
            ]
            channels = Channels(spliced(channels.samples, placed, rate)[0], channels.encoding, audio.copy())
        replaced = tuple((start / rate, end / rate) for start, end, _ in patches)
        return Take(audio, rate, EDITOR, inputs=("text", "voice"), spans=spans, replaced=replaced, channels=channels)


def edit(
    loader: ModelLoader, report: ClipReport, words: list[str], trusted: bool, seed: int, progress: OnProgress
) -> Take:
    """Unless the report's transcript is `trusted`, a change that only mends a mishearing is not made."""
    editor = Editor(loader, report)
    found = find_replacements([word.text for word in editor.words], words)
    changes = [change for change in found if trusted or not editor.already_says(change)]
    notes = [] if changes else [f'Nothing was changed, since the recording was heard to say: "{report.transcript}"']
    if changes and len(changes) < len(found):
        notes.append("Where the text differs from the transcript but fits the sound better, the sound was kept.")
    take = editor.apply(changes, torch.Generator().manual_seed(seed), progress)
    return replace(take, seed=seed, notes=tuple(notes), weights=joint_digest([loader.checkpoint(take.model)]))
