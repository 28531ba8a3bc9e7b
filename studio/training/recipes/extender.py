"""The extender, which learns from full-band speech whose top bands are hidden."""

import torch

from studio.audio.spectral import MELS, long_term_spectrum
from studio.core.errors import StudioError
from studio.models.extender import FEWEST_BANDS, Extender, is_recorded
from studio.nn.blocks import masked_mean
from studio.training.recipe import Data, Losses, Recipe

_FRAMES = 192
_WIDE_BAND = (82, 88)  # bands, as a recording at 16 kHz has them
_TELEPHONE = (57, 66)


class ExtenderRecipe(Recipe):
    Network = Extender
    rate = 3e-3
    cpu_batch = 16
    compiles = False

    def __init__(self, model: Extender, data: Data, batch: int) -> None:
        super().__init__(model, data, batch)
        corpus = data.corpus
        is_full_band = corpus.bands == MELS
        if not is_full_band.any():
            raise StudioError("No recording of the corpus has a top band. Add speech recorded at 24 kHz or more.")
        self.pool = corpus.pool(is_full_band, built_in=0.08, synthetic=0.04, recorded=0.88)

    def _bands(self, fewest: int, most: int) -> torch.Tensor:
        return torch.randint(fewest, most, (self.batch, 1), device=self.device)

    def losses(self, bucket: int, held_out: bool) -> Losses:
        corpus = self.data.corpus
        mel = corpus.mel[corpus.looped(self.pool.draw(self.batch, held_out), _FRAMES)].float()
        usual = torch.where(self.chance(0.55, self.batch, 1), self._bands(*_WIDE_BAND), self._bands(*_TELEPHONE))
        bands = torch.where(self.chance(0.2, self.batch, 1), self._bands(FEWEST_BANDS, MELS), usual)
        with self.autocast():
            extended = self.model(mel, bands)
        hidden = ~is_recorded(bands)
        # The likeliest level of each frame adds up to too little power, so the sum has a loss of its own.
        missed_level = long_term_spectrum(extended) - long_term_spectrum(mel)
        return {
            "mel": 10 * masked_mean((extended - mel).abs(), hidden),
            "level": 5 * masked_mean(missed_level.abs(), hidden[:, 0]),
        }
