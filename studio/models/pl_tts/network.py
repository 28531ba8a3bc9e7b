"""PL-TTS's speech model: the shared backbone, conditioned on a speaker and on a continuous style vector."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from studio.nn.acoustic import Acoustic, AcousticConfig
from studio.nn.blocks import STYLE_SIZE
from studio.nn.checkpoint import Model
from studio.nn.prosody import ENERGY_PER_DB, PITCH_PER_SEMITONE
from studio.systems.style import AXES, SOFTEST, UNIT_DB, UNIT_SEMITONES, UNIT_SPEED, WHISPER, WIDEST

_SOFTEST_INPUT = 0.6


def effort_input(effort: Tensor) -> Tensor:
    """An effort as the network takes it. Soft voices are drawn together, which sets them well apart from a whisper."""
    soft = effort.clamp(-SOFTEST, 0) * _SOFTEST_INPUT / SOFTEST
    whispered = (effort + SOFTEST).clamp(max=0) * (WHISPER - _SOFTEST_INPUT) / (WHISPER - SOFTEST)
    return effort.clamp(min=0) + soft + whispered.clamp(min=_SOFTEST_INPUT - WIDEST)


@dataclass(frozen=True)
class PLConfig(AcousticConfig):
    axes: Sequence[str] = AXES  # of the style vector; the first three are pitch, speed and volume
    learned_softness: bool = False  # whether it learned all of a soft voice's dullness, or breath in place of most


class PLNetwork(Model):
    kind = "pl-tts"
    Config = PLConfig
    voice_tables = ("speaker.weight", "register.weight")

    def __init__(self, config: PLConfig) -> None:
        super().__init__()
        self.config = config
        self.acoustic = Acoustic(config)
        self.speaker = nn.Embedding(len(config.voices), STYLE_SIZE)
        self.register = nn.Embedding(len(config.voices), 3)
        self.style_in = nn.Linear(len(config.axes), STYLE_SIZE)
        self.style_skip = nn.Linear(len(config.axes), 3, bias=False)
        nn.init.zeros_(self.register.weight)
        pitch = UNIT_SEMITONES * PITCH_PER_SEMITONE
        energy = UNIT_DB * ENERGY_PER_DB
        # It starts as the plain meaning of the first three axes: rows are duration, pitch and energy.
        self.style_skip.weight.data.zero_()[:, :3] = torch.tensor(
            [[0, -math.log(UNIT_SPEED), 0], [pitch, 0, 0], [0, 0, energy]]
        )

    def forward(
        self, text: Tensor, mask: Tensor, speaker: Tensor, register: Tensor, vector: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The (batch, tokens, 3) prosody of encoded text, and the (batch, STYLE_SIZE) style to render it with.

        `speaker` and `register` are rows of those two tables, or a cloned voice's own. `vector` is (batch, axes).
        """
        style = speaker + self.style_in(vector)
        offset = register + self.style_skip(vector)
        return self.acoustic.adaptor(text, mask, style) + offset[:, None], style
