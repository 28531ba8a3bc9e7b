"""What one request changes beside the style vector: its emotions, and a softness that the weights lack."""

from collections.abc import Mapping
from contextlib import nullcontext

import torch
from torch import Tensor

from studio.audio.spectral import MEL_PER_DB, band_hz
from studio.audio.take import Understood
from studio.models.cloning.adapter import merged
from studio.models.pl_tts.acting import Acting, time_mean
from studio.nn.acoustic import Decoded, Renderer
from studio.runtime.onnx.sessions import fast_path
from studio.systems.style import LAX_DB, TILT_HZ

_PROSODY_AXES = ("speed", "pitch", "volume")  # in the order of prosody's channels


class Performance(Renderer):
    """A voice's own renderer, with an emotion's adapters, and a tilt on the mean mel that the denoiser is given.

    `softening` is in units of effort. `acting` is None if no emotion is asked for.
    """

    def __init__(
        self, plain: Renderer, asked: Mapping[str, Understood], acting: Acting | None, softening: float
    ) -> None:
        torch.nn.Module.__init__(self)  # it shares the voice's layers, and builds none
        self.denoiser = plain.denoiser
        self.acting = acting
        device = plain.decoder.patterns.device
        emotions = acting.config.emotions if acting else ()
        amounts = [asked[name].amount if name in asked else 0.0 for name in emotions]
        self.amounts = torch.tensor([amounts], device=device)
        self.decoder = merged(plain.decoder, acting.adapters_for(self.amounts)) if acting else plain.decoder
        self.stated = torch.tensor([asked[axis].value is not None for axis in _PROSODY_AXES], device=device)
        octaves = (band_hz().clamp(*TILT_HZ) / TILT_HZ[0]).log2()
        self.tilt = (-softening * LAX_DB * MEL_PER_DB * octaves).to(device)

    @torch.autocast("cpu", enabled=False)
    def prosody(self, plain: Tensor, mask: Tensor) -> Tensor:
        """A pitch or a speed that the style states takes the place of the emotion's own. Its melody is kept."""
        if not self.acting:
            return plain
        change = self.acting.prosody(plain, mask, self.amounts)
        return plain + change - self.stated * time_mean(change, mask)

    def decode(self, text: Tensor, prosody: Tensor, durations: Tensor, pitch_shift: Tensor, style: Tensor) -> Decoded:
        # An emotion's decoder lasts for one request, in which ONNX Runtime would not win back its start.
        with fast_path(False) if self.acting else nullcontext():
            decoded = super().decode(text, prosody, durations, pitch_shift, style)
        return decoded._replace(mean=decoded.mean + self.tilt)
