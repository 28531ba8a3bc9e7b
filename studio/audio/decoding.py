"""From the bytes of a recording or a video to the samples of its sound, through FFmpeg."""

import io
import re
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import chain, groupby
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer

from studio.audio.channels import Channels, mix_down, to_float
from studio.audio.level import frame_db
from studio.audio.wav import cut_short, wav_files
from studio.core.errors import StudioError

MAX_RATE = 384_000  # Hz
MAX_CHANNELS = 8
MAX_TRACKS = 8
_LONGEST_PACKET = 20  # seconds; Ogg gives the last packet of some files a negative length, wrapped round
_LOUDEST = 1e6  # of a sample; full scale is 1
_SAMPLES_A_SECOND = 2 * 96_000  # over all channels, of a recording at the limit: this bounds the memory
_MORE_VARIED = 4  # a later track is taken for the speech if its level varies this many times as much
# Playlists are left out: they would make the decoder open other files or addresses.
_CONTAINERS = "wav,w64,flac,mp3,mov,aac,ogg,matroska,aiff,caf"
_COUNTED = ("flac", "aiff")  # containers whose header counts the samples
_ENCODINGS = {"u8p": "PCM_U8", "s16p": "PCM_16", "s32p": "PCM_32", "fltp": "FLOAT", "dblp": "DOUBLE"}
_HELD_AS = {"u8p": "s16p", "s64p": "dblp"}  # sample formats that libsndfile does not take
_ID3 = re.compile(rb"ID3[\x02-\x04]\x00[\x00-\xf0]([\x00-\x7f]{4})")  # a tag's header, which ends with its size


class TooLong(StudioError):
    """A recording is past the limit on its length."""


def decode(file: BinaryIO, max_seconds: float, name: str) -> tuple[Channels, int]:
    """The sound and its rate. Of several tracks, it is the first unless that is silent or steady beside another."""
    try:
        with _open(file) as container:
            tracks = [index for index, stream in enumerate(container.streams.audio) if stream.codec_context]
            if container.streams.video and not container.streams.audio:
                raise StudioError(f"{name} is a video with no sound. Use a recording that has a sound track.")
            kind = container.format.name
        if len(tracks) > MAX_TRACKS:
            raise StudioError(f"{name} has more than {MAX_TRACKS} sound tracks. Export the one with the speech.")
        files = _parts(file, kind, name)
        chosen = _decode_track(files, tracks[0], max_seconds, name)
        for index in tracks[1:]:
            other = _decode_track(files, index, max_seconds, name)
            if _level_variation(*other) > _MORE_VARIED * _level_variation(*chosen):
                chosen = other
    except (av.FFmpegError, IndexError, ValueError) as error:
        raise StudioError(
            f"{name} is damaged or is not audio. Save it again as WAV, FLAC, MP3, M4A, Ogg, Opus or WebM."
        ) from error
    return chosen


def _open(file: BinaryIO) -> InputContainer:
    file.seek(0)
    return av.open(file, "r", options={"format_whitelist": _CONTAINERS})


def _parts(file: BinaryIO, kind: str, name: str) -> list[BinaryIO]:
    """What to decode, one after another, so that files that were joined are read to the end."""
    file.seek(0)
    if kind == "wav":
        return [io.BytesIO(part) for part in wav_files(file.read(), name)]
    if kind in ("mp3", "aac"):
        return [io.BytesIO(b"".join(_between_tags(file.read())))]
    return [file]


def _between_tags(data: bytes) -> Iterator[bytes]:
    """Files that were joined have tags in their midst, cover pictures and all, which a decoder takes for damage."""
    at = 0
    while tag := _ID3.search(data, at):
        yield data[at : tag.start()]
        size = sum(byte << 7 * place for place, byte in enumerate(reversed(tag[1])))  # seven bits to a byte
        at = tag.end() + size
    yield data[at:]


def _level_variation(channels: Channels, rate: int) -> float:
    levels = frame_db(channels.mono - channels.mono.mean(), min(len(channels.mono), rate // 50 + 1))
    return float(np.std(10 ** (levels / 20)))


def _decode_track(files: list[BinaryIO], index: int, max_seconds: float, name: str) -> tuple[Channels, int]:
    with _open(files[0]) as container:
        codec = container.streams.audio[index].codec_context.name
    with closing(_frames(files, index, max_seconds, name)) as frames:
        first = next(frames, None)
        if first is None:
            raise StudioError(f"{name} is damaged or empty: it holds no sound. Record or export it again.")
        kind = first.format.planar.name
        rate = first.sample_rate
        blocks: list[np.ndarray] = []
        # Joined files may change rate or channels on the way, and are brought to those of the first.
        for _, run in groupby(chain([first], frames), _format_of):
            converter = av.AudioResampler(_HELD_AS.get(kind, kind), first.layout, rate)
            for frame in chain(run, [None]):  # None flushes the converter
                blocks += [block.to_ndarray() for block in converter.resample(frame)]
        samples = np.concatenate(blocks, axis=1)
        encoding = _ENCODINGS.get(kind, "DOUBLE")
        blocks.clear()
        if encoding == "PCM_32" and "32" not in codec and not (samples & 0xFF).any():
            encoding = "PCM_24"  # which FFmpeg hands over in 32 bits
    audio = to_float(samples)
    if not -_LOUDEST < audio.min() <= audio.max() < _LOUDEST:
        raise StudioError(f"{name} holds samples that are not sound. Export it again.")
    return Channels(samples, encoding, mix_down(audio)), rate


def _format_of(frame: av.AudioFrame) -> tuple[str, str, int]:
    return frame.format.name, frame.layout.name, frame.sample_rate


def _frames(files: list[BinaryIO], index: int, max_seconds: float, name: str) -> Generator[av.AudioFrame, None, None]:
    decoded = 0.0  # seconds
    densest = 0  # the most samples a second so far, over all channels
    for file in files:
        with _open(file) as container:
            stream = container.streams.audio[index]
            for packet in _packets(container, stream, max_seconds, name):
                for frame in stream.decode(packet):
                    decoded += frame.samples / frame.sample_rate
                    densest = max(densest, frame.sample_rate * frame.layout.nb_channels)
                    _check_length(round(decoded, 6), max_seconds, name)
                    if round(decoded, 6) * densest > max_seconds * _SAMPLES_A_SECOND:
                        raise StudioError(
                            f"{name} has too many samples for its length. Save it as stereo at 96 kHz or less."
                        )
                    yield frame
            promised = float((stream.duration or 0) * (stream.time_base or 0))
            # A header that was written to a pipe promises nothing, or more than any recording holds.
            if container.format.name in _COUNTED and decoded + 0.01 < promised <= max_seconds:
                raise cut_short(name, decoded / promised)


def _packets(container: InputContainer, stream: av.AudioStream, max_seconds: float, name: str) -> list[av.Packet]:
    """A header may lie, and decoding costs memory, so the packets' own lengths are added up first."""
    if not 0 < stream.codec_context.sample_rate <= MAX_RATE or stream.codec_context.channels > MAX_CHANNELS:
        raise StudioError(f"{name} must have at most {MAX_CHANNELS} channels at {MAX_RATE} Hz. Export it again.")
    packets = []
    declared = 0.0
    for packet in container.demux(stream):
        packets.append(packet)
        seconds = (packet.duration or 0) * float(stream.time_base or 0)
        if 0 < seconds < _LONGEST_PACKET:
            declared += seconds
        _check_length(declared - 1, max_seconds, name)
    return packets


def _check_length(seconds: float, max_seconds: float, name: str) -> None:
    if seconds > max_seconds:
        raise TooLong(f"{name} is longer than {max_seconds:g} seconds. Cut it shorter.")
