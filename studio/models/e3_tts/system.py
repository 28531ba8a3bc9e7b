"""E3-TTS speaking. Prompting and editing are one thing: saying some words between what comes before and after."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from studio.audio import FRAME_RATE, HOP, SAMPLE_RATE, Samples
from studio.audio.take import finite
from studio.audio.tempo import change_tempo
from studio.audio.voice import Voice
from studio.core.errors import StudioError
from studio.models.e3_tts import sampler
from studio.models.e3_tts.layout import COARSE, MAX_FRAMES, CanvasLayout, spell
from studio.models.e3_tts.network import HIGHEST, LOWEST, E3Network
from studio.models.e3_tts.prompts import NO_SPEECH, Segment, choose_prompt
from studio.models.loader import ModelLoader
from studio.models.samples import Sample, aligner_of, reference_mel, samples_of, statistics_of
from studio.models.speech_model import Speech, SpeechModel, Synthesizer
from studio.models.utterances import time_words
from studio.runtime.cuda_graphs import Graphed, padded
from studio.systems.request import Request
from studio.text import LONGEST_CHUNK, Chunk

LONGEST_AFTER_PROMPT = 90  # characters, so that the prompt and the chunk fit the canvas
_PADDING = 12  # frames of canvas after the expected end
_FEWEST_FRAMES = 8
_GAP_ROOM = 1.15  # times the expected length
_CHARACTER_STEP = 96  # on CUDA, texts are padded to a multiple of this
_CANVAS_STEP = 64 * HOP  # and canvases to a multiple of this


def _frames_for(span: float, whole: float, before: Segment, after: Segment) -> int:
    """The room to give the new words, from the frames expected of them and of the whole text."""
    known = before.frames + after.frames
    if known:  # the known part shows how fast this speaker is just now
        slowness = known / max(whole - span, 1)
        span *= float(np.clip(slowness, 0.6, 1.6)) ** 0.5
    if after.frames:
        span *= _GAP_ROOM
    return min(max(round(span), _FEWEST_FRAMES), MAX_FRAMES - _PADDING - known)


def _sampler_settings(before: Segment, after: Segment) -> sampler.SamplerSettings:
    if after.frames:
        return sampler.IN_GAP
    return sampler.AFTER_PROMPT if before.frames else sampler.ALONE


class E3TTS(SpeechModel):
    def __init__(self, loader: ModelLoader) -> None:
        super().__init__(loader)
        self.network = loader.network(E3Network, "e3-tts")
        self._read = Graphed(self._read_text, loader.graphs)
        self._sample = Graphed(self._sample_canvas, loader.graphs)

    def heard_voice(self, samples: list[Sample]) -> Tensor:
        register = statistics_of(samples)[:, :1]
        return self.network.heard_voice(reference_mel(samples).to(self.device), register.to(self.device))

    def _read_text(
        self, characters: Tensor, subwords: Tensor, owners: Tensor, voice: Tensor, marks: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The encoded text, and the frames expected of its span and of all of it."""
        text = self.network.read(characters, subwords, owners)
        spans = torch.cat([marks[:, :2], F.pad(marks[:, 2:], (1, 0))])
        return text, self.network.span_frames(text, characters, voice, spans)

    def _sample_canvas(
        self,
        text: Tensor,
        marks: Tensor,
        frames: Tensor,
        voice: Tensor,
        audio: Tensor,
        noise: Tensor,
        settings: sampler.SamplerSettings,
    ) -> Tensor:
        return sampler.sample(self.network, text, CanvasLayout(marks, frames), voice, audio, noise, settings)

    def _text(self, before: str, words: str, after: str, voice: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The encoded text, the frames expected of `words` and of the whole, and `CanvasLayout.characters`."""
        whole = " ".join(filter(None, (before, words, after)))
        characters, subwords, owners = spell(whole, self.network)
        total = len(characters)
        start = len(before) + 2 if before else 0  # past the edge and the space
        end = total - 1 - len(after) if after else total
        marks = torch.tensor([[start, end, total]]).to(self.device)
        spelled = [padded(torch.tensor([x]), _CHARACTER_STEP, self.device) for x in (characters, subwords, owners)]
        text, expected = self._read(*spelled, voice, marks)
        return text, expected, marks

    def fill(
        self,
        before: Segment,
        words: str,
        after: Segment,
        voice: Tensor,
        generator: torch.Generator,
        steps: int | None = None,
        stop_step: int | None = None,
    ) -> tuple[Tensor, int]:
        """The whole canvas, and how many frames of it, from the end of `before`, say the words."""
        text, expected, marks = self._text(before.text, words, after.text, voice)
        span, whole = expected.tolist()
        count = _frames_for(span, whole, before, after)
        end = before.frames + count
        total = end + after.frames
        frames = torch.tensor([[before.frames, end, total]], device=self.device)

        samples = math.ceil((total + _PADDING) / COARSE) * COARSE * HOP
        audio = torch.zeros(1, samples)
        audio[0, : len(before.audio)] = torch.tensor(before.audio)
        audio[0, end * HOP : end * HOP + len(after.audio)] = torch.tensor(after.audio)
        audio = padded(audio, _CANVAS_STEP, self.device)

        settings = _sampler_settings(before, after)._replace(stop_step=stop_step)
        noise = torch.randn(steps or settings.steps, samples, generator=generator)
        noise = padded(noise, _CANVAS_STEP, self.device)
        if extra := noise.shape[1] - samples:  # the padding needs noise too, and any will do
            noise[:, samples:] = noise[:, torch.arange(extra) % samples].flip(1)
        return self._sample(text, marks, frames, voice, audio, noise, settings)[:, :samples], count

    def denoising_error(self, query: Segment, candidate: Segment, voice: Tensor, generator: torch.Generator) -> float:
        """How hard the query is to denoise when it follows the candidate: lowest if one speaker said both."""
        text, _, marks = self._text(candidate.text, query.text, "", voice)
        total = candidate.frames + query.frames
        padding = (0, -total % COARSE * HOP)
        audio = torch.tensor(np.concatenate([candidate.audio, query.audio]))[None]
        audio = F.pad(audio, padding).to(self.device)
        layout = CanvasLayout(marks, torch.tensor([[candidate.frames, total, total]], device=self.device))
        given = self.network.conditions(text, layout, voice, audio, layout.known(audio.shape[1] // HOP))
        clean = self.network.emphasise(audio)
        levels = torch.linspace(0.8 * HIGHEST, LOWEST / 6, 6, device=self.device)[:, None]
        # The query's noise is drawn first, so that it is the same whatever the candidate.
        query_noise = torch.randn(len(levels), len(query.audio), generator=generator)
        candidate_noise = torch.randn(len(levels), len(candidate.audio), generator=generator)
        noises = F.pad(torch.cat([candidate_noise, query_noise], 1), padding).to(self.device)
        error = 0.0
        for log_sigma, noise in zip(levels, noises, strict=True):
            sigma = log_sigma.exp()
            denoised = self.network(clean + sigma * noise, log_sigma, given).audio
            missed = (denoised - clean)[0, candidate.frames * HOP : total * HOP]
            error += float((missed / sigma).square().mean() / self.network.log_variance(log_sigma).exp())
        return error

    def _prompted(self, voice: Voice) -> tuple[Tensor, Segment]:
        samples = samples_of(self.loader, voice)
        return self.heard_voice(samples), choose_prompt(samples)

    def synthesizer(self, request: Request) -> Synthesizer:
        voice = request.voice
        settings = request.settings
        if isinstance(voice, str):
            index = torch.tensor([self.network.config.voice_index(voice)], device=self.device)
            vector = self.network.built_in_voice(index, torch.zeros(1, 2, device=self.device))
            prompt = NO_SPEECH
        else:
            vector, prompt = self.loader.of_voice(voice, self.network, lambda: self._prompted(voice))

        def say(chunk: Chunk, generator: torch.Generator) -> Speech:
            canvas, _ = self.fill(prompt, chunk.text, NO_SPEECH, vector, generator, settings.steps, settings.stop_step)
            audio = finite(sampler.trim(canvas[:, len(prompt.audio) :])[0].float().cpu().numpy())
            times = self._word_frames(audio, chunk) / FRAME_RATE / request.speed
            audio = change_tempo(audio, SAMPLE_RATE, request.speed)
            return Speech(torch.from_numpy(audio)[None], [(start, end) for start, end in times.tolist()])

        longest = LONGEST_AFTER_PROMPT if prompt.frames else LONGEST_CHUNK
        return Synthesizer(say, request.voice_name, longest=longest, follows_words=False)

    def _word_frames(self, audio: Samples, chunk: Chunk) -> np.ndarray:
        """(words, 2). The model knows no durations, so the aligner finds them in the sound."""
        try:
            with torch.autocast("cpu", enabled=False):
                words = time_words(aligner_of(self.loader), audio, [word.text for word in chunk.words])
            return np.array([(word.start, word.end) for word in words])
        except StudioError:  # the sound is too short to hold them all, so they share it by their length
            edges = np.cumsum([0, *(len(word.text) for word in chunk.words)])
            return np.stack([edges[:-1], edges[1:]], 1) * (len(audio) // HOP) / edges[-1]
