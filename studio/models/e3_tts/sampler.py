"""From noise to speech, with part of the waveform fixed if it is known."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from studio.audio import HOP
from studio.models.e3_tts.layout import CanvasLayout
from studio.models.e3_tts.network import E3Network

FIRST_LEVEL, LAST_LEVEL = 3.2, -3.8  # log sigma: with so few steps, the ends of the trained range are not worth one
CHURN = 0.8  # 0 follows the ODE; 1 is ancestral sampling (Eq. 5)
_COOLED_BELOW = -1.5  # log sigma
TRIM_SAMPLES, TRIM_MAGNITUDE = 1024, 0.001  # the paper's 0.02 is for a louder signal
_DECAY_BLOCKS = 7  # 0.3 s, in which the room dies away


class SamplerSettings(NamedTuple):
    steps: int
    guidance: float
    guided_above: float  # below this log sigma the words are settled, and guidance would only cost time
    temperature: float  # of the noise in the last steps, which cannot take all of it out again


ALONE = SamplerSettings(11, 2.7, -1.0, 0.8)
AFTER_PROMPT = SamplerSettings(14, 2.7, -1.5, 1.0)  # fewer steps lose some of the prompt's voice
IN_GAP = AFTER_PROMPT._replace(guidance=3.0)  # the words must be caught without the help of their neighbours


def sample(
    network: E3Network,
    text: Tensor,
    layout: CanvasLayout,
    voice: Tensor,
    audio: Tensor,
    noise: Tensor,
    schedule: SamplerSettings,
) -> Tensor:
    """`audio` fills the canvas with what is known. `noise` is (steps, samples), a row for each step."""
    known = layout.known(audio.shape[1] // HOP)
    both = network.conditions(torch.cat([text, 0 * text]), layout, voice, audio, known)
    given = both._replace(memories=[(keys[:1], values[:1]) for keys, values in both.memories])
    fixed = known.repeat_interleave(HOP, 1)
    clean = network.emphasise(audio)
    levels = torch.linspace(FIRST_LEVEL, LAST_LEVEL, len(noise) + 1, device=audio.device)
    on_host = np.linspace(FIRST_LEVEL, LAST_LEVEL, len(noise) + 1)  # reading `levels` would wait for a GPU
    y = clean * fixed + levels[0].exp() * noise[:1]
    for step in range(len(noise)):
        if on_host[step] > schedule.guided_above:
            x, free = network(y, levels[step, None], both).audio.chunk(2)
            x = free + schedule.guidance * (x - free)
        else:
            x = network(y, levels[step, None], given).audio
        x = torch.where(fixed, clean, x)
        if step + 1 < len(noise):
            shrink = (levels[step + 1] - levels[step]).exp()
            kept = shrink**CHURN
            fresh = noise[step + 1] * (schedule.temperature if on_host[step + 1] < _COOLED_BELOW else 1)
            y = x + shrink * kept * (y - x) + levels[step + 1].exp() * (1 - kept**2).sqrt() * fresh
    return network.emphasise(x, -1)


def trim(audio: Tensor) -> Tensor:
    """Cuts the padding: the blocks at the end whose mean magnitude is under the threshold, but for _DECAY_BLOCKS."""
    loud = (audio[0].abs().unfold(0, TRIM_SAMPLES, TRIM_SAMPLES).mean(1) > TRIM_MAGNITUDE).nonzero()
    return audio[:, : (int(loud[-1]) + 1 + _DECAY_BLOCKS) * TRIM_SAMPLES] if len(loud) else audio
