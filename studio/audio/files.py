"""Reading whatever people record, and writing takes."""

import io
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soundfile
import soxr

from studio.audio import SAMPLE_RATE, Samples
from studio.audio.channels import Channels, from_float, to_float
from studio.audio.decoding import decode
from studio.core.errors import StudioError
from studio.core.files import check_suffix, prepare_output, write_atomically, write_errors_explained, write_file
from studio.core.progress import OnProgress, Progress

MAX_SECONDS = 3600.0
EXTENSIONS = (".wav", ".flac", ".mp3", ".m4a", ".mp4", ".aac", ".ogg", ".oga", ".opus", ".webm", ".aif", ".aiff")
WRITTEN = (".wav", ".flac", ".ogg", ".mp3")
_LOSSY = {".ogg": "VORBIS", ".mp3": "MPEG_LAYER_III"}
_IN_FLAC = {"PCM_U8": "PCM_S8", "PCM_16": "PCM_16", "PCM_24": "PCM_24"}
_MP3_RATES = (8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000)  # Hz
_BLOCK = 16_384  # frames at a time: the Vorbis encoder puts all that it is given on the stack


@dataclass(frozen=True, eq=False)
class Recording:
    audio: Samples  # mono
    sample_rate: int
    channels: Channels | None = field(default=None, repr=False)  # as its file had them

    @property
    def seconds(self) -> float:
        return len(self.audio) / self.sample_rate

    def at(self, sample_rate: int = SAMPLE_RATE) -> Samples:
        return resample(self.audio, self.sample_rate, sample_rate)


def resample(audio: Samples, source: float, target: float) -> Samples:
    return audio if source == target else soxr.resample(audio, source, target)


def read_audio(
    source: str | PathLike[str] | BinaryIO, max_seconds: float = MAX_SECONDS, name: str | None = None
) -> Recording:
    """Decodes a file to mono at its own rate. `name` is what error messages call it."""
    if isinstance(source, str | PathLike):
        name = name or Path(source).name
        try:
            with open(source, "rb") as file:  # as a file object, so that a name is never taken for a URL
                return read_audio(file, max_seconds, name)
        except OSError as error:
            raise StudioError(f"{name} cannot be opened ({error.strerror}). Check the path.") from error
    seekable = source if source.seekable() else io.BytesIO(source.read())
    channels, rate = decode(seekable, max_seconds, name or "The recording")
    return Recording(channels.mono, rate, channels)


def to_pcm16(audio: Samples) -> np.ndarray:
    """The exact inverse of decoding 16-bit samples."""
    return from_float(audio, np.dtype(np.int16))


def from_pcm16(pcm: np.ndarray) -> Samples:
    return to_float(pcm)


def write_audio(
    path: str | PathLike[str], audio: Samples, sample_rate: int = SAMPLE_RATE, channels: Channels | None = None
) -> Path:
    """Writes 16-bit mono or, given the `channels` that `audio` is the mix of, those in their own sample format."""
    path = Path(path)
    check_suffix(path, WRITTEN)
    if channels:
        channels = channels.following(audio)
    if channels:
        return write_file(path, _encode(path, channels.samples, channels.encoding, sample_rate))
    return write_file(path, _encode(path, to_pcm16(audio)[None], "PCM_16", sample_rate))


def mp3_of(recording: Recording) -> memoryview:
    """The bytes of an MP3 file. More channels than its two are mixed into one."""
    channels = recording.channels
    samples = channels.samples if channels and len(channels.samples) <= 2 else recording.audio[None]
    return _encode(Path("take.mp3"), samples, "PCM_16", recording.sample_rate)


def rate_for(path: Path, rate: int) -> int:
    """The nearest rate that the file's format has."""
    if path.suffix.lower() != ".mp3":
        return rate
    return next((allowed for allowed in _MP3_RATES if allowed >= rate), _MP3_RATES[-1])


def convert_wav(source: Path, path: Path, progress: OnProgress) -> None:
    """Encodes a 16-bit mono file of any length, a block at a time."""
    suffix = path.suffix.lower()
    subtype = _subtype(suffix, "PCM_16")

    def write(partial: Path) -> None:
        with (
            soundfile.SoundFile(source) as wav,
            soundfile.SoundFile(partial, "w", wav.samplerate, 1, subtype, format=suffix[1:]) as sound,
        ):
            for block in wav.blocks(_BLOCK, dtype="int16"):
                sound.write(block)
                progress(Progress(wav.tell() / wav.frames, f"Writing {path.name}"))
        # The lossy encoders do not report a write that failed.
        if soundfile.info(partial).frames < soundfile.info(source).frames:
            raise OSError("it came out too short")

    with write_errors_explained(path):
        try:
            write_atomically(path, write)
        except soundfile.LibsndfileError as error:
            raise OSError(error.error_string) from error


def _subtype(suffix: str, encoding: str) -> str:
    return _IN_FLAC.get(encoding, "PCM_24") if suffix == ".flac" else _LOSSY.get(suffix, encoding)


def prepare_audio_output(path: str | PathLike[str], like: Recording | None = None) -> list[str]:
    """`prepare_output` for a take, or for an edit of the recording `like`. Returns notes on what the format loses."""
    path = prepare_output(path, WRITTEN)
    if not (like and like.channels):
        return []
    samples = like.channels.samples
    encoding = like.channels.encoding
    suffix = path.suffix.lower()
    extremes = np.stack([samples.min(1), samples.max(1)], 1)
    _encode(path, extremes, encoding, like.sample_rate)  # raises if the format cannot hold them
    if suffix in _LOSSY or (suffix == ".flac" and encoding not in _IN_FLAC):
        return [f"A {suffix} file cannot keep this recording sample for sample. A .wav file can."]
    return []


def _encode(path: Path, samples: np.ndarray, encoding: str, rate: int) -> memoryview:
    """In memory, since the encoders go back to their headers, which a mounted bucket does not allow."""
    suffix = path.suffix.lower()
    frames = samples.T
    file = io.BytesIO()
    if suffix == ".flac" and samples.dtype.kind == "f" and np.abs(samples).max(initial=0) > 1:
        raise StudioError(f"{path.name} would be clipped, since the sound goes past full scale. Save it as .wav.")
    nearest = rate_for(path, rate)
    if nearest != rate:
        frames = resample(to_float(frames), rate, nearest)
        rate = nearest
    try:
        with soundfile.SoundFile(file, "w", rate, len(samples), _subtype(suffix, encoding), format=suffix[1:]) as sound:
            for start in range(0, len(frames), _BLOCK):
                sound.write(frames[start : start + _BLOCK])
    except soundfile.LibsndfileError as error:
        raise StudioError(f"{path.name} cannot hold {len(samples)} channels at {rate} Hz. Save it as .wav.") from error
    return file.getbuffer()
