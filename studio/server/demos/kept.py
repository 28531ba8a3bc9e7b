"""The sample's clones and the takes of the papers' pairs, each made once and then read from the shelf."""

from collections.abc import Callable, Mapping
from pathlib import Path

from pydantic import BaseModel

from studio.audio.files import Recording, read_audio, write_audio
from studio.audio.take import Take, Understood
from studio.audio.voice import Voice
from studio.core.files import write_file
from studio.core.progress import OnProgress
from studio.server.demos.sample import SAMPLE_CLONE, SCRIPT, noisy_sample
from studio.server.demos.shelf import Shelf
from studio.server.jobs.table import HostedStudio


class _Facts(BaseModel):
    """What a pair's card shows of a take, beside its sound."""

    style: Mapping[str, Understood]
    spans: tuple[tuple[float, float], ...]
    language: str


class Demos:
    """`studio` gives the engine with no limits. No voice here is a person's, so nothing is watermarked."""

    def __init__(self, shelf: Shelf, studio: Callable[[], HostedStudio]) -> None:
        self._shelf = shelf
        self._studio = studio

    def noisy_clip(self, progress: OnProgress) -> Recording:
        def write(path: Path) -> None:
            clip = noisy_sample(self._studio(), progress)
            write_audio(path, clip.audio, clip.sample_rate)

        return read_audio(self._shelf.file(SCRIPT, ".wav", write, progress))

    def clone(self, progress: OnProgress, *, clean: bool = True) -> Voice:
        def write(path: Path) -> None:
            clips = [self.noisy_clip(progress)]
            studio = self._studio()
            studio.adapt(clips, [" ".join(SCRIPT)], name=SAMPLE_CLONE, clean=clean, progress=progress).save(path)

        return Voice.load(self._shelf.file((SCRIPT, clean), ".safetensors", write, progress))

    def take(self, recipe: object, make: Callable[[HostedStudio], Take], progress: OnProgress) -> Take:
        """`recipe` holds all that decides what `make` gives."""

        def write(path: Path) -> None:
            take = make(self._studio())
            take.save(path.with_suffix(".wav"))
            write_file(path, _Facts(style=take.style, spans=take.spans, language=take.language).model_dump_json())

        path = self._shelf.file(recipe, ".json", write, progress)
        sound = read_audio(path.with_suffix(".wav"))
        return Take(sound.audio, sound.sample_rate, **dict(_Facts.model_validate_json(path.read_bytes())))
