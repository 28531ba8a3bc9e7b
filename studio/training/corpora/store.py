"""A prepared corpus on disk: a folder of safetensors parts, each with its utterances' rows in the header."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save

from studio.audio import FRAME_RATE
from studio.audio.files import to_pcm16
from studio.core.errors import StudioError
from studio.core.files import write_file
from studio.models.utterances import Utterance

FORMAT = "1"
_PART_FRAMES = 3600 * FRAME_RATE


@dataclass(frozen=True)
class Origin:
    """Who said an utterance, and how far from their usual pitch and speed and in what emotion, if that is known."""

    speaker: str
    synthetic: bool = False
    semitones: float = 0.0
    speed: float = 1.0
    emotion: str = ""
    strength: float = 0.0  # of the emotion


@dataclass(frozen=True)
class Row(Origin):
    """An utterance without its sound."""

    text: str = ""
    phonemes: str = ""
    durations: tuple[int, ...] = ()
    word_starts: tuple[int, ...] = ()


def write_corpus(folder: Path, utterances: Iterable[tuple[Origin, Utterance]]) -> tuple[int, float]:
    """Returns how many utterances and hours were written. Memory holds one hour at a time."""
    if any(folder.glob("part-*.safetensors")):
        raise StudioError(f"{folder} already holds a corpus. Name a new folder; training takes several.")
    count = 0
    frames = 0
    for index, part in enumerate(_parts(utterances)):
        _write_part(folder / f"part-{index:05}.safetensors", part)
        count += len(part)
        frames += sum(len(utterance.voiced) for _, utterance in part)
    if not count:
        raise StudioError("No utterance could be prepared. See the messages above.")
    return count, frames / FRAME_RATE / 3600


def _write_part(path: Path, part: list[tuple[Origin, Utterance]]) -> None:
    rows = [
        Row(
            **asdict(origin),
            text=utterance.text,
            phonemes=utterance.phonemes,
            durations=tuple(utterance.durations),
            word_starts=tuple(utterance.word_starts),
        )
        for origin, utterance in part
    ]
    arrays = {
        "log_f0": np.concatenate([utterance.log_f0 for _, utterance in part]),
        "voiced": np.concatenate([utterance.voiced for _, utterance in part]),
        "audio": np.concatenate([to_pcm16(utterance.audio) for _, utterance in part]),
    }
    header = {"format": FORMAT, "rows": json.dumps([asdict(row) for row in rows])}
    # safetensors' own `save_file` would make a file that only its owner can read.
    write_file(path, save(arrays, header))


def _parts(utterances: Iterable[tuple[Origin, Utterance]]) -> Iterator[list[tuple[Origin, Utterance]]]:
    part = []
    frames = 0
    for origin, utterance in utterances:
        part.append((origin, utterance))
        frames += len(utterance.voiced)
        if frames >= _PART_FRAMES:
            yield part
            part = []
            frames = 0
    if part:
        yield part


def read_parts(folder: Path) -> Iterator[tuple[list[Row], dict[str, np.ndarray]]]:
    paths = sorted(folder.glob("part-*.safetensors"))
    if not paths:
        raise StudioError(f"{folder} is not a prepared corpus. Make one with `tts-studio corpus`.")
    for path in paths:
        try:
            with safe_open(path, "numpy") as file:
                if (file.metadata() or {}).get("format") != FORMAT:
                    raise StudioError(f"{path} is in another format. Prepare the corpus again.")
                rows = [Row(**row) for row in json.loads(file.metadata()["rows"])]
            yield rows, load_file(path)
        except SafetensorError as error:
            raise StudioError(f"{path} is damaged. Prepare the corpus again.") from error
