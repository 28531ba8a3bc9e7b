"""Vocal effort and body size, put on a batch of speech in the spectrum, so that PL-TTS needs no recordings of them."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from studio.audio import MAX_F0, SAMPLE_RATE
from studio.audio.spectral import BINS, N_FFT, istft, power, stft
from studio.nn.prosody import to_log_f0
from studio.systems.style import LAX_DB, PRESSED_DB, SOFTEST, TILT_HZ, UNIT_SIZE, WHISPER

_BIN_HZ = SAMPLE_RATE / N_FFT
_GLOTTAL_HZ = 700  # a whisper has little below this
_NARROWEST_HZ = 130  # of the smoothing, so that a low voice's envelope does not ripple
_FURTHEST = math.ceil(MAX_F0 / _BIN_HZ / 2)  # bins that the smoothing can reach


def _interpolate(x: Tensor, bins: Tensor) -> Tensor:
    bins = bins.clamp(0, x.shape[-1] - 1.001)
    below = bins.long()
    return x.gather(-1, below).lerp(x.gather(-1, below + 1), (bins - below).to(x.dtype))


def spectral_envelope(spectrum: Tensor, f0: Tensor) -> Tensor:
    """(batch, frames, BINS) power without its harmonics: a moving average one harmonic wide, taken twice."""
    reach = f0.clamp(_NARROWEST_HZ, MAX_F0)[..., None] / _BIN_HZ / 2
    return _moving_average(_moving_average(spectrum, reach), reach).clamp(min=1e-12)


def _moving_average(spectrum: Tensor, reach: Tensor) -> Tensor:
    """Over `reach` bins to either side. It adds shifted copies, since a running sum in float32 loses the quiet bins."""
    padded = F.pad(spectrum, (_FURTHEST, _FURTHEST))
    total = torch.zeros_like(spectrum)
    for start in range(2 * _FURTHEST + 1):
        overlap = (reach + 0.5 - abs(start - _FURTHEST)).clamp(0, 1)
        total.addcmul_(padded[..., start : start + BINS], overlap)
    return total / (2 * reach)


def with_effort_and_size(audio: Tensor, pitch: Tensor, voiced: Tensor, effort: Tensor, size: Tensor) -> Tensor:
    """(batch, samples) audio with (batch, frames) pitch and voicing. `effort` and `size` are (batch, 1, 1) units."""
    spectrum = stft(audio)
    bins = torch.arange(BINS, device=audio.device)
    energy = power(spectrum)
    hz = bins * _BIN_HZ
    widened = F.max_pool1d(voiced[:, None].float(), 3, stride=1, padding=1)
    voicing = F.avg_pool1d(widened, 3, stride=1, padding=1).mT
    envelope = spectral_envelope(energy, to_log_f0(pitch).exp())
    resized = _interpolate(envelope.log(), (bins * UNIT_SIZE**size).expand_as(energy)).exp()
    octaves = (hz.clamp(*TILT_HZ) / TILT_HZ[0]).log2()
    tilt_db = octaves * voicing * effort * torch.where(effort > 0, PRESSED_DB, LAX_DB)
    gain = (resized / envelope).clamp(1e-3, 1e3) * 10 ** (tilt_db / 10)
    # Each frame keeps its energy.
    gain = gain * (energy.sum(-1, keepdim=True) + 1e-9) / ((energy * gain).sum(-1, keepdim=True) + 1e-9)
    # Beyond the softest voice, noise with the same envelope takes the place of the harmonics.
    breath = ((-effort - SOFTEST) / (WHISPER - SOFTEST)).clamp(0, 1) * voicing
    aspiration = 4 * resized * (hz**2 / (hz**2 + _GLOTTAL_HZ**2)) ** 2
    noise = stft(torch.randn_like(audio))
    return istft(spectrum * (gain * (1 - breath)).clamp(min=0).sqrt() + noise * (aspiration * breath).sqrt())
