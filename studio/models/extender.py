"""Bandwidth extension: gives a narrow recording the top band that its speaker would have had.

A model that learned from such a recording as it is would learn that a real voice has nothing there.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from studio.audio.spectral import (
    MEL_PER_DB,
    MELS,
    bands_to_bins,
    istft,
    log_amplitude,
    long_term_spectrum,
    power,
    power_to_mel,
    stft,
)
from studio.nn.blocks import ZeroLinear, conv_stack, fold, norm, unfold
from studio.nn.checkpoint import Model

FEWEST_BANDS = 42  # up to about 1.7 kHz
_CLIFF_DB = 20.0  # no voice falls by so much, for good, within _CLIFF_BANDS
_CLIFF_BANDS = 4
_EDGE_DB = 4.0  # a band that the cliff has lowered by more is not kept
_ROLL_OFF_BANDS = 2  # at the very top, which every resampler lowers
CUT_FRAMES = 2  # at each end of a clip, which hear the click of its cut
_ANCHOR_BANDS = 6  # under the cliff, from whose level the new bands are predicted


def recorded_bands(spectrum: Tensor) -> Tensor:
    """How many mel bands lie under the cliff of each (batch, MELS) long-term spectrum. With no cliff, all do."""
    highest_above = spectrum.flip(1).cummax(1).values.flip(1)[:, _CLIFF_BANDS:-_ROLL_OFF_BANDS]
    bands = torch.arange(1, highest_above.shape[1] + 1, device=spectrum.device)
    drop_db = (spectrum[:, : len(bands)] - highest_above) / MEL_PER_DB * (bands >= FEWEST_BANDS)
    steepest = drop_db.amax(1, keepdim=True)
    edge = torch.where(drop_db > steepest - _EDGE_DB, bands, 0).amax(1)
    return torch.where(steepest[:, 0] > _CLIFF_DB, edge, MELS)


def bands_of(mel: Tensor) -> int:
    """`recorded_bands` for one clip's (frames, MELS) mel."""
    return int(recorded_bands(long_term_spectrum(mel[None, CUT_FRAMES:-CUT_FRAMES])))


def is_recorded(bands: Tensor) -> Tensor:
    """From counts of recorded bands to a mask of them, in a new last dimension."""
    return torch.arange(MELS, device=bands.device) < bands[..., None]


@dataclass(frozen=True)
class ExtenderConfig:
    width: int = 128


class Extender(Model):
    kind = "extender"
    Config = ExtenderConfig

    def __init__(self, config: ExtenderConfig) -> None:
        super().__init__()
        self.config = config
        self.stem = nn.Linear(4 * MELS, config.width)
        self.blocks = conv_stack(config.width, 4, dilated=True)
        self.out = ZeroLinear(config.width, 2 * MELS)

    def forward(self, mel: Tensor, bands: Tensor) -> Tensor:
        """The full-band mel, from the lowest (batch, frames or 1) `bands` of an even number of frames."""
        recorded = is_recorded(bands).expand_as(mel)
        anchors = recorded & ~is_recorded(bands - _ANCHOR_BANDS)
        anchor = (mel * anchors).sum(-1, keepdim=True) / _ANCHOR_BANDS
        x = self.stem(fold(torch.cat([torch.where(recorded, mel, anchor), recorded.to(mel.dtype)], -1)))
        return torch.where(recorded, mel, anchor + unfold(self.out(norm(self.blocks(x))).float()))

    @torch.no_grad()
    def extend(
        self, audio: Tensor, bands: Tensor, generator: torch.Generator, brightness: Tensor | float = 0.0
    ) -> Tensor:
        """(batch, samples) audio of an even number of frames, with noise of the predicted level above `bands`.

        Speech is all but noise above 4 kHz, so this has a real recording's texture too. `brightness` is added to the
        predicted mel.
        """
        spectrum = stft(audio)
        to_bins = bands_to_bins(audio.device)
        mel = self(power_to_mel(power(spectrum)), bands) + brightness
        amplitude = (log_amplitude(mel) @ to_bins).exp()
        noise = stft(torch.randn(audio.shape, generator=generator).to(audio.device))
        missing = (~is_recorded(bands)).float() @ to_bins
        return audio + istft(missing.sqrt() * amplitude * noise - missing * spectrum)
