"""Each language's ways from a chunk to its prosody."""

import numpy as np
import torch
from torch import Tensor

from studio.core.errors import StudioError
from studio.models.gst_bert_tts.accents import accent_pitch, with_predicted_accents
from studio.models.gst_bert_tts.japanese import JapaneseNetwork, JapaneseSpeech
from studio.models.gst_bert_tts.layout import lay_out, stacked
from studio.models.gst_bert_tts.network import SUBWORDS, GSTBertNetwork
from studio.models.loader import ModelLoader
from studio.nn.acoustic import token_mask
from studio.nn.prosody import PITCH
from studio.runtime.cuda_graphs import Graphed, padded
from studio.text import Chunk
from studio.text.japanese import phrases_of

ROLE = "gst-bert-tts"


class EnglishPredictors:
    """BERT, or the variance adaptor."""

    def __init__(self, loader: ModelLoader) -> None:
        self.network = loader.network(GSTBertNetwork, ROLE)
        self._device = loader.device
        self._predict = Graphed(self._prosody, loader.graphs)

    def __call__(self, chunk: Chunk, tokens: Tensor, style: Tensor, predictor: str) -> tuple[Tensor, Tensor]:
        """The (1, tokens, text_width) encoded phonemes and their (1, tokens, 3) prosody."""
        subwords = torch.tensor([self.network.tokenizer(chunk.text)["input_ids"]])
        return self._predict(tokens, padded(subwords, SUBWORDS, self._device), style, predictor)

    def _prosody(self, tokens: Tensor, subwords: Tensor, style: Tensor, predictor: str) -> tuple[Tensor, Tensor]:
        text = self.network.acoustic.text(tokens)
        mask = token_mask(tokens)
        if predictor == "bert":
            return text, self.network.bert_prosody(subwords, text, mask, style)
        return text, self.network.acoustic.adaptor(text, mask, style)

    def as_predicted(self, chunk: Chunk, prosody: np.ndarray, predictor: str) -> Chunk:
        """The chunk as a plan shows it."""
        return chunk


class JapanesePredictors:
    """The dictionary gives only pitch, and leaves lengths and energies to the adaptor."""

    def __init__(self, loader: ModelLoader) -> None:
        self.network = loader.network(JapaneseSpeech, ROLE)
        self._loader = loader

    def __call__(self, chunk: Chunk, tokens: Tensor, style: Tensor, predictor: str) -> tuple[Tensor, Tensor]:
        network = self.network
        text = network.acoustic.text(tokens)
        if predictor == "bert":
            return text, self._bert(chunk, text, style)
        prosody = network.acoustic.adaptor(text, token_mask(tokens), style)[:, : len(chunk.tokens)].cpu()
        if predictor == "dictionary":
            voice = (network.voice_styles - style).norm(dim=1).argmin()
            contour = torch.from_numpy(accent_pitch(chunk, prosody[0].numpy()))
            prosody[0, :, PITCH] = network.voice_pitch[voice].item() + contour
        return text, prosody

    def as_predicted(self, chunk: Chunk, prosody: np.ndarray, predictor: str) -> Chunk:
        """The chunk as a plan shows it: with the accents that this predictor's pitch gives it."""
        return chunk if predictor == "dictionary" else with_predicted_accents(chunk, prosody)

    def _bert(self, chunk: Chunk, text: Tensor, style: Tensor) -> Tensor:
        network = self._loader.network(JapaneseNetwork, ROLE)
        words = [word for phrase in phrases_of(chunk) for word in phrase.morphemes]
        texts = [word.text for word in words]
        morae = [len(word.morae) for word in words]
        rows = lay_out(network.tokenizer, texts, morae, chunk.phonemes)
        return network.bert_prosody(stacked([rows], text.device), text, style)


Predictors = EnglishPredictors | JapanesePredictors
_BY_LANGUAGE: dict[str, type[Predictors]] = {"en": EnglishPredictors, "ja": JapanesePredictors}


def load_predictors(loader: ModelLoader) -> Predictors:
    """Those of the checkpoint's language."""
    language = loader.checkpoint(ROLE).language
    if language not in _BY_LANGUAGE:
        raise StudioError(f"GST-BERT-TTS has no predictors for {language!r}, only for {', '.join(_BY_LANGUAGE)}.")
    return _BY_LANGUAGE[language](loader)
