"""A cloned voice: a value that can be saved, loaded and passed to `Studio.speak`."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from studio.audio import SAMPLE_RATE, Samples
from studio.audio.files import from_pcm16, to_pcm16
from studio.core.errors import StudioError
from studio.core.files import write_file

FORMAT = 2  # 1 had no checksum
MIN_SECONDS = 3  # of a voice's clips, in all
MAX_SECONDS = 600
MAX_STEPS = 5000
MAX_CLIPS = 1000
MAX_NAME = 80
_KIND = "tts-studio voice"
_MAX_BYTES = 64 << 20


@dataclass(frozen=True, eq=False)
class VoiceClip:
    audio: Samples  # at 24 kHz, on the grid of 16-bit samples, so that saving changes nothing
    text: str


@dataclass(frozen=True, eq=False)
class Voice:
    """The clips and the settings are all that is needed to fit the voice again for other weights."""

    name: str
    clips: tuple[VoiceClip, ...]
    steps: int = 0
    prior_preservation: bool = True
    clean: bool = True
    seed: int = 0
    notes: tuple[str, ...] = ()  # such as which clips were left out
    weights: str = ""  # SHA-256 of the Stable-TTS checkpoint that `tensors` belong to
    tensors: Mapping[str, np.ndarray] = field(default_factory=dict, repr=False)

    @property
    def seconds(self) -> float:
        return sum(len(clip.audio) for clip in self.clips) / SAMPLE_RATE

    @cached_property
    def clips_identity(self) -> str:
        """A digest of what there is to learn from, which a voice shares with its zero-shot form."""
        outline = [(clip.text, len(clip.audio)) for clip in self.clips]
        digest = hashlib.sha256(json.dumps([self.clean, outline]).encode())
        for clip in self.clips:
            digest.update(clip.audio.tobytes())
        return digest.hexdigest()

    @cached_property
    def identity(self) -> str:
        """A digest of all that decides how the voice sounds."""
        digest = hashlib.sha256(json.dumps([self.clips_identity, self._settings()]).encode())
        for name, array in sorted(self.tensors.items()):
            digest.update(f"{name}{array.shape}".encode() + array.tobytes())
        return digest.hexdigest()

    def _settings(self) -> dict[str, object]:
        names = ("steps", "prior_preservation", "clean", "seed", "weights")
        return {"transcripts": [clip.text for clip in self.clips], **{name: getattr(self, name) for name in names}}

    def _arrays(self) -> dict[str, np.ndarray]:
        clips = {f"clip.{index}": to_pcm16(clip.audio) for index, clip in enumerate(self.clips)}
        return clips | {f"fit.{name}": np.ascontiguousarray(array) for name, array in self.tensors.items()}

    def save(self, path: str | PathLike[str]) -> Path:
        """Writes one safetensors file. It holds the recordings, so share it only as you would share them."""
        about = json.dumps({"name": self.name, "notes": self.notes, **self._settings()})
        arrays = self._arrays()
        header = {"kind": _KIND, "format": str(FORMAT), "voice": about, "sha256": _checksum(about, arrays)}
        return write_file(path, save(arrays, header))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Voice":
        name = Path(path).name
        try:
            if Path(path).stat().st_size > _MAX_BYTES:
                raise ValueError("it is too large")
            with safe_open(path, "numpy") as file:
                header = file.metadata() or {}
                if header.get("kind") != _KIND:
                    raise ValueError("it holds something else")
                if int(header["format"]) > FORMAT:
                    raise StudioError(f"{name} was saved by a newer studio. Upgrade this one to open it.")
                arrays = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
            if header["format"] != "1" and header["sha256"] != _checksum(header["voice"], arrays):
                raise ValueError("its checksum does not match")
            return _checked(json.loads(header["voice"]), arrays)
        except OSError as error:
            raise StudioError(f"{name} cannot be opened ({error.strerror or error}). Check the path.") from error
        except (SafetensorError, ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise StudioError(
                f"{name} is damaged or is not a voice file ({error}). Use a file saved by this studio."
            ) from error


def _checksum(about: str, arrays: Mapping[str, np.ndarray]) -> str:
    digest = hashlib.sha256(about.encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name}{array.dtype}{array.shape}".encode() + array.tobytes())
    return digest.hexdigest()


def _checked(about: dict, arrays: dict[str, np.ndarray]) -> Voice:
    kinds = {"name": str, "steps": int, "prior_preservation": bool, "clean": bool, "seed": int, "weights": str}
    texts = about["transcripts"]
    notes = about["notes"]
    settings_fit = all(type(about[key]) is kind for key, kind in kinds.items())
    if not settings_fit or {type(text) for text in texts + notes} != {str}:
        raise ValueError("a setting has the wrong type")
    pcm = [arrays[f"clip.{index}"] for index in range(len(texts))]
    tensors = {key.removeprefix("fit."): array for key, array in arrays.items() if key.startswith("fit.")}
    if any(clip.dtype != np.int16 or clip.ndim != 1 or len(clip) < SAMPLE_RATE // 10 for clip in pcm):
        raise ValueError("a clip is not audio")
    if not all(array.dtype == np.float16 and np.isfinite(array).all() for array in tensors.values()):
        raise ValueError("its weights are not numbers")
    # Format 1 has no checksum, so zeros are the only damage that can be found in it.
    has_zeroed_clip = not all(clip.any() for clip in pcm)
    has_zeroed_weights = tensors and not any(array.any() for array in tensors.values())
    if has_zeroed_clip or has_zeroed_weights:
        raise ValueError("its contents are zeros")
    clips = tuple(VoiceClip(from_pcm16(clip), text) for clip, text in zip(pcm, texts, strict=True))
    voice = Voice(clips=clips, notes=tuple(notes), tensors=tensors, **{key: about[key] for key in kinds})
    sizes_hold = 0 < len(clips) <= MAX_CLIPS and voice.seconds <= MAX_SECONDS + 1 and len(voice.name) <= MAX_NAME
    if not (sizes_hold and 0 <= voice.steps <= MAX_STEPS and 0 <= voice.seed < 2**63):
        raise ValueError("a setting is out of range")
    return voice
