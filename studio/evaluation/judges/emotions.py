"""Names the emotion of a take, as it learned to from RAVDESS's actors, on whom nothing else is trained.

It is a logistic regression on the means of Whisper's upper encoder layers, less those of the same speaker's neutral
speech. Every sound is brought to one level first, so loudness tells it nothing.
"""

import re
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional as F

from studio.audio import SAMPLE_RATE
from studio.audio.files import read_audio, resample
from studio.audio.level import at_speech_level, frame_db
from studio.core.errors import StudioError
from studio.evaluation.judges.learned import RATE, WHISPER, Sound
from studio.nn.pretrained import load_frozen, load_processor
from studio.systems.style import EMOTIONS

_RAVDESS_NAME = re.compile(r"03-01-(01|03|04|05|06)(?:-\d\d){3}-(\d\d)")  # its emotion and its actor
_NEUTRAL = -1
_LABELS = {"01": _NEUTRAL, "03": 0, "04": 1, "05": 2, "06": 3}  # places in EMOTIONS
_LAYERS = 4
_SOUND_DB = 35  # below the loudest frame; what is quieter at either end is cut off
_LONGEST = 30 * RATE  # samples that Whisper can hear
_WEIGHT_DECAY = 0.02
_FOLDS = 4


class Regression:
    def __init__(self, features: Tensor, labels: Tensor) -> None:
        self.scale = features.std(0) + 1e-6
        self.weight = torch.zeros(len(EMOTIONS), features.shape[1], requires_grad=True)
        self.bias = torch.zeros(len(EMOTIONS), requires_grad=True)
        optimiser = torch.optim.LBFGS([self.weight, self.bias], max_iter=100, line_search_fn="strong_wolfe")

        def loss() -> Tensor:
            optimiser.zero_grad()
            total = F.cross_entropy(self.scores(features), labels) + _WEIGHT_DECAY * self.weight.square().sum()
            total.backward()
            return total

        optimiser.step(loss)

    def scores(self, features: Tensor) -> Tensor:
        return F.linear(features / self.scale, self.weight, self.bias)


class EmotionJudge:
    def __init__(self, ravdess: Path, device: torch.device) -> None:
        paths = sorted(path for path in ravdess.rglob("*.wav") if _RAVDESS_NAME.fullmatch(path.stem))
        names = [path.stem.split("-") for path in paths]
        labels = torch.tensor([_LABELS[name[2]] for name in names])
        actors = torch.tensor([int(name[-1]) for name in names])
        is_neutral = labels == _NEUTRAL
        is_acted = ~is_neutral & torch.isin(actors, actors[is_neutral])
        if len(actors[is_acted].unique()) < 2:
            raise StudioError(f"{ravdess} does not hold RAVDESS's speech, as files such as 03-01-05-01-01-01-01.wav.")
        self._device = device
        self._extractor = load_processor(WHISPER, "WhisperFeatureExtractor")
        self._encoder = load_frozen(WHISPER, "WhisperForConditionalGeneration").get_encoder().to(device)
        heard = torch.stack([self.hear(read_audio(path)) for path in paths])
        neutral = torch.stack([heard[is_neutral & (actors == actor)].mean(0) for actor in actors[is_acted]])
        self._features = heard[is_acted] - neutral
        self._labels = labels[is_acted]
        self._actors = actors[is_acted]
        self._regression = Regression(self._features, self._labels)

    @torch.no_grad()
    def hear(self, sound: Sound) -> Tensor:
        """The encoder is given the sound alone, and not the 30 seconds to which Whisper pads it."""
        audio = at_speech_level(resample(sound.audio, sound.sample_rate, SAMPLE_RATE))
        levels = frame_db(audio)
        (sounding,) = (levels > levels.max() - _SOUND_DB).nonzero()
        hop = len(audio) // len(levels)
        audio = resample(audio[sounding[0] * hop : (sounding[-1] + 1) * hop], SAMPLE_RATE, RATE)[:_LONGEST]
        mel = self._extractor(audio, sampling_rate=RATE, padding="longest", return_tensors="pt").input_features
        encoder = self._encoder
        hidden = F.gelu(encoder.conv2(F.gelu(encoder.conv1(mel.to(self._device))))).mT
        hidden = hidden + encoder.embed_positions.weight[: hidden.shape[1]]
        means = []
        for layer in encoder.layers:
            hidden = layer(hidden, None)
            means.append(hidden[0].mean(0))
        return torch.cat(means[-_LAYERS:]).cpu()

    def name(self, sounds: Sequence[Sound], neutrals: Sequence[Tensor]) -> list[str]:
        """The emotion of each sound. `neutrals` has what it heard of each one's speaker with no emotion."""
        features = torch.stack([self.hear(sound) - neutral for sound, neutral in zip(sounds, neutrals, strict=True)])
        return [EMOTIONS[best] for best in self._regression.scores(features).argmax(1)]

    def on_unseen_actors(self) -> list[bool]:
        """Whether it names each of RAVDESS's clips, when it is fitted without that clip's actor."""
        right = []
        folds = self._actors.unique(return_inverse=True)[1] % _FOLDS
        for fold in folds.unique():
            unseen = folds == fold
            regression = Regression(self._features[~unseen], self._labels[~unseen])
            right += (regression.scores(self._features[unseen]).argmax(1) == self._labels[unseen]).tolist()
        return right
