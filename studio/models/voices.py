"""Fitting a cloned voice to every model that needs it. The others read its clips when they speak."""

from dataclasses import replace
from functools import partial
from statistics import fmean

from studio.audio.voice import Voice
from studio.core.progress import OnProgress, Progress, ignore
from studio.models import load_model
from studio.models.loader import ModelLoader
from studio.models.samples import samples_of
from studio.runtime.threads import side_by_side

_FITTED = ("stable-tts", "pl-tts")


def is_fitted(loader: ModelLoader, voice: Voice) -> bool:
    """Whether its tensors belong to these weights. This loads no model."""
    return voice.weights.split() == [loader.checkpoint(kind).digest for kind in _FITTED]


def fit_voice(loader: ModelLoader, voice: Voice, progress: OnProgress = ignore) -> Voice:
    """The voice with new tensors, from its clips and its settings."""
    models = [load_model(loader, kind) for kind in _FITTED]
    voice = replace(voice, weights="", tensors={})
    shares = [model.share_of_steps for model in models]
    done = [0.0] * len(models)

    def report(index: int, step: Progress) -> None:
        done[index] = step.fraction
        fraction = fmean(done, shares)
        if not index:  # the losses of one model draw one curve
            progress(replace(step, fraction=fraction))
        elif done[0] == 1:
            progress(Progress(fraction, "Fitting the voice to styles"))

    samples_of(loader, voice)  # which both need, so they are made with every core
    fitted = side_by_side([partial(model.fit, voice) for model in models], report, loader.device)
    tensors = {name: tensor for each in fitted for name, tensor in each.tensors.items()}
    return replace(voice, weights=" ".join(each.weights for each in fitted), tensors=tensors)
