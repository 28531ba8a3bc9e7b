"""Other speakers, rooms and microphones, made from (batch, frames, bands) mel power.

That takes a small part of the time that `degrade` needs for waveforms, so the encoder can be trained on a CPU.
"""

import math

import torch
from torch import Tensor

from studio.audio import FRAME_RATE, SAMPLE_RATE
from studio.audio.spectral import MELS
from studio.models.speaker_encoder import BANDS

_MEL_STEP = math.log(1 + SAMPLE_RATE / 1400) / (MELS + 1)  # between bands, in log(1 + Hz / 700)


def _uniform(power: Tensor, low: float, high: float) -> Tensor:
    return low + (high - low) * torch.rand(len(power), 1, 1)


def _chance(power: Tensor, share: float) -> Tensor:
    return _uniform(power, 0, 1) < share


def _unit_mean(power: Tensor) -> Tensor:
    return power / (power.mean((1, 2), keepdim=True) + 1e-9)


def scaled_in_frequency(power: Tensor, factors: Tensor) -> Tensor:
    """MELS bands to the encoder's BANDS, as a speaker would say it whose pitch and formants are `factors` as high."""
    centres = (_MEL_STEP * torch.arange(1, BANDS + 1)).expm1()
    sources = ((centres / factors[:, None]).log1p() / _MEL_STEP - 1).clamp(min=0)
    distances = (sources[:, None] - torch.arange(MELS)[:, None]).abs()
    return power @ (1 - distances).clamp(min=0)


class Rooms:
    """`noise` is the (frames, BANDS) power of recorded noise."""

    def __init__(self, noise: Tensor) -> None:
        self.noise = noise
        self.flutter = (0.5 * torch.randn_like(noise)).exp()  # how the power of a random signal varies

    def __call__(self, power: Tensor) -> Tensor:
        echo = self._echo(power) * _chance(power, 0.35)
        noise = self._noise(power) * _chance(power, 0.55)
        return (power + echo + noise) * self._microphone(power)

    def _excerpts(self, source: Tensor, power: Tensor) -> Tensor:
        batch, frames, _ = power.shape
        return source[(torch.randint(len(source), (batch, 1)) + torch.arange(frames)) % len(source)]

    def _echo(self, power: Tensor) -> Tensor:
        """It falls by 60 dB in 0.15 to 0.8 s."""
        frames = torch.arange(power.shape[1])
        delay = (frames[:, None] - frames) / FRAME_RATE
        decay = (-math.log(1e6) * delay.clamp(0, 0.8) / _uniform(power, 0.15, 0.8)).clamp(min=-25).exp() * (delay > 0)
        echo = decay @ power / decay[:, :, :1].sum(1, keepdim=True)
        return echo * self._excerpts(self.flutter, power) * _uniform(power, 0.1, 1).square()

    def _noise(self, power: Tensor) -> Tensor:
        """Recorded or coloured, at an SNR of 4 to 28 dB."""
        coloured = self._excerpts(self.flutter, power) * (1 + torch.arange(BANDS) / 4) ** _uniform(power, -3, 0.3)
        noise = torch.where(_chance(power, 0.65), self._excerpts(self.noise, power), coloured)
        return _unit_mean(noise) * (power.mean((1, 2), keepdim=True) * 10 ** (-_uniform(power, 4, 28) / 10))

    def _microphone(self, power: Tensor) -> Tensor:
        """A smooth random response, which for a few ends as low as a telephone's."""
        orders = torch.arange(10)
        place = torch.linspace(0, 1, BANDS)
        weights = torch.randn(len(power), 1, len(orders)) * 0.8 / (1 + 0.3 * orders)
        response = (weights @ torch.cos(math.pi * orders[:, None] * place) * _chance(power, 0.8)).exp()
        is_cut = _chance(power, 0.06) & (place > _uniform(power, 0.7, 1))
        return torch.where(is_cut, 1e-6, response)
