"""E3-TTS's weights: BERT and a character encoder for the text, the voices, and the U-Net."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from studio.audio import HOP
from studio.audio.spectral import MELS, istft, mel_spectrogram, stft
from studio.models.e3_tts.layout import CHARACTERS, COARSE, CanvasLayout
from studio.models.e3_tts.unet import Conditions, Denoised, UNet
from studio.nn.blocks import (
    STYLE_SIZE,
    ConvBlock,
    SequenceEncoder,
    ZeroLinear,
    fourier,
    norm,
    rotation,
    take,
    time_network,
)
from studio.nn.checkpoint import Model, SpeechConfig
from studio.nn.pretrained import load_frozen, load_processor
from studio.nn.timbre import TimbreEncoder
from studio.runtime.onnx.sessions import exported

LOWEST = -6.0  # of the noise's log standard deviation
HIGHEST = 4.2
_REACH = 14  # coarse steps: how far from its expected place a character is still easy to attend to
_FRAMES_A_CHARACTER = 6.0


@dataclass(frozen=True)
class E3Config(SpeechConfig):
    symbols: str = CHARACTERS
    width: int = 320
    bert: str = "sentence-transformers/all-MiniLM-L6-v2"


class E3Network(Model):
    kind = "e3-tts"
    Config = E3Config
    voice_tables = ("speaker.weight",)

    def __init__(self, config: E3Config) -> None:
        super().__init__()
        self.config = config
        self.tokenizer = load_processor(config.bert)
        self.pretrained = load_frozen(config.bert, add_pooling_layer=False)
        self.bert_in = ZeroLinear(self.pretrained.config.hidden_size, config.width)
        self.character = nn.Embedding(len(config.symbols), config.width)
        self.text = SequenceEncoder(config.width, 3, dropout=0.05)
        self.speaker = nn.Embedding(len(config.voices), STYLE_SIZE)
        self.manner = nn.Linear(2, STYLE_SIZE)
        self.timbre = TimbreEncoder()
        self.heard = nn.Linear(STYLE_SIZE + 1, STYLE_SIZE)
        self.known_in = ZeroLinear(MELS + 1, config.width)
        self.length_block = ConvBlock(config.width, styled=True)
        self.length_out = ZeroLinear(config.width, 1)
        self.time = time_network()
        self.variance = ZeroLinear(STYLE_SIZE, 1)
        self.unet = UNet(config.width)

    @exported
    def read(self, characters: Tensor, subwords: Tensor, owners: Tensor) -> Tensor:
        """Each character joined with BERT's state for its subword, then encoded."""
        bert = self.pretrained.eval()
        visible = (subwords != self.tokenizer.pad_token_id)[:, None, None]
        states = bert.encoder(bert.embeddings(subwords), attention_mask=visible).last_hidden_state
        embedded = self.character(characters) + take(self.bert_in(norm(states)), owners)
        return self.text(embedded, characters[..., None] > 0)

    def built_in_voice(self, speaker: Tensor, manner: Tensor) -> Tensor:
        """`manner` says how a training utterance was shifted in pitch and speed; it is zero for the voice as it is."""
        return self.speaker(speaker) + self.manner(manner)

    def heard_voice(self, mel: Tensor, register: Tensor) -> Tensor:
        return self.heard(torch.cat([self.timbre(mel), register], -1))

    def span_frames(self, text: Tensor, characters: Tensor, voice: Tensor, span: Tensor) -> Tensor:
        """(batch,): about how long the characters from `span[:, 0]` to `span[:, 1]` take. This sizes the canvas."""
        index = torch.arange(text.shape[1], device=text.device)
        inside = (index >= span[:, :1]) & (index < span[:, 1:2])
        hidden = self.length_block(text * (characters[..., None] > 0), voice)
        lengths = self.length_out(norm(hidden)).float().exp()[..., 0]  # of each character, against the usual
        return _FRAMES_A_CHARACTER * (lengths * inside).sum(1)

    def emphasise(self, audio: Tensor, power: int = 1) -> Tensor:
        """Into the domain of the diffusion or, with a power of -1, back."""
        return istft(stft(audio) * self.unet.emphasis**power)

    def conditions(self, text: Tensor, layout: CanvasLayout, voice: Tensor, audio: Tensor, known: Tensor) -> Conditions:
        """`audio` fills the canvas, and is read only in the (batch, frames) that are `known`."""
        with torch.autocast(audio.device.type, enabled=False):
            known_audio = (audio.unflatten(1, (-1, HOP)) * known[..., None]).flatten(1)
            mel = mel_spectrogram(known_audio)
        step = torch.arange(known.shape[1] // COARSE, device=audio.device)[None]
        places = layout.places(text.shape[1]) / COARSE
        padding = torch.arange(text.shape[1], device=audio.device) >= layout.characters[:, 2:]
        distance = (step[..., None] - places[:, None]) / _REACH
        nearness = -distance.square().clamp(max=30) / 2 - 1e4 * padding[:, None]
        rotary = rotation(places / 2)
        remembered = self._memories(text, rotary)
        memories = list(zip(remembered[::2], remembered[1::2], strict=True))
        return Conditions(
            voice=voice,
            known=self.known_in(F.pad(mel, (0, 1), value=1.0)) * known[..., None],
            ending=((step - layout.frames[:, 2:] / COARSE) / 4).tanh()[..., None],
            rotary=rotation(step),
            text_rotary=rotation(step / 2),
            nearness=nearness[:, None].to(memories[0][0].dtype),
            memories=memories,
        )

    @exported
    def _memories(self, text: Tensor, rotary: Tensor) -> tuple[Tensor, ...]:
        """The text's keys and values for each layer of cross-attention, in one flat row."""
        return tuple(x for cross in self.unet.cross for x in cross.remember(text, rotary))  # type: ignore[operator]

    def log_variance(self, log_sigma: Tensor) -> Tensor:
        """ln omega of E3-TTS Eq. 6: the expected squared error of the predicted noise, learned around a fixed guess."""
        return self.variance(_level(log_sigma)).float()[:, 0] - 1.5 - F.softplus(2 * log_sigma + 0.71)

    def forward(self, noisy: Tensor, log_sigma: Tensor, given: Conditions) -> Denoised:
        """`noisy` is (batch, samples) and `log_sigma` (batch,)."""
        return self.unet(noisy, log_sigma, F.silu(self.time(_level(log_sigma)) + given.voice), given)


def _level(log_sigma: Tensor) -> Tensor:
    return fourier((log_sigma - LOWEST) / (HIGHEST - LOWEST))
