"""Finding recordings and their transcripts: in a folder (as LibriTTS has them), LibriSpeech, CREMA-D or tar shards."""

import io
import json
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from studio.audio.files import EXTENSIONS, Recording, read_audio
from studio.core.errors import StudioError
from studio.core.textfile import decode_text
from studio.training.corpora import crema
from studio.training.corpora.store import Origin

_TRANSCRIPTS = (".normalized.txt", ".txt", ".lab", ".original.txt")


@dataclass(frozen=True)
class SourceRecording:
    name: str
    audio: Path | bytes
    text: str | None
    origin: Origin

    def read(self) -> Recording:
        file = self.audio if isinstance(self.audio, Path) else io.BytesIO(self.audio)
        return read_audio(file, name=self.name)


class _ActedClip(SourceRecording):
    def read(self) -> Recording:
        return crema.without_room_noise(super().read())


def find_sources(path: Path) -> Iterator[SourceRecording]:
    if path.is_dir():
        if votes := next(path.rglob(crema.VOTES), None):
            return (_ActedClip(clip.name, clip, text, who) for clip, text, who in crema.acted_clips(path, votes))
        return _from_folder(path)
    if path.is_file() and tarfile.is_tarfile(path):
        return _from_shard(path)
    raise StudioError(f"{path} is neither a folder nor a tar file. Check the path.")


def _speaker(path: Path) -> str:
    """The number that starts a LibriSpeech or LibriTTS name, or else the name of the folder."""
    first, *rest = path.stem.replace("_", "-").split("-")
    return first if first.isdigit() and len(rest) >= 2 else path.parent.name


def _from_folder(root: Path) -> Iterator[SourceRecording]:
    listed = _librispeech_transcripts(root)
    files = {str(path).lower(): path for path in sorted(root.resolve().rglob("*")) if not path.name.startswith(".")}
    for path in files.values():
        if path.suffix.lower() in EXTENSIONS:
            names = (str(path.with_suffix("")).lower() + ending for ending in _TRANSCRIPTS)
            beside = next((files[name] for name in names if name in files), None)
            text = decode_text(beside.read_bytes(), beside.name) if beside else listed.get(path.stem)
            yield SourceRecording(path.name, path, text, Origin(_speaker(path)))


def _librispeech_transcripts(root: Path) -> dict[str, str]:
    """By the name of the recording."""
    transcripts = {}
    for listing in root.rglob("*.trans.txt"):
        for line in decode_text(listing.read_bytes(), listing.name).splitlines():
            name, _, text = line.partition(" ")
            transcripts[name] = text
    return transcripts


def _from_shard(path: Path) -> Iterator[SourceRecording]:
    """As WebDataset lays them out: ID.opus (or another format) next to ID.json or ID.txt."""
    for stem, group in groupby(_files_in(path), lambda file: file[0].with_suffix("")):
        files = {name.suffix.lower(): data for name, data in group}
        try:
            row = json.loads(files.get(".json", b"{}"))
            origin = Origin(
                speaker=str(row.get("speaker", _speaker(path.with_suffix("") / stem))),
                synthetic="semitones" in row,
                semitones=float(row.get("semitones", 0)),
                speed=float(row.get("speed", 1)),
            )
        except (ValueError, AttributeError, TypeError) as error:
            raise StudioError(f"{stem}.json in {path.name} is not a row of text and speaker ({error}).") from error
        text = decode_text(files[".txt"], stem.name) if ".txt" in files else row.get("text")
        for extension in EXTENSIONS:
            if extension in files:
                yield SourceRecording(stem.name + extension, files[extension], text, origin)


def _files_in(path: Path) -> Iterator[tuple[Path, bytes]]:
    with tarfile.open(path) as shard:
        for member in shard:
            if file := shard.extractfile(member):
                yield Path(member.name), file.read()
