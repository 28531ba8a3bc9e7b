"""The vocoder as it serves: for the mel systems' chunks, and for whole recordings of any length."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from studio.audio import HOP
from studio.audio.signals import pulse_train
from studio.audio.spectral import MEL_SCALE, SILENT_MEL, mel_spectrogram
from studio.core.progress import OnProgress, Progress
from studio.models.loader import ModelLoader
from studio.models.wave_trainer_fit.gains import PEAK, peak_gain
from studio.models.wave_trainer_fit.network import Encoded, VocoderNetwork
from studio.models.wave_trainer_fit.ssl import WINDOW_FRAMES, SSLFeatures, window_gain
from studio.runtime.cuda_graphs import Graphed, padded
from studio.runtime.precision import reduce_weights

FRAME_STEP = 128  # on CUDA, mels are padded to a multiple of this
_CONTEXT = 60  # frames either side of a window: more than the networks can see
_KEPT = WINDOW_FRAMES - 2 * _CONTEXT


class _Window(NamedTuple):
    frames: slice  # of the recording
    kept: slice  # of the window's own frames. The kept parts tile the recording.


def _windows(frames: int) -> Iterator[_Window]:
    for first in range(0, frames, _KEPT):
        start = max(0, min(first - _CONTEXT, frames - WINDOW_FRAMES))
        stop = min(frames, start + WINDOW_FRAMES)
        last = min(frames, first + _KEPT)
        yield _Window(slice(start, stop), slice(first - start, last - start))


def _samples(frames: slice) -> slice:
    return slice(frames.start * HOP, frames.stop * HOP)


class Vocoder:
    def __init__(self, loader: ModelLoader, name: str) -> None:
        self.device = loader.device
        self.network = loader.network(VocoderNetwork, name)
        config = self.network.config
        self._features = loader.get(_ssl_features, config.ssl, str(config.layer)) if config.ssl else mel_spectrogram
        self._from_mel = Graphed(self._last_iterate, loader.graphs)

    def from_mel(self, mel: Tensor, generator: torch.Generator, iterations: int | None = None) -> Tensor:
        phase = torch.rand(1, 1, generator=generator)
        noise = torch.randn(1, mel.shape[1] * HOP, generator=generator)
        mel = padded(mel, FRAME_STEP, self.device, SILENT_MEL)
        noise = padded(noise, FRAME_STEP * HOP, self.device)
        return self._from_mel(mel, phase.to(self.device), noise, iterations or self.network.config.iterations)

    def _last_iterate(self, mel: Tensor, phase: Tensor, noise: Tensor, iterations: int) -> Tensor:
        encoded = self.network.encode(mel)
        pulses = pulse_train(self.network.log_f0(encoded), phase)
        return self.network.iterate(encoded, pulses, noise, iterations)[-1]

    def rebuild(
        self, audio: Tensor, generator: torch.Generator, iterations: int | None, progress: OnProgress
    ) -> tuple[Tensor, Tensor]:
        """The (iterates, samples) that follow from a (1, samples) recording's features, and the prior's log_std.

        Windows share one pulse train and one noise, so where they meet they are all but the same signal.
        """
        length = audio.shape[1]
        iterations = iterations or self.network.config.iterations
        audio = F.pad(audio, (0, -length % (2 * HOP)))
        windows = list(_windows(audio.shape[1] // HOP))
        encoded, gains = self._encode_windows(audio, windows, progress)
        phase = torch.rand(1, 1, generator=generator).to(self.device)
        pulses = pulse_train(self.network.log_f0(encoded), phase)
        noise = torch.randn(audio.shape, generator=generator)
        made = torch.zeros(iterations + 1, audio.shape[1])
        for done, (window, gain) in enumerate(zip(windows, gains, strict=True)):
            progress(Progress(0.5 + 0.5 * done / len(windows), "Iterating"))
            at = _samples(window.frames)
            given = _louder(encoded.part(slice(1), window.frames), gain)
            iterates = torch.cat(self.network.iterate(given, pulses[:, at], noise[:, at].to(self.device), iterations))
            if self.network.config.trainable_prior:
                iterates = (iterates / gain).cpu()
            else:  # WaveFit's output always peaks at PEAK, so it is given the recording's peak instead
                iterates = peak_gain(iterates).cpu() * audio[:, at].abs().max() / PEAK
            _paste(iterates, made[:, at], _samples(window.kept))
        return made[:, :length], encoded.log_std[0].cpu()

    def _encode_windows(
        self, audio: Tensor, windows: list[_Window], progress: OnProgress
    ) -> tuple[Encoded, list[Tensor]]:
        """The whole recording at its own level, and the gain that brings each window to the level of training."""
        pieces = []
        gains = []
        for done, window in enumerate(windows):
            progress(Progress(0.5 * done / len(windows), "Reading the features"))
            heard = audio[:, _samples(window.frames)].to(self.device)
            gain = window_gain(heard)
            encoded = self.network.encode(self._features(heard * gain))
            pieces.append(_louder(encoded, 1 / gain).part(slice(1), window.kept))
            gains.append(gain)
        return Encoded(*(torch.cat(x, 1) for x in zip(*pieces, strict=True))), gains


def _paste(new: Tensor, target: Tensor, kept: slice) -> None:
    """Copies the kept samples, after a frame that fades from what the window before left in `target`."""
    if kept.start:
        seam = slice(kept.start - HOP, kept.start)
        target[:, seam] = torch.lerp(target[:, seam], new[:, seam], torch.linspace(0, 1, HOP))
    target[:, kept] = new[:, kept]


def _louder(encoded: Encoded, gain: Tensor) -> Encoded:
    return encoded._replace(mel=encoded.mel + gain.log() / MEL_SCALE, log_std=encoded.log_std + gain.log())


def _ssl_features(loader: ModelLoader, name: str, layer: str) -> SSLFeatures:
    features = SSLFeatures(name, int(layer)).to(loader.device)
    reduce_weights(features, loader.device)
    return features
