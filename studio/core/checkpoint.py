"""A checkpoint is a folder with `model.safetensors`, and a `config.json` that says what the weights are."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from studio.core.errors import StudioError
from studio.core.files import file_digest

FORMAT = 2
CONFIG = "config.json"
WEIGHTS = "model.safetensors"


@dataclass(frozen=True)
class BuiltInVoice:
    name: str
    gender: str  # "female" or "male"
    speaker: str  # its name in the training corpus


@dataclass(frozen=True, eq=False)
class Checkpoint:
    folder: Path
    format: int
    kind: str
    features: dict[str, int]  # the sample rate and the mel that it was trained on
    settings: dict[str, Any]  # the fields of its network's config

    @property
    def language(self) -> str:
        return self.settings.get("language", "")

    @property
    def voices(self) -> tuple[BuiltInVoice, ...]:
        """In the order of the weights' rows. The first is the default."""
        return self.settings.get("voices", ())

    @cached_property
    def digest(self) -> str:
        try:
            return file_digest(self.folder / WEIGHTS)
        except OSError as error:
            raise damaged(self.folder, error) from error


def joint_digest(checkpoints: Iterable[Checkpoint]) -> str:
    """One SHA-256 for several checkpoints that make a sound together."""
    return hashlib.sha256(" ".join(checkpoint.digest for checkpoint in checkpoints).encode()).hexdigest()


def damaged(folder: Path, cause: object) -> StudioError:
    return StudioError(
        f"The checkpoint in {folder} is missing or damaged ({cause}). Check the folder, or install the studio again."
    )


def read_checkpoint(folder: Path) -> Checkpoint:
    try:
        config = json.loads((folder / CONFIG).read_bytes())
        version = config.pop("format")
        features = config.pop("features")
        if version > FORMAT:
            raise StudioError(f"The checkpoint in {folder} was saved by a newer studio. Upgrade this one to open it.")
        if version == 1:
            config = _from_format_1(config)
        if "voices" in config:
            config["voices"] = tuple(BuiltInVoice(**voice) for voice in config["voices"])
        return Checkpoint(folder, version, config.pop("kind"), features, config)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise damaged(folder, error) from error


def _from_format_1(config: dict[str, Any]) -> dict[str, Any]:
    """Format 1 left to the code what format 2 writes down. These are the values that the code had."""
    speakers = ("af_heart", "af_bella", "af_sarah", "bf_emma", "am_michael", "am_fenrir", "am_puck", "bm_george")
    voices = [
        {"name": speaker[3:], "gender": "female" if speaker[1] == "f" else "male", "speaker": speaker}
        for speaker in speakers
    ]
    axes = ["pitch", "speed", "volume"]
    speech: dict[str, Any] = {"language": "en", "voices": voices}
    mel = speech | {
        "symbols": "_^ !,.:;?AITWYObdfhijklmnpstuvwzæðŋɐɑɔəɛɜɡɪɹʃʊʌʒʤʧˈˌθᵊᵻ",
        "text_width": 192,
        "frame_width": 320,
    }
    # The kind of model is told by a setting that only its config has.
    by_setting: dict[str, dict[str, Any]] = {
        "codes": mel | {"kind": "stable-tts"},
        "thresholds": mel | {"kind": "pl-tts", "axes": axes},
        "style_tokens": mel | {"kind": "gst-bert-tts"},
        "bert": speech | {"kind": "e3-tts", "symbols": "_^ abcdefghijklmnopqrstuvwxyz,;:'?!.-*", "width": 320},
        "llm": {
            "kind": "pl-tts-style",
            "axes": axes,
            "limits": False,
            "instruction": "Name the gender, pitch, speed and volume.",
        },
        "trainable_prior": {"kind": "vocoder"},
    }
    defaults = next((values for setting, values in by_setting.items() if setting in config), {"kind": ""})
    upgraded = defaults | config
    upgraded.pop("thresholds", None)
    return upgraded
