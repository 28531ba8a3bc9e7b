"""Kokoro and Piper, the open systems that ours are measured beside. Each is downloaded when it first speaks."""

import json
import re
from abc import abstractmethod
from pathlib import Path
from typing import Any

import numpy as np

from studio.audio import SAMPLE_RATE, Samples
from studio.core.cache import Cache
from studio.core.checkpoint import BuiltInVoice
from studio.core.errors import StudioError
from studio.core.files import file_digest
from studio.core.hub import hub_file
from studio.systems.protocol import NamedVoice, OutsideSource

ENGLISH_READERS = ("af_heart", "af_bella", "af_sarah", "bf_emma", "am_michael", "am_fenrir", "am_puck", "bm_george")
_PIPER_REPOSITORY = "rhasspy/piper-voices"
_PIPER_MODEL = "en_US-ljspeech-medium"


def kokoro_voice(speaker: str) -> BuiltInVoice | None:
    """The voice that one of Kokoro's names stands for, such as af_heart: a language, a gender and a name."""
    found = re.fullmatch(r"[a-z]([fm])_([a-z]+)", speaker)
    if not found:
        return None
    gender = "female" if found[1] == "f" else "male"
    return BuiltInVoice(found[2], gender, speaker)


class _Peer(OutsideSource):
    languages = ("en",)

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._cache = Cache()

    @abstractmethod
    def _graph(self) -> Path: ...

    @abstractmethod
    def _open(self) -> Any: ...

    @property
    def _model(self) -> Any:
        return self._cache.get("model", self._open)

    def load(self) -> None:
        self._cache.get("model", self._open)

    def weights(self, language: str) -> str:
        return self._cache.get("weights", lambda: file_digest(self._graph()))


class KokoroSource(_Peer):
    """It speaks in the voices that read for ours, from the same phonemes. An entry may fix any other of its voices."""

    kind = "kokoro"
    takes = frozenset({"voice", "speed", "phonemes"})

    def __init__(self, voice_folder: Path | None, threads: int) -> None:
        super().__init__(threads)
        self._folder = voice_folder
        self.paths = (voice_folder,) if voice_folder else ()
        voices = list(filter(None, map(kokoro_voice, ENGLISH_READERS)))
        self._readers = {voice.name: voice.speaker for voice in voices}
        self.voices = {voice.name: NamedVoice(voice.gender, "en") for voice in voices}

    def _graph(self) -> Path:
        from studio.systems.kokoro import graph_file

        return graph_file()

    def _open(self) -> Any:
        from studio.systems.kokoro import Kokoro

        return Kokoro(self._folder, self._threads)

    def speak(self, text: str, **inputs: Any) -> tuple[Samples, int]:
        voice = self._readers.get(inputs["voice"], inputs["voice"])
        return self._model.speak(inputs["phonemes"], voice, inputs["speed"]), SAMPLE_RATE


class PiperSource(_Peer):
    """It has one voice, which is its model, and its own front end."""

    kind = "piper"

    def __init__(self, model: str, threads: int) -> None:
        super().__init__(threads)
        model = model or _PIPER_MODEL
        if model.count("-") != 2:
            raise StudioError(f"`model` is the name of one of Piper's voices, such as {_PIPER_MODEL}.")
        region, speaker, quality = model.split("-")
        self._file = f"{region.split('_')[0]}/{region}/{speaker}/{quality}/{model}.onnx"

    def _graph(self, suffix: str = "") -> Path:
        return hub_file(_PIPER_REPOSITORY, self._file + suffix)

    def _open(self) -> Any:
        from studio.systems.kokoro import onnx_session

        try:
            from piper_tts import PiperConfig, PiperVoice
        except ImportError as error:
            raise StudioError("Piper is not installed, or is too old. Run `pip install -U piper-tts`.") from error
        config = PiperConfig.from_dict(json.loads(self._graph(".json").read_bytes()))
        return PiperVoice(onnx_session(self._graph(), self._threads), config)

    def speak(self, text: str, **inputs: Any) -> tuple[Samples, int]:
        pieces = [piece.audio_float_array for piece in self._model.synthesize(text)]
        return np.concatenate([np.zeros(0, np.float32), *pieces]), self._model.config.sample_rate
