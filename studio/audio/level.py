"""The level of speech: the one at which models learn and takes are played."""

import numpy as np

from studio.audio import HOP, Samples

SPEECH_DB = -24.0  # RMS of the frames that hold speech, relative to full scale
CEILING = 0.98
_SPEECH_RANGE_DB = 30.0  # frames further than this under the loud ones are pauses
_LIMITER_SAMPLES = 241


def frame_db(audio: Samples, hop: int = HOP) -> Samples:
    frames = audio[: len(audio) // hop * hop].reshape(-1, hop)
    return 10 * np.log10(np.einsum("ij,ij->i", frames, frames) / hop + 1e-12)


def speech_db(audio: Samples) -> float:
    levels = frame_db(audio)
    active = levels[levels > np.percentile(levels, 95) - _SPEECH_RANGE_DB]
    return float(10 * np.log10(np.mean(10 ** (active / 10))))


def quiet_stretches(audio: Samples, shortest: int = 12) -> list[tuple[int, int]]:
    """The start and stop, in frames, of each pause: far under the speech, or close to the noise."""
    pre_emphasised = np.diff(audio, prepend=audio[:1]) + 0.2 * audio  # less rumble, more hiss
    levels = np.convolve(np.pad(frame_db(pre_emphasised), 1, "edge"), np.ones(3) / 3, "valid")
    floor, loud = np.percentile(levels, [5, 90])
    near_noise = min(floor + 5, loud - 10)
    quiet = levels < max(loud - 27, near_noise)
    edges = np.flatnonzero(np.diff(quiet, prepend=False, append=False)).reshape(-1, 2)
    return [(start, end) for start, end in edges.tolist() if end - start >= shortest]


def cut_at_pauses(audio: Samples, rate: int, seconds: int = 30) -> list[Samples]:
    """Pieces that a recogniser can take. Each ends at the quietest fifth of a second in its second half."""
    longest = seconds * rate
    frame = rate // 5
    pieces = []
    while len(audio) > longest:
        reach = audio[longest // 2 : min(longest, len(audio) - rate)]  # the last piece keeps a second
        power = np.cumsum(np.square(reach, dtype=np.float64))
        end = longest // 2 + int(np.argmin(power[frame:] - power[:-frame])) + frame // 2
        pieces.append(audio[:end])
        audio = audio[end:]
    return [*pieces, audio]


def gain_to_speech_level(audio: Samples) -> float:
    return 10 ** ((SPEECH_DB - speech_db(audio)) / 20)


def limit_peaks(audio: Samples) -> Samples:
    """Dips the gain for a few milliseconds around any sample that would clip."""
    magnitude = np.abs(audio)
    if magnitude.max() <= CEILING:
        return audio
    from scipy.ndimage import minimum_filter1d, uniform_filter1d  # slow to import, and seldom needed

    allowed = CEILING / np.maximum(magnitude, CEILING)
    return audio * uniform_filter1d(minimum_filter1d(allowed, _LIMITER_SAMPLES), _LIMITER_SAMPLES)


def at_speech_level(audio: Samples) -> Samples:
    return limit_peaks(audio * np.float32(gain_to_speech_level(audio)))
