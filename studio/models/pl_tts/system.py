"""PL-TTS speaking in a described style, in a built-in voice or a cloned one."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

import torch
from torch import Tensor

from studio.audio.voice import Voice
from studio.core.checkpoint import BuiltInVoice
from studio.models.cloning.frames import speaker_frames
from studio.models.cloning.liveliness import with_liveliness
from studio.models.cloning.model import CloningModel, Speaker
from studio.models.loader import ModelLoader
from studio.models.pl_tts.acting import Acting
from studio.models.pl_tts.network import PLNetwork, effort_input
from studio.models.pl_tts.performance import Performance
from studio.models.pl_tts.understanding import StyleReader, StyleReading
from studio.models.samples import Sample
from studio.models.speech_model import Speech, Synthesizer
from studio.models.utterances import Utterance
from studio.nn.acoustic import token_mask
from studio.nn.blocks import STYLE_SIZE, masked_mean
from studio.nn.prosody import measure_prosody
from studio.runtime.cuda_graphs import Graphed
from studio.systems.request import Request
from studio.systems.style import AXES, NOTICEABLE, SOFTEST, WHISPER, parse_style
from studio.text import Chunk

_BRITISH = re.compile(
    r"(?<!not )(?<!non-)\b(british|england|english accent|uk|bbc|received pronunciation)\b", re.IGNORECASE
)
_UNLEARNED_SOFTNESS = 0.4  # the share of it that is missing, in a checkpoint without `learned_softness`
_COMPARED = 3  # of a cloned voice's utterances, with each built-in voice


def _is_british(voice: BuiltInVoice) -> bool:
    return voice.speaker.startswith(("bf_", "bm_"))  # as Kokoro names them


def _acting_of(loader: ModelLoader) -> Acting | None:
    """The emotions, if there are any that were learned on these very weights."""
    if not (loader.folder / Acting.kind).is_dir():
        return None
    acting = loader.network(Acting, Acting.kind, exact=True)
    return acting if acting.config.speech == loader.checkpoint(PLNetwork.kind).digest else None


class PLTTS(CloningModel):
    share_of_steps = 0.6
    adapter_strength = 0.8  # the rest roughens a clone far more than it adds to its likeness
    network: PLNetwork

    def __init__(self, loader: ModelLoader) -> None:
        super().__init__(loader, loader.network(PLNetwork, "pl-tts"))
        self.trait_shapes = {"embedding": (1, STYLE_SIZE), "register": (1, 3)}
        self.understand = StyleReader(loader)
        self.acting = _acting_of(loader)
        self._predict = Graphed(self._prosody, loader.graphs)
        self._no_style = torch.zeros(1, len(self.config.axes), device=self.device)

    def _built_in(self, index: int) -> dict[str, Tensor]:
        network = self.network
        return {"embedding": network.speaker.weight[index, None], "register": network.register.weight[index, None]}

    def style_of(self, traits: dict[str, Tensor]) -> Tensor:
        return traits["embedding"] + self.network.style_in(self._no_style)

    def describe(self, samples: list[Sample]) -> dict[str, Tensor]:
        """The built-in voice that renders the clips best, moved to their pace, pitch and energy."""

        def error(traits: dict[str, Tensor]) -> float:
            style = self.style_of(traits)
            own = speaker_frames(self.network, samples[:_COMPARED], style)
            missed = own.decode(self.network.acoustic.renderer, style).mean - own.mel
            return float(masked_mean(missed.abs(), own.weight))

        traits = min(map(self._built_in, range(len(self.config.voices))), key=error)
        missed = []
        for sample in samples:
            durations = torch.tensor([sample.utterance.durations])
            with torch.autocast("cpu", enabled=False):
                true = measure_prosody(sample.mel[None], sample.pitch[None], durations)[0].to(self.device)
            predicted = self.predictor(traits)(sample.utterance)
            missed.append((true - predicted[0, : len(true)])[1:-1])
        return traits | {"register": traits["register"] + torch.cat(missed).mean(0)}

    def predictor(self, traits: dict[str, Tensor]) -> Callable[[Utterance], Tensor]:
        voice = (traits["embedding"], traits["register"], self._no_style)
        return lambda utterance: self._prosody(self.tokens(utterance.phonemes), *voice)[1]

    def _prosody(self, tokens: Tensor, embedding: Tensor, register: Tensor, vector: Tensor) -> tuple[Tensor, ...]:
        text = self.network.acoustic.text(tokens)
        return text, *self.network(text, token_mask(tokens), embedding, register, vector)

    def _voice_for_style(self, name: str, asked: StyleReading, description: str) -> tuple[str, bool, list[str]]:
        """The named voice, unless another is more as the style asks; whether it gives the accent; and notes."""
        named = self.config.voices[self.config.voice_index(name)]
        gender = asked.gender or named.gender
        wants_british = asked.limit == "accent" and bool(_BRITISH.search(description))

        def suitability(voice: BuiltInVoice) -> tuple[bool, bool]:
            return voice.gender == gender, wants_british and _is_british(voice)

        chosen = max((named, *self.config.voices), key=suitability)
        has_gender, has_accent = suitability(chosen)
        notes = []
        if has_accent:
            notes.append(f"The British voice {chosen.name} speaks, though with American pronunciations.")
        elif chosen.name != name:
            notes.append(f"The style asks for a {gender} voice, so {chosen.name} speaks.")
        if not has_gender:
            notes.append(f"The style asks for a {gender} voice, and this checkpoint has none.")
        return chosen.name, has_accent, notes

    def _renderable(self, description: str | None) -> tuple[StyleReading, list[str]]:
        """What a style asks for, less the emotions that these weights lack, and a note on those set by hand."""
        if not description:
            return StyleReading({}), []
        asked = self.understand(description)
        learned = self.acting.config.emotions if self.acting else ()
        lacking = [name for name in asked.emotions if name not in learned]
        kept = {name: found for name, found in asked.attributes.items() if name not in lacking}
        by_hand = [name for name in lacking if name in parse_style(description).values]
        notes = [f"These weights were not trained to sound {' or '.join(by_hand)}."] if by_hand else []
        return replace(asked, attributes=kept), notes

    def _vector(self, amounts: dict[str, float]) -> Tensor:
        values = {axis: torch.tensor(amounts.get(axis, 0.0)) for axis in AXES}
        values["effort"] = effort_input(values["effort"])
        return torch.stack([values[axis] for axis in self.config.axes])[None].to(self.device)

    def _performance(self, speaker: Speaker, asked: StyleReading) -> Performance | None:
        """None if the style vector does all that is asked."""
        effort = asked.attributes["effort"].amount if asked.attributes else 0.0
        lacks_softness = "effort" in self.config.axes and not self.config.learned_softness
        softening = _UNLEARNED_SOFTNESS * min(-effort, SOFTEST) if lacks_softness and -WHISPER < effort < 0 else 0.0
        if not softening and not asked.emotions:
            return None
        plain = speaker.renderer or self.network.acoustic.renderer
        return Performance(plain, asked.attributes, self.acting if asked.emotions else None, softening)

    def synthesizer(self, request: Request) -> Synthesizer:
        description = request.settings.style
        asked, unlearned = self._renderable(description)
        style_is_used = asked.anything
        if isinstance(request.voice, Voice):
            name = request.voice.name
            speaker = self.clone(request.voice, request.settings.prior_preservation)
            notes = [*speaker.notes, *_notes_on_clone(request.voice, asked)]
        else:
            name, has_accent, notes = self._voice_for_style(request.voice, asked, description or "")
            speaker = Speaker(self._built_in(self.config.voice_index(name)))
            if has_accent:
                asked = replace(asked, limit=None)
                style_is_used = True

        amounts = {axis: attribute.amount for axis, attribute in asked.attributes.items()}
        vector = self._vector(amounts)
        if lacking := [axis for axis in AXES if amounts.get(axis) and axis not in self.config.axes]:
            notes.append(f"This checkpoint was not trained on {' or '.join(lacking)}.")
        notes += unlearned
        if description and (style_is_used or not unlearned):
            notes += asked.notes(style_is_used)
        inputs = ["text"]
        if name == request.voice_name:
            inputs.append("voice")
        if style_is_used:
            inputs.append("style")

        performance = self._performance(speaker, asked)

        def say(chunk: Chunk, generator: torch.Generator) -> Speech:
            tokens = self.tokens(chunk.phonemes)
            traits = speaker.traits
            text, prosody, style = self._predict(tokens, traits["embedding"], traits["register"], vector)
            if performance:
                prosody = performance.prosody(prosody, token_mask(tokens))
            prosody = with_liveliness(prosody, len(chunk.tokens), speaker.liveliness)
            renderer = performance or speaker.renderer
            return self.render(chunk, text, prosody, style + speaker.shift, request, generator, renderer)

        keeps_level = abs(amounts.get("volume", 0)) >= NOTICEABLE
        return Synthesizer(say, name, tuple(inputs), tuple(notes), asked.attributes, keeps_level)


def _notes_on_clone(voice: Voice, asked: StyleReading) -> Iterator[str]:
    if asked.gender:
        yield "A cloned voice keeps its own gender."
    if not voice.steps:
        yield "With no fine-tuning, this is only the nearest built-in voice at the clone's pitch."
