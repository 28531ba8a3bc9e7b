"""What one request changes beside the style vector: its emotions, and a softness that the weights lack."""

from collections.abc import Mapping

import torch
from torch import Tensor

from studio.audio.spectral import MEL_PER_DB
from studio.audio.take import Understood
from studio.models.pl_tts.acting import Acting, band_hz, time_mean
from studio.nn.acoustic import Decoded, Renderer
from studio.systems.style import LAX_DB, TILT_HZ

_PROSODY_AXES = ("speed", "pitch", "volume")  # in the order of prosody's channels


class Performance(Renderer):
    """A voice's own renderer, whose mean mel is changed before the denoiser gives it texture.

    `softening` is in units of effort. `acting` is None if no emotion is asked for.
    """

    def __init__(
        self, plain: Renderer, asked: Mapping[str, Understood], acting: Acting | None, softening: float
    ) -> None:
        torch.nn.Module.__init__(self)  # it shares the voice's layers, and builds none
        self.decoder = plain.decoder
        self.denoiser = plain.denoiser
        self.acting = acting
        device = plain.decoder.patterns.device
        emotions = acting.config.emotions if acting else ()
        amounts = [asked[name].amount if name in asked else 0.0 for name in emotions]
        self.amounts = torch.tensor([amounts], device=device)
        self.stated = torch.tensor([asked[axis].value is not None for axis in _PROSODY_AXES], device=device)
        octaves = (band_hz().clamp(*TILT_HZ) / TILT_HZ[0]).log2()
        self.tilt = (-softening * LAX_DB * MEL_PER_DB * octaves).to(device)

    @torch.autocast("cpu", enabled=False)
    def prosody(self, plain: Tensor, mask: Tensor) -> Tensor:
        """A pitch or a speed that the style states takes the place of the emotion's own. Its melody is kept."""
        if not self.acting:
            return plain
        change = self.acting.emotions.prosody(plain, mask, self.amounts)
        return plain + change - self.stated * time_mean(change, mask)

    def decode(self, text: Tensor, prosody: Tensor, durations: Tensor, pitch_shift: Tensor, style: Tensor) -> Decoded:
        decoded = super().decode(text, prosody, durations, pitch_shift, style)
        mean = decoded.mean + self.tilt
        if self.acting:
            inside = (torch.arange(mean.shape[1], device=mean.device) < durations.sum())[None, :, None]
            with torch.autocast("cpu", enabled=False):
                mean = mean + self.acting.emotions.spectrum(decoded.mean, decoded.pitch, inside, self.amounts)
        return decoded._replace(mean=mean)
