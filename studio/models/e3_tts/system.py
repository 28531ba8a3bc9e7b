"""E3-TTS speaking. Prompting and editing are one thing: saying some words between what comes before and after."""

from dataclasses import dataclass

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
from studio.models.loader import ModelLoader
from studio.models.samples import Sample, aligner_of, reference_mel, samples_of, statistics_of
from studio.models.speech_model import Speech, SpeechModel, Synthesizer
from studio.models.utterances import Utterance, time_words, word_edges
from studio.runtime.cuda_graphs import Graphed, padded
from studio.systems.request import Request
from studio.text import LONGEST_CHUNK, Chunk
from studio.text.symbols import MARKS

PROMPT_FRAMES = 400
PROMPT_LETTERS = 80
LONGEST_AFTER_PROMPT = 90  # characters, so that the prompt and the chunk fit the canvas
_PADDING = 12  # frames of canvas after the expected end
_FEWEST_FRAMES = 8
_PROMPT_PARTS = 6
_GAP_ROOM = 1.15  # times the expected length


@dataclass(frozen=True, eq=False)
class Segment:
    """Speech that is already there, in whole frames at the speech level."""

    text: str
    audio: Samples

    @property
    def frames(self) -> int:
        return len(self.audio) // HOP


NOTHING = Segment("", np.zeros(0, np.float32))


def _opening(utterance: Utterance, frames: int, letters: int) -> Segment:
    """As much of an utterance as fits, ending at a pause if that loses little, and followed by silence."""
    words = utterance.text.split()
    ends = [*word_edges(utterance.durations, utterance.word_starts[1:]), len(utterance.voiced)]
    fitting = [n for n, end in enumerate(ends, 1) if end <= frames and len(" ".join(words[:n])) <= letters]
    if not fitting:
        return NOTHING
    count = max(fitting, key=lambda n: ends[n - 1] + 0.4 * frames * (words[n - 1][-1] in MARKS))
    text = " ".join(words[:count])
    audio = utterance.audio[: ends[count - 1] * HOP]
    if text[-1] not in MARKS:  # without a pause the model runs on into the new words, and swallows the first
        audio = np.pad(audio * np.minimum(np.arange(len(audio))[::-1] / HOP / 2, 1).astype(np.float32), (0, 20 * HOP))
    return Segment(text.rstrip(MARKS) + ",", audio)


def choose_prompt(samples: list[Sample]) -> Segment:
    """The longest utterances, joined until there are about four seconds."""
    prompt = NOTHING
    for sample in sorted(samples, key=lambda sample: -len(sample.mel))[:_PROMPT_PARTS]:
        more = _opening(sample.utterance, PROMPT_FRAMES - prompt.frames, PROMPT_LETTERS - len(prompt.text))
        if more.text and prompt.frames < 0.7 * PROMPT_FRAMES:
            prompt = Segment(f"{prompt.text} {more.text}".strip(), np.concatenate([prompt.audio, more.audio]))
    return prompt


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
        schedule: sampler.SamplerSettings,
    ) -> Tensor:
        return sampler.sample(self.network, text, CanvasLayout(marks, frames), voice, audio, noise, schedule)

    def _text(self, before: str, words: str, after: str, voice: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        whole = " ".join(filter(None, (before, words, after)))
        characters, subwords, owners = (torch.tensor([x]) for x in spell(whole, self.network))
        total = characters.shape[1]
        marks = torch.tensor([[len(before) + 2 if before else 0, total - 1 - len(after) if after else total, total]])
        marks = marks.to(self.device)
        text, expected = self._read(*(padded(x, 96, self.device) for x in (characters, subwords, owners)), voice, marks)
        return text, expected, marks

    def fill(
        self,
        before: Segment,
        words: str,
        after: Segment,
        voice: Tensor,
        generator: torch.Generator,
        steps: int | None = None,
    ) -> tuple[Tensor, int]:
        """The whole canvas, and how many frames of it, from the end of `before`, say the words."""
        text, expected, marks = self._text(before.text, words, after.text, voice)
        span, whole = expected.tolist()
        known = before.frames + after.frames
        if known:  # the known part shows how fast this speaker is just now
            span *= float(np.clip(known / max(whole - span, 1), 0.6, 1.6)) ** 0.5
        span *= _GAP_ROOM if after.frames else 1
        count = min(max(round(span), _FEWEST_FRAMES), MAX_FRAMES - _PADDING - known)
        canvas = -(-(known + count + _PADDING) // COARSE) * COARSE
        audio = torch.zeros(1, canvas * HOP)
        audio[0, : len(before.audio)] = torch.tensor(before.audio)
        audio[0, (before.frames + count) * HOP :][: len(after.audio)] = torch.tensor(after.audio)
        frames = torch.tensor([[before.frames, before.frames + count, known + count]], device=self.device)
        schedule = sampler.IN_GAP if after.frames else sampler.AFTER_PROMPT if known else sampler.ALONE
        noise = torch.randn(steps or schedule.steps, canvas * HOP, generator=generator)
        audio, noise = (padded(x, 64 * HOP, self.device) for x in (audio, noise))
        if noise.shape[1] > canvas * HOP:  # the extra canvas needs noise too, and any will do
            noise[:, canvas * HOP :] = noise[:, torch.arange(noise.shape[1] - canvas * HOP) % (canvas * HOP)].flip(1)
        return self._sample(text, marks, frames, voice, audio, noise, schedule)[:, : canvas * HOP], count

    def denoising_error(self, query: Segment, candidate: Segment, voice: Tensor, generator: torch.Generator) -> float:
        """How hard the query is to denoise when it follows the candidate: lowest if one speaker said both."""
        text, _, marks = self._text(candidate.text, query.text, "", voice)
        total = candidate.frames + query.frames
        audio = torch.tensor(np.concatenate([candidate.audio, query.audio]))[None]
        audio = F.pad(audio, (0, -total % COARSE * HOP)).to(self.device)
        layout = CanvasLayout(marks, torch.tensor([[candidate.frames, total, total]], device=self.device))
        given = self.network.conditions(text, layout, voice, audio, layout.known(audio.shape[1] // HOP))
        clean = self.network.emphasise(audio)
        error = 0.0
        levels = torch.linspace(0.8 * HIGHEST, LOWEST / 6, 6, device=self.device)[:, None]
        # The query's noise is drawn first, so that it is the same whatever the candidate.
        own, other = (torch.randn(len(levels), len(x.audio), generator=generator) for x in (query, candidate))
        noises = F.pad(torch.cat([other, own], 1), (0, -total % COARSE * HOP)).to(self.device)
        for log_sigma, noise in zip(levels, noises, strict=True):
            noisy = clean + log_sigma.exp() * noise
            missed = (self.network(noisy, log_sigma, given).audio - clean)[0, candidate.frames * HOP : total * HOP]
            error += float((missed / log_sigma.exp()).square().mean() / self.network.log_variance(log_sigma).exp())
        return error

    def _prompted(self, voice: Voice) -> tuple[Tensor, Segment]:
        samples = samples_of(self.loader, voice)
        return self.heard_voice(samples), choose_prompt(samples)

    def synthesizer(self, request: Request) -> Synthesizer:
        voice = request.voice
        if isinstance(voice, str):
            index = torch.tensor([self.network.config.voice_index(voice)], device=self.device)
            vector = self.network.built_in_voice(index, torch.zeros(1, 2, device=self.device))
            prompt = NOTHING
        else:
            vector, prompt = self.loader.recent.get((self.network, voice.clips_identity), lambda: self._prompted(voice))

        def say(chunk: Chunk, generator: torch.Generator) -> Speech:
            canvas, _ = self.fill(prompt, chunk.text, NOTHING, vector, generator, request.settings.steps)
            audio = finite(sampler.trim(canvas[:, len(prompt.audio) :])[0].float().cpu().numpy())
            times = self._word_frames(audio, chunk) / FRAME_RATE / request.speed
            return Speech(
                torch.from_numpy(change_tempo(audio, SAMPLE_RATE, request.speed))[None],
                list(map(tuple, times.tolist())),
            )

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
