"""A network to and from its checkpoint."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from studio.audio.spectral import FEATURES
from studio.core.checkpoint import CONFIG, FORMAT, WEIGHTS, BuiltInVoice, damaged, read_checkpoint
from studio.core.errors import StudioError
from studio.core.files import write_atomically
from studio.runtime.onnx.int8 import quantise
from studio.text.symbols import token_ids

_SCALE = ":scale"


@dataclass(frozen=True)
class SpeechConfig:
    """What every speaking model says of itself."""

    language: str = "en"
    symbols: str = ""  # its input alphabet: padding, the edge of an utterance, then the rest
    voices: tuple[BuiltInVoice, ...] = ()

    def voice_index(self, name: str) -> int:
        names = [voice.name for voice in self.voices]
        if name not in names:
            raise StudioError(f"This model has no voice {name!r}. Choose from: {', '.join(names)}.")
        return names.index(name)

    def voice_of_gender(self, gender: str) -> str | None:
        return next((voice.name for voice in self.voices if voice.gender == gender), None)

    def token_ids(self, spelled: str) -> list[int]:
        return token_ids(spelled, self.symbols)


def read_weights(folder: Path) -> dict[str, Tensor]:
    version = read_checkpoint(folder).format
    try:
        state = load_file(folder / WEIGHTS)
    except (OSError, SafetensorError) as error:
        raise damaged(folder, error) from error
    if version == 1:
        state = {name.replace("habits", "statistics"): tensor for name, tensor in state.items()}
    weights = {name: tensor for name, tensor in state.items() if not name.endswith(_SCALE)}
    for name in weights:
        if name + _SCALE in state:  # it was stored as int8
            weights[name] = weights[name] * state[name + _SCALE]
    return weights


def _stored(name: str, tensor: Tensor, int8: bool) -> dict[str, Tensor]:
    """Half precision or, for a large matrix if asked, int8."""
    tensor = tensor.cpu().contiguous()
    if int8 and tensor.dim() == 2 and tensor.numel() > 50_000:
        steps, scale = quantise(tensor)
        return {name: steps, name + _SCALE: scale}
    return {name: tensor.half() if tensor.is_floating_point() else tensor}


class Model(nn.Module):
    """A network that is built from one frozen dataclass. Of a submodule named `pretrained` only LoRA is stored."""

    kind: ClassVar[str]
    Config: ClassVar[type]
    voice_tables: ClassVar[tuple[str, ...]] = ()  # learned tensors with a row for each built-in voice
    growing_tables: ClassVar[tuple[str, ...]] = ()  # tensors to whose end a later model may add rows
    config: Any

    def own_state(self) -> dict[str, Tensor]:
        return {k: v for k, v in self.state_dict().items() if "pretrained" not in k.split(".") or "lora_" in k}

    def load_own_state(self, state: dict[str, Tensor]) -> None:
        if different := state.keys() ^ self.own_state().keys():
            raise RuntimeError(f"it differs from its model in {min(different)}")
        self.load_state_dict(self.state_dict() | state)

    def save(self, folder: Path, int8: bool = False) -> None:
        state: dict[str, Tensor] = {}
        for name, tensor in self.own_state().items():
            state |= _stored(name, tensor, int8)
        about = {"format": FORMAT, "kind": self.kind, "features": FEATURES, **asdict(self.config)}
        config = json.dumps(about, indent=2, ensure_ascii=False)
        write_atomically(folder / WEIGHTS, lambda path: save_file(state, path))
        write_atomically(folder / CONFIG, lambda path: path.write_text(config + "\n", "utf-8"))

    @classmethod
    def load(cls, folder: Path) -> Self:
        """The model on the CPU, ready to be trained further."""
        checkpoint = read_checkpoint(folder)
        if checkpoint.kind not in (cls.kind, ""):
            raise StudioError(f"The checkpoint in {folder} is a {checkpoint.kind} model, not a {cls.kind} model.")
        if checkpoint.features != FEATURES:
            raise StudioError(f"The checkpoint in {folder} was trained on other features than {FEATURES}.")
        state = read_weights(folder)
        if not all(tensor.isfinite().all() for tensor in state.values()):
            raise damaged(folder, "it holds values that are not numbers")
        try:
            config = cls.Config(**checkpoint.settings)
        except TypeError as error:
            raise damaged(folder, error) from error
        model = cls(config)  # what fails here, such as the memory, is no fault of the files
        try:
            model.load_own_state(state)
        except RuntimeError as error:
            raise damaged(folder, error) from error
        return model

    def frozen(self, device: torch.device) -> Self:
        """The model as it serves: LoRA merged, and no weight ever changes again."""
        for name, module in self.named_children():
            if hasattr(module, "merge_and_unload"):
                setattr(self, name, module.merge_and_unload())  # type: ignore[operator]
        return self.eval().requires_grad_(False).to(device)
