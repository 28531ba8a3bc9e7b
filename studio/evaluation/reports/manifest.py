"""`manifest.json`: what `render` has put in a folder, and how each file came about."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from studio.core.errors import StudioError

MANIFEST = "manifest.json"


class RenderedSample(BaseModel):
    file: str  # from the manifest's folder, with forward slashes
    text: str
    seconds: float
    sample_rate: int
    sha256: str  # of the file
    request: str  # a digest of all that decides its sound, by which a later run knows that it can be kept
    voice: str = ""
    style: str = ""
    seed: int = 0
    speed: float = 1.0
    weights: str = ""
    notes: tuple[str, ...] = ()


class SystemSamples(BaseModel):
    """One system's samples, by the name of the sentence."""

    title: str
    summary: str = ""
    settings: dict[str, Any] = {}
    clips: dict[str, RenderedSample] = {}


class RenderManifest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: Literal[1]
    title: str = "Audio samples"
    sentences: dict[str, str]
    systems: dict[str, SystemSamples]

    def sample(self, system: SystemSamples, sentence: str) -> RenderedSample | None:
        """None if it is not made yet, or was made from a text that has changed since."""
        found = system.clips.get(sentence)
        return found if found and found.text == self.sentences[sentence] else None


def read_manifest(folder: Path) -> RenderManifest:
    """A folder that has none has an empty one."""
    try:
        return RenderManifest.model_validate_json((folder / MANIFEST).read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return RenderManifest(format=1, sentences={}, systems={})
    except (OSError, ValidationError) as error:
        raise StudioError(
            f"{folder / MANIFEST} is damaged, or is not from this version of `render`. Name another folder."
        ) from error
