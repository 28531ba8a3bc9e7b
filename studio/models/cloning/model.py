"""A mel system that is fitted to each cloned voice, and keeps the result in that voice."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from studio.audio.voice import Voice
from studio.core.progress import OnProgress, ignore
from studio.models.cloning.adapter import adapter_shapes, merged, weakened
from studio.models.cloning.frames import Frames, as_prior, speaker_frames
from studio.models.cloning.liveliness import LIVELINESS, measure_liveliness
from studio.models.cloning.tuning import Tuning
from studio.models.loader import ModelLoader
from studio.models.mel_model import MelModel
from studio.models.samples import Sample, samples_of
from studio.models.utterances import Utterance
from studio.nn.acoustic import Renderer
from studio.nn.blocks import STYLE_SIZE
from studio.runtime.precision import reduced_precision


class Speaker(NamedTuple):
    """A built-in or cloned voice, as one model needs it."""

    traits: dict[str, Tensor]  # as `describe` gives it
    shift: Tensor | float = 0.0  # of the style that the renderer is given
    renderer: Renderer | None = None  # with its adapters merged in
    notes: tuple[str, ...] = ()
    liveliness: float = 1.0


class CloningModel(MelModel):
    trait_shapes: dict[str, tuple[int, ...]]  # of what `describe` gives
    share_of_steps = 1.0
    adapter_strength = 1.0  # the share of what the adapters learn that is kept

    def __init__(self, loader: ModelLoader, network: Any) -> None:
        super().__init__(loader, network)
        self.network = network
        self._prefix = f"{network.kind}."
        self._digest = loader.checkpoint(network.kind).digest

    @abstractmethod
    def describe(self, samples: list[Sample]) -> dict[str, Tensor]:
        """What can be told of the speaker with no fine-tuning."""

    @abstractmethod
    def style_of(self, traits: dict[str, Tensor]) -> Tensor: ...

    @abstractmethod
    def predictor(self, traits: dict[str, Tensor]) -> Callable[[Utterance], Tensor]:
        """What gives the (1, tokens, 3) prosody with which this speaker would say an utterance's words."""

    def prior_frames(self, traits: dict[str, Tensor], own: Frames) -> Frames:
        """The speech on which fine-tuning must stay close to the frozen model."""
        return own

    def fit(self, voice: Voice, progress: OnProgress = ignore) -> dict[str, np.ndarray]:
        """This model's tensors for a voice, from its clips and its settings, as the voice's file holds them."""
        samples = samples_of(self.loader, voice)
        with torch.no_grad(), reduced_precision(self.device):
            tensors = self.describe(samples)
            tensors["liveliness"] = torch.tensor([measure_liveliness(samples, self.predictor(tensors))])
        if voice.steps:
            steps = max(1, round(voice.steps * self.share_of_steps))
            tuned = self._tuning(voice, samples, tensors).run(steps, progress)
            tensors |= weakened(tuned, self.adapter_strength)
        return {self._prefix + name: tensor.detach().half().cpu().numpy() for name, tensor in tensors.items()}

    def _tuning(self, voice: Voice, samples: list[Sample], traits: dict[str, Tensor]) -> Tuning:
        renderer = self.network.acoustic.renderer
        prior = None
        with torch.no_grad(), reduced_precision(self.device):
            style = self.style_of(traits)
            own = speaker_frames(self.network, samples, style)
            if voice.prior_preservation:
                prior = as_prior(self.prior_frames(traits, own), renderer, style, samples)
        return Tuning(renderer, style, own, prior, torch.Generator().manual_seed(voice.seed))

    def clone(self, voice: Voice, prior_preservation: bool | None = None) -> Speaker:
        """A voice that was fine-tuned with another `prior_preservation` than is asked is fine-tuned again."""
        reason = "was made for other weights"
        if voice.steps and prior_preservation not in (None, voice.prior_preservation):
            reason = f"was fine-tuned {'with' if voice.prior_preservation else 'without'} prior preservation"
            voice = replace(voice, prior_preservation=not voice.prior_preservation, tensors={})
        return self.loader.of_voice(voice, (self.network, voice.identity), lambda: self._clone(voice, reason))

    def _clone(self, voice: Voice, reason_to_fit: str) -> Speaker:
        renderer = self.network.acoustic.renderer
        shapes = self.trait_shapes | {"liveliness": (1,)}
        if voice.steps:
            shapes |= {"shift": (1, STYLE_SIZE), **adapter_shapes(renderer)}
        arrays = voice.tensors
        notes: tuple[str, ...] = ()
        if not self._is_fitted(voice, shapes):
            arrays = self.fit(voice)
            notes = (f"This voice {reason_to_fit}, so it was fitted again from its clips.",)
        tensors = {name: torch.tensor(arrays[self._prefix + name]).float().to(self.device) for name in shapes}
        traits = {name: tensors[name].clamp(-10, 10) for name in self.trait_shapes}
        speaker = Speaker(traits, notes=notes, liveliness=float(tensors["liveliness"].clamp(*LIVELINESS)))
        if not voice.steps:
            return speaker
        return speaker._replace(shift=tensors["shift"], renderer=merged(renderer, tensors))

    def _is_fitted(self, voice: Voice, shapes: dict[str, tuple[int, ...]]) -> bool:
        """A voice's file comes from a user, so the shapes of its tensors are checked as well as its digest."""
        found = {name: array.shape for name, array in voice.tensors.items()}
        has_shapes = all(found.get(self._prefix + name) == shape for name, shape in shapes.items())
        return has_shapes and self._digest in voice.weights.split()
