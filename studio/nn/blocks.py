"""The layers that every network is made of."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.nn import functional as F

KERNEL = 7
HEAD_SIZE = 64
STYLE_SIZE = 128  # of the vector that tells a block who speaks, and at which noise level


class ZeroLinear(nn.Linear):
    """Starts at zero, so that what it feeds is at first unchanged."""

    is_output = True  # which the int8 path treats with more care

    def reset_parameters(self) -> None:
        nn.init.zeros_(self.weight)
        nn.init.zeros_(self.bias)


class Fusable(nn.Module):
    """A real-valued module that gains from `torch.compile`, which training applies on a GPU."""


def norm(x: Tensor) -> Tensor:
    return F.layer_norm(x, x.shape[-1:])


def _modulated_norm(x: Tensor, scale: Tensor, shift: Tensor) -> Tensor:
    """`scale` and `shift` are (1 or batch, channels). A single row can join the norm's own pass over `x`."""
    if len(scale) == 1:
        return F.layer_norm(x, scale.shape[1:], (1 + scale[0]).to(x.dtype), shift[0].to(x.dtype))
    return torch.addcmul(shift[:, None], norm(x), 1 + scale[:, None])


def fold(x: Tensor) -> Tensor:
    """Halves the rate by joining neighbouring frames. An odd last frame is left out."""
    return x[:, : x.shape[1] // 2 * 2].reshape(x.shape[0], -1, 2 * x.shape[2])


def unfold(x: Tensor) -> Tensor:
    return x.reshape(x.shape[0], -1, x.shape[2] // 2)


def take(x: Tensor, index: Tensor) -> Tensor:
    """`x[b, index[b, t]]` for each row `b`."""
    return x.gather(1, index[..., None].expand(-1, -1, x.shape[-1]))


def masked_mean(x: Tensor, weight: Tensor) -> Tensor:
    weight = weight.expand_as(x)
    return (x * weight).sum() / weight.sum().clamp(min=1e-6)


def fourier(t: Tensor) -> Tensor:
    """(batch,) in 0 to 1, to (batch, STYLE_SIZE)."""
    angle = t[:, None] * torch.logspace(0, 2, STYLE_SIZE // 2, device=t.device)
    return torch.cat([angle.sin(), angle.cos()], -1)


def time_network() -> nn.Module:
    return nn.Sequential(nn.Linear(STYLE_SIZE, STYLE_SIZE), nn.SiLU(), nn.Linear(STYLE_SIZE, STYLE_SIZE))


def depthwise(x: Tensor, kernel: Tensor, bias: Tensor, dilation: int = 1) -> Tensor:
    """Convolves each channel along time. `kernel` is (1 or batch, KERNEL, channels); `bias` lacks the middle."""
    reach = KERNEL // 2 * dilation
    length = x.shape[1]
    will_be_fused = torch.compiler.is_compiling() and not torch.compiler.is_exporting()
    if len(kernel) == 1 and not will_be_fused:
        weight = kernel[0].mT[:, None, None]
        image = x[:, None].permute(0, 3, 1, 2)  # channels last, which both CPU runtimes convolve without a copy
        convolved = F.conv2d(image, weight, bias[0], 1, (0, reach), (1, dilation), len(weight))
        return convolved.permute(0, 2, 3, 1).squeeze(1)
    # As a sum of shifts it allows a kernel for each row, and the compiler fuses it with the norm that follows.
    padded = F.pad(x, (0, 0, reach, reach))
    total = bias[:, None]
    for tap in range(KERNEL):
        total = torch.addcmul(total, padded[:, tap * dilation : tap * dilation + length], kernel[:, tap, None])
    return total


class ConvBlock(Fusable):
    """A ConvNeXt block. If `styled`, a style vector scales and shifts its channels (FiLM)."""

    def __init__(
        self, width: int, styled: bool = False, dilation: int = 1, dropout: float = 0.0, kernels: int = 1
    ) -> None:
        super().__init__()
        self.dilation = dilation
        self.dropout = dropout
        self.kernel = nn.Parameter(torch.randn(kernels, KERNEL, width) / KERNEL**0.5)
        self.bias = nn.Parameter(torch.zeros(kernels, width))
        self.film = ZeroLinear(STYLE_SIZE, 2 * width) if styled else None
        self.up = nn.Linear(width, 3 * width)
        self.down = nn.Linear(3 * width, width)
        self.down.weight.data *= 0.3

    def filters(self, style: Tensor | None) -> tuple[Tensor, Tensor]:
        return self.kernel, self.bias

    def forward(self, x: Tensor, style: Tensor | None = None) -> Tensor:
        """`x` and the result are (batch, time, width); `style` is (batch, STYLE_SIZE)."""
        h = depthwise(x, *self.filters(style), self.dilation)
        h = norm(h) if self.film is None else _modulated_norm(h, *self.film(style).chunk(2, -1))
        return x + F.dropout(self.down(F.gelu(self.up(h))), self.dropout, self.training)


class AdaptiveBlock(ConvBlock):
    """E3-TTS's adaptive softmax kernel: the style picks each channel's kernel as a mix of a small bank."""

    def __init__(self, width: int, kernels: int = 4) -> None:
        super().__init__(width, kernels=kernels)
        self.choose = ZeroLinear(STYLE_SIZE, kernels * width)

    def filters(self, style: Tensor | None) -> tuple[Tensor, Tensor]:
        mix = self.choose(style).reshape(-1, *self.bias.shape).softmax(1)
        return (mix[:, :, None] * self.kernel).sum(1), (mix * self.bias).sum(1)


class Stack(nn.ModuleList):
    """Blocks in a row, all given the same style. A mask keeps padding from leaking into a convolution."""

    def __init__(self, blocks: Iterable[nn.Module]) -> None:
        super().__init__(blocks)

    def forward(self, x: Tensor, style: Tensor | None = None, mask: Tensor | None = None) -> Tensor:
        """`x` and the result are (batch, time, width); `mask` is (batch, time, 1)."""
        for block in self:
            x = block(x if mask is None else x * mask, style)
        return x


def conv_stack(width: int, depth: int, styled: bool = False, dilated: bool = False, dropout: float = 0.0) -> Stack:
    return Stack(ConvBlock(width, styled, 2 ** (index % 3) if dilated else 1, dropout) for index in range(depth))


def rotation(positions: Tensor) -> Tensor:
    """(batch, time) positions to the (batch, 1, time, HEAD_SIZE) cosines and sines of a rotary embedding."""
    angle = positions[:, None, :, None] * torch.logspace(0, -3, HEAD_SIZE // 2, device=positions.device)
    return torch.cat([angle.cos(), angle.sin()], -1)


def _rotate(x: Tensor, rotary: Tensor) -> Tensor:
    halves = [HEAD_SIZE // 2] * 2
    a, b = x.split(halves, -1)
    cos, sin = rotary.to(x.dtype).split(halves, -1)
    return torch.cat([a * cos - b * sin, a * sin + b * cos], -1)


def _heads(x: Tensor) -> Tensor:
    return x.reshape(*x.shape[:2], -1, HEAD_SIZE).transpose(1, 2)


class Attention(Fusable):
    """Residual attention with rotary positions, to the sequence itself or to a memory made by `remember`."""

    def __init__(self, width: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.dropout = dropout
        self.query, self.key, self.value, self.out = (nn.Linear(width, width) for _ in range(4))
        self.out.weight.data *= 0.3

    def remember(self, x: Tensor, rotary: Tensor) -> tuple[Tensor, Tensor]:
        return _rotate(_heads(self.key(x)), rotary), _heads(self.value(x))

    def forward(
        self, x: Tensor, rotary: Tensor, mask: Tensor | None = None, memory: tuple[Tensor, Tensor] | None = None
    ) -> Tensor:
        """`x` and the result are (batch, time, width); `mask` broadcasts to (batch, heads, time, keys)."""
        h = norm(x)
        keys, values = self.remember(h, rotary) if memory is None else memory
        queries = _rotate(_heads(self.query(h)), rotary)
        attended = F.scaled_dot_product_attention(queries, keys, values, mask)
        return x + F.dropout(self.out(attended.transpose(1, 2).flatten(2)), self.dropout, self.training)


class SequenceEncoder(nn.Module):
    """Convolution and self-attention in turn, over embedded symbols."""

    def __init__(self, width: int, depth: int, dropout: float) -> None:
        super().__init__()
        self.convs = nn.ModuleList(ConvBlock(width, dropout=0.1) for _ in range(depth))
        self.attentions = nn.ModuleList(Attention(width, dropout) for _ in range(depth))

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        """`x` and the result are (batch, time, width). `mask` is (batch, time, 1), true where there is a symbol."""
        rotary = rotation(torch.arange(x.shape[1], device=x.device)[None])
        for conv, attention in zip(self.convs, self.attentions, strict=True):
            x = attention(conv(x * mask), rotary, mask.mT[:, None])
        return norm(x)
