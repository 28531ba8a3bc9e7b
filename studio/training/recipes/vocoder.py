"""WaveTrainerFit on mels or SSL features, and plain WaveFit (Eq. 3, 4, 8 and 9)."""

from typing import Any, ClassVar

import torch
from torch import Tensor
from torch.nn import functional as F

from studio.audio import HOP
from studio.audio.signals import PEAK, pulse_train
from studio.audio.spectral import mel_spectrogram, power, stft, triangles
from studio.models.wave_trainer_fit.network import VocoderNetwork
from studio.models.wave_trainer_fit.ssl import WINDOW_FRAMES, SSLFeatures, window_gain
from studio.nn.checkpoint import Model
from studio.nn.prosody import to_log_f0
from studio.training.corpus import Pool
from studio.training.critic import Critic, CriticConfig, adversarial_losses
from studio.training.optimiser import Optimiser
from studio.training.recipe import Data, Losses, Recipe

LAMBDA_MATCHING = 10.0
LAMBDA_GUIDE = 0.1
_PRIOR_WEIGHT = 5.0  # of both, against the waveform's losses
_FRAMES, _EDGE = 80, 8  # frames that are made, and those at each end that lack context and are not scored


def matching_loss(posterior: Tensor, prior: Tensor) -> Tensor:
    """Eq. 4 for each bin, less its minimum. The arguments are log standard deviations."""
    log_ratio = 2 * (posterior - prior)
    return (log_ratio.exp() - log_ratio - 1).mean()


def guide_loss(posterior: Tensor, target_power: Tensor) -> Tensor:
    """Eq. 9: the energies agree (as logs, so that quiet clips count), and the target is likely under Sigma (Eq. 5)."""
    energies = [(x.sum((1, 2)) + 1e-4).log() for x in ((2 * posterior).exp(), target_power)]
    log_ratio = ((target_power + 1e-9).log() - 2 * posterior).clamp(max=6)
    return (energies[0] - energies[1]).abs().mean() + LAMBDA_GUIDE * (log_ratio.exp() - log_ratio - 1).mean()


def spectral_loss(made: Tensor, target: Tensor) -> Tensor:
    """The multi-resolution STFT loss of (iterates, batch, samples) against (batch, samples)."""
    terms = []
    for n_fft in (256, 512, 1024, 2048):
        bands = triangles(n_fft, n_fft // 8, made.device)
        a, b = ((power(stft(audio, n_fft)) + 1e-10).sqrt() for audio in (made, target))
        terms.append(
            ((a @ bands + 1e-4).log() - (b @ bands + 1e-4).log()).abs().mean() + (a - b).abs().mean() / b.mean() / 2
        )
    return torch.stack(terms).mean()


class MelRecipe(Recipe):
    Network = VocoderNetwork
    rate = 4e-4
    gpu_batch = 32
    compiles = False

    def __init__(self, model: VocoderNetwork, data: Data, batch: int) -> None:
        super().__init__(model, data, batch)
        self.critic = Critic(CriticConfig()).to(self.device)
        self.pool = data.corpus.pool(data.corpus.frames >= _FRAMES, built_in=0.35, synthetic=0.15, recorded=0.5)

    def optimisers(self, rate: float) -> list[Optimiser]:
        assert self.critic
        return [Optimiser(self.model, rate, 0.85, clip=20, decay=0.02), Optimiser(self.critic, 5e-4, 0.8, clip=20)]

    def draw(self, held_out: bool) -> tuple[Tensor, Tensor, Tensor]:
        """Frames of the corpus, the gain that they are heard with, and their features."""
        corpus = self.data.corpus
        at = corpus.looped(self.pool.draw(self.batch, held_out), _FRAMES)
        gain = (torch.rand(self.batch, 1, device=self.device) * 2.2 - 1.3).exp()
        return at, gain, mel_spectrogram(corpus.samples(at) * gain)

    def losses(self, bucket: int, held_out: bool) -> Losses:
        corpus = self.data.corpus
        model = self.model
        at, gain, features = self.draw(held_out)
        audio = corpus.samples(at) * gain
        with self.autocast():
            encoded = model.encode(features)
        wanted = (-((model.pitch_grid - to_log_f0(corpus.pitch[at])[..., None]) / 0.018).square() / 2).softmax(-1)
        missed = -(wanted * encoded.pitch_logits.log_softmax(-1)).sum(-1)
        losses = {"pitch": 5 * (missed * (0.1 + 0.9 * corpus.voiced[at])).mean()}
        if model.config.ssl:
            losses["mel"] = 60 * F.l1_loss(encoded.mel, mel_spectrogram(audio))

        # Reading features is cheap and making sound is not, so only the middle of some rows goes on.
        rows = slice(self.batch)
        first = (at.shape[1] - _FRAMES) // 2
        encoded = encoded.part(rows, slice(first, first + _FRAMES))
        gain = gain[rows]
        audio = audio[rows, first * HOP : (first + _FRAMES) * HOP]
        posterior = None
        if model.config.trainable_prior:
            target_power = power(stft(audio))
            with self.autocast():
                posterior = model.posterior(encoded, target_power)
            losses["matching"] = _PRIOR_WEIGHT * LAMBDA_MATCHING * matching_loss(posterior, encoded.log_std)
            losses["guide"] = _PRIOR_WEIGHT * guide_loss(posterior, target_power)
        pulses = pulse_train(model.log_f0(encoded), torch.rand_like(gain))
        with self.autocast():
            _, *iterates = model.iterate(encoded, pulses, torch.randn_like(audio), model.config.iterations, posterior)
        made = torch.stack(iterates)
        if not model.config.trainable_prior:
            made = made * audio.abs().amax(1, keepdim=True) / PEAK
        scored = slice(_EDGE * HOP, -_EDGE * HOP)
        return losses | self._waveform_losses((made / gain)[..., scored], (audio / gain)[:, scored])

    def _waveform_losses(self, made: Tensor, target: Tensor) -> Losses:
        """The critic hears one iterate of each row: every iterate in each batch, and the last most often."""
        assert self.critic
        row = torch.arange(len(target), device=self.device)
        heard = made[(row % (2 * len(made))).clamp(max=len(made) - 1), row]
        with self.autocast():
            judged = adversarial_losses(self.critic, target, heard)
        return {"spectral": 20 * spectral_loss(made, target), **judged}


class SSLRecipe(MelRecipe):
    settings: ClassVar[dict[str, Any]] = {"ssl": "facebook/wav2vec2-base-960h", "layer": 2, "iterations": 3}
    rate = 1e-3
    gpu_batch = 20
    int8 = True
    _READ_FRAMES = 160
    _READ_ROWS = 6
    _WINDOWS_A_ROW = 160

    @classmethod
    def build(cls, settings: dict[str, Any]) -> Model:
        chosen = cls.settings | settings
        return super().build(settings | {"feature_size": SSLFeatures(chosen["ssl"], chosen["layer"]).size})

    def __init__(self, model: VocoderNetwork, data: Data, batch: int) -> None:
        """Works out the features of a fixed set of windows, once."""
        super().__init__(model, data, batch)
        corpus = data.corpus
        reader = SSLFeatures(model.config.ssl, model.config.layer).to(self.device)
        pool = corpus.pool(corpus.frames > 0, built_in=0.12, synthetic=0.13, recorded=0.75)
        counts = [min(batch * self._WINDOWS_A_ROW, len(corpus.rows)), batch]
        first = corpus.start[torch.cat([pool.draw(counts[0], False), pool.draw(counts[1], True)]), None]
        self.windows = (first + torch.arange(WINDOW_FRAMES, device=self.device)) % len(corpus.voiced)
        self.pool = Pool(*torch.arange(len(first), device=self.device).split(counts))
        gains = []
        features = []
        for windows in self.windows.split(batch):
            audio = corpus.samples(windows)
            gains.append(window_gain(audio))
            with self.autocast():
                features.append(reader(audio).half())
        self.gains = torch.cat(gains)
        self.features = torch.cat(features)

    def draw(self, held_out: bool) -> tuple[Tensor, Tensor, Tensor]:
        windows = self.pool.draw(self._READ_ROWS * self.batch, held_out)[:, None]
        first = torch.randint_like(windows, (WINDOW_FRAMES - self._READ_FRAMES) // 2 + 1)
        frames = 2 * first + torch.arange(self._READ_FRAMES, device=self.device)
        return (
            self.windows[windows, frames],
            self.gains[windows[:, 0]],
            self.features[windows, frames[:, ::2] // 2].float(),
        )


class WaveFitRecipe(SSLRecipe):
    settings: ClassVar[dict[str, Any]] = SSLRecipe.settings | {"trainable_prior": False}
