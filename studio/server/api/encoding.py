"""Takes encoded as they come, in the formats of OpenAI's speech endpoint."""

import io
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import av
import numpy as np

from studio.audio.files import resample, to_pcm16
from studio.audio.take import Take

RATE = 24_000  # Hz. Raw PCM has no header, and its clients assume this.
_BLOCK = 2 * RATE  # samples: the start of a sentence is sent before its end is encoded


class Format(NamedTuple):
    media_type: str
    container: str
    codec: str
    bit_rate: int = 0
    whole: bool = False  # its readers need the length that its header gives, so nothing is sent before the end


FORMATS = {
    "mp3": Format("audio/mpeg", "mp3", "libmp3lame", 96_000),
    "opus": Format("audio/ogg", "ogg", "libopus", 48_000),
    "aac": Format("audio/aac", "adts", "aac", 64_000),
    "flac": Format("audio/flac", "flac", "flac", whole=True),
    "wav": Format("audio/wav", "wav", "pcm_s16le"),
    "pcm": Format("audio/pcm", "s16le", "pcm_s16le"),
}
_OPTIONS = {"flush_packets": "1", "fflags": "+bitexact"}


class _Pipe(io.BytesIO):
    """A file that the encoder cannot go back in, so that what it has written can be sent."""

    def seekable(self) -> bool:
        return False


def encoded(takes: Iterable[Take], audio_format: Format) -> Iterator[bytes]:
    """One file, in pieces. A piece may be empty."""
    file = io.BytesIO() if audio_format.whole else _Pipe()
    with av.open(file, "w", audio_format.container, options=_OPTIONS) as container:
        stream: Any = container.add_stream(audio_format.codec, RATE, layout="mono")
        stream.codec_context.bit_rate = audio_format.bit_rate
        for block in _blocks(takes):
            frame = av.AudioFrame.from_ndarray(block[None], "s16", "mono")
            frame.sample_rate = RATE
            container.mux(stream.encode(frame))
            yield b"" if audio_format.whole else _drained(file)
        container.mux(stream.encode(None))
    yield _drained(file)


def _blocks(takes: Iterable[Take]) -> Iterator[np.ndarray]:
    for take in takes:
        pcm = to_pcm16(resample(take.audio, take.sample_rate, RATE))
        yield from np.split(pcm, range(_BLOCK, len(pcm), _BLOCK))


def _drained(file: io.BytesIO) -> bytes:
    """What has been written since the last call."""
    written = file.getvalue()
    file.seek(0)
    file.truncate()
    return written
