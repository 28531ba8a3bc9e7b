"""A long reading on its way to disk: a WAV file that plays at any moment, and a journal of the sections in it."""

import json
import os
import struct
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import BinaryIO

from studio.audio.files import resample, to_pcm16
from studio.audio.subtitles import TypedWord
from studio.audio.take import Take, delayed

_HEADER_BYTES = 80
_SAMPLE_BYTES = 2
_LARGEST_RIFF = 0xFFFFFFFF  # bytes, which is about 25 hours at 24 kHz


@dataclass(frozen=True)
class _JournalEntry:
    """A line of the journal. It is written once its section's sound is on the disk."""

    digest: str  # of what was asked for
    rate: int
    samples: int  # in the file, with this section
    words: list[TypedWord]


class Spool:
    """Making one reads what an earlier run left, and changes nothing."""

    def __init__(self, stem: Path) -> None:
        self.sound = Path(f"{stem}.wav")
        self._journal = Path(f"{stem}.jsonl")
        self.digests: list[str] = []  # one for each section
        self.rate = 0
        self._samples = 0
        self._journal_bytes = 0
        for entry, size in self._entries():
            self._count(entry, size)

    @property
    def seconds(self) -> float:
        return self._samples / self.rate if self.rate else 0.0

    def add(self, take: Take, digest: str, rate: int) -> None:
        """`rate` counts only for the first section."""
        rate = self.rate or rate
        pcm = to_pcm16(resample(take.audio, take.sample_rate, rate)).astype("<i2")
        entry = _JournalEntry(digest, rate, self._samples + len(pcm), delayed(take.typed, self.seconds))
        line = json.dumps(asdict(entry)).encode() + b"\n"
        with _cut_to(self.sound, _HEADER_BYTES + _SAMPLE_BYTES * self._samples) as file:
            file.write(pcm.tobytes())
            file.seek(0)
            file.write(wav_header(entry.samples, rate))
            _sync(file)
        with _cut_to(self._journal, self._journal_bytes) as file:
            file.write(line)
            _sync(file)
        self._count(entry, len(line))

    def trim(self) -> None:
        """Drops the sound of a section that a failure kept out of the journal."""
        with _cut_to(self.sound, _HEADER_BYTES + _SAMPLE_BYTES * self._samples) as file:
            file.seek(0)
            file.write(wav_header(self._samples, self.rate))

    def words(self) -> Iterator[TypedWord]:
        for entry, _ in self._entries():
            yield from entry.words

    def delete(self) -> None:
        self.sound.unlink(missing_ok=True)
        self._journal.unlink(missing_ok=True)

    def _count(self, entry: _JournalEntry, size: int) -> None:
        self.digests.append(entry.digest)
        self.rate = entry.rate
        self._samples = entry.samples
        self._journal_bytes += size

    def _entries(self) -> Iterator[tuple[_JournalEntry, int]]:
        """Each with its size in bytes, up to the first that was cut short or whose sound is missing."""
        if not (self._journal.exists() and self.sound.exists()):
            return
        samples = (self.sound.stat().st_size - _HEADER_BYTES) // _SAMPLE_BYTES
        with open(self._journal, "rb") as file:
            for line in file:
                entry = _parsed(line)
                if not entry or entry.samples > samples:
                    return
                yield entry, len(line)


def _parsed(line: bytes) -> _JournalEntry | None:
    if not line.endswith(b"\n"):
        return None
    try:
        fields = json.loads(line)
        words = [TypedWord(**word) for word in fields.pop("words")]
        return _JournalEntry(**fields, words=words)
    except (ValueError, TypeError, KeyError, AttributeError):
        return None


def wav_header(samples: int, rate: int) -> bytes:
    """For 16-bit mono. It keeps room for RF64's sizes (EBU Tech 3306), so a file can pass 4 GB as it grows."""
    data_size = _SAMPLE_BYTES * samples
    riff_size = _HEADER_BYTES - 8 + data_size
    layout = struct.pack("<4sIHHIIHH", b"fmt ", 16, 1, 1, rate, _SAMPLE_BYTES * rate, _SAMPLE_BYTES, 16)
    if riff_size <= _LARGEST_RIFF:
        opening = struct.pack("<4sI4s4sI28x", b"RIFF", riff_size, b"WAVE", b"JUNK", 28)
        return opening + layout + struct.pack("<4sI", b"data", data_size)
    opening = struct.pack("<4sI4s4sIQQQ4x", b"RF64", _LARGEST_RIFF, b"WAVE", b"ds64", 28, riff_size, data_size, samples)
    return opening + layout + struct.pack("<4sI", b"data", _LARGEST_RIFF)


def _cut_to(path: Path, size: int) -> BinaryIO:
    """The file, open for writing after its first `size` bytes."""
    path.touch()
    os.truncate(path, size)
    file = open(path, "r+b")  # noqa: SIM115
    file.seek(size)
    return file


def _sync(file: BinaryIO) -> None:
    file.flush()
    os.fsync(file.fileno())
