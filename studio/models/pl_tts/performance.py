"""The emotions of one request, put into its prosody and its mel."""

from collections.abc import Mapping

import torch
from torch import Tensor

from studio.audio.take import Understood
from studio.models.pl_tts.acting import Acting, time_mean
from studio.nn.acoustic import Renderer

_PROSODY_AXES = ("speed", "pitch", "volume")  # in the order of prosody's channels


class Performance(Renderer):
    """A voice's own renderer, whose mean mel is changed before the denoiser gives it texture."""

    def __init__(self, plain: Renderer, acting: Acting, asked: Mapping[str, Understood]) -> None:
        torch.nn.Module.__init__(self)  # it shares the voice's layers, and builds none
        self.decoder = plain.decoder
        self.denoiser = plain.denoiser
        self.changes = acting.emotions
        device = acting.echo.device
        amounts = [asked[name].amount if name in asked else 0.0 for name in acting.config.emotions]
        self.amounts = torch.tensor([amounts], device=device)
        self.stated = torch.tensor([asked[axis].value is not None for axis in _PROSODY_AXES], device=device)

    @torch.autocast("cpu", enabled=False)
    def prosody(self, plain: Tensor, mask: Tensor) -> Tensor:
        """A pitch or a speed that the style states takes the place of the emotion's own. Its melody is kept."""
        change = self.changes.prosody(plain, mask, self.amounts)
        return plain + change - self.stated * time_mean(change, mask)

    def forward(
        self,
        text: Tensor,
        prosody: Tensor,
        durations: Tensor,
        pitch_shift: Tensor,
        style: Tensor,
        noise: Tensor,
        steps: int,
    ) -> Tensor:
        frames = torch.arange(noise.shape[1], device=noise.device)[None]
        hidden, pitch = self.decoder.spread(text, prosody, durations, frames, style)
        decoded = self.decoder.voice(hidden, pitch + pitch_shift, style)
        inside = (frames < durations.sum())[..., None]
        with torch.autocast("cpu", enabled=False):
            change = self.changes.spectrum(decoded.mean, decoded.pitch, inside, self.amounts)
        return self.refine(decoded._replace(mean=decoded.mean + change), style, noise, steps)
