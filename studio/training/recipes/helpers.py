"""The two small models that prepare recordings: the aligner and the cleaner."""

import torch
from torch import Tensor
from torch.nn import functional as F

from studio.audio import HOP
from studio.audio.spectral import MELS, SILENT_MEL, log_amplitude, mel_spectrogram
from studio.models.aligner import Aligner
from studio.models.cleaner import Cleaner
from studio.nn.blocks import masked_mean
from studio.nn.prosody import token_at
from studio.text.symbols import VOCABULARY
from studio.training.recipe import Data, Losses, Recipe

_FRAMES = 640


def occupancy(scores: Tensor, tokens: Tensor, steps: Tensor) -> Tensor:
    """(batch, steps, VOCABULARY): how likely each symbol is at each step, over all monotonic alignments.

    This is CTC with a blank too unlikely to be used, whose gradient is the scores' probabilities less the answer.
    """
    with torch.enable_grad():
        scores = F.pad(scores[..., 1:], (1, 0), value=-12.0).detach().requires_grad_()
        loss = F.ctc_loss(
            scores.transpose(0, 1), tokens, steps, (tokens > 0).sum(1), reduction="sum", zero_infinity=True
        )
        (gradient,) = torch.autograd.grad(loss, scores)
    return (scores.detach().exp() - gradient).clamp(min=0) * (gradient.abs().sum(-1, keepdim=True) > 0)


class AlignerRecipe(Recipe):
    """Kokoro's own durations label synthetic speech. Recordings are labelled by the aligner itself, from their text."""

    Network = Aligner
    rate = 2e-3
    compiles = captures = False  # CTC reads its lengths on the host

    def __init__(self, model: Aligner, data: Data, batch: int) -> None:
        super().__init__(model, data, batch)
        corpus = data.corpus
        self.pool = corpus.pool(corpus.fits & (corpus.frames <= _FRAMES), built_in=0.15, synthetic=0.15, recorded=0.7)
        counts = corpus.tokens.flatten().bincount(corpus.durations.flatten().float(), VOCABULARY)
        self.log_prior = (counts / counts.sum() + 1e-3).log()

    def losses(self, turn: int, held_out: bool) -> Losses:
        corpus, model = self.data.corpus, self.model
        model.log_prior.copy_(self.log_prior)
        rows = self.pool.draw(self.batch, held_out)
        (at, inside), tokens, training = corpus.whole(rows, _FRAMES), corpus.tokens[rows], model.training
        with self.autocast():
            evidence = model.eval().evidence(corpus.mel[at].float())
        model.train(training)
        read = tokens.gather(1, token_at(corpus.durations[rows], at[:, ::2] - corpus.start[rows, None]))
        found = occupancy(evidence, tokens, corpus.frames[rows] // 2)
        target = torch.where(corpus.synthetic[rows, None, None], F.one_hot(read, VOCABULARY), found)
        # It labels the clean clip and learns from a spoiled one, which is what makes its own labels worth learning.
        audio = (corpus.samples(at).unflatten(1, (-1, HOP)) * inside[..., None]).flatten(1)
        mel = mel_spectrogram(self.data.degrade(audio, 0.6))
        band = torch.arange(MELS, device=self.device)
        top, hole, tilt, gain = torch.rand(4, self.batch, 1, 1, device=self.device)
        mel = mel + 0.5 * (tilt - 0.5) * (2 * band / MELS - 1) + 0.3 * (gain - 0.5)
        mel = torch.where((band > 62 + 70 * top) | ((band - 160 * hole).abs() < 5), SILENT_MEL, mel)
        with self.autocast():
            scores = model(mel)
        return {"phonemes": masked_mean(-(target * scores).sum(-1), inside[:, ::2])}


class CleanerRecipe(Recipe):
    Network = Cleaner
    rate = 2.5e-3
    gpu_batch = 64
    compiles = False

    def __init__(self, model: Cleaner, data: Data, batch: int) -> None:
        super().__init__(model, data, batch)
        corpus = data.corpus
        # A target with hiss of its own would teach the cleaner to leave hiss in, so only the quietest recordings serve.
        level = (2 * log_amplitude(corpus.mel[:, 10:80])).logsumexp(1).float()
        rows = torch.arange(len(corpus.rows), device=self.device)
        low, high = level[corpus.looped(rows, 600)].sort(1).values[:, 24::516].unbind(1)  # 4th and 90th percentiles
        depth = torch.where(corpus.synthetic, torch.nan, high - low)
        usable = (corpus.frames > 150) & (corpus.synthetic | (depth >= depth.nanquantile(0.6)))
        self.pool = corpus.pool(usable, built_in=0.1, synthetic=0.35, recorded=0.55)

    def _other_microphone(self, audio: Tensor) -> Tensor:
        """A random smooth response and level, and for half the clips a band that ends at 8 kHz."""
        spectrum = torch.fft.rfft(audio)
        place = torch.linspace(0, 1, spectrum.shape[1], device=self.device)
        waves = torch.cos(torch.pi * torch.arange(6, device=self.device)[:, None] * place.sqrt())
        response = (0.25 * torch.randn(len(audio), 6, device=self.device) @ waves).exp()
        return torch.fft.irfft(spectrum * response * ((place < 2 / 3) | self.chance(0.5, len(audio), 1)))

    def losses(self, turn: int, held_out: bool) -> Losses:
        corpus = self.data.corpus
        audio = corpus.samples(corpus.looped(self.pool.draw(self.batch, held_out), 320))
        audio = self._other_microphone(audio)
        noisy = mel_spectrogram(self.data.degrade(audio, 0.88))
        with self.autocast():
            cleaned, log_error = self.model(noisy)
        error = (cleaned - mel_spectrogram(audio)).abs()
        return {"mel": 10 * error.mean(), "doubt": 0.2 * (error.detach() / log_error.exp() + log_error).mean()}
