"""A file's own channels and sample format, kept beside the mono that models hear so that an edit can restore them."""

from dataclasses import dataclass, replace

import numpy as np

from studio.audio import Samples

_DEAD = 0.01  # of the loudest channel's power


def to_float(samples: np.ndarray) -> Samples:
    """Integer samples as a share of full scale."""
    if samples.dtype.kind == "f":
        return samples.astype(np.float32, copy=False)
    return np.divide(samples, -np.iinfo(samples.dtype).min, dtype=np.float32)


def from_float(audio: np.ndarray, dtype: np.dtype) -> np.ndarray:
    if dtype.kind == "f":
        return audio.astype(dtype)
    scale = -np.iinfo(dtype).min
    # Float32 cannot tell the highest 32-bit sample from the one above, which would wrap round.
    return np.round(audio * scale).clip(-scale, np.nextafter(np.float32(scale), np.float32(0))).astype(dtype)


def mix_down(channels: Samples) -> Samples:
    """The mean of the live channels, each in phase with the loudest, so that a dead or inverted one costs nothing."""
    if len(channels) == 1:
        return channels[0]
    centred = channels - channels.mean(1, keepdims=True)  # an offset is not sound
    products = centred @ centred.T
    power = products.diagonal()
    polarity = np.where(products[power.argmax()] < 0, -1, 1)
    weights = np.where(power >= _DEAD * power.max(), polarity, 0)
    return (weights / np.abs(weights).sum()).astype(np.float32) @ channels


@dataclass(frozen=True, eq=False)
class Channels:
    samples: np.ndarray  # (channels, frames) of int16, int32, float32 or float64, as they were decoded
    encoding: str  # as libsndfile calls it: PCM_U8, PCM_16, PCM_24, PCM_32, FLOAT or DOUBLE
    mono: Samples  # their mix

    def spread(self, mono: Samples, near: slice | np.ndarray) -> Samples:
        """Mono sound as (channels, frames), with the balance, polarity and offsets of the frames `near`."""
        channels = to_float(self.samples[:, near])
        mix = self.mono[near]
        offsets = channels.mean(1, keepdims=True)
        centred = mix - mix.mean()
        power = centred @ centred
        gains = (channels - offsets) @ centred / power if power else np.ones(len(channels), np.float32)
        return offsets + np.outer(gains, mono - mix.mean())

    def following(self, mono: Samples) -> "Channels | None":
        """These channels, with any change to their mix, such as a watermark, made in them too. None if it was cut."""
        if len(mono) != len(self.mono):
            return None
        changed = np.flatnonzero(mono != self.mono)
        if not len(changed):
            return self
        samples = self.samples.copy()
        change = self.spread(mono[changed], changed) - self.spread(self.mono[changed], changed)
        samples[:, changed] = from_float(to_float(samples[:, changed]) + change, samples.dtype)
        return replace(self, samples=samples, mono=mono)
