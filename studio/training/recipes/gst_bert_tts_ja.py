"""Japanese GST-BERT-TTS. Beside the spoken rows, BERT and the adaptor learn pitch from the same written sentences."""

from contextlib import nullcontext
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.utils.rnn import pad_sequence

from studio.core.errors import StudioError
from studio.models.gst_bert_tts.japanese import JapaneseNetwork, for_tokens
from studio.models.gst_bert_tts.layout import MoraLayout, lay_out, stacked
from studio.models.gst_bert_tts.network import REFERENCE_FRAMES
from studio.nn.acoustic import token_mask
from studio.nn.blocks import masked_mean
from studio.nn.prosody import PITCH, PITCH_SCALE
from studio.text.japanese import SYMBOLS
from studio.text.japanese.kana import NUCLEI
from studio.training.corpora.japanese.written import Written, read_sentences
from studio.training.corpora.store import Row
from studio.training.corpus import padded
from studio.training.recipe import Data, Losses
from studio.training.recipes.gst_bert_tts import GSTRecipe
from studio.training.recipes.mel import CROP_FRAMES, prosody_loss

_WRITTEN_PER_ROW = 10  # written sentences in a batch, for each spoken one
_HELD_OUT = 100  # one written sentence in so many
_FIRST_SOUND = SYMBOLS.index("?") + 1  # the tokens before it are silences


class _Sentences(NamedTuple):
    tokens: Tensor
    layout: MoraLayout
    pitch: Tensor


def morae_in_words(row: Row) -> list[int]:
    spans = pairwise([*row.word_starts, len(row.phonemes) + 1])
    return [sum(symbol in NUCLEI for symbol in row.phonemes[start - 1 : stop - 1]) for start, stop in spans]


def pitch_loss(predicted: Tensor, true: Tensor, sounded: Tensor) -> Tensor:
    """The error in each token's pitch, and in its change over about a mora, which is what an accent is heard by."""

    def mean_error(error: Tensor, weight: Tensor) -> Tensor:
        return masked_mean(F.smooth_l1_loss(error, torch.zeros_like(error), reduction="none", beta=0.1), weight)

    error = predicted - true
    return mean_error(error, sounded) + 2 * mean_error(error[:, 2:] - error[:, :-2], sounded[:, 2:] & sounded[:, :-2])


class JapaneseRecipe(GSTRecipe):
    Network = JapaneseNetwork
    settings = {  # noqa: RUF012
        "language": "ja",
        "symbols": SYMBOLS,
        "bert": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "rank": 64,
        "undertrained": (),
    }
    rate = 1.3e-3
    gpu_batch = 48
    int8 = True
    buckets = (0, 7, 2, 9, 4, 11, 1, 6, 3, 8, 5, 10)  # the written sentences, by length

    def __init__(self, model: JapaneseNetwork, data: Data, batch: int) -> None:
        super().__init__(model, data, batch)
        corpus = data.corpus
        self.pool = corpus.pool(corpus.fits & (corpus.voice >= 0), built_in=1, synthetic=0, recorded=0)
        spoken = [
            lay_out(model.tokenizer, row.text.split(" "), morae_in_words(row), row.phonemes) for row in corpus.rows
        ]
        layout = stacked(spoken, self.device)
        self.layout = layout._replace(slots=layout.slots[:, : corpus.tokens.shape[1]])
        written = sorted(read_sentences(data.folders), key=lambda sentence: len(sentence.phonemes))
        if len(written) < 2 * len(self.buckets):
            raise StudioError("This model also learns from written sentences. Prepare some with `corpus --written`.")
        bounds = [len(written) * bucket // len(self.buckets) for bucket in range(len(self.buckets) + 1)]
        self.written = [self._tables(written[start:stop]) for start, stop in pairwise(bounds)]

    def _tables(self, sentences: list[Written]) -> _Sentences:
        model = self.model
        width = len(sentences[-1].phonemes) + 2
        tokens = [model.config.token_ids(sentence.phonemes) for sentence in sentences]
        layouts = [lay_out(model.tokenizer, each.words, each.counts, each.phonemes) for each in sentences]
        log_f0 = pad_sequence([torch.tensor(sentence.log_f0) for sentence in sentences], batch_first=True)
        return _Sentences(
            tokens=padded(tokens, width, self.device),
            layout=stacked(layouts, self.device),
            pitch=PITCH_SCALE * log_f0.to(self.device),
        )

    def losses(self, bucket: int, held_out: bool) -> Losses:
        # On a CPU the fused attention's backward pass is ten times slower than plain products, at these lengths.
        with sdpa_kernel(SDPBackend.MATH) if self.device.type == "cpu" else nullcontext():
            return self._losses(bucket, held_out)

    def _losses(self, bucket: int, held_out: bool) -> Losses:
        corpus = self.data.corpus
        model = self.model
        width = self.layout.slots.shape[1]
        rows = self.pool.draw(self.batch, held_out)
        tokens = corpus.tokens[rows, :width]
        true = corpus.prosody[rows, :width]
        mask = token_mask(tokens)
        layout = MoraLayout(*(part[rows] for part in self.layout))
        with self.autocast():
            # The reference is another utterance, so that the style cannot give the accents away.
            style = model.gst(corpus.mel[corpus.looped(corpus.partner(rows), REFERENCE_FRAMES)].float())
            text = model.acoustic.text(tokens)
            by_adaptor = model.acoustic.adaptor(text, mask, style)
            masked = self.dropout_mask(0.03, *mask.shape)
            states = model.read(layout, text.detach() * ~masked, style.detach())
            predicted = for_tokens(model.mora_prosody(states), layout)
            logits = for_tokens(model.mora_token(states), layout)
        crop, voiced = corpus.crop(rows, CROP_FRAMES)
        losses, _ = self.rendering_losses(rows, text, true, style, crop, voiced)
        losses["prosody"] = prosody_loss(by_adaptor, true, mask)
        losses |= self.bert_losses(predicted, logits, true, tokens)
        register = corpus.statistics[rows, :1]
        return losses | self._written_losses(self.written[bucket], held_out, style.detach(), register)

    def _written_losses(self, sentences: _Sentences, held_out: bool, style: Tensor, register: Tensor) -> Losses:
        """Each sentence is imagined in the voice of one of the spoken rows."""
        model = self.model
        count = len(sentences.tokens)
        rows = torch.randint(count, (_WRITTEN_PER_ROW * self.batch,), device=self.device)
        if held_out:
            rows = rows - rows % _HELD_OUT
        else:
            rows = torch.where(rows % _HELD_OUT == 0, rows + 1, rows).clamp(max=count - 1)
        tokens = sentences.tokens[rows]
        layout = MoraLayout(*(part[rows] for part in sentences.layout))
        true = sentences.pitch[rows] + register.repeat(_WRITTEN_PER_ROW, 1)
        style = style.repeat(_WRITTEN_PER_ROW, 1)
        with self.autocast():
            text = model.acoustic.text(tokens)
            by_adaptor = model.acoustic.adaptor(text, token_mask(tokens), style)
            predicted = model.bert_prosody(layout, text.detach(), style)
        return {
            "written": pitch_loss(by_adaptor[..., PITCH], true, tokens >= _FIRST_SOUND),
            "bert written": pitch_loss(predicted[..., PITCH], true, tokens >= _FIRST_SOUND),
        }

    def finish(self) -> None:
        super().finish()
        corpus = self.data.corpus
        for voice, speaker in enumerate(corpus.voice_speakers):
            self.model.voice_pitch[voice] = corpus.statistics[corpus.plain_rows(speaker, 1)[0], 0]
