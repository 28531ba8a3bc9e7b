"""Kokoro-82M through ONNX Runtime: the reader of the synthetic corpus, and a peer in the evaluation."""

import json
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from studio.audio import Samples
from studio.core.errors import StudioError
from studio.core.hub import hub_file

REPOSITORY = "onnx-community/Kokoro-82M-v1.0-ONNX"
MAX_SYMBOLS = 510
# Kokoro takes its style from recordings as long as the text. Those of short texts are hurried and less clean, so
# sentences borrow a longer one's. A fragment keeps its own: in a long text's style it gains stray sounds at its ends.
_SHORTEST_STYLE = 100  # symbols
_LONGEST_FRAGMENT = 20
_HALF = 128  # a style vector is timbre, then prosody
# The tensors between the graph's two halves.
_DURATIONS = "/encoder/Gather_output_0"
_F0 = "/encoder/Reshape_output_0"
_ENERGY = "/encoder/Reshape_1_output_0"
_TEXT = "/encoder/MatMul_1_output_0"

type Blend = tuple[str, str, float]  # two voices, and the weight of the first
type Durations = NDArray[np.int64]  # 25 ms frames of the start token, each symbol and the end token
type Reshape = Callable[[Samples, Durations], Samples]  # changes f0 in Hz, which has two values a frame


class KokoroEncoding(NamedTuple):
    """What passes from the graph's first half to its decoder."""

    durations: Durations
    text: Samples  # (512, frames)
    f0: Samples  # (2 * frames,)
    energy: Samples
    style: Samples


def graph_file() -> Path:
    return hub_file(REPOSITORY, "onnx/model.onnx")


def onnx_session(model: Path | bytes, threads: int = 0) -> onnxruntime.InferenceSession:
    """A CPU session. With `threads` at 0 it takes one thread a core."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _waveform(session: onnxruntime.InferenceSession, inputs: dict[str, np.ndarray]) -> Samples:
    (batch,) = session.run(["waveform"], inputs)
    return batch[0]


class Kokoro:
    """`voices` is a folder of NAME.bin files; without it they come from the hub."""

    def __init__(self, voices: Path | None = None, threads: int = 0) -> None:
        self._folder = voices
        self._threads = threads
        self._voices: dict[str, Samples] = {}
        self._ids = json.loads(hub_file(REPOSITORY, "tokenizer.json").read_text(encoding="utf-8"))["model"]["vocab"]

    def speak(self, phonemes: str, voice: str, speed: float = 1.0) -> Samples:
        """24 kHz audio from the graph exactly as published."""
        alone = (voice, voice, 1.0)
        return _waveform(self._whole, self._inputs(phonemes, alone, alone, speed, len(phonemes)))

    def read(
        self, phonemes: str, timbre: Blend, prosody: Blend, speed: float = 1.0, reshape: Reshape | None = None
    ) -> tuple[Samples, Durations]:
        """24 kHz audio in a blend of voices, and how long each token lasts."""
        encoded = self.encode(phonemes, timbre, prosody, speed, reshape)
        return self.decode(encoded), encoded.durations

    def decode(self, encoded: KokoroEncoding) -> Samples:
        _, decoder = self._halves
        inputs = {_TEXT: encoded.text, _F0: encoded.f0, _ENERGY: encoded.energy, "style": encoded.style}
        return _waveform(decoder, {name: array[None] for name, array in inputs.items()})

    def encode(
        self, phonemes: str, timbre: Blend, prosody: Blend, speed: float, reshape: Reshape | None
    ) -> KokoroEncoding:
        length = len(phonemes) if len(phonemes) <= _LONGEST_FRAGMENT else max(len(phonemes), _SHORTEST_STYLE)
        inputs = self._inputs(phonemes, timbre, prosody, speed, length)
        encoder, _ = self._halves
        durations, (f0,), (energy,), (text,) = encoder.run([_DURATIONS, _F0, _ENERGY, _TEXT], inputs)
        if reshape:
            f0 = np.asarray(reshape(f0, durations), np.float32)
        return KokoroEncoding(durations, text, f0, energy, inputs["style"][0])

    def _inputs(self, phonemes: str, timbre: Blend, prosody: Blend, speed: float, length: int) -> dict[str, np.ndarray]:
        if not 0 < len(phonemes) <= MAX_SYMBOLS:
            raise StudioError(f"Kokoro reads 1 to {MAX_SYMBOLS} symbols, not {len(phonemes)}. Split the text.")
        if unknown := set(phonemes) - set(self._ids):
            raise StudioError(f"Kokoro has no symbol {' '.join(sorted(unknown))}. Pass it phonemes, not text.")
        style = [self._style(timbre, length)[:_HALF], self._style(prosody, length)[_HALF:]]
        return {
            "input_ids": np.array([[0, *(self._ids[symbol] for symbol in phonemes), 0]], np.int64),
            "style": np.concatenate(style, dtype=np.float32)[None],
            "speed": np.array([speed], np.float32),
        }

    def _style(self, blend: Blend, length: int) -> Samples:
        """A voice holds one style vector for each length of input."""
        first, second, weight = blend
        return weight * self._voice(first)[length - 1] + (1 - weight) * self._voice(second)[length - 1]

    def _voice(self, name: str) -> Samples:
        if name not in self._voices:
            mend = "Name the folder voices/ of the npm package kokoro-js, with voice_folder or --kokoro-voices."
            path = self._folder / f"{name}.bin" if self._folder else hub_file(REPOSITORY, f"voices/{name}.bin", mend)
            try:
                self._voices[name] = np.fromfile(path, np.float32).reshape(MAX_SYMBOLS, 2 * _HALF)
            except (OSError, ValueError) as error:
                raise StudioError(f"{path} is missing or is not a Kokoro voice. {mend}") from error
        return self._voices[name]

    @cached_property
    def _whole(self) -> onnxruntime.InferenceSession:
        return onnx_session(graph_file(), self._threads)

    @cached_property
    def _halves(self) -> list[onnxruntime.InferenceSession]:
        """The graph cut where pitch enters the decoder."""
        import onnx

        model = onnx.load(graph_file())
        between = {_DURATIONS: onnx.TensorProto.INT64} | dict.fromkeys([_F0, _ENERGY, _TEXT], onnx.TensorProto.FLOAT)
        model.graph.value_info.extend(onnx.helper.make_tensor_value_info(*item, None) for item in between.items())
        cut = onnx.utils.Extractor(model).extract_model
        encoder = cut(["input_ids", "style", "speed"], list(between))
        decoder = cut([_F0, _ENERGY, _TEXT, "style"], ["waveform"])
        return [onnx_session(half.SerializeToString(), self._threads) for half in (encoder, decoder)]
