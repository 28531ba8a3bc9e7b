"""The network of Resemble AI's Perth watermark, run on the weights that come in the `resemble-perth` package.

That package's own code is never imported, since it needs librosa and an old setuptools.
"""

from functools import cache
from importlib import metadata
from itertools import pairwise

import torch
from torch import Tensor, nn

from studio.server.failures import Failure

RATE = 32_000  # Hz
WINDOW = 2048  # samples
_HOP = 320  # samples
_BINS = 128  # up to 2 kHz, where the mark lies
_WIDTH = 256
_FLOOR_DB = -180.0  # the level that the network reads as 0
_RANGE_DB = 195.0  # from there to the level that it reads as 1
_QUIET = 0.05  # of the loudest frame's summed level: a frame under it neither carries the mark nor is read
_TEMPOS = {"slow_layers": 1.25, "normal_layers": 1.0, "fast_layers": 0.75}  # the detector reads the audio at each
_WEIGHTS = "perth/perth_net/pretrained/implicit/perth_net_250000.pth.tar"


class _Stack(nn.ModuleList):
    def __init__(self, outputs: int) -> None:
        sizes = pairwise([_BINS, *[_WIDTH] * 6, outputs])
        kernels = [1, *[7] * 5, 1]
        super().__init__(nn.Conv1d(*size, kernel, padding="same") for size, kernel in zip(sizes, kernels, strict=True))

    def forward(self, x: Tensor) -> Tensor:
        """(batch, bins, frames) -> (batch, outputs, frames)"""
        *hidden, last = self
        for layer in hidden:
            x = nn.functional.leaky_relu(layer(x))
        return last(x)


class Perth(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.ModuleDict({"layers": _Stack(_BINS)})
        self.decoder = nn.ModuleDict({name: _Stack(2) for name in _TEMPOS})

    @torch.inference_mode()
    def added(self, audio: Tensor) -> Tensor:
        """(batch, samples) -> (batch, samples): what marking adds to the audio."""
        spectrum, levels, audible = _analyse(audio)
        decibels = _RANGE_DB * audible * self.encoder["layers"](levels)
        change = torch.zeros_like(spectrum)
        change[:, :_BINS] = spectrum[:, :_BINS] * (10 ** (decibels / 20) - 1)
        return torch.istft(change, WINDOW, _HOP, window=torch.hann_window(WINDOW), length=audio.shape[1])

    @torch.inference_mode()
    def score(self, audio: Tensor) -> Tensor:
        """(batch, samples) -> (batch,): near 1 where marked, and near 0 elsewhere."""
        _, levels, audible = _analyse(audio)
        readings = []
        for name, stretch in _TEMPOS.items():
            frames = int(stretch * levels.shape[2])
            stretched = nn.functional.interpolate(levels, frames, mode="linear", align_corners=True)
            read = self.decoder[name](stretched)
            weight = nn.functional.interpolate(audible, frames)
            readings.append((read * weight).sum(2) / weight.sum(2))
        trust, score = torch.stack(readings, 2).unbind(1)
        return (trust.softmax(1) * score).sum(1)


def _analyse(audio: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The whole spectrum, the marked band's levels (batch, bins, frames), and 1 for each frame that is not quiet."""
    spectrum = torch.stft(audio, WINDOW, _HOP, window=torch.hann_window(WINDOW), return_complex=True)
    levels = ((20 * spectrum.abs().log10()).clamp(min=_FLOOR_DB) - _FLOOR_DB) / _RANGE_DB
    total = levels.sum(1, keepdim=True)
    return spectrum, levels[:, :_BINS], (total > _QUIET * total.amax(2, keepdim=True)).float()


@cache
def perth() -> Perth:
    try:
        path = metadata.distribution("resemble-perth").locate_file(_WEIGHTS)
        saved = torch.load(str(path), "cpu", weights_only=True)
    except (metadata.PackageNotFoundError, OSError) as error:
        raise Failure("The watermark's weights are missing. The owner must install resemble-perth again.") from error
    network = Perth()
    # Those under "ap." belong to its audio processor, which `_analyse` replaces.
    weights = {name.replace(".conv.", "."): x for name, x in saved["model"].items() if not name.startswith("ap.")}
    network.load_state_dict(weights)
    return network
