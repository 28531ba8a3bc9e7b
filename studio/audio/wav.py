"""Checks a WAV file's length against its header. Where the two disagree, FFmpeg reads the shorter without a word."""

import re

from studio.core.errors import StudioError

_START = re.compile(rb"RIFF....WAVE", re.DOTALL)
_CHUNK = re.compile(rb"([ -~]{4})(....)", re.DOTALL)  # its name and its size
_TAG = re.compile(rb"ID3|TAG|APETAGEX")
_PADDING = re.compile(rb"\0*+")
_UNKNOWN_SIZE = 10**9  # bytes. A writer that cannot go back to its header puts a huge size there, or 0.
_SLACK = 256  # bytes. Some writers count their header as sound, or leave out a last block.


def wav_files(data: bytes, name: str) -> list[bytes]:
    """Each of the files that were sent in a row, which is usually one. It raises unless all are whole."""
    starts = [0, *(found.start() for found in _START.finditer(data, 1))]
    files = [data[start:end] for start, end in zip(starts, [*starts[1:], len(data)], strict=True)]
    for file in files:
        if _START.match(file):  # RF64 gives its sizes elsewhere
            _check_length(file, name)
    return files


def _check_length(file: bytes, name: str) -> None:
    at = len(b"RIFFsizeWAVE")
    while (chunk := _CHUNK.match(file, at)) and chunk[1] != b"data":
        at = _end(chunk) + _size(chunk) % 2  # chunks are padded to an even size
    if not chunk or not 0 < _size(chunk) < _UNKNOWN_SIZE:
        return
    if _end(chunk) > len(file) + _SLACK:
        share = (len(file) - chunk.end()) / _size(chunk)
        raise cut_short(name, share)
    if _unexplained(file, _end(chunk)) > _SLACK:
        raise StudioError(f"{name} holds more sound than its header says, so its end would be lost. Export it again.")


def cut_short(name: str, share: float) -> StudioError:
    return StudioError(f"{name} was cut: it holds {int(100 * share)}% of what its header says. Copy it again.")


def _unexplained(file: bytes, at: int) -> int:
    """How many of the bytes from `at` are neither chunks, nor tags, nor padding."""
    while padding := _PADDING.match(file, at):
        if _TAG.match(file, padding.end()):
            break
        chunk = _CHUNK.match(file, padding.end())
        if not chunk or _end(chunk) > len(file) + _SLACK:
            return len(file) - padding.end()
        at = _end(chunk)
    return 0


def _size(chunk: re.Match[bytes]) -> int:
    return int.from_bytes(chunk[2], "little")


def _end(chunk: re.Match[bytes]) -> int:
    return chunk.end() + _size(chunk)
