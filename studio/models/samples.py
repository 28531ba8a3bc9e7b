"""A cloned voice's clips as the models learn from them: cleaned, cut at pauses and aligned."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from studio.audio import SAMPLE_RATE, Samples
from studio.audio.level import gain_to_speech_level
from studio.audio.quality import bandwidth_hz
from studio.audio.spectral import BINS, SILENT_MEL, bins_to_bands, mel_of
from studio.models.aligner import Aligner
from studio.models.cleaner import Cleaned, Cleaner
from studio.models.parts import Parts
from studio.models.utterances import Utterance, cut_utterances
from studio.nn.prosody import measure_habits, to_pitch
from studio.voice import Voice

_REFERENCE_FRAMES = 6000  # a voice is no better known after a minute


@dataclass(frozen=True, eq=False)
class Sample:
    utterance: Utterance
    mel: Tensor  # (frames, MELS)
    removed: Tensor  # (frames, MELS): what cleaning took away
    recorded: Tensor  # (MELS,): 1 within the recording's bandwidth, 0 above it

    @property
    def pitch(self) -> Tensor:
        return to_pitch(torch.tensor(self.utterance.log_f0))


def aligner_of(parts: Parts) -> Aligner:
    return parts.network(Aligner, "aligner", exact=True)


def clean(parts: Parts, audio: Samples) -> Cleaned:
    with torch.autocast("cpu", enabled=False):
        return parts.network(Cleaner, "cleaner", exact=True).clean(audio * np.float32(gain_to_speech_level(audio)))


def _samples(parts: Parts, voice: Voice) -> list[Sample]:
    samples = []
    for clip in voice.clips:
        if voice.clean:
            cleaned = clean(parts, clip.audio)
        else:
            mel = mel_of(clip.audio)[0]
            cleaned = Cleaned(clip.audio, mel, torch.zeros_like(mel))
        within = (torch.linspace(0, SAMPLE_RATE / 2, BINS) <= bandwidth_hz(clip.audio, SAMPLE_RATE)).float()
        recorded = (within @ bins_to_bands(within.device) > 0.9).float()
        for utterance in cut_utterances(aligner_of(parts), cleaned.audio, clip.text):
            at = slice(utterance.start, utterance.start + len(utterance.voiced))
            rest = (0, 0, 0, max(0, at.stop - len(cleaned.mel)))
            mel, removed = F.pad(cleaned.mel[at], rest, value=SILENT_MEL), F.pad(cleaned.removed[at], rest)
            samples.append(Sample(utterance, mel, removed, recorded))
    return samples


def samples_of(parts: Parts, voice: Voice) -> list[Sample]:
    with torch.autocast("cpu", enabled=False):
        return parts.recent.get(("samples", voice.clips_identity), lambda: _samples(parts, voice))


def reference_mel(samples: list[Sample]) -> Tensor:
    """(1, frames, MELS): the utterances joined (Stable-TTS Eq. 1), an even choice of them if they are many."""
    every = 1 + sum(len(sample.mel) for sample in samples) // _REFERENCE_FRAMES
    return torch.cat([sample.mel for sample in samples[::every]])[None]


def habits_of(samples: list[Sample]) -> Tensor:
    """(1, 2): the speaker's register and pace."""
    voiced = torch.tensor(np.concatenate([sample.utterance.voiced for sample in samples]))
    durations = torch.tensor([frames for sample in samples for frames in sample.utterance.durations])
    return measure_habits(torch.cat([sample.pitch for sample in samples])[None], voiced[None], durations[None])
