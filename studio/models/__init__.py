"""One package for each model: its network, and how it speaks."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from studio.models.loader import ModelLoader

_MODELS = {"stable-tts": "StableTTS", "pl-tts": "PLTTS", "gst-bert-tts": "GSTBertTTS", "e3-tts": "E3TTS"}


def load_model(loader: "ModelLoader", kind: str) -> Any:
    """The speaking model of a kind of checkpoint. Its package is imported only now."""
    return loader.get(getattr(import_module(f"studio.models.{kind.replace('-', '_')}.system"), _MODELS[kind]))
