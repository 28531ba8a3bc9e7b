"""GST-BERT-TTS: the speech model with its style tokens, and beside it BERT, whose losses do not reach that model."""

import torch
from torch import Tensor
from torch.nn import functional as F

from studio.audio.spectral import mel_spectrogram
from studio.models.gst_bert_tts.network import REFERENCE_FRAMES, GSTBertNetwork
from studio.nn.acoustic import token_mask
from studio.nn.blocks import masked_mean
from studio.training.corpus import padded
from studio.training.recipe import Data, Losses
from studio.training.recipes.mel import CROP_FRAMES, AdversarialStage, MelSystemRecipe, prosody_loss

_SUBWORDS = 40
_STYLELESS_SHARE = 0.04  # so that the same BERT can be measured without its style vector


class GSTRecipe(MelSystemRecipe):
    """What is the same in every language."""

    def bert_losses(self, predicted: Tensor, logits: Tensor, true: Tensor, tokens: Tensor) -> Losses:
        """GST-BERT-TTS's Eq. 4: the error of the prosody, and that of naming each token."""
        mask = token_mask(tokens)
        return {
            "bert prosody": prosody_loss(predicted, true, mask),
            "bert token": 0.05 * masked_mean(F.cross_entropy(logits.mT, tokens, reduction="none"), mask[..., 0]),
        }

    def finish(self) -> None:
        """GST-BERT-TTS's Eq. 5: a voice is the mean of its utterances' styles."""
        corpus = self.data.corpus
        for voice, speaker in enumerate(corpus.voice_speakers):
            clips = corpus.samples(corpus.looped(corpus.plain_rows(speaker, 256), REFERENCE_FRAMES))
            self.model.voice_styles[voice] = torch.mean(self.model.gst(mel_spectrogram(clips)), 0)


class GSTBertRecipe(GSTRecipe):
    Network = GSTBertNetwork

    def __init__(self, model: GSTBertNetwork, data: Data, batch: int) -> None:
        super().__init__(model, data, batch)
        corpus = data.corpus
        subwords = model.tokenizer([row.text for row in corpus.rows])["input_ids"]
        self.subwords = padded(subwords, _SUBWORDS, self.device)
        fits = corpus.fits & corpus.column(len(row) <= _SUBWORDS for row in subwords)
        self.pool = corpus.pool(fits, built_in=0.6, synthetic=0.1, recorded=0.3)

    def losses(self, bucket: int, held_out: bool) -> Losses:
        corpus = self.data.corpus
        model = self.model
        rows = self.pool.draw(self.batch, held_out)
        tokens = corpus.tokens[rows]
        true = corpus.prosody[rows]
        mask = token_mask(tokens)
        # The reference is the utterance itself, so that its style can say how high and how fast it is.
        reference = self.reference_mel(corpus.samples(corpus.looped(rows, REFERENCE_FRAMES)), degraded_share=0.2)
        with self.autocast():
            text = model.acoustic.text(tokens)
            style = model.gst(reference)
            by_adaptor = model.acoustic.adaptor(text, mask, style)
            bert_style = style.detach() * ~self.dropout_mask(_STYLELESS_SHARE, self.batch, 1)
            masked = self.dropout_mask(0.03, *mask.shape)
            states = model.read(self.subwords[rows], text.detach() * ~masked, mask, bert_style)
            predicted = model.prosody_out(states).float()
            logits = model.token_out(states).float()
        crop, voiced = corpus.crop(rows, CROP_FRAMES)
        losses, _ = self.rendering_losses(rows, text, true, style, crop, voiced)
        losses["prosody"] = prosody_loss(by_adaptor, true, mask)
        return losses | self.bert_losses(predicted, logits, true, tokens)


class GSTBertAdversarial(AdversarialStage):
    Network = GSTBertNetwork

    def style(self, rows: Tensor) -> Tensor:
        corpus = self.data.corpus
        reference = self.reference_mel(corpus.samples(corpus.looped(rows, REFERENCE_FRAMES)), degraded_share=0.15)
        with self.autocast():
            return self.stored_or_heard(rows, self.model.voice_styles, self.model.gst(reference))
