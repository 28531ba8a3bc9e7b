"""Pretrained parts through transformers, loaded so that no other thread can tell, and their LoRA adapters.

`from_pretrained` assumes that it has the process to itself. It swaps transformers' own module and some of its methods
while it runs, so loads take turns. It also sets torch's default dtype, which would change what every other thread
computes, so it is always asked for the default that is in force, and the real dtype is given to this thread alone.
"""

import json
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from torch.overrides import TorchFunctionMode

from studio.core.cache import fork_safe_lock
from studio.core.errors import StudioError
from studio.core.hub import locate

_LOADING = fork_safe_lock()


class _WeightsIn(TorchFunctionMode):
    """A default dtype for the layers that the calling thread builds. Their weights are then loaded in it."""

    def __init__(self, dtype: torch.dtype) -> None:
        super().__init__()
        self.dtype = dtype

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs = kwargs or {}
        if function in (torch.empty, torch.zeros, torch.ones) and kwargs.get("dtype") is None:
            kwargs = kwargs | {"dtype": self.dtype}
        return function(*args, **kwargs)


def load_processor(name: str, kind: str = "AutoTokenizer") -> Any:
    """A tokenizer, or another `kind` of transformers' classes that holds no weights."""
    return _from_pretrained(kind, name)


def load_frozen(name: str, kind: str = "AutoModel", dtype: torch.dtype = torch.float32, **settings: Any) -> Any:
    """A model that takes no gradients. `settings` override those of its config."""
    # Left on, `use_kernels` would download native code from the hub as soon as the model is on a GPU.
    model = _from_pretrained(kind, name, dtype, dtype=torch.get_default_dtype(), use_kernels=False, **settings)
    return model.requires_grad_(False)


def add_lora(model: Any, rank: int) -> Any:
    """Gives every linear layer a trainable low-rank adapter."""
    with _LOADING:  # importing peft imports transformers
        from peft import LoraConfig, get_peft_model

        return get_peft_model(model, LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear"))


def _from_pretrained(kind: str, name: str, weights_dtype: torch.dtype = torch.float32, /, **options: Any) -> Any:
    folder = locate(name)
    with _LOADING:
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        loader = getattr(transformers, kind)
        try:
            with _WeightsIn(weights_dtype):
                return loader.from_pretrained(folder, **options)
        except MemoryError:
            raise
        except Exception as error:  # each file format has its own
            raise StudioError(_failure(name, folder, error)) from error


def _failure(name: str, folder: Path, error: Exception) -> str:
    for file in sorted(folder.iterdir()):
        if _is_damaged(file):
            # In the hub's cache the file is a link, and the damage is in what it points to.
            return f"{name} has a damaged {file.name}. Delete {file.resolve()} and {folder}, then download it again."
    return f"{name} cannot be loaded ({type(error).__name__}: {error})."


def _is_damaged(file: Path) -> bool:
    try:
        if file.suffix == ".json":
            json.loads(file.read_bytes())
        elif file.suffix == ".safetensors":
            safe_open(file, "pt")
        elif file.suffix == ".bin":
            with file.open("rb") as stream:  # older ones are bare pickles, which cannot be checked
                return stream.read(2) == b"PK" and not zipfile.is_zipfile(stream)
    except (FileNotFoundError, ValueError, SafetensorError):
        return True
    return False
