"""Stable-TTS's weights: the shared backbone, a timbre encoder, the prosody codes and the prior samples."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from studio.audio.spectral import MELS
from studio.models.stable_tts.codes import CODE_SIZE, ProsodyEncoder, ProsodyLanguageModel
from studio.nn.acoustic import Acoustic, AcousticConfig
from studio.nn.blocks import STYLE_SIZE
from studio.nn.checkpoint import Model
from studio.nn.timbre import TimbreEncoder

PRIORS_PER_VOICE = 2
PRIOR_TOKENS = 128
PRIOR_FRAMES = 720


@dataclass(frozen=True)
class StableConfig(AcousticConfig):
    codes: int = 64


class PriorSamples(nn.Module):
    """Clean, aligned training speech, padded with zeros. Sample `i` is by built-in voice `i % voices`."""

    mel: Tensor
    pitch: Tensor
    tokens: Tensor
    durations: Tensor

    def __init__(self, voices: int) -> None:
        super().__init__()
        count = PRIORS_PER_VOICE * voices
        self.register_buffer("mel", torch.zeros(count, PRIOR_FRAMES, MELS))
        self.register_buffer("pitch", torch.zeros(count, PRIOR_FRAMES))
        self.register_buffer("tokens", torch.zeros(count, PRIOR_TOKENS, dtype=torch.long))
        self.register_buffer("durations", torch.zeros(count, PRIOR_TOKENS, dtype=torch.long))


class StableNetwork(Model):
    kind = "stable-tts"
    Config = StableConfig
    voice_timbres: Tensor
    voice_statistics: Tensor

    def __init__(self, config: StableConfig) -> None:
        super().__init__()
        self.config = config
        self.acoustic = Acoustic(config)
        self.timbre = TimbreEncoder()
        self.statistics = nn.Linear(2, STYLE_SIZE)
        self.encoder = ProsodyEncoder(config.codes)
        self.language = ProsodyLanguageModel(config.codes, config.text_width)
        self.code_in = nn.Linear(CODE_SIZE, config.text_width)
        self.code_meaning = nn.Linear(CODE_SIZE, 2)
        self.priors = PriorSamples(len(config.voices))
        self.register_buffer("voice_timbres", torch.zeros(len(config.voices), STYLE_SIZE))
        self.register_buffer("voice_statistics", torch.zeros(len(config.voices), 2))

    def style(self, timbre: Tensor, statistics: Tensor) -> Tensor:
        return timbre + self.statistics(statistics)

    def prosody(self, text: Tensor, mask: Tensor, code_vectors: Tensor, style: Tensor, statistics: Tensor) -> Tensor:
        """What the codes say, around the speaker's own register."""
        register = F.pad(statistics[:, None, :1], (1, 1))  # as a pitch, between a duration and an energy of zero
        return self.acoustic.adaptor(text + self.code_in(code_vectors), mask, style) + register
