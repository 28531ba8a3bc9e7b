"""E3-TTS. A voice is either built in or heard in a reference. A heard one often has part of its waveform given."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from studio.audio import HOP
from studio.audio.spectral import mel_spectrogram
from studio.core.errors import StudioError
from studio.models.e3_tts.layout import HIDDEN, MAX_CHARACTERS, MAX_FRAMES, CanvasLayout, spell
from studio.models.e3_tts.losses import PADDING_WEIGHT, learned_variance_loss
from studio.models.e3_tts.network import HIGHEST, LOWEST, E3Network
from studio.models.utterances import word_edges
from studio.nn.blocks import masked_mean
from studio.nn.prosody import token_at
from studio.training.corpora.store import Row
from studio.training.corpus import padded
from studio.training.recipe import Data, Losses, Recipe

_WORDS = 48  # the most in an utterance
# What the model is asked to make of an utterance.
_WHOLE = 0
_CONTINUATION = 1
_GAP = 2


class Canvas(NamedTuple):
    frames: int
    characters: int
    subwords: int


# Most utterances are short, and on the full canvas they would be nearly all padding.
_CANVASES = (Canvas(256, 64, 24), Canvas(512, 112, 40), Canvas(MAX_FRAMES - 100, MAX_CHARACTERS, 56))
_RECORDED_SHARES = (0.15, 0.33, 0.5)  # of each canvas's batches


def _word_frames(row: Row) -> list[int]:
    return [0, *word_edges(row.durations, row.word_starts[1:]), sum(row.durations)]


def _word_characters(row: Row) -> list[int]:
    return [0, *(index + 2 for index, letter in enumerate(row.text) if letter == " "), len(row.text) + 2]


class E3Recipe(Recipe):
    Network = E3Network
    gpu_batch = 112  # on the shortest canvas
    full_band = True

    def __init__(self, model: E3Network, data: Data, batch: int) -> None:
        super().__init__(model, data, batch)
        corpus = data.corpus
        characters, subwords, owners = zip(*(spell(row.text, model) for row in corpus.rows), strict=True)
        self.characters = padded(characters, MAX_CHARACTERS, self.device)
        self.owners = padded(owners, MAX_CHARACTERS, self.device)
        self.subwords = padded(subwords, _CANVASES[-1].subwords, self.device)
        self.word_frames = padded(map(_word_frames, corpus.rows), _WORDS + 1, self.device)
        self.word_characters = padded(map(_word_characters, corpus.rows), _WORDS + 1, self.device)
        self.words = corpus.column(len(row.word_starts) for row in corpus.rows)
        self.manner = corpus.shift * corpus.column([0.5, 7.0]).float()
        sizes = torch.stack([corpus.frames, corpus.column(map(len, characters)), corpus.column(map(len, subwords))], 1)
        # Each utterance goes to the smallest canvas that holds it.
        unplaced = corpus.fits & (self.words <= _WORDS)
        self.pools = {}
        for bucket, canvas in enumerate(_CANVASES):
            usable = unplaced & (sizes <= corpus.column(canvas)).all(1)
            if usable.any():
                recorded = _RECORDED_SHARES[bucket]
                rest = 1 - recorded
                self.pools[bucket] = corpus.pool(usable, built_in=0.88 * rest, synthetic=0.12 * rest, recorded=recorded)
            unplaced = unplaced & ~usable
        self.buckets = [bucket for bucket in (0, 1, 2, 1) if bucket in self.pools]
        if not self.buckets:
            raise StudioError("No utterance of the corpus fits E3-TTS's canvas. Add shorter ones.")

    def layout(self, rows: Tensor, heard: Tensor) -> CanvasLayout:
        """Of the heard voices a third continue a prompt, a third fill a gap of a few words, and a third say it all."""
        words = self.words[rows]
        task = torch.where(heard, torch.randint_like(rows, 3), _WHOLE)
        position = torch.rand(len(rows), device=self.device)
        gap_words = (1 + 5 * torch.rand(len(rows), device=self.device)).long().minimum(words)
        prompt_words = (words * (0.2 + 0.5 * position)).long()
        gap_start = ((words - gap_words + 1) * position).long()
        start = torch.where(task == _CONTINUATION, prompt_words, gap_start)
        start = torch.where(task == _WHOLE, 0, start)
        stop = torch.where(task == _GAP, start + gap_words, words)
        span = torch.stack([start, stop, words], 1)
        frames = self.word_frames[rows].gather(1, span)
        # An edit's edges are never exactly a word's, so the start moves back and the rest forwards.
        outwards = torch.where(torch.arange(3, device=self.device) == 0, -1, 1)
        slack = torch.randint_like(frames, 5) * outwards
        frames = (frames + slack).clamp(min=0).minimum(frames[:, 2:])
        return CanvasLayout(self.word_characters[rows].gather(1, span), frames)

    def text(self, rows: Tensor, canvas: Canvas) -> tuple[Tensor, Tensor, Tensor]:
        """Now and then a subword's characters are hidden, so that the model must learn to read BERT."""
        characters = self.characters[rows, : canvas.characters]
        owners = self.owners[rows, : canvas.characters]
        hidden = self.chance(0.1, len(rows), canvas.subwords) & self.dropout_mask(0.4, len(rows), 1)
        characters = torch.where(hidden.gather(1, owners) & (characters > 2), HIDDEN, characters)
        return characters, self.subwords[rows, : canvas.subwords], owners

    def _log_noise_levels(self, batch: int) -> Tensor:
        """Evenly spread over the batch, and denser at the high levels, where the words are decided."""
        u = (torch.arange(batch, device=self.device) + torch.rand(batch, device=self.device)) / batch
        return HIGHEST + (LOWEST - HIGHEST) * (0.55 * u + 0.45 * u**4)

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
        log_sigma = self._log_noise_levels(batch)
        sigma = log_sigma.exp()[:, None]
        reference = mel_spectrogram(self.data.degrade(corpus.reference(rows, length=96), share=0.15))
        characters, subwords, owners = self.text(rows, canvas)
        with self.autocast():
            text = model.read(characters, subwords, owners)
            built_in = model.built_in_voice(corpus.voice[rows].clamp(min=0), self.manner[rows])
            voice = torch.where(heard[:, None], model.heard_voice(reference, corpus.statistics[rows, :1]), built_in)
            guided = text * ~self.chance(0.1, batch, 1, 1)  # for classifier-free guidance
            noisy = clean + sigma * torch.randn_like(clean)
            denoised = model(noisy, log_sigma, model.conditions(guided, layout, voice, audio, known))
            logits = model.unet.phonemes(denoised.middle).float()
            length = model.span_frames(text.detach(), characters, voice.detach(), layout.characters)
        weight = torch.where(inside, 1.0, PADDING_WEIGHT) * ~known
        frame_errors = ((denoised.audio - clean) / sigma).square().view(batch, -1, HOP).mean(-1)
        squared_error = (frame_errors * weight).sum(1) / weight.sum(1).clamp(min=1)
        pairs = torch.arange(0, canvas.frames, 2, device=self.device).expand(batch, -1)
        phonemes = corpus.tokens[rows].gather(1, token_at(corpus.durations[rows], pairs)) * inside[:, ::2]
        span = (layout.frames[:, 1] - layout.frames[:, 0]).clamp(min=4)
        return {
            "noise": 4 * learned_variance_loss(squared_error, model.log_variance(log_sigma)),
            # These two are read by side heads, which teach the U-Net what to say long before the waveform could.
            "envelope": 2 * masked_mean((denoised.envelope - mel_spectrogram(audio)).abs(), (0.2 + weight)[..., None]),
            "phonemes": 0.3 * F.cross_entropy(logits.flatten(0, 1), phonemes.flatten()),
            "length": 0.3 * (length.clamp(min=1) / span).log().abs().mean(),
        }
