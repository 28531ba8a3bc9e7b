"""The aligner, which times the phonemes of recordings."""

import torch
from torch import Tensor
from torch.nn import functional as F

from studio.audio import HOP
from studio.audio.spectral import MELS, SILENT_MEL, mel_spectrogram
from studio.models.aligner import Aligner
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
    is_aligned = gradient.abs().sum(-1, keepdim=True) > 0  # padding has no gradient
    return (scores.detach().exp() - gradient).clamp(min=0) * is_aligned


class AlignerRecipe(Recipe):
    """Kokoro's own durations label synthetic speech. Recordings are labelled by the aligner itself, from their text."""

    Network = Aligner
    rate = 2e-3
    compiles = False
    captures = False  # CTC reads its lengths on the host

    def __init__(self, model: Aligner, data: Data, batch: int) -> None:
        super().__init__(model, data, batch)
        corpus = data.corpus
        self.pool = corpus.pool(corpus.fits & (corpus.frames <= _FRAMES), built_in=0.15, synthetic=0.15, recorded=0.7)
        counts = corpus.tokens.flatten().bincount(corpus.durations.flatten().float(), VOCABULARY)
        self.log_prior = (counts / counts.sum() + 1e-3).log()

    def losses(self, bucket: int, held_out: bool) -> Losses:
        corpus = self.data.corpus
        model = self.model
        model.log_prior.copy_(self.log_prior)
        rows = self.pool.draw(self.batch, held_out)
        at, inside = corpus.whole(rows, _FRAMES)
        tokens = corpus.tokens[rows]
        training = model.training
        with self.autocast():
            evidence = model.eval().evidence(corpus.mel[at].float())
        model.train(training)
        by_kokoro = tokens.gather(1, token_at(corpus.durations[rows], at[:, ::2] - corpus.start[rows, None]))
        by_aligner = occupancy(evidence, tokens, corpus.frames[rows] // 2)
        target = torch.where(corpus.synthetic[rows, None, None], F.one_hot(by_kokoro, VOCABULARY), by_aligner)
        # It labels the clean clip and learns from a spoiled one, which is what makes its own labels worth learning.
        audio = (corpus.samples(at).unflatten(1, (-1, HOP)) * inside[..., None]).flatten(1)
        mel = self._augmented(mel_spectrogram(self.data.degrade(audio, share=0.6)))
        with self.autocast():
            scores = model(mel)
        return {"phonemes": masked_mean(-(target * scores).sum(-1), inside[:, ::2])}

    def _augmented(self, mel: Tensor) -> Tensor:
        """With a random tilt and gain, and now and then without its top bands or a few in the middle."""
        band = torch.arange(MELS, device=self.device)
        top, hole, tilt, gain = torch.rand(4, self.batch, 1, 1, device=self.device)
        mel = mel + 0.5 * (tilt - 0.5) * (2 * band / MELS - 1) + 0.3 * (gain - 0.5)
        above_top = band > 62 + 70 * top
        in_hole = (band - 160 * hole).abs() < 5
        return torch.where(above_top | in_hole, SILENT_MEL, mel)
