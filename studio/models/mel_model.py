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
from studio.systems.vocoders import SPEECH_VOCODER
from studio.text import Chunk

TOKEN_STEP = 96  # on CUDA, tokens are padded to a multiple of this
_LEARNED_SPEED = 1.35  # the corpus holds speech up to this much faster or slower
_LONGEST_ENDING = 10  # frames of the token after a word in which the word is still heard
_GLIDE = 5  # frames over which a word's pitch and loudness change


def stretched(prosody: Tensor, chunk: Chunk, speed: float = 1.0) -> Tensor:
    """(1, tokens, 3) prosody at another speed, with each word as much longer as it asks."""
    prosody = prosody.clone()
    prosody[..., DURATION] -= math.log(speed)
    for word in chunk.words:
        if word.stretch != 1:
            ends_in_space = chunk.phonemes[word.stop - 1 : word.stop] == " "  # in which the word is still heard
            stop = word.stop + 1 if ends_in_space else word.stop
            prosody[0, word.start : stop, DURATION] += math.log(word.stretch)
    return prosody


def word_frames(chunk: Chunk, durations: Sequence[int]) -> list[slice]:
    """Where each word is heard."""
    starts = word_edges(durations, [word.start for word in chunk.words])
    ends = [sum(durations[: word.stop]) + min(durations[word.stop], _LONGEST_ENDING) for word in chunk.words]
    next_starts = [*starts[1:], ends[-1]]
    return [slice(start, min(end, limit)) for start, end, limit in zip(starts, ends, next_starts, strict=True)]


def _word_changes(chunk: Chunk, places: Sequence[slice], frames: int) -> tuple[Tensor, Tensor]:
    """The (1, frames) shift in pitch and gain in decibels that the words ask for, gliding from one to the next."""
    changes = torch.zeros(2, 1, frames)
    for word, place in zip(chunk.words, places, strict=True):
        changes[0, 0, place] = word.semitones * PITCH_PER_SEMITONE
        changes[1, 0, place] = word.decibels
    pitch_shift, decibels = F.avg_pool1d(changes, _GLIDE, stride=1, padding=_GLIDE // 2)
    return pitch_shift, decibels


def _word_times(places: Sequence[slice], scale: float, audio: Samples) -> list[tuple[float, float]]:
    """In seconds. The last phoneme before a pause lasts while the room dies away, and that is not the word."""
    pauses = quiet_stretches(audio)
    times = []
    for at in places:
        start = at.start * scale
        end = at.stop * scale
        for pause_start, pause_end in pauses:
            if start < pause_start < end <= pause_end + 1:
                end = pause_start
                break
        times.append((start / FRAME_RATE, end / FRAME_RATE))
    return times


def _resampled(x: Tensor, frames: int) -> Tensor:
    """(1, frames, channels) values on a longer or shorter time axis."""
    return x if frames == x.shape[1] else F.interpolate(x.mT, frames, mode="linear").mT


class MelModel(SpeechModel):
    def __init__(self, loader: ModelLoader, network: Any) -> None:
        super().__init__(loader)
        self.config = network.config
        self.vocoder = loader.get(Vocoder, SPEECH_VOCODER)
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
        mask = torch.ones_like(prosody)
        usual_frames = int(to_durations(stretched(prosody, chunk), mask).sum())
        wanted = max(2, round(usual_frames / request.speed))
        learned_speed = min(max(request.speed, 1 / _LEARNED_SPEED), _LEARNED_SPEED)
        prosody = stretched(prosody, chunk, learned_speed)
        durations = to_durations(prosody, mask)
        frames = int(durations.sum())
        even_frames = frames + frames % 2  # the decoder works on pairs
        places = word_frames(chunk, durations[0].tolist())
        pitch_shift, decibels = _word_changes(chunk, places, even_frames)

        noise = TEMPERATURE * torch.randn(1, even_frames, MELS, generator=generator)
        mel = (renderer or self._render)(
            text,
            padded(prosody, TOKEN_STEP, self.device),
            padded(durations, TOKEN_STEP, self.device),
            padded(pitch_shift, FRAME_STEP, self.device),
            style,
            padded(noise, FRAME_STEP, self.device),
            request.settings.steps or STEPS,
        )
        mel = _resampled(mel[:, :frames], wanted)
        audio = self.vocoder.from_mel(mel, generator, request.settings.iterations)[:, : wanted * HOP].cpu()

        times = _word_times(places, wanted / frames, audio[0].numpy())
        if not decibels.any():
            return Speech(audio, times)
        # Levelled before a word's loudness changes, so that the other words stay as they were.
        gain = 10 ** (_resampled(decibels[:, :frames, None], wanted * HOP)[..., 0] / 20)
        return Speech(audio * gain_to_speech_level(audio[0].numpy()) * gain, times, levelled=True)
