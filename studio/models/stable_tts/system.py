"""Stable-TTS speaking, in a built-in voice or a cloned one."""

from collections.abc import Callable

import torch
from torch import Tensor

from studio.audio.voice import Voice
from studio.core.errors import StudioError
from studio.models.cloning.frames import Frames
from studio.models.cloning.liveliness import with_liveliness
from studio.models.cloning.model import CloningModel, Speaker
from studio.models.loader import ModelLoader
from studio.models.samples import Sample, reference_mel, samples_of, statistics_of
from studio.models.speech_model import Speech, Synthesizer
from studio.models.stable_tts.codes import CODE_SIZE
from studio.models.stable_tts.network import StableNetwork
from studio.models.utterances import Utterance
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
        self.trait_shapes = {"timbre": (1, STYLE_SIZE), "statistics": (1, 2)}
        self._read = Graphed(self._context, loader.graphs)
        self._predict = Graphed(self._prosody, loader.graphs)
        self._prompts: dict[str, tuple[Tensor, Tensor]] = {}

    def describe(self, samples: list[Sample]) -> dict[str, Tensor]:
        timbre = self.network.timbre(reference_mel(samples).to(self.device))
        return {"timbre": timbre, "statistics": statistics_of(samples).to(self.device)}

    def style_of(self, traits: dict[str, Tensor]) -> Tensor:
        return self.network.style(traits["timbre"], traits["statistics"])

    def prior_frames(self, traits: dict[str, Tensor], own: Frames) -> Frames:
        """The prior samples moved into the new voice. In their own, an adapter would learn to tell them apart."""
        network = self.network
        priors = self.network.priors
        style = self.style_of(traits)
        pieces = []
        for index, (tokens, durations) in enumerate(zip(priors.tokens, priors.durations, strict=True)):
            frames = int(durations.sum())
            usual = network.voice_statistics[index % len(self.config.voices), 0]
            mel = priors.mel[index, :frames]
            pitch = priors.pitch[index, :frames] + traits["statistics"][0, 0] - usual
            pieces.append(Frames.of(network.acoustic, style, tokens, durations, mel, pitch))
        return Frames.joined(pieces)

    def _built_in(self, name: str) -> Speaker:
        index = self.config.voice_index(name)
        network = self.network
        return Speaker(
            {"timbre": network.voice_timbres[index, None], "statistics": network.voice_statistics[index, None]}
        )

    def read_prompt(self, tokens: Tensor, durations: Tensor, mel: Tensor, statistics: Tensor) -> tuple[Tensor, Tensor]:
        network = self.network
        mask = token_mask(tokens)
        codes = network.encoder(mel, durations, statistics).codes
        return network.language.read_prompt(network.acoustic.text(tokens), codes, mask), mask

    def _prompt(self, request: Request, statistics: Tensor) -> tuple[Tensor, Tensor]:
        """A clean prior sample, unless the voice's own clip is asked for."""
        asked = request.settings.prompt
        if isinstance(request.voice, str):
            return self._prior_prompt(asked or request.voice)
        if asked == "own":
            return self._own_prompt(request.voice, statistics)
        return self._prior_prompt(asked or self._nearest_prior(statistics))

    def _nearest_prior(self, statistics: Tensor) -> str:
        gender = "female" if statistics[0, 0] > FEMALE_PITCH else "male"
        return self.config.voice_of_gender(gender) or self.config.voices[0].name

    def _own_prompt(self, voice: Voice, statistics: Tensor) -> tuple[Tensor, Tensor]:
        sample = max(samples_of(self.loader, voice), key=lambda sample: len(sample.mel))
        tokens = torch.tensor([self.config.token_ids(sample.utterance.phonemes)], device=self.device)
        durations = torch.tensor([sample.utterance.durations], device=self.device)
        return self.read_prompt(tokens, durations, sample.mel[None].to(self.device), statistics)

    def _prior_prompt(self, name: str) -> tuple[Tensor, Tensor]:
        names = [voice.name for voice in self.config.voices]
        if name not in names:
            raise StudioError(f"There is no prompt {name!r}. Choose a built-in voice, or 'own' with a cloned voice.")
        if name not in self._prompts:
            priors = self.network.priors
            index = names.index(name)
            at = slice(index, index + 1)
            statistics = self.network.voice_statistics[at]
            self._prompts[name] = self.read_prompt(priors.tokens[at], priors.durations[at], priors.mel[at], statistics)
        return self._prompts[name]

    def _context(self, tokens: Tensor, prompt: Tensor, prompt_mask: Tensor) -> tuple[Tensor, Tensor]:
        text = self.network.acoustic.text(tokens)
        return text, self.network.language.context(text, token_mask(tokens), prompt, prompt_mask)

    def _prosody(self, tokens: Tensor, text: Tensor, codes: Tensor, style: Tensor, statistics: Tensor) -> Tensor:
        return self.network.prosody(text, token_mask(tokens), self.network.encoder.vectors(codes), style, statistics)

    def _continued(
        self, phonemes: str, prompt: tuple[Tensor, Tensor], style: Tensor, statistics: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The encoded phonemes, and their prosody as the language model continues the prompt's."""
        tokens = self.tokens(phonemes)
        text, context = self._read(tokens, *prompt)
        codes = self.network.language.continue_codes(context)
        return text, self._predict(tokens, text, codes, style, statistics)

    def _without_codes(self, phonemes: str, style: Tensor, statistics: Tensor) -> tuple[Tensor, Tensor]:
        """The encoded phonemes, and the prosody that the adaptor gives them with no language model."""
        tokens = self.tokens(phonemes)
        text = self.network.acoustic.text(tokens)
        no_codes = text.new_zeros(*tokens.shape, CODE_SIZE)
        return text, self.network.prosody(text, token_mask(tokens), no_codes, style, statistics)

    def predictor(self, traits: dict[str, Tensor]) -> Callable[[Utterance], Tensor]:
        statistics = traits["statistics"]
        prompt = self._prior_prompt(self._nearest_prior(statistics))
        style = self.style_of(traits)
        return lambda utterance: self._continued(utterance.phonemes, prompt, style, statistics)[1]

    def synthesizer(self, request: Request) -> Synthesizer:
        voice = request.voice
        settings = request.settings
        speaker = self._built_in(voice) if isinstance(voice, str) else self.clone(voice, settings.prior_preservation)
        style = self.style_of(speaker.traits)
        statistics = speaker.traits["statistics"]
        prompt = self._prompt(request, statistics)
        liveliness = 1.0 if settings.prompt else speaker.liveliness  # a prompt that is named sets its own

        def say(chunk: Chunk, generator: torch.Generator) -> Speech:
            if settings.prosody_model is False:
                text, prosody = self._without_codes(chunk.phonemes, style, statistics)
            else:
                text, prosody = self._continued(chunk.phonemes, prompt, style, statistics)
            prosody = with_liveliness(prosody, len(chunk.tokens), liveliness)
            return self.render(chunk, text, prosody, style + speaker.shift, request, generator, speaker.renderer)

        return Synthesizer(say, request.voice_name, notes=speaker.notes)
