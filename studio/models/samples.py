"""A cloned voice's clips as the models learn from them: cleaned, cut at pauses and aligned."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from studio.audio import Samples
from studio.audio.level import gain_to_speech_level
from studio.audio.quality import pause_depth_db
from studio.audio.spectral import MEL_SCALE, MELS, SILENT_MEL, mel_of
from studio.audio.voice import Voice, VoiceClip
from studio.models.aligner import Aligner
from studio.models.cleaner import NOISY_DB, Cleaned, Cleaner, recorded_bands
from studio.models.loader import ModelLoader
from studio.models.utterances import Utterance, cut_utterances
from studio.nn.prosody import measure_statistics, to_pitch

_QUIET_SHARE = 0.15  # of the frames, in which the noise is measured
_LEAST_KEPT = 0.25  # of a quiet recording's power, by the cleaner
_REFERENCE_FRAMES = 6000  # a voice is no better known after a minute


@dataclass(frozen=True, eq=False)
class Sample:
    utterance: Utterance
    mel: Tensor  # (frames, MELS)
    floor: Tensor  # (MELS,): the noise in the recording, before any cleaning
    recorded: Tensor  # (MELS,): 1 within the recording's bandwidth, 0 above it

    @property
    def pitch(self) -> Tensor:
        return to_pitch(torch.tensor(self.utterance.log_f0))


def aligner_of(loader: ModelLoader) -> Aligner:
    return loader.network(Aligner, "aligner", exact=True)


def clean(loader: ModelLoader, audio: Samples) -> Cleaned:
    with torch.autocast("cpu", enabled=False):
        return loader.network(Cleaner, "cleaner", exact=True).clean(audio * np.float32(gain_to_speech_level(audio)))


def _as_recorded(audio: Samples) -> Cleaned:
    mel = mel_of(audio)[0]
    return Cleaned(audio, mel, torch.zeros_like(mel))


def _cleaned_unless_harmed(loader: ModelLoader, audio: Samples) -> Cleaned:
    """The cleaner can take a shout or a whisper for noise. It has, if it removes most of a clip with silent pauses."""
    cleaned = clean(loader, audio)
    given = audio * gain_to_speech_level(audio)
    removed_most = np.mean(np.square(cleaned.audio)) < _LEAST_KEPT * np.mean(np.square(given))
    return _as_recorded(audio) if removed_most and pause_depth_db(audio) > NOISY_DB else cleaned


def _noise_floor(mel: Tensor) -> Tensor:
    """The mean power of the quietest frames, as a mel."""
    loudness = mel.mean(1)
    quiet = 2 * MEL_SCALE * mel[loudness <= loudness.quantile(_QUIET_SHARE)]
    return (quiet.logsumexp(0) - math.log(len(quiet))) / (2 * MEL_SCALE)


@torch.autocast("cpu", enabled=False)
def make_samples(loader: ModelLoader, clips: Iterable[VoiceClip], cleaning: bool) -> list[Sample]:
    samples = []
    for clip in clips:
        cleaned = _cleaned_unless_harmed(loader, clip.audio) if cleaning else _as_recorded(clip.audio)
        recorded = (torch.arange(MELS) < recorded_bands(clip.audio)).float()
        floor = _noise_floor(cleaned.mel + cleaned.removed)
        for utterance in cut_utterances(aligner_of(loader), cleaned.audio, clip.text):
            at = slice(utterance.start, utterance.start + len(utterance.voiced))
            rest = (0, 0, 0, max(0, at.stop - len(cleaned.mel)))
            mel = F.pad(cleaned.mel[at], rest, value=SILENT_MEL)
            samples.append(Sample(utterance, mel, floor, recorded))
    return samples


def samples_of(loader: ModelLoader, voice: Voice) -> list[Sample]:
    return loader.recent.get(("samples", voice.clips_identity), lambda: make_samples(loader, voice.clips, voice.clean))


def reference_mel(samples: list[Sample]) -> Tensor:
    """(1, frames, MELS): the utterances joined (Stable-TTS Eq. 1), an even choice of them if they are many."""
    every = 1 + sum(len(sample.mel) for sample in samples) // _REFERENCE_FRAMES
    return torch.cat([sample.mel for sample in samples[::every]])[None]


def statistics_of(samples: list[Sample]) -> Tensor:
    """(1, 2): the speaker's register and pace."""
    voiced = torch.tensor(np.concatenate([sample.utterance.voiced for sample in samples]))
    durations = torch.tensor([frames for sample in samples for frames in sample.utterance.durations])
    return measure_statistics(torch.cat([sample.pitch for sample in samples])[None], voiced[None], durations[None])
