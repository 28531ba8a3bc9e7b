"""Kokoro's decoder in torch, so that a GPU can read a corpus in batches.

It is nine tenths of Kokoro's work. The weights, strides and paddings are those of the published ONNX graph, by the
names of its nodes. The design is StyleTTS 2's iSTFTNet: residual blocks under adaptive instance normalisation, and a
generator that is excited by the harmonics of the pitch.
"""

import math
from collections.abc import Callable
from functools import partial

import onnx
import torch
from torch import Tensor
from torch.nn import functional as F

from studio.audio import SAMPLE_RATE

_PREFIX = "/decoder/decoder/"
_HARMONICS = 9
_AMPLITUDE = 0.1
_VOICED_HZ = 10
_PITCH_HOP = 300
_N_FFT = 20
_HOP = 5


def _layer(node: onnx.NodeProto, weights: list[Tensor]) -> Callable[[Tensor], Tensor]:
    if node.op_type == "Gemm":
        return lambda x: F.linear(x, *weights)
    if node.op_type == "MatMul":
        return lambda x: x @ weights[0]
    given = {attribute.name: onnx.helper.get_attribute_value(attribute) for attribute in node.attribute}
    options = {
        "weight": weights[0],
        "bias": weights[1] if len(weights) > 1 else None,
        "stride": given["strides"],
        "padding": given["pads"][:1],
        "dilation": given["dilations"],
        "groups": given["group"],
    }
    if node.op_type == "Conv":
        return partial(F.conv1d, **options)
    return partial(F.conv_transpose1d, output_padding=given.get("output_padding", 0), **options)


class KokoroDecoder:
    def __init__(self, graph: onnx.GraphProto, device: torch.device) -> None:
        self.device = device
        self._window = torch.hann_window(_N_FFT, device=device)
        nodes = [node for node in graph.node if node.name.startswith(_PREFIX)]
        used = {name for node in nodes for name in node.input}
        self._weights = {
            tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor), device=device)
            for tensor in graph.initializer
            if tensor.name in used
        }
        self._layers = {}
        for node in nodes:
            if node.op_type in ("Conv", "ConvTranspose", "Gemm", "MatMul"):
                module, _, _ = node.name.removeprefix(_PREFIX).rpartition("/")
                self._layers[module] = _layer(node, [self._weights[name] for name in node.input[1:]])

    def _adain(self, name: str, x: Tensor, style: Tensor) -> Tensor:
        scale, shift = self._layers[f"{name}/fc"](style)[..., None].chunk(2, 1)
        return torch.addcmul(shift, F.instance_norm(x), 1 + scale)

    def _block(self, name: str, x: Tensor, style: Tensor) -> Tensor:
        h = F.leaky_relu(self._adain(f"{name}/norm1", x, style), 0.2)
        shortcut = x
        if f"{name}/pool" in self._layers:
            h = self._layers[f"{name}/pool"](h)
            shortcut = x.repeat_interleave(2, -1)
        h = F.leaky_relu(self._adain(f"{name}/norm2", self._layers[f"{name}/conv1"](h), style), 0.2)
        return (self._layers[f"{name}/conv2"](h) + self._layers[f"{name}/conv1x1"](shortcut)) / math.sqrt(2)

    def _snake_block(self, name: str, x: Tensor, style: Tensor) -> Tensor:
        for depth in range(3):
            h = x
            for half in (1, 2):
                alpha = self._weights[f"decoder.decoder.generator.{name}.alpha{half}.{depth}"]
                h = self._adain(f"generator/{name}/adain{half}.{depth}", h, style)
                h = self._layers[f"generator/{name}/convs{half}.{depth}"](h + (alpha * h).sin().square() / alpha)
            x = x + h
        return x

    def _excitation(self, f0: Tensor) -> Tensor:
        """The magnitudes and phases of a mix of the pitch's harmonics."""
        cycles = (f0[:, None] * torch.arange(1, _HARMONICS + 1, device=f0.device)[:, None] / SAMPLE_RATE) % 1
        phase = F.interpolate(cycles.cumsum(-1) * 2 * math.pi * _PITCH_HOP, scale_factor=_PITCH_HOP, mode="linear")
        sines = _AMPLITUDE * phase.sin() * (f0 > _VOICED_HZ).repeat_interleave(_PITCH_HOP, -1)[:, None]
        bias = self._weights["decoder.decoder.generator.m_source.l_linear.bias"]
        source = (self._layers["generator/m_source/l_linear"](sines.mT) + bias).tanh()[..., 0]
        spectrum = torch.stft(source, _N_FFT, _HOP, window=self._window, return_complex=True)
        return torch.cat([spectrum.abs(), spectrum.angle()], 1)

    @torch.no_grad()
    def __call__(self, text: Tensor, f0: Tensor, energy: Tensor, style: Tensor) -> Tensor:
        """(batch, 600 * frames) audio from (batch, 512, frames) text, (batch, 2 * frames) contours and a style.

        Its norms run over whole utterances, so a batch has one length and no padding.
        """
        layers = self._layers
        excitation = self._excitation(f0)
        timbre = style.chunk(2, 1)[0]
        contours = [layers["F0_conv"](f0[:, None]), layers["N_conv"](energy[:, None])]
        x = self._block("encode", torch.cat([text, *contours], 1), timbre)
        shortcut = layers["asr_res/asr_res.0"](text)
        for depth in range(4):
            x = self._block(f"decode.{depth}", torch.cat([x, shortcut, *contours], 1), timbre)
        block = partial(self._snake_block, style=timbre)
        for stage in range(2):
            x = F.pad(layers[f"generator/ups.{stage}"](F.leaky_relu(x, 0.1)), (stage, 0), "reflect")
            x = x + block(f"noise_res.{stage}", layers[f"generator/noise_convs.{stage}"](excitation))
            x = torch.stack([block(f"resblocks.{3 * stage + kernel}", x) for kernel in range(3)]).mean(0)
        magnitude, phase = layers["generator/conv_post"](F.leaky_relu(x)).chunk(2, 1)
        return torch.istft(torch.polar(magnitude.exp(), phase.sin()), _N_FFT, _HOP, window=self._window)
