"""WaveTrainerFit on mels or SSL features, and plain WaveFit."""

from typing import Any, ClassVar, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from studio.audio import HOP
from studio.audio.signals import pulse_train
from studio.audio.spectral import mel_spectrogram, power, stft
from studio.models.wave_trainer_fit.gains import PEAK
from studio.models.wave_trainer_fit.losses import LAMBDA_MATCHING, guide_loss, matching_loss, spectral_loss
from studio.models.wave_trainer_fit.network import VocoderNetwork
from studio.models.wave_trainer_fit.ssl import WINDOW_FRAMES, SSLFeatures, window_gain
from studio.nn.checkpoint import Model
from studio.nn.prosody import to_log_f0
from studio.training.corpus import Pool
from studio.training.critic import Critic, CriticConfig, adversarial_losses
from studio.training.optimiser import Optimiser
from studio.training.recipe import Data, Losses, Recipe
from studio.training.whispers import with_whispers

_PRIOR_WEIGHT = 5.0  # of the matching and guide losses, against the waveform's
_FRAMES = 80  # that are made into sound
_EDGE = 8  # frames at each end, which lack context and are not scored
_PITCH_SPREAD = 0.018  # log f0: the deviation of the soft target around the true pitch


class VocoderBatch(NamedTuple):
    at: Tensor  # (batch, frames) of the corpus
    gain: Tensor  # (batch, 1), with which they are heard
    audio: Tensor
    features: Tensor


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
        return [
            Optimiser(self.model, rate, momentum=0.85, clip=20, decay=0.02),
            Optimiser(self.critic, 5e-4, momentum=0.8, clip=20),
        ]

    def draw(self, held_out: bool) -> VocoderBatch:
        corpus = self.data.corpus
        at = corpus.looped(self.pool.draw(self.batch, held_out), _FRAMES)
        gain = (torch.rand(self.batch, 1, device=self.device) * 2.2 - 1.3).exp()
        audio = with_whispers(corpus, at)
        return VocoderBatch(at, gain, audio * gain, mel_spectrogram(audio * gain))

    def losses(self, bucket: int, held_out: bool) -> Losses:
        """WaveTrainerFit's Eq. 8, with a loss on the pitch and, for SSL features, one on the mel."""
        model = self.model
        at, gain, audio, features = self.draw(held_out)
        with self.autocast():
            encoded = model.encode(features)
        losses = {"pitch": 5 * self._pitch_loss(encoded.pitch_logits, at)}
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

    def _pitch_loss(self, logits: Tensor, at: Tensor) -> Tensor:
        """Cross-entropy with a narrow Gaussian on the grid of pitches. An unvoiced frame counts a tenth."""
        corpus = self.data.corpus
        deviations = (self.model.pitch_grid - to_log_f0(corpus.pitch[at])[..., None]) / _PITCH_SPREAD
        target = (-deviations.square() / 2).softmax(-1)
        cross_entropy = -(target * logits.log_softmax(-1)).sum(-1)
        return (cross_entropy * (0.1 + 0.9 * corpus.voiced[at])).mean()

    def _waveform_losses(self, iterates: Tensor, target: Tensor) -> Losses:
        """The critic gets one iterate of each row: every iterate in each batch, and the last most often."""
        assert self.critic
        row = torch.arange(len(target), device=self.device)
        iteration = (row % (2 * len(iterates))).clamp(max=len(iterates) - 1)
        with self.autocast():
            adversarial = adversarial_losses(self.critic, target, iterates[iteration, row])
        return {"spectral": 20 * spectral_loss(iterates, target), **adversarial}


class SSLRecipe(MelRecipe):
    settings: ClassVar[dict[str, Any]] = {"ssl": "facebook/wav2vec2-base-960h", "layer": 2, "iterations": 3}
    rate = 1e-3
    gpu_batch = 20
    int8 = True
    _READ_FRAMES = 160  # that the encoder reads
    _READ_ROWS = 6  # that the encoder reads, for each one that is made into sound
    _WINDOWS_PER_ROW = 160  # whose features are kept, for each row of the batch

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
        training = pool.draw(min(batch * self._WINDOWS_PER_ROW, len(corpus.rows)), held_out=False)
        held_out = pool.draw(batch, held_out=True)
        first = corpus.start[torch.cat([training, held_out]), None]
        self.windows = (first + torch.arange(WINDOW_FRAMES, device=self.device)) % len(corpus.voiced)
        self.pool = Pool.consecutive(len(training), len(held_out), self.device)
        gains = []
        features = []
        for windows in self.windows.split(batch):
            audio = corpus.samples(windows)
            gains.append(window_gain(audio))
            with self.autocast():
                features.append(reader(audio).half())
        self.gains = torch.cat(gains)
        self.features = torch.cat(features)

    def draw(self, held_out: bool) -> VocoderBatch:
        windows = self.pool.draw(self._READ_ROWS * self.batch, held_out)[:, None]
        first = torch.randint_like(windows, (WINDOW_FRAMES - self._READ_FRAMES) // 2 + 1)
        frames = 2 * first + torch.arange(self._READ_FRAMES, device=self.device)
        features = self.features[windows, frames[:, ::2] // 2]  # there is one for every two frames
        at = self.windows[windows, frames]
        gain = self.gains[windows[:, 0]]
        return VocoderBatch(at, gain, self.data.corpus.samples(at) * gain, features.float())


class WaveFitRecipe(SSLRecipe):
    settings: ClassVar[dict[str, Any]] = SSLRecipe.settings | {"trainable_prior": False}
