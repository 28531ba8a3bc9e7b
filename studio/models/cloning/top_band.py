"""The top band of a clone's speech or an edit's, which the extender makes at the speaker's own level.

The shipped speaking models learned real voices from recordings at 16 kHz, and leave that band all but empty.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from studio.audio import HOP
from studio.audio.spectral import MEL_PER_DB, MELS, long_term_spectrum
from studio.audio.voice import Voice
from studio.models.extender import Extender
from studio.models.loader import ModelLoader
from studio.models.samples import Sample, reference_mel, samples_of
from studio.nn.timbre import HEARD_BANDS

BRIGHTNESS = "brightness"  # its name among a voice's tensors
_FURTHEST_DB = 15.0  # that a speaker's top band may lie from the extender's


@torch.no_grad()
@torch.autocast("cpu", enabled=False)
def measure_brightness(loader: ModelLoader, samples: list[Sample]) -> np.ndarray:
    """(MELS,): how far each band of the samples lies above what the extender would make of them."""
    mel = reference_mel(samples).to(loader.device)
    usual = loader.shipped(Extender)(mel, torch.tensor([[HEARD_BANDS]], device=loader.device))
    return (long_term_spectrum(mel) - long_term_spectrum(usual))[0].half().cpu().numpy()


def has_brightness(voice: Voice) -> bool:
    return BRIGHTNESS in voice.tensors and voice.tensors[BRIGHTNESS].shape == (MELS,)


def brightness_of(loader: ModelLoader, voice: Voice) -> np.ndarray:
    """A fitted voice holds it, so that its clips need not be cleaned and aligned before it speaks."""
    if has_brightness(voice):
        return voice.tensors[BRIGHTNESS]
    return loader.of_voice(voice, BRIGHTNESS, lambda: measure_brightness(loader, samples_of(loader, voice)))


@torch.no_grad()
@torch.autocast("cpu", enabled=False)
def with_top_band(loader: ModelLoader, audio: Tensor, brightness: np.ndarray, generator: torch.Generator) -> Tensor:
    """(1, samples) audio of a speaker of that brightness."""
    samples = audio.shape[1]
    padded = F.pad(audio.float(), (0, -samples % (2 * HOP))).to(loader.device)
    bands = torch.tensor([[HEARD_BANDS]], device=loader.device)
    furthest = _FURTHEST_DB * MEL_PER_DB
    offset = torch.tensor(brightness).float().clamp(-furthest, furthest).to(loader.device)
    return loader.shipped(Extender).extend(padded, bands, generator, offset)[:, :samples]
