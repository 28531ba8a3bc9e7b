"""Stable-TTS speaking, in a built-in voice or a cloned one."""

import torch
from torch import Tensor

from studio.audio.voice import Voice
from studio.core.errors import StudioError
from studio.models.cloning.model import Clone, CloningModel
from studio.models.cloning.tuning import Frames
from studio.models.loader import ModelLoader
from studio.models.samples import Sample, reference_mel, samples_of, statistics_of
from studio.models.speech_model import Speech, Synthesizer
from studio.models.stable_tts.network import StableNetwork
from studio.nn.acoustic import token_mask
from studio.nn.blocks import STYLE_SIZE
from studio.nn.prosody import FEMALE_PITCH
from studio.runtime.cuda_graphs import Graphed
from studio.systems.request import Request
from studio.text import Chunk


class StableTTS(CloningModel):
    network: StableNetwork

    def __init__(self, loader: ModelLoader) -> None:
        super().__init__(loader, loader.network(StableNetwork, "stable-tts"))
        self.speaker_shapes = {"timbre": (1, STYLE_SIZE), "statistics": (1, 2)}
        self._read = Graphed(self._context, loader.graphs)
        self._predict = Graphed(self._prosody, loader.graphs)
        self._prompts: dict[str, tuple[Tensor, Tensor]] = {}

    def describe(self, samples: list[Sample]) -> dict[str, Tensor]:
        timbre = self.network.timbre(reference_mel(samples).to(self.device))
        return {"timbre": timbre, "statistics": statistics_of(samples).to(self.device)}

    def style_of(self, speaker: dict[str, Tensor]) -> Tensor:
        return self.network.style(speaker["timbre"], speaker["statistics"])

    def prior_frames(self, speaker: dict[str, Tensor], own: Frames) -> Frames:
        """The prior samples moved into the new voice. In their own, an adapter would learn to tell them apart."""
        network = self.network
        priors = self.network.priors
        style = self.style_of(speaker)
        pieces = []
        for index, (tokens, durations) in enumerate(zip(priors.tokens, priors.durations, strict=True)):
            frames = int(durations.sum())
            usual = network.voice_statistics[index % len(self.config.voices), 0]
            mel = priors.mel[index, :frames]
            pitch = priors.pitch[index, :frames] + speaker["statistics"][0, 0] - usual
            pieces.append(Frames.of(network.acoustic, style, tokens, durations, mel, pitch))
        return Frames.joined(pieces)

    def _built_in(self, name: str) -> Clone:
        index = self.config.voice_index(name)
        network = self.network
        return Clone(
            {"timbre": network.voice_timbres[index, None], "statistics": network.voice_statistics[index, None]}
        )

    def read_prompt(self, tokens: Tensor, durations: Tensor, mel: Tensor, statistics: Tensor) -> tuple[Tensor, Tensor]:
        network = self.network
        mask = token_mask(tokens)
        codes = network.encoder(mel, durations, statistics).codes
        return network.language.read_prompt(network.acoustic.text(tokens), codes, mask), mask

    def _prompt(self, request: Request, statistics: Tensor) -> tuple[Tensor, Tensor]:
        """A clean prior sample, unless the voice's own clip is asked for."""
        voice = request.voice
        priors = self.network.priors
        if request.settings.prompt == "own" and isinstance(voice, Voice):
            sample = max(samples_of(self.loader, voice), key=lambda sample: len(sample.mel))
            tokens = self.config.token_ids(sample.utterance.phonemes)
            durations = sample.utterance.durations
            own = torch.tensor([tokens]), torch.tensor([durations]), sample.mel[None]
            return self.read_prompt(*(x.to(self.device) for x in own), statistics)  # type: ignore[call-arg]
        names = [built_in.name for built_in in self.config.voices]
        name = request.settings.prompt or voice
        if isinstance(name, Voice):
            name = self.config.voice_of_gender("female" if statistics[0, 0] > FEMALE_PITCH else "male") or names[0]
        if name not in names:
            raise StudioError(f"There is no prompt {name!r}. Choose a built-in voice, or 'own' with a cloned voice.")
        if name not in self._prompts:
            at = slice(index := names.index(name), index + 1)
            statistics = self.network.voice_statistics[at]
            self._prompts[name] = self.read_prompt(priors.tokens[at], priors.durations[at], priors.mel[at], statistics)
        return self._prompts[name]

    def _context(self, tokens: Tensor, prompt: Tensor, prompt_mask: Tensor) -> tuple[Tensor, Tensor]:
        text = self.network.acoustic.text(tokens)
        return text, self.network.language.context(text, token_mask(tokens), prompt, prompt_mask)

    def _prosody(self, tokens: Tensor, text: Tensor, codes: Tensor, style: Tensor, statistics: Tensor) -> Tensor:
        return self.network.prosody(text, token_mask(tokens), self.network.encoder.vectors(codes), style, statistics)

    def synthesizer(self, request: Request) -> Synthesizer:
        voice = request.voice
        clone = self._built_in(voice) if isinstance(voice, str) else self.clone(voice)
        style = self.style_of(clone.speaker)
        statistics = clone.speaker["statistics"]
        prompt = self._prompt(request, statistics)

        def say(chunk: Chunk, generator: torch.Generator) -> Speech:
            tokens = self.tokens(chunk.phonemes)
            text, context = self._read(tokens, *prompt)
            prosody = self._predict(tokens, text, self.network.language.continue_codes(context), style, statistics)
            return self.render(chunk, text, prosody, style + clone.shift, request, generator, clone.renderer)

        return Synthesizer(say, request.voice_name, notes=clone.notes)
