"""E3-TTS's sampler: from noise to speech, with part of the waveform fixed if it is known."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from studio.audio import HOP
from studio.models.e3_tts.layout import CanvasLayout
from studio.models.e3_tts.network import E3Network

# Levels are the log of the noise's sigma. With so few steps, the ends of the trained range are not worth one.
FIRST_LEVEL = 3.2
LAST_LEVEL = -3.8
CHURN = 0.8  # 0 follows the ODE; 1 is ancestral sampling
_COOLED_BELOW = -1.5  # log sigma
TRIM_SAMPLES = 1024
TRIM_MAGNITUDE = 0.001  # the paper's 0.02 is for a louder signal
_DECAY_BLOCKS = 7  # 0.3 s, in which the room dies away


class SamplerSettings(NamedTuple):
    steps: int
    guidance: float
    guided_above: float  # below this log sigma the words are settled, and guidance would only cost time
    temperature: float  # of the noise in the last steps, which cannot take all of it out again
    stop_step: int | None = None  # after which the sound is given as it is, with the noise that is left


ALONE = SamplerSettings(steps=11, guidance=2.7, guided_above=-1.0, temperature=0.8)
# With fewer steps the voice is less like the prompt's.
AFTER_PROMPT = SamplerSettings(steps=14, guidance=2.7, guided_above=-1.5, temperature=1.0)
IN_GAP = AFTER_PROMPT._replace(guidance=3.0)  # the words must be caught without the help of their neighbours


def guided(conditional: Tensor, unconditional: Tensor, guidance: float) -> Tensor:
    """Classifier-free guidance: past the estimate that read the text, and away from the one that did not."""
    return unconditional + guidance * (conditional - unconditional)


def reverse_step(noisy: Tensor, denoised: Tensor, log_sigma: Tensor, next_log_sigma: Tensor, fresh: Tensor) -> Tensor:
    """E3-TTS Eq. 5, with CHURN: part of the noise is kept, and `fresh` unit noise makes up the next level."""
    shrink = (next_log_sigma - log_sigma).exp()
    kept = shrink**CHURN
    return denoised + shrink * kept * (noisy - denoised) + next_log_sigma.exp() * (1 - kept**2).sqrt() * fresh


def sample(
    network: E3Network,
    text: Tensor,
    layout: CanvasLayout,
    voice: Tensor,
    audio: Tensor,
    noise: Tensor,
    settings: SamplerSettings,
) -> Tensor:
    """`audio` fills the canvas with what is known. `noise` is (steps, samples), a row for each step."""
    steps = len(noise)
    known_frames = layout.known(audio.shape[1] // HOP)
    known = known_frames.repeat_interleave(HOP, 1)
    with_and_without_text = network.conditions(torch.cat([text, 0 * text]), layout, voice, audio, known_frames)
    memories = [(keys[:1], values[:1]) for keys, values in with_and_without_text.memories]
    with_text = with_and_without_text._replace(memories=memories)
    clean = network.emphasise(audio)
    levels = torch.linspace(FIRST_LEVEL, LAST_LEVEL, steps + 1, device=audio.device)
    levels_on_host = np.linspace(FIRST_LEVEL, LAST_LEVEL, steps + 1)  # reading `levels` would wait for a GPU

    noisy = clean * known + levels[0].exp() * noise[:1]
    for step in range(steps):
        if levels_on_host[step] > settings.guided_above:
            conditional, unconditional = network(noisy, levels[step, None], with_and_without_text).audio.chunk(2)
            denoised = guided(conditional, unconditional, settings.guidance)
        else:
            denoised = network(noisy, levels[step, None], with_text).audio
        denoised = torch.where(known, clean, denoised)
        if step + 1 < steps:
            temperature = settings.temperature if levels_on_host[step + 1] < _COOLED_BELOW else 1
            noisy = reverse_step(noisy, denoised, levels[step], levels[step + 1], temperature * noise[step + 1])
            if step + 1 == settings.stop_step:
                return network.emphasise(noisy, -1)
    return network.emphasise(denoised, -1)


def trim(audio: Tensor) -> Tensor:
    """Cuts the padding: the blocks at the end whose mean magnitude is under the threshold, but for _DECAY_BLOCKS."""
    magnitudes = audio[0].abs().unfold(0, TRIM_SAMPLES, TRIM_SAMPLES).mean(1)
    loud = (magnitudes > TRIM_MAGNITUDE).nonzero()
    if not len(loud):
        return audio
    blocks = int(loud[-1]) + 1 + _DECAY_BLOCKS
    return audio[:, : blocks * TRIM_SAMPLES]
