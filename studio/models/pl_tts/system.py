"""PL-TTS speaking in a described style, in a built-in voice or a cloned one."""

import re
from dataclasses import replace

import torch
from torch import Tensor

from studio.audio.voice import Voice
from studio.core.checkpoint import BuiltInVoice
from studio.models.cloning.model import Clone, CloningModel
from studio.models.cloning.tuning import speaker_frames
from studio.models.loader import ModelLoader
from studio.models.pl_tts.network import PLNetwork
from studio.models.pl_tts.understanding import Asked, StyleReader
from studio.models.samples import Sample
from studio.models.speech_model import Speech, Synthesizer
from studio.nn.acoustic import token_mask
from studio.nn.blocks import STYLE_SIZE, masked_mean
from studio.nn.prosody import measure_prosody
from studio.runtime.cuda_graphs import Graphed
from studio.systems.request import Request
from studio.systems.style import NOTICEABLE
from studio.text import Chunk

_BRITISH = re.compile(
    r"(?<!not )(?<!non-)\b(british|england|english accent|uk|bbc|received pronunciation)\b", re.IGNORECASE
)
_COMPARED = 3  # of a cloned voice's utterances, with each built-in voice


def _is_british(voice: BuiltInVoice) -> bool:
    return voice.speaker.startswith(("bf_", "bm_"))  # as Kokoro names them


class PLTTS(CloningModel):
    share_of_steps = 0.6
    network: PLNetwork

    def __init__(self, loader: ModelLoader) -> None:
        super().__init__(loader, loader.network(PLNetwork, "pl-tts"))
        self.speaker_shapes = {"embedding": (1, STYLE_SIZE), "register": (1, 3)}
        self.understand = StyleReader(loader)
        self._predict = Graphed(self._prosody, loader.graphs)
        self._no_style = torch.zeros(1, len(self.config.axes), device=self.device)

    def _built_in(self, index: int) -> dict[str, Tensor]:
        network = self.network
        return {"embedding": network.speaker.weight[index, None], "register": network.register.weight[index, None]}

    def style_of(self, speaker: dict[str, Tensor]) -> Tensor:
        return speaker["embedding"] + self.network.style_in(self._no_style)

    def describe(self, samples: list[Sample]) -> dict[str, Tensor]:
        """The built-in voice that renders the clips best, moved to their pace, pitch and energy."""

        def error(speaker: dict[str, Tensor]) -> float:
            own = speaker_frames(self.network, samples[:_COMPARED], style := self.style_of(speaker))
            missed = own.decode(self.network.acoustic.renderer, style).mean - own.mel
            return float(masked_mean(missed.abs(), own.weight))

        speaker = min(map(self._built_in, range(len(self.config.voices))), key=error)
        missed = []
        for sample in samples:
            durations = torch.tensor([sample.utterance.durations])
            with torch.autocast("cpu", enabled=False):
                true = measure_prosody(sample.mel[None], sample.pitch[None], durations)[0].to(self.device)
            tokens = self.tokens(sample.utterance.phonemes)
            _, predicted, _ = self._prosody(tokens, speaker["embedding"], speaker["register"], self._no_style)
            missed.append((true - predicted[0, : len(true)])[1:-1])
        return speaker | {"register": speaker["register"] + torch.cat(missed).mean(0)}

    def _prosody(self, tokens: Tensor, embedding: Tensor, register: Tensor, vector: Tensor) -> tuple[Tensor, ...]:
        text = self.network.acoustic.text(tokens)
        return text, *self.network(text, token_mask(tokens), embedding, register, vector)

    def _cast(self, name: str, gender: str | None, british: bool) -> BuiltInVoice:
        """The voice that was named, unless another is more as the style asks."""
        named = self.config.voices[self.config.voice_index(name)]
        return max(
            (named, *self.config.voices),
            key=lambda voice: (voice.gender == (gender or named.gender), british and _is_british(voice)),
        )

    def synthesizer(self, request: Request) -> Synthesizer:
        voice = request.voice
        asked = self.understand(request.settings.style) if request.settings.style else Asked({})
        gender = asked.attributes["gender"].value if asked.attributes else None
        used = asked.anything
        if isinstance(voice, Voice):
            name = voice.name
            clone = self.clone(voice)
            notes = [*clone.notes, *["A cloned voice keeps its own gender."] * bool(gender)]
            if not voice.steps:
                notes.append("With no fine-tuning, this is only the nearest built-in voice at the clone's pitch.")
        else:
            british = asked.limit == "accent" and bool(_BRITISH.search(request.settings.style or ""))
            cast = self._cast(voice, gender, british)
            name = cast.name
            clone = Clone(self._built_in(self.config.voice_index(cast.name)))
            notes = []
            if british and _is_british(cast):
                asked = replace(asked, limit=None)
                used = True
                notes.append(f"The British voice {name} speaks, though with American pronunciations.")
            elif name != voice:
                notes.append(f"The style asks for a {gender} voice, so {name} speaks.")
            if gender not in (None, cast.gender):
                notes.append(f"The style asks for a {gender} voice, and this checkpoint has none.")
        amounts = {axis: attribute.amount for axis, attribute in asked.attributes.items()}
        if lacking := [axis for axis, amount in amounts.items() if amount and axis not in self.config.axes]:
            notes.append(f"This checkpoint was not trained on {' or '.join(lacking)}.")
        vector = torch.tensor([[amounts.get(axis, 0.0) for axis in self.config.axes]], device=self.device)

        def say(chunk: Chunk, generator: torch.Generator) -> Speech:
            text, prosody, style = self._predict(self.tokens(chunk.phonemes), *clone.speaker.values(), vector)
            return self.render(chunk, text, prosody, style + clone.shift, request, generator, clone.renderer)

        return Synthesizer(
            say,
            name,
            ("text", *["voice"] * (name == request.voice_name), *["style"] * used),
            (*notes, *(asked.notes(used) if request.settings.style else ())),
            asked.attributes,
            keeps_level=abs(amounts.get("volume", 0)) >= NOTICEABLE,
        )
