"""How far a cloned voice's pitch moves. Like its mean pitch, that is measured in the clips and put on the prosody."""

from collections.abc import Callable

import torch
from torch import Tensor

from studio.models.samples import Sample, even_choice
from studio.models.utterances import Utterance
from studio.nn.prosody import PITCH, token_means

LIVELINESS = (0.5, 1.8)  # the least and the most
_FEWEST_FRAMES = 50  # that are voiced: a whisper has no range to measure


def pitch_range(pitch: Tensor) -> Tensor:
    """From the 10th percentile to the 90th, which a tracker's slips in noise do not reach."""
    return pitch.quantile(0.9) - pitch.quantile(0.1)


def measure_liveliness(samples: list[Sample], predict: Callable[[Utterance], Tensor]) -> float:
    """The speaker's pitch range over the model's, where `predict` gives its (1, tokens, 3) prosody of their words."""
    true = []
    predicted = []
    for sample in even_choice(samples):
        durations = torch.tensor(sample.utterance.durations)
        voiced = torch.tensor(sample.utterance.voiced)
        with torch.autocast("cpu", enabled=False):
            own = token_means(sample.pitch[None, :, None], durations[None])[0, :, 0]
        models = predict(sample.utterance)[0, : len(durations), PITCH].float().cpu()
        true.append(own.repeat_interleave(durations)[voiced])
        predicted.append(models.repeat_interleave(durations)[voiced])
    if sum(map(len, true)) < _FEWEST_FRAMES:
        return 1.0
    ratio = pitch_range(torch.cat(true)) / pitch_range(torch.cat(predicted))
    return float(ratio.nan_to_num(1.0).clamp(*LIVELINESS))


def with_liveliness(prosody: Tensor, tokens: int, liveliness: float) -> Tensor:
    """(1, tokens or more, 3) prosody whose pitch moves so many times as far about its mean."""
    if liveliness == 1:
        return prosody
    prosody = prosody[:, :tokens].clone()
    pitch = prosody[..., PITCH]
    prosody[..., PITCH] = pitch.mean() + liveliness * (pitch - pitch.mean())
    return prosody
