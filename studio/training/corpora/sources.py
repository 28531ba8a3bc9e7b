"""Finding recordings and their transcripts: in a folder (as LibriTTS has them), in LibriSpeech, or in tar shards."""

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
from studio.training.corpora.store import Origin

_TRANSCRIPTS = (".normalized.txt", ".txt", ".lab", ".original.txt")


@dataclass(frozen=True)
class Source:
    name: str
    audio: Path | bytes
    text: str | None
    origin: Origin

    def read(self) -> Recording:
        return read_audio(self.audio if isinstance(self.audio, Path) else io.BytesIO(self.audio), name=self.name)


def find_sources(path: Path) -> Iterator[Source]:
    if path.is_dir():
        return _from_folder(path)
    if path.is_file() and tarfile.is_tarfile(path):
        return _from_shard(path)
    raise StudioError(f"{path} is neither a folder nor a tar file. Check the path.")


def _speaker(path: Path) -> str:
    """The number that starts a LibriSpeech or LibriTTS name, or else the name of the folder."""
    first, *rest = path.stem.replace("_", "-").split("-")
    return first if first.isdigit() and len(rest) >= 2 else path.parent.name


def _from_folder(root: Path) -> Iterator[Source]:
    listed: dict[str, str] = {}
    for listing in root.rglob("*.trans.txt"):
        listed.update(line.partition(" ")[::2] for line in decode_text(listing.read_bytes(), listing.name).splitlines())
    files = {str(path).lower(): path for path in sorted(root.resolve().rglob("*")) if not path.name.startswith(".")}
    for path in files.values():
        if path.suffix.lower() in EXTENSIONS:
            names = (str(path.with_suffix("")).lower() + ending for ending in _TRANSCRIPTS)
            beside = next((files[name] for name in names if name in files), None)
            text = decode_text(beside.read_bytes(), beside.name) if beside else listed.get(path.stem)
            yield Source(path.name, path, text, Origin(_speaker(path)))


def _from_shard(path: Path) -> Iterator[Source]:
    """As WebDataset lays them out: ID.opus (or another format) next to ID.json or ID.txt."""
    with tarfile.open(path) as shard:
        members = ((Path(member.name), file.read()) for member in shard if (file := shard.extractfile(member)))
        for stem, group in groupby(members, lambda member: member[0].with_suffix("")):
            files = {name.suffix.lower(): data for name, data in group}
            try:
                row = json.loads(files.get(".json", b"{}"))
                speaker = str(row.get("speaker", _speaker(path.with_suffix("") / stem)))
                origin = Origin(speaker, "semitones" in row, float(row.get("semitones", 0)), float(row.get("speed", 1)))
            except (ValueError, AttributeError, TypeError) as error:
                raise StudioError(f"{stem}.json in {path.name} is not a row of text and speaker ({error}).") from error
            text = decode_text(files[".txt"], stem.name) if ".txt" in files else row.get("text")
            yield from (Source(stem.name + e, files[e], text, origin) for e in EXTENSIONS if e in files)
