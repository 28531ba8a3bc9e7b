"""E3-TTS. A voice is either built in or heard; a heard one often comes with part of the waveform already known."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from studio.audio import HOP
from studio.audio.spectral import mel_spectrogram
from studio.core.errors import StudioError
from studio.models.e3_tts.layout import HIDDEN, MAX_CHARACTERS, MAX_FRAMES, CanvasLayout, spell
from studio.models.e3_tts.network import HIGHEST, LOWEST, E3Network
from studio.models.utterances import word_edges
from studio.nn.blocks import masked_mean
from studio.nn.prosody import token_at
from studio.training.corpora.store import Row
from studio.training.corpus import table
from studio.training.recipe import Data, Losses, Recipe

PADDING_WEIGHT = 0.1
_WORDS = 48


class Canvas(NamedTuple):
    frames: int
    characters: int
    subwords: int


# Most utterances are short, and on the full canvas they would be nearly all padding.
_CANVASES = (Canvas(256, 64, 24), Canvas(512, 112, 40), Canvas(MAX_FRAMES - 100, MAX_CHARACTERS, 56))


def learned_variance_loss(squared_error: Tensor, log_variance: Tensor) -> Tensor:
    """Eq. 6. At its best the variance is the expected error, so every noise level counts alike."""
    return (squared_error / log_variance.exp() + log_variance).mean()


def _word_frames(row: Row) -> list[int]:
    return [0, *word_edges(row.durations, row.word_starts[1:]), sum(row.durations)]


def _word_characters(row: Row) -> list[int]:
    return [0, *(index + 2 for index, letter in enumerate(row.text) if letter == " "), len(row.text) + 2]


class E3Recipe(Recipe):
    Network = E3Network
    gpu_batch = 112  # on the shortest canvas

    def __init__(self, model: E3Network, data: Data, batch: int) -> None:
        super().__init__(model, data, batch)
        corpus = data.corpus
        characters, subwords, owners = zip(*(spell(row.text, model) for row in corpus.rows), strict=True)
        self.characters, self.owners = (table(x, MAX_CHARACTERS, self.device) for x in (characters, owners))
        self.subwords = table(subwords, _CANVASES[-1].subwords, self.device)
        self.word_frames = table(map(_word_frames, corpus.rows), _WORDS + 1, self.device)
        self.word_characters = table(map(_word_characters, corpus.rows), _WORDS + 1, self.device)
        self.words = corpus.column(len(row.word_starts) for row in corpus.rows)
        self.manner = corpus.shift * corpus.column([0.5, 7.0]).float()
        sizes = torch.stack([corpus.frames, *(corpus.column(map(len, x)) for x in (characters, subwords))], 1)
        left = corpus.fits & (self.words <= _WORDS)
        self.pools = {}
        for bucket, canvas in enumerate(_CANVASES):
            usable = left & (sizes <= corpus.column(canvas)).all(1)
            if usable.any():
                recorded = (0.15, 0.33, 0.5)[bucket]
                self.pools[bucket] = corpus.pool(usable, 0.88 * (1 - recorded), 0.12 * (1 - recorded), recorded)
            left = left & ~usable
        self.buckets = [bucket for bucket in (0, 1, 2, 1) if bucket in self.pools]
        if not self.buckets:
            raise StudioError("No utterance of the corpus fits E3-TTS's canvas. Add shorter ones.")

    def layout(self, rows: Tensor, heard: Tensor) -> CanvasLayout:
        """Of the heard voices a third continue a prompt, a third fill a gap of a few words, and a third say it all."""
        words = self.words[rows]
        kind = torch.randint_like(rows, 3) * heard
        first, size = (torch.rand(len(rows), device=self.device) for _ in range(2))
        gap = (1 + 5 * size).long().minimum(words)
        start = torch.where(kind == 1, (words * (0.2 + 0.5 * first)).long(), ((words - gap + 1) * first).long())
        span = torch.stack([start * (kind > 0), torch.where(kind == 2, start + gap, words), words], 1)
        frames = self.word_frames[rows].gather(1, span)
        # An edit's edges are never exactly a word's.
        slack = torch.randint_like(frames, 5) * (torch.arange(3, device=self.device) - 0.5).sign().long()
        frames = (frames + slack).clamp(min=0).minimum(frames[:, 2:])
        return CanvasLayout(self.word_characters[rows].gather(1, span), frames)

    def text(self, rows: Tensor, canvas: Canvas) -> tuple[Tensor, Tensor, Tensor]:
        """Now and then a subword's characters are hidden, so that the model must learn to read BERT."""
        characters = self.characters[rows, : canvas.characters]
        owners = self.owners[rows, : canvas.characters]
        hidden = self.chance(0.1, len(rows), canvas.subwords) & self.chance(0.4 * self.model.training, len(rows), 1)
        characters = torch.where(hidden.gather(1, owners) & (characters > 2), HIDDEN, characters)
        return characters, self.subwords[rows, : canvas.subwords], owners

    def losses(self, bucket: int, held_out: bool) -> Losses:
        corpus = self.data.corpus
        model = self.model
        canvas = _CANVASES[bucket]
        batch = max(1, self.batch * _CANVASES[0].frames // canvas.frames)
        rows = self.pools[bucket].draw(batch, held_out)
        heard = (corpus.voice[rows] < 0) | self.chance(0.06, batch)
        layout = self.layout(rows, heard)
        known = layout.known(canvas.frames)
        at, inside = corpus.whole(rows, canvas.frames)
        audio = (corpus.samples(at).view(batch, -1, HOP) * inside[..., None]).flatten(1)
        clean = model.emphasise(audio)
        # Evenly spread over the batch, and denser at the high levels, where the words are decided.
        u = (torch.arange(batch, device=self.device) + torch.rand(batch, device=self.device)) / batch
        log_sigma = HIGHEST + (LOWEST - HIGHEST) * (0.55 * u + 0.45 * u**4)
        sigma = log_sigma.exp()[:, None]
        reference = mel_spectrogram(self.data.degrade(corpus.reference(rows, length=96), 0.15))
        characters, subwords, owners = self.text(rows, canvas)
        with self.autocast():
            text = model.read(characters, subwords, owners)
            built_in = model.built_in_voice(corpus.voice[rows].clamp(min=0), self.manner[rows])
            voice = torch.where(heard[:, None], model.heard_voice(reference, corpus.statistics[rows, :1]), built_in)
            guided = text * ~self.chance(0.1, batch, 1, 1)  # for classifier-free guidance
            denoised = model(
                clean + sigma * torch.randn_like(clean),
                log_sigma,
                model.conditions(guided, layout, voice, audio, known),
            )
            logits = model.unet.phonemes(denoised.middle).float()
            length = model.span_frames(text.detach(), characters, voice.detach(), layout.characters)
        weight = torch.where(inside, 1.0, PADDING_WEIGHT) * ~known
        error = ((denoised.audio - clean) / sigma).square().view(batch, -1, HOP).mean(-1)
        pairs = torch.arange(0, canvas.frames, 2, device=self.device).expand(batch, -1)
        phonemes = corpus.tokens[rows].gather(1, token_at(corpus.durations[rows], pairs)) * inside[:, ::2]
        span = (layout.frames[:, 1] - layout.frames[:, 0]).clamp(min=4)
        return {
            "noise": 4
            * learned_variance_loss(
                (error * weight).sum(1) / weight.sum(1).clamp(min=1), model.log_variance(log_sigma)
            ),
            # These two are read by side heads, which teach the U-Net what to say long before the waveform could.
            "envelope": 2 * masked_mean((denoised.envelope - mel_spectrogram(audio)).abs(), (0.2 + weight)[..., None]),
            "phonemes": 0.3 * F.cross_entropy(logits.flatten(0, 1), phonemes.flatten()),
            "length": 0.3 * (length.clamp(min=1) / span).log().abs().mean(),
        }
