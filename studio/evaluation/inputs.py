"""The data that a user names for measuring: sentences, and a folder of speakers."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from studio.audio import SAMPLE_RATE
from studio.audio.files import Recording, read_audio
from studio.audio.take import Take
from studio.core.errors import StudioError
from studio.core.textfile import find_table, read_text

ROLES = ("clean", "noisy", "judge")
_COLUMNS = ["file", "speaker", "role", "text"]


@dataclass(frozen=True)
class TranscribedClip:
    recording: Recording
    text: str


@dataclass(frozen=True)
class RecordedSpeaker:
    """Systems hear the `clean` clips or their `noisy` copies. Similarity is to the `judge` clips."""

    name: str
    clean: list[TranscribedClip]
    noisy: list[TranscribedClip]
    judge: list[TranscribedClip]


def recordings(clips: Sequence[TranscribedClip]) -> list[Recording]:
    return [clip.recording for clip in clips]


def joined(clips: Sequence[Recording | Take]) -> Recording:
    """One after another, at the studio's rate."""
    parts = [Recording(clip.audio, clip.sample_rate).at() for clip in clips]
    return Recording(np.concatenate(parts), SAMPLE_RATE)


def read_lines(path: Path) -> list[str]:
    """The lines that are not blank."""
    lines = [line.strip() for line in read_text(path).splitlines() if line.strip()]
    if not lines:
        raise StudioError(f"{path} is empty. Put one item on each line.")
    return lines


def read_speakers(folder: Path) -> list[RecordedSpeaker]:
    speakers: dict[str, RecordedSpeaker] = {}
    table = folder / "clips.csv"
    for row in _rows(table):
        file, name, role, text = (row.get(column, "") for column in _COLUMNS)
        if not (file and name and text) or role.lower() not in ROLES:
            raise StudioError(
                f"{table}: the row of {file or name!r} needs a file, a speaker, a text and one of the roles "
                f"{', '.join(ROLES)}. Complete it or remove it."
            )
        speaker = speakers.setdefault(name, RecordedSpeaker(name, clean=[], noisy=[], judge=[]))
        getattr(speaker, role.lower()).append(TranscribedClip(read_audio(folder / file), text))
    lacking = [speaker.name for speaker in speakers.values() if not (speaker.clean and speaker.judge)]
    if lacking or not speakers:
        raise StudioError(f"{table} lacks a clean or a judge clip of {', '.join(lacking) or 'anyone'}. Add them.")
    return list(speakers.values())


def _rows(table: Path) -> list[dict[str, str]]:
    text = read_text(table)
    try:
        rows, header, _ = find_table(text, [_COLUMNS], f"Start it with the header {','.join(_COLUMNS)}.")
        filled = [cells for _, cells in rows if "".join(cells).strip()]
    except (csv.Error, StudioError) as error:
        raise StudioError(f"{table}: {error}") from error
    found = []
    for row in filled:
        cells = [" ".join(cell.split()) for cell in row]
        if any(cells[len(header) :]):
            raise StudioError(f"{table}: the row of {cells[0]!r} has too many cells. Put its text in quotes.")
        found.append(dict(zip(header, cells, strict=False)))
    return found
