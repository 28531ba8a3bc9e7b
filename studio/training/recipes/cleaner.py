"""The cleaner, which learns to undo what `degrade` does."""

import torch
from torch import Tensor
from torch.nn import functional as F

from studio.audio.spectral import log_amplitude, long_term_spectrum, mel_spectrogram
from studio.models.cleaner import Cleaner
from studio.training.recipe import Data, Losses, Recipe
from studio.training.whispers import with_whispers

_FRAMES = 320
_ROWS_PER_SHOUT = 8


class CleanerRecipe(Recipe):
    Network = Cleaner
    rate = 2.5e-3
    gpu_batch = 64
    cpu_batch = 16
    compiles = False
    full_band = True

    def __init__(self, model: Cleaner, data: Data, batch: int) -> None:
        super().__init__(model, data, batch)
        corpus = data.corpus
        # A target with hiss of its own would teach the cleaner to leave hiss in, so only the quietest recordings serve.
        level = (2 * log_amplitude(corpus.mel[:, 10:80])).logsumexp(1).float()
        rows = torch.arange(len(corpus.rows), device=self.device)
        levels = level[corpus.looped(rows, 600)].sort(1).values
        noise_floor = levels[:, 24]  # the 4th percentile
        speech = levels[:, 540]  # the 90th
        depth = torch.where(corpus.synthetic, torch.nan, speech - noise_floor)
        usable = (corpus.frames > 150) & (corpus.synthetic | (depth >= depth.nanquantile(0.6)))
        self.pool = corpus.pool(usable, built_in=0.1, synthetic=0.35, recorded=0.55)
        # A shout is as high as a baby's cry or a bird, which are among the noises, and few corpora have many.
        at = corpus.looped(rows, _FRAMES)
        height = (corpus.pitch[at] * corpus.voiced[at]).mean(1)
        self.shouts = corpus.pool(height >= height.quantile(0.985), built_in=0.1, synthetic=0.1, recorded=0.8)

    def _other_microphone(self, audio: Tensor) -> Tensor:
        """A random smooth response and level, and for a third of the clips a band that ends at 8 kHz."""
        spectrum = torch.fft.rfft(audio)
        place = torch.linspace(0, 1, spectrum.shape[1], device=self.device)
        waves = torch.cos(torch.pi * torch.arange(6, device=self.device)[:, None] * place.sqrt())
        response = (0.25 * torch.randn(len(audio), 6, device=self.device) @ waves).exp()
        is_wide_band = self.chance(2 / 3, len(audio), 1)
        return torch.fft.irfft(spectrum * response * ((place < 2 / 3) | is_wide_band))

    def losses(self, bucket: int, held_out: bool) -> Losses:
        corpus = self.data.corpus
        shouts = self.shouts.draw(self.batch // _ROWS_PER_SHOUT, held_out)
        rows = torch.cat([self.pool.draw(self.batch - len(shouts), held_out), shouts])
        audio = with_whispers(corpus, corpus.looped(rows, _FRAMES))
        audio = self._other_microphone(audio)
        noisy = mel_spectrogram(self.data.degrade(audio, share=0.8))
        clean = mel_spectrogram(audio).minimum(noisy)  # a band that was lost is the extender's to fill
        with self.autocast():
            cleaned = self.model(noisy)
        # A weak band is loud in so few frames that the first loss would let it be wiped out.
        level = F.l1_loss(long_term_spectrum(cleaned), long_term_spectrum(clean))
        return {"mel": 10 * F.l1_loss(cleaned, clean), "level": 3 * level}
