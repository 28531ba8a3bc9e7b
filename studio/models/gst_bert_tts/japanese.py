"""The Japanese weights. BERT reads the text and then its morae, as the paper's reads the text and then its katakana."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from studio.models.gst_bert_tts.layout import PLACES, SLOTS, MoraLayout
from studio.models.gst_bert_tts.network import GSTBertConfig, GSTNetwork
from studio.nn.blocks import STYLE_SIZE, ZeroLinear, conv_stack, norm, take
from studio.nn.pretrained import add_lora, load_frozen, load_processor

_NO_DROPOUT: dict[str, Any] = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
_EMBEDDING_SCALE = 0.06  # brings a layer's output to the size of BERT's own embeddings
_LEXICAL_ROWS = 1 << 15  # subwords share rows by the remainder of their ids
_LEXICAL_WIDTH = 64
_LEXICAL_GAIN = 20  # most words come up only a few times in training, so their rows must learn in few steps


@dataclass(frozen=True)
class JapaneseConfig(GSTBertConfig):
    layers: int = 3  # of BERT's, from the bottom
    predictors: tuple[str, ...] = ("dictionary", "bert", "adaptor")  # the first is the default
    undertrained: tuple[str, ...] = ()  # predictors whose takes say that they are


class JapaneseSpeech(GSTNetwork):
    """All but BERT, which the dictionary and the adaptor can do without, and so without its download and memory."""

    Config = JapaneseConfig
    voice_pitch: Tensor

    def __init__(self, config: JapaneseConfig) -> None:
        super().__init__(config)
        self.register_buffer("voice_pitch", torch.zeros(len(config.voices)))

    def load_own_state(self, state: dict[str, Tensor]) -> None:
        super().load_own_state({name: state[name] for name in state.keys() & self.own_state().keys()})


class JapaneseNetwork(JapaneseSpeech):
    def __init__(self, config: JapaneseConfig) -> None:
        super().__init__(config)
        self.tokenizer = load_processor(config.bert)
        bert = load_frozen(config.bert, num_hidden_layers=config.layers, add_pooling_layer=False, **_NO_DROPOUT)
        self.pretrained = add_lora(bert, config.rank)
        width = self.pretrained.config.hidden_size
        narrow = config.text_width
        self.lexical = nn.Embedding(_LEXICAL_ROWS, _LEXICAL_WIDTH, _weight=torch.zeros(_LEXICAL_ROWS, _LEXICAL_WIDTH))
        self.before = nn.Embedding(PLACES + 1, narrow)
        self.after = nn.Embedding(PLACES + 1, narrow)
        self.mora_in = nn.Linear(2 * narrow + _LEXICAL_WIDTH, narrow)
        self.mora_blocks = conv_stack(narrow, 3)
        self.mora_out = nn.Linear(narrow, width)
        self.style_in = nn.Linear(STYLE_SIZE, width, bias=False)
        self.mora_prosody = ZeroLinear(width, SLOTS * 3)
        self.mora_token = ZeroLinear(width, SLOTS * config.vocabulary)

    def embed_morae(self, layout: MoraLayout, pronunciation: Tensor) -> Tensor:
        """(batch, tokens, text_width) phonemes to (batch, units, width): each mora's sound, word and place."""
        position, first, last, owner, before, after = layout.units.unbind(-1)
        lexical = _LEXICAL_GAIN * self.lexical(layout.subwords[..., 0].gather(1, owner) % _LEXICAL_ROWS)
        x = self.mora_in(torch.cat([take(pronunciation, first), take(pronunciation, last), lexical], -1))
        x = x + 0.5 * (self.before(before) + self.after(after))
        return self.mora_out(norm(self.mora_blocks(x, mask=position[..., None] > 0)))

    def read(self, layout: MoraLayout, pronunciation: Tensor, style: Tensor) -> Tensor:
        """GST-BERT-TTS Eq. 1-2: BERT's (batch, units, width) states at the morae, with the style in each embedding."""
        bert = self.pretrained
        count = layout.subwords.shape[1]
        words = bert.embeddings.word_embeddings(layout.subwords[..., 0])
        morae = _EMBEDDING_SCALE * self.embed_morae(layout, pronunciation) + 0.5 * take(words, layout.units[..., 3])
        position = torch.cat([layout.subwords[..., 1], layout.units[..., 0]], 1)
        x = bert.embeddings(
            inputs_embeds=torch.cat([words, morae], 1) + _EMBEDDING_SCALE * self.style_in(style)[:, None],
            token_type_ids=(torch.arange(position.shape[1], device=position.device)[None] >= count).long(),
            position_ids=position.clamp(max=bert.config.max_position_embeddings - 1),
        )
        return bert.encoder(x, attention_mask=position[:, None, None] > 0).last_hidden_state[:, count:]

    def bert_prosody(self, layout: MoraLayout, pronunciation: Tensor, style: Tensor) -> Tensor:
        """GST-BERT-TTS Eq. 3, as (batch, tokens, 3)."""
        return for_tokens(self.mora_prosody(self.read(layout, pronunciation, style)), layout)


def for_tokens(values: Tensor, layout: MoraLayout) -> Tensor:
    """A head's (batch, units, SLOTS * channels) as (batch, tokens, channels)."""
    return take(values.float().reshape(len(values), SLOTS * values.shape[1], -1), layout.slots)
