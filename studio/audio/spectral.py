"""The STFT and the mel spectrogram that every model shares. Spectra are (batch, frames, bins)."""

import math
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional as F

from studio.audio import HOP, SAMPLE_RATE, Samples

N_FFT = 4 * HOP
BINS = N_FFT // 2 + 1
MELS = 100
# A mel is a log amplitude, shifted and scaled to about zero mean and unit range.
MEL_SHIFT = 5.5
MEL_SCALE = 2.5
MEL_PER_DB = math.log(10) / 20 / MEL_SCALE
POWER_FLOOR = 1e-9
SILENT_MEL = -1.9
FEATURES = {"sample_rate": SAMPLE_RATE, "hop": HOP, "n_fft": N_FFT, "mels": MELS}
_HANN_POWER = 0.375  # the mean square of a Hann window


@cache
def _window(size: int, device: torch.device) -> Tensor:
    with torch.inference_mode(False):
        return torch.hann_window(size, device=device) / math.sqrt(_HANN_POWER * size)


@cache
def triangles(n_fft: int, bands: int, device: torch.device) -> Tensor:
    """(bins, bands) triangular filters of height one, evenly spaced in mels up to the Nyquist frequency."""
    with torch.inference_mode(False):
        corners = 700 * ((1 + SAMPLE_RATE / 1400) ** torch.linspace(0, 1, bands + 2) - 1)
        hz = torch.linspace(0, SAMPLE_RATE / 2, n_fft // 2 + 1)[:, None]
        rising = (hz - corners[:-2]) / (corners[1:-1] - corners[:-2])
        falling = (corners[2:] - hz) / (corners[2:] - corners[1:-1])
        return rising.minimum(falling).clamp(min=0).to(device)


@cache
def bins_to_bands(device: torch.device) -> Tensor:
    """(BINS, MELS): averages the bins of each band."""
    with torch.inference_mode(False):
        return F.normalize(triangles(N_FFT, MELS, device), p=1, dim=0)


@cache
def bands_to_bins(device: torch.device) -> Tensor:
    """(MELS, BINS): interpolates between the bands."""
    with torch.inference_mode(False):
        return F.normalize(bins_to_bands(device), p=1, dim=1).T.contiguous()


def stft(audio: Tensor, n_fft: int = N_FFT) -> Tensor:
    """One frame for each quarter of `n_fft`, centred on it. White noise of unit variance has unit power."""
    hop = n_fft // 4
    margin = (n_fft - hop) // 2
    return torch.fft.rfft(F.pad(audio, (margin, margin)).unfold(-1, n_fft, hop) * _window(n_fft, audio.device))


def istft(spectrum: Tensor) -> Tensor:
    """The inverse of `stft`. Written out, since `torch.istft` waits for the host and so cannot join a CUDA graph."""
    quarters = (torch.fft.irfft(spectrum) * (_window(N_FFT, spectrum.device) * HOP)).unflatten(-1, (4, HOP))
    frames = quarters.shape[1]
    audio = quarters.new_zeros(len(quarters), frames + 3, HOP)
    for quarter in range(4):
        audio[:, quarter : quarter + frames] += quarters[:, :, quarter]
    margin = (N_FFT - HOP) // 2
    return audio.flatten(1)[:, margin:-margin]


def power(spectrum: Tensor) -> Tensor:
    return spectrum.real.square() + spectrum.imag.square()


def power_to_mel(bins: Tensor) -> Tensor:
    with torch.autocast(bins.device.type, enabled=False):
        return (0.5 * (bins @ bins_to_bands(bins.device) + POWER_FLOOR).log() + MEL_SHIFT) / MEL_SCALE


def log_amplitude(mel: Tensor) -> Tensor:
    return mel * MEL_SCALE - MEL_SHIFT


def band_hz() -> Tensor:
    """(MELS,): the middle of each band."""
    with torch.autocast("cpu", enabled=False):
        return torch.linspace(0, SAMPLE_RATE / 2, BINS) @ bins_to_bands(torch.device("cpu"))


def band_power(mel: Tensor) -> Tensor:
    """The power in each band, but for a constant factor."""
    return (2 * MEL_SCALE * mel).exp()


def long_term_spectrum(mel: Tensor) -> Tensor:
    """The mean power of (..., frames, MELS) over its frames, as one frame of a mel."""
    return ((2 * MEL_SCALE * mel).logsumexp(-2) - math.log(mel.shape[-2])) / (2 * MEL_SCALE)


def mel_spectrogram(audio: Tensor) -> Tensor:
    """(batch, samples) to (batch, samples // HOP, MELS)."""
    return power_to_mel(power(stft(audio)))


def mel_of(audio: Samples) -> Tensor:
    """The (1, frames, MELS) mel of one clip, worked out a minute at a time to bound the memory."""
    frames = len(audio) // HOP
    step = 6000
    padded = F.pad(torch.tensor(audio)[None], (2 * HOP, 2 * HOP))
    parts = [mel_spectrogram(padded[:, at * HOP : (at + step + 4) * HOP])[:, 2:-2] for at in range(0, frames, step)]
    return torch.cat(parts, 1)


def mel_cepstral_distortion(a: Samples, b: Samples, coefficients: int = 13) -> float:
    """Mean distance in dB between cepstra 1 to `coefficients` of two aligned clips, over the speech in `a`."""
    first = log_amplitude(mel_of(a)[0])
    second = log_amplitude(mel_of(b)[0])
    order = torch.arange(1, coefficients + 1)
    cosines = torch.cos(math.pi * (torch.arange(MELS)[:, None] + 0.5) * order / MELS) * 2 / MELS
    level = (2 * first).logsumexp(1)
    speech = level > level.max() - math.log(1e4)
    distance = ((first - second)[speech] @ cosines).norm(dim=1)
    return float(10 / math.log(10) * math.sqrt(2) * distance.mean())
