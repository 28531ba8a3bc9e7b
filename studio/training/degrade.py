"""What a phone in a kitchen does to speech: echo, noise, babble, a narrow band and clipping."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from studio.audio import SAMPLE_RATE
from studio.audio.files import EXTENSIONS, read_audio
from studio.core.errors import StudioError
from studio.training.corpus import Corpus

_ECHO_SAMPLES = SAMPLE_RATE // 2
_ABOVE_NYQUIST_HZ = SAMPLE_RATE / 2 + 1


def _rms(audio: Tensor) -> Tensor:
    return audio.square().mean(1, keepdim=True).sqrt() + 1e-6


def _uniform(audio: Tensor, low: float = 0.0, high: float = 1.0) -> Tensor:
    """(batch, 1): a random number for each clip."""
    return low + (high - low) * torch.rand(len(audio), 1, device=audio.device)


def _chance(audio: Tensor, share: float) -> Tensor:
    """(batch, 1): true for about `share` of the clips."""
    return _uniform(audio) < share


def _frequencies(audio: Tensor) -> Tensor:
    return torch.fft.rfftfreq(audio.shape[1], 1 / SAMPLE_RATE, device=audio.device)


def _filtered(audio: Tensor, response: Tensor) -> Tensor:
    return torch.fft.irfft(torch.fft.rfft(audio) * response, audio.shape[1])


def _excerpts(source: Tensor, audio: Tensor, speed: Tensor | float = 1.0) -> Tensor:
    """For each clip, as many samples from a random place in `source`, which loops."""
    batch, length = audio.shape
    first = torch.randint(len(source), (batch, 1), device=audio.device)
    offsets = (torch.arange(length, device=audio.device) * speed).long()
    return source[(first + offsets) % len(source)].float()


def _echo(audio: Tensor) -> Tensor:
    """The reverberation alone, for a quarter of the clips. Its response is noise that falls by 60 dB in `rt60` s."""
    batch, length = audio.shape
    time = torch.arange(_ECHO_SAMPLES, device=audio.device) / SAMPLE_RATE
    noise = torch.randn(batch, _ECHO_SAMPLES, device=audio.device)
    rt60 = _uniform(audio, 0.15, 0.6)
    response = noise * (-6.9 * time / rt60).exp() * (time > 0.004)
    response = response / response.norm(dim=1, keepdim=True) * _uniform(audio, 0.1, 0.7) * _chance(audio, 0.25)
    size = length + _ECHO_SAMPLES
    return torch.fft.irfft(torch.fft.rfft(audio, size) * torch.fft.rfft(response, size), size)[:, :length]


def _band_limited(audio: Tensor) -> Tensor:
    top_hz = torch.where(_chance(audio, 0.12), _uniform(audio, 3400, 7000), _ABOVE_NYQUIST_HZ)
    return _filtered(audio, _frequencies(audio) < top_hz)


def _clipped(audio: Tensor) -> Tensor:
    peak = audio.abs().amax(1, keepdim=True)
    ceiling = peak * torch.where(_chance(audio, 0.1), _uniform(audio, 0.25, 0.8), 1.0)
    return audio.clamp(-ceiling, ceiling)


class Degrader:
    """Without a folder of recorded noise it uses only coloured noise and the corpus's own babble."""

    def __init__(self, corpus: Corpus, noise: Path | None) -> None:
        self.corpus = corpus
        self.noise = torch.randn(60 * SAMPLE_RATE, device=corpus.device)
        if noise:
            clips = [read_audio(path).at() for path in sorted(noise.rglob("*")) if path.suffix.lower() in EXTENSIONS]
            if not clips:
                raise StudioError(f"{noise} holds no audio. Name a folder of noise recordings.")
            self.noise = corpus.column([np.concatenate([clip / (clip.std() + 1e-5) for clip in clips])])[0]

    def __call__(self, audio: Tensor, share: float) -> Tensor:
        """Degrades about `share` of the (batch, samples) clips. The speech in them keeps its level."""
        noise = self._noise_for(audio)
        degraded = _clipped(_band_limited(audio + _echo(audio) + noise))
        return torch.where(_chance(audio, share), degraded, audio)

    def _noise_for(self, audio: Tensor) -> Tensor:
        """Recorded noise, babble or white noise, with a random slope, at an SNR of -2 to 26 dB."""
        speed = torch.where(_chance(audio, 0.6), 1.0, _uniform(audio, 0.7, 1.4))
        recorded = _excerpts(self.noise, audio, speed)
        recorded = recorded + _uniform(audio, 0, 0.05) * _excerpts(self.noise, audio)
        babble = sum(_excerpts(self.corpus.audio, audio) for _ in range(4))
        kind = _uniform(audio)
        is_recorded = kind < 0.72
        is_white = kind >= 0.82
        noise = torch.where(is_recorded, recorded, babble)
        noise = torch.where(is_white, torch.randn_like(audio), noise)

        gentle_slope = _uniform(audio, -0.4, 0.3)
        steep_slope = _uniform(audio, -1.3, 0.1)
        hz = _frequencies(audio)
        colour = (1 + hz / 100) ** torch.where(is_white, steep_slope, gentle_slope)
        top_hz = torch.where(_chance(audio, 0.5), 8000.0, _ABOVE_NYQUIST_HZ)
        noise = _filtered(noise, colour * (hz < top_hz))
        snr_db = _uniform(audio, -2, 26)
        return noise * _rms(audio) / _rms(noise) * 10 ** (-snr_db / 20)
