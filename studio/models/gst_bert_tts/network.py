"""GST-BERT-TTS's weights: the shared backbone, global style tokens, and the BERT that predicts prosody."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from studio.nn.acoustic import Acoustic, AcousticConfig
from studio.nn.blocks import STYLE_SIZE
from studio.nn.checkpoint import Model
from studio.nn.pretrained import add_lora, load_frozen, load_processor
from studio.nn.timbre import TimbreEncoder
from studio.runtime.onnx.sessions import exported

REFERENCE_FRAMES = 320  # from which one style is read
SUBWORDS = 64  # positions kept for the text; the pronunciation's positions start after them


@dataclass(frozen=True)
class GSTBertConfig(AcousticConfig):
    bert: str = "sentence-transformers/all-MiniLM-L6-v2"
    rank: int = 32
    style_tokens: int = 32
    style_heads: int = 16


class StyleTokens(nn.Module):
    """Global style tokens: a reference encoder attends to a small bank, so a style is always a mix of its entries."""

    def __init__(self, tokens: int, heads: int) -> None:
        super().__init__()
        self.reference = TimbreEncoder()
        self.keys = nn.Parameter(torch.randn(heads, tokens, STYLE_SIZE // heads))
        self.tokens = nn.Parameter(torch.randn(heads, tokens, STYLE_SIZE // heads))

    def forward(self, mel: Tensor) -> Tensor:
        query = self.reference(mel).unflatten(1, (len(self.keys), 1, -1))
        scores = (query * self.keys).sum(-1, keepdim=True) / query.shape[-1] ** 0.5
        weights = scores.softmax(2)
        return (weights * self.tokens).sum(2).flatten(1)


class GSTNetwork(Model):
    """The speech model, in any language."""

    kind = "gst-bert-tts"
    Config = GSTBertConfig
    voice_styles: Tensor

    def __init__(self, config: GSTBertConfig) -> None:
        super().__init__()
        self.config = config
        self.acoustic = Acoustic(config)
        self.gst = StyleTokens(config.style_tokens, config.style_heads)
        self.register_buffer("voice_styles", torch.zeros(len(config.voices), STYLE_SIZE))


class GSTBertNetwork(GSTNetwork):
    """With the BERT that reads English."""

    def __init__(self, config: GSTBertConfig) -> None:
        super().__init__(config)
        self.tokenizer = load_processor(config.bert)
        self.pretrained = add_lora(load_frozen(config.bert, add_pooling_layer=False), config.rank)
        width = self.pretrained.config.hidden_size
        self.phoneme_in = nn.Linear(config.text_width, width)
        self.style_in = nn.Linear(STYLE_SIZE, width, bias=False)
        self.prosody_out = nn.Linear(width, 3)
        self.token_out = nn.Linear(width, config.vocabulary)
        for layer in (self.phoneme_in, self.style_in):
            layer.weight.data *= 0.1  # to the scale of BERT's own embeddings

    def read(self, subwords: Tensor, pronunciation: Tensor, mask: Tensor, style: Tensor) -> Tensor:
        """GST-BERT-TTS Eq. 1-2: BERT's states at the pronunciation, with the style added to every embedding."""
        bert = self.pretrained
        count = subwords.shape[1]
        embedded = torch.cat([bert.embeddings.word_embeddings(subwords), self.phoneme_in(pronunciation)], 1)
        place = torch.arange(embedded.shape[1], device=embedded.device)[None]
        spoken = (place >= count).long()
        x = bert.embeddings(
            inputs_embeds=embedded + self.style_in(style)[:, None],
            token_type_ids=spoken,
            # Letters that are spelled out one by one can outrun BERT's positions.
            position_ids=(place + spoken * (SUBWORDS - count)).clamp(max=bert.config.max_position_embeddings - 1),
        )
        visible = torch.cat([subwords != self.tokenizer.pad_token_id, mask[..., 0]], 1)[:, None, None]
        return bert.encoder(x, attention_mask=visible).last_hidden_state[:, count:]

    @exported
    def bert_prosody(self, subwords: Tensor, pronunciation: Tensor, mask: Tensor, style: Tensor) -> Tensor:
        """GST-BERT-TTS Eq. 3: the (batch, tokens, 3) prosody."""
        return self.prosody_out(self.read(subwords, pronunciation, mask, style)).float()
