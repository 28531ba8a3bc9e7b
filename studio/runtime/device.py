"""Which device the models run on."""

import logging
import os
import shutil
import subprocess
import threading
from contextlib import AbstractContextManager, nullcontext

import torch

from studio.audio.signals import pulse_train
from studio.audio.spectral import istft, stft
from studio.core.errors import StudioError
from studio.runtime.threads import shorten_spinning

CPU = torch.device("cpu")
_APPLE_GPU = threading.RLock()
_INSTALL = "install the build that matches it with `uv pip install --torch-backend auto --reinstall torch torchaudio`"


def choose_device(name: str) -> tuple[torch.device, str | None]:
    """The device, and a note if "auto" found a GPU that it cannot use, which is logged too. A named one must work."""
    shorten_spinning()
    if name == "auto":
        device, note = _best_device()
        if note:
            logging.getLogger(__name__).warning(note)
        return device, note
    try:
        device = torch.device(name)
    except (RuntimeError, TypeError) as error:
        raise StudioError(f"There is no device {name!r}. Choose auto, cpu, cuda, cuda:N or mps.") from error
    if device.type == "cpu":
        return CPU, None
    if fault := _fault_of(device):
        raise StudioError(f"{fault} Choose the device cpu or auto to run without it.")
    return device, None


def _best_device() -> tuple[torch.device, str | None]:
    if torch.cuda.is_available():
        device = torch.device("cuda")
    elif torch.backends.mps.is_available():
        device = torch.device("mps")
    elif fault := _unusable_card():
        return CPU, f"{fault} Until then the CPU is used."
    else:
        return CPU, None
    if fault := _fault_of(device):
        return CPU, f"{fault} The CPU is used instead."
    return device, None


def _fault_of(device: torch.device) -> str | None:
    if device.type == "cuda" and not torch.cuda.is_available():
        return _unusable_card() or "torch finds no NVIDIA GPU here."
    try:
        with exclusive(device):
            if torch.allclose(_probe(device), _probe(CPU), atol=0.1):
                return None
        cause = "it gave a wrong result"
    except Exception as error:  # each backend fails in its own way
        cause = (str(error) or type(error).__name__).splitlines()[0]
    fault = f"The device {device} failed its start-up check ({cause})."
    if "no kernel image" in cause:
        return f"{fault} This torch was not built for that card, so {_INSTALL}."
    return fault


def _probe(device: torch.device) -> torch.Tensor:
    """The operations that accelerators most often lack or get wrong: FFTs, complex numbers and long integers."""
    pulses = pulse_train(torch.full((1, 8), 5.0, device=device), torch.zeros(1, 1, device=device))
    return istft(stft(pulses) * 1j).cpu()


def _unusable_card() -> str | None:
    """Why torch does not see an NVIDIA card that the driver lists, and what to install."""
    is_hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    program = shutil.which("nvidia-smi")
    if is_hidden or not program:
        return None
    try:
        query = [program, "--query-gpu=name,driver_version", "--format=csv,noheader"]
        listed = subprocess.run(query, capture_output=True, text=True, check=True, timeout=10).stdout
        card, driver = listed.splitlines()[0].rsplit(", ", 1)
    except (OSError, subprocess.SubprocessError, IndexError, ValueError):  # a driver with no card behind it
        return None
    if not torch.version.cuda:
        return f"This torch was built without CUDA, so it cannot use the {card}. To use the card, {_INSTALL}."
    return (
        f"This torch needs CUDA {torch.version.cuda}, and cannot use the {card} with its driver {driver}. "
        f"Update the driver, or {_INSTALL}."
    )


def exclusive(device: torch.device) -> AbstractContextManager[object]:
    """To hold while working on a device. Two threads on Apple's GPU abort the process (pytorch/pytorch#197805)."""
    return _APPLE_GPU if device.type == "mps" else nullcontext()


def describe(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    if device.type != "cpu":
        return device.type.upper()
    threads = torch.get_num_threads()
    return f"CPU, {threads} threads" if threads > 1 else "CPU, 1 thread"
