"""What the three mel systems share at synthesis: from tokens with their prosody to sound."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from studio.audio import FRAME_RATE, HOP, Samples
from studio.audio.level import gain_to_speech_level, quiet_stretches
from studio.audio.spectral import MELS
from studio.models.loader import ModelLoader
from studio.models.speech_model import Speech, SpeechModel
from studio.models.utterances import word_edges
from studio.models.wave_trainer_fit.vocoder import FRAME_STEP, Vocoder
from studio.nn.acoustic import STEPS, TEMPERATURE, Renderer
from studio.nn.prosody import DURATION, PITCH_PER_SEMITONE, to_durations
from studio.runtime.cuda_graphs import Graphed, padded
from studio.systems.request import Request
from studio.text import Chunk

TOKEN_STEP = 96
_LEARNED_SPEED = 1.35  # the corpus holds speech up to this much faster or slower
_LONGEST_ENDING = 10  # frames of the token after a word in which the word is still heard
_GLIDE = 5  # frames over which a word's pitch and loudness change


def stretched(prosody: Tensor, chunk: Chunk, speed: float = 1.0) -> Tensor:
    """(1, tokens, 3) prosody at another speed, with each word as much longer as it asks."""
    prosody = prosody.clone()
    prosody[..., DURATION] -= math.log(speed)
    for word in chunk.words:
        if word.stretch != 1:
            space = chunk.phonemes[word.stop - 1 : word.stop] == " "  # the word is still heard in it
            prosody[0, word.start : word.stop + space, DURATION] += math.log(word.stretch)
    return prosody


def word_frames(chunk: Chunk, durations: Sequence[int]) -> list[slice]:
    """Where each word is heard."""
    starts = word_edges(durations, [word.start for word in chunk.words])
    ends = [sum(durations[: word.stop]) + min(durations[word.stop], _LONGEST_ENDING) for word in chunk.words]
    return [slice(a, min(b, c)) for a, b, c in zip(starts, ends, [*starts[1:], ends[-1]], strict=True)]


def _word_times(places: Sequence[slice], scale: float, audio: Samples) -> list[tuple[float, float]]:
    """In seconds. The last phoneme before a pause lasts while the room dies away, and that is not the word."""
    pauses = quiet_stretches(audio)
    times = []
    for at in places:
        start = at.start * scale
        end = at.stop * scale
        end = next((first for first, last in pauses if start < first < end <= last + 1), end)
        times.append((start / FRAME_RATE, end / FRAME_RATE))
    return times


def _resampled(x: Tensor, frames: int) -> Tensor:
    """(1, frames, channels) values on a longer or shorter time axis."""
    return x if frames == x.shape[1] else F.interpolate(x.mT, frames, mode="linear").mT


class MelModel(SpeechModel):
    def __init__(self, loader: ModelLoader, network: Any) -> None:
        super().__init__(loader)
        self.config = network.config
        self.vocoder = loader.get(Vocoder, "wave-trainer-fit")
        self._render = Graphed(network.acoustic.renderer, loader.graphs)

    def tokens(self, phonemes: str) -> Tensor:
        return padded(torch.tensor([self.config.token_ids(phonemes)]), TOKEN_STEP, self.device)

    def render(
        self,
        chunk: Chunk,
        text: Tensor,
        prosody: Tensor,
        style: Tensor,
        request: Request,
        generator: torch.Generator,
        renderer: Renderer | None = None,
    ) -> Speech:
        """Says a chunk with the changes that its words ask for. Noise is drawn on the CPU, whatever the device.

        The decoder takes the speeds that it has learned. What is asked beyond them is made by resampling the mel.
        """
        prosody = prosody[:, : len(chunk.phonemes) + 2].cpu()
        every = torch.ones_like(prosody)
        learned = min(max(request.speed, 1 / _LEARNED_SPEED), _LEARNED_SPEED)
        wanted = max(2, round(int(to_durations(stretched(prosody, chunk), every).sum()) / request.speed))
        prosody = stretched(prosody, chunk, learned)
        durations = to_durations(prosody, every)
        frames = int(durations.sum())
        places = word_frames(chunk, durations[0].tolist())
        changes = torch.zeros(2, 1, frames + frames % 2)
        for word, at in zip(chunk.words, places, strict=True):
            if word.changed:
                changes[:, 0, at] = torch.tensor([[word.semitones * PITCH_PER_SEMITONE], [word.decibels]])
        pitch_shift, decibels = F.avg_pool1d(changes, _GLIDE, 1, _GLIDE // 2)
        noise = TEMPERATURE * torch.randn(*pitch_shift.shape, MELS, generator=generator)
        prosody, durations = (padded(x, TOKEN_STEP, self.device) for x in (prosody, durations))
        pitch_shift, noise = (padded(x, FRAME_STEP, self.device) for x in (pitch_shift, noise))
        steps = request.settings.steps or STEPS
        mel = (renderer or self._render)(text, prosody, durations, pitch_shift, style, noise, steps)
        mel = _resampled(mel[:, :frames], wanted)
        audio = self.vocoder.from_mel(mel, generator, request.settings.iterations)[:, : wanted * HOP].cpu()
        times = _word_times(places, wanted / frames, audio[0].numpy())
        if not decibels.any():
            return Speech(audio, times)
        # Levelled before a word's loudness changes, so that the other words stay as they were.
        gain = 10 ** (_resampled(decibels[:, :frames, None], wanted * HOP)[..., 0] / 20)
        return Speech(audio * gain_to_speech_level(audio[0].numpy()) * gain, times, levelled=True)
