"""Sentences with the names of their files, and folders of audio that say them."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from studio.audio.files import Recording, read_audio
from studio.core.errors import StudioError
from studio.evaluation.inputs import read_lines
from studio.evaluation.reports.manifest import read_manifest
from studio.listening.design.paths import contents, is_audio, item_key
from studio.listening.design.sentence_list import named_sentences

_MOST_NAMED = 5  # files in one message


@dataclass(frozen=True)
class Folder:
    name: str
    files: Mapping[str, Path]  # by the name of the sentence, in the sentences' order
    weights: str = ""  # where `render` made it

    def read(self, sentence: str) -> Recording:
        return read_audio(self.files[sentence], name=f"{self.name}/{self.files[sentence].name}")


def read_sentences(path: Path) -> dict[str, str]:
    """Each text by its name, which is its number from 001 unless the lines are `name | text`."""
    lines = read_lines(path)
    try:
        return named_sentences(lines)
    except StudioError as error:
        raise StudioError(f"{path.name}: {error}") from error


def find_folders(paths: Sequence[Path], sentences: Mapping[str, str], limit: int | None = None) -> list[Folder]:
    """Each path is one system's folder, or holds a folder for each. All must have the first `limit` sentences."""
    found = dict.fromkeys(folder.resolve() for path in paths for folder in _audio_folders(path))
    names = [path.name for path in found]
    folders = []
    for path in found:
        name = path.name if names.count(path.name) == 1 else f"{path.parent.name}/{path.name}"
        folders.append(_paired(path, name, sentences, limit))
    return folders


def _audio_folders(path: Path) -> list[Path]:
    """The folder itself if it holds audio, or else those inside it that do."""
    try:
        if _audio_in(path):
            return [path]
        inside = [each for each in contents(path) if each.is_dir() and _audio_in(each)]
    except OSError as error:
        raise StudioError(f"{path} cannot be read as a folder ({error.strerror}). Check the path.") from error
    if not inside:
        raise StudioError(f"{path} holds no audio. Name the folder of the clips.")
    return inside


def _audio_in(folder: Path) -> list[Path]:
    return [path for path in contents(folder) if is_audio(path.name)]


def _paired(folder: Path, name: str, sentences: Mapping[str, str], limit: int | None) -> Folder:
    """Pairs each of the first `limit` sentences with its file."""
    by_key: dict[str, Path] = {}
    for path in _audio_in(folder):
        key = item_key(path.stem)
        if key in by_key:
            raise StudioError(f"{name} has both {by_key[key].name} and {path.name}. Keep one of them.")
        by_key[key] = path
    matched = {sentence: by_key.pop(item_key(sentence), None) for sentence in sentences}
    unmatched = _some([path.name for path in by_key.values()])
    wanted = list(sentences)[:limit]
    advice = f"No sentence matches its {unmatched}. To pair them, write each sentence as `file name | text`."
    if missing := [sentence for sentence in wanted if not matched[sentence]]:
        raise StudioError(f"{name} has no audio for {_some(missing)}. {advice if unmatched else 'Add it.'}")
    if "0" in by_key:
        raise StudioError(f"{name} counts from 0, and the sentences do not. {advice}")
    if unmatched:
        print(f"{name}: no sentence matches {unmatched}, so left out.", file=sys.stderr)
    files = {sentence: file for sentence in wanted if (file := matched[sentence])}
    return Folder(name, files, _rendered_weights(folder, files, sentences))


def _rendered_weights(folder: Path, files: Mapping[str, Path], sentences: Mapping[str, str]) -> str:
    """What `render` recorded of a folder that it made, which also shows whether it says these sentences."""
    try:
        manifest = read_manifest(folder.parent)
    except StudioError:
        return ""  # another program's
    clips = {folder.parent / clip.file: clip for system in manifest.systems.values() for clip in system.clips.values()}
    known = {name: clips[path] for name, path in files.items() if path in clips}
    if others := [files[name].name for name, clip in known.items() if clip.text != sentences[name]]:
        raise StudioError(f"In {folder.name}, {_some(others)} came from other text. Give the rendered sentences.")
    return " ".join(dict.fromkeys(clip.weights for clip in known.values()))


def _some(names: Sequence[str]) -> str:
    listed = ", ".join(names[:_MOST_NAMED])
    others = len(names) - _MOST_NAMED
    return f"{listed} and {others} more" if others > 0 else listed
