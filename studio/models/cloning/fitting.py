"""Fitting a cloned voice to every model that fine-tunes. The others read its clips when they speak."""

from dataclasses import replace
from functools import partial
from statistics import fmean

from studio.audio.voice import Voice
from studio.core.progress import OnProgress, Progress, ignore
from studio.models.cloning.top_band import BRIGHTNESS, has_brightness, measure_brightness
from studio.models.loader import ModelLoader
from studio.models.samples import samples_of
from studio.runtime.threads import side_by_side
from studio.systems.declarations import DECLARATIONS

_FINE_TUNED = [name for name, declaration in DECLARATIONS.items() if declaration.fine_tunes]


def is_fitted(loader: ModelLoader, voice: Voice) -> bool:
    """Whether its tensors belong to these weights, and hold all that a fitting gives. This loads no model."""
    has_liveliness = all(f"{name}.liveliness" in voice.tensors for name in _FINE_TUNED)
    return has_liveliness and has_brightness(voice) and voice.weights.split() == _digests(loader)


def fit_voice(loader: ModelLoader, voice: Voice, progress: OnProgress = ignore) -> Voice:
    """The voice with new tensors, from its clips and its settings."""
    models = [loader.model(name) for name in _FINE_TUNED]
    shares = [model.share_of_steps for model in models]
    done = [0.0] * len(models)

    def report(index: int, step: Progress) -> None:
        done[index] = step.fraction
        fraction = fmean(done, shares)
        if index == 0:  # the page draws one curve, so only the first model's losses are passed on
            progress(replace(step, fraction=fraction))
        elif done[0] == 1:
            progress(Progress(fraction, "Fitting the voice to styles"))

    samples = samples_of(loader, voice)  # every model needs them, so they are made before the cores are shared out
    fitted = side_by_side([partial(model.fit, voice) for model in models], report, loader.device)
    tensors = {name: tensor for each in fitted for name, tensor in each.items()}
    tensors[BRIGHTNESS] = measure_brightness(loader, samples)
    return replace(voice, weights=" ".join(_digests(loader)), tensors=tensors)


def _digests(loader: ModelLoader) -> list[str]:
    return [loader.checkpoint(name).digest for name in _FINE_TUNED]
