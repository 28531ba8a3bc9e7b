"""A cloned voice's clips as the models learn from them: cleaned, cut at pauses and aligned."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from studio.audio import Samples
from studio.audio.level import gain_to_speech_level
from studio.audio.quality import pause_depth_db
from studio.audio.spectral import MELS, SILENT_MEL, long_term_spectrum, mel_of
from studio.audio.voice import Voice, VoiceClip
from studio.models.aligner import Aligner
from studio.models.cleaner import NOISY_DB, Cleaned, Cleaner
from studio.models.extender import Extender, bands_of, is_recorded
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
    bands: int  # how many of the mel's were recorded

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
    return long_term_spectrum(mel[loudness <= loudness.quantile(_QUIET_SHARE)])


@torch.autocast("cpu", enabled=False)
def make_samples(loader: ModelLoader, clips: Iterable[VoiceClip], cleaning: bool) -> list[Sample]:
    samples = []
    for clip in clips:
        cleaned = _cleaned_unless_harmed(loader, clip.audio) if cleaning else _as_recorded(clip.audio)
        recorded = cleaned.mel + cleaned.removed
        bands = bands_of(recorded)
        floor = _noise_floor(recorded)
        for utterance in cut_utterances(aligner_of(loader), cleaned.audio, clip.text):
            at = slice(utterance.start, utterance.start + len(utterance.voiced))
            rest = (0, 0, 0, max(0, at.stop - len(cleaned.mel)))
            mel = F.pad(cleaned.mel[at], rest, value=SILENT_MEL)
            samples.append(Sample(utterance, mel, floor, bands))
    return samples


@torch.autocast("cpu", enabled=False)
def full_band(loader: ModelLoader, sample: Sample) -> Sample:
    """The sample with the bands that its recording lacks filled in."""
    if sample.bands == MELS:
        return sample
    bands = torch.tensor([[sample.bands]])
    narrow = torch.tensor(sample.utterance.audio[None], device=loader.device)
    extended = loader.shipped(Extender).extend(narrow, bands.to(loader.device), torch.Generator().manual_seed(0))
    audio = extended[0].cpu().numpy()
    mel = torch.where(is_recorded(bands), sample.mel, mel_of(audio))[0]
    return replace(sample, utterance=replace(sample.utterance, audio=audio), mel=mel)


def samples_of(loader: ModelLoader, voice: Voice) -> list[Sample]:
    def make() -> list[Sample]:
        return [full_band(loader, sample) for sample in make_samples(loader, voice.clips, voice.clean)]

    return loader.of_voice(voice, "samples", make)


def even_choice(samples: list[Sample]) -> list[Sample]:
    """All of them or, if they are many, about a minute's worth from throughout."""
    every = 1 + sum(len(sample.mel) for sample in samples) // _REFERENCE_FRAMES
    return samples[::every]


def reference_mel(samples: list[Sample]) -> Tensor:
    """(1, frames, MELS): the utterances joined (Stable-TTS Eq. 1)."""
    return torch.cat([sample.mel for sample in even_choice(samples)])[None]


def statistics_of(samples: list[Sample]) -> Tensor:
    """(1, 2): the speaker's register and pace."""
    voiced = torch.tensor(np.concatenate([sample.utterance.voiced for sample in samples]))
    durations = torch.tensor([frames for sample in samples for frames in sample.utterance.durations])
    return measure_statistics(torch.cat([sample.pitch for sample in samples])[None], voiced[None], durations[None])
