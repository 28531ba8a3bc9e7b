"""The top band of a clone's speech, which the extender makes at the speaker's own level.

The shipped speaking models learned real voices from recordings at 16 kHz, and leave that band all but empty.
"""

import torch
from torch import Tensor
from torch.nn import functional as F

from studio.audio import HOP
from studio.audio.spectral import MEL_PER_DB, long_term_spectrum
from studio.audio.voice import Voice
from studio.models.loader import ModelLoader
from studio.models.samples import extender_of, reference_mel, samples_of
from studio.nn.timbre import HEARD_BANDS

_FURTHEST_DB = 15.0  # that a speaker's top band may lie from the extender's


def _brightness(loader: ModelLoader, voice: Voice) -> Tensor:
    """(MELS,): how far each band of the clips lies above what the extender would make of them."""
    mel = reference_mel(samples_of(loader, voice)).to(loader.device)
    usual = extender_of(loader)(mel, torch.tensor([[HEARD_BANDS]], device=loader.device))
    furthest = _FURTHEST_DB * MEL_PER_DB
    return (long_term_spectrum(mel) - long_term_spectrum(usual))[0].clamp(-furthest, furthest)


@torch.no_grad()
@torch.autocast("cpu", enabled=False)
def with_top_band(loader: ModelLoader, voice: Voice, audio: Tensor, generator: torch.Generator) -> Tensor:
    """(1, samples) audio in that voice."""
    brightness = loader.recent.get(("brightness", voice.clips_identity), lambda: _brightness(loader, voice))
    samples = audio.shape[1]
    padded = F.pad(audio.float(), (0, -samples % (2 * HOP))).to(loader.device)
    bands = torch.tensor([[HEARD_BANDS]], device=loader.device)
    return extender_of(loader).extend(padded, bands, generator, brightness)[:, :samples]
