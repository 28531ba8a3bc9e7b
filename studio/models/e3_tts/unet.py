"""The 1-D U-Net. It sees the noisy waveform through a fixed STFT, and answers with a filter for that waveform."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from studio.audio.spectral import BINS, MELS, bands_to_bins, bins_to_bands, istft, log_amplitude, stft
from studio.nn.blocks import AdaptiveBlock, Attention, Fusable, Stack, ZeroLinear, conv_stack, fold, norm, unfold
from studio.runtime.onnx.sessions import exported
from studio.text.symbols import VOCABULARY

COARSE_LAYERS = 6


def emphasis(device: torch.device) -> Tensor:
    """(BINS,): the fixed pre-emphasis under which the noise is added, so that high bands are not drowned first."""
    return 8 * (1 + (torch.arange(BINS, device=device) / 24).square()).sqrt().clamp(max=5)


class Conditions(NamedTuple):
    """What stays the same from one noise level to the next."""

    voice: Tensor  # (batch, STYLE_SIZE)
    known: Tensor  # (batch, frames, width): the given part of the waveform, embedded
    ending: Tensor  # (batch, coarse, 1): -1 well before the end of the speech, 1 well after
    rotary: Tensor  # rotary positions for self-attention
    text_rotary: Tensor  # and for attention to the text
    nearness: Tensor  # (batch, 1, coarse, characters): a bias towards the characters expected here
    memories: list[tuple[Tensor, Tensor]]  # keys and values of the text, for each coarse layer


class Denoised(NamedTuple):
    audio: Tensor
    envelope: Tensor  # (batch, frames, MELS)
    middle: Tensor  # (batch, frames / 2, width), from which training reads phonemes


class Observation(Fusable):
    def forward(self, ratio: Tensor, bands: Tensor, log_sigma: Tensor) -> Tensor:
        """Features of each bin's power over the noise's, kept to about unit range at every noise level."""
        features = torch.cat([ratio.log1p() - 0.6, 2 * (bands + 0.5).log() - 0.7], -1)
        return features / (1 + F.relu(-log_sigma))


class Filter(Fusable):
    """A Wiener gain for each bin, and complex taps on the frames before and after it."""

    def forward(
        self, real: Tensor, imag: Tensor, ratio: Tensor, snr: Tensor, trust: Tensor, head: Tensor, spin: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The filtered spectrum's real and imaginary parts. `snr` is the envelope's, as a log."""
        correction, own, *taps = head.float().chunk(6, -1)
        logit = 2 * (snr + correction)
        # What the bin itself shows, now and over three frames, updates the belief that the network formed.
        expected = F.softplus(logit)
        before, after = _neighbours(ratio)
        smoothed = (ratio + before + after) / 3
        for evidence, weight in zip((ratio, smoothed), trust.unbind(2), strict=True):
            logit = logit.addcmul(weight, evidence.log1p() - expected)
        gain = logit.sigmoid()
        extra_real = own * real
        extra_imag = own * imag
        neighbours = zip(_neighbours(real), _neighbours(imag), taps[::2], taps[1::2], (1, -1), strict=True)
        for other_real, other_imag, tap_real, tap_imag, direction in neighbours:
            # A bin's own frequency turns by `spin` from one frame to the next.
            turned_real = (other_real * spin[0]).addcmul(other_imag, -direction * spin[1])
            turned_imag = (other_imag * spin[0]).addcmul(other_real, direction * spin[1])
            extra_real = extra_real.addcmul(tap_real, turned_real).addcmul(tap_imag, turned_imag, value=-1)
            extra_imag = extra_imag.addcmul(tap_real, turned_imag).addcmul(tap_imag, turned_real)
        doubt = 1 - gain
        return gain * real.addcmul(doubt, extra_real, value=2), gain * imag.addcmul(doubt, extra_imag, value=2)


def _neighbours(x: Tensor) -> tuple[Tensor, Tensor]:
    """Each frame's predecessor and successor."""
    around = F.pad(x, (0, 0, 1, 1))
    return around[:, :-2], around[:, 2:]


class UNet(nn.Module):
    """Adaptive kernels at the fine level, FiLM at the others, and attention to the text at the coarsest."""

    emphasis: Tensor
    spin: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.observe = Observation()
        self.stem = nn.Linear(BINS + MELS, width)
        self.fine_down = Stack([AdaptiveBlock(width)])
        self.fine_up = Stack(AdaptiveBlock(width) for _ in range(3))
        self.middle_down = conv_stack(width, 1, styled=True)
        self.middle_up = conv_stack(width, 2, styled=True)
        self.to_middle = nn.Linear(2 * width, width)
        self.to_coarse = nn.Linear(2 * width, width)
        self.from_middle = nn.Linear(width, 2 * width)
        self.from_coarse = nn.Linear(width, 2 * width)
        self.ending = nn.Parameter(torch.randn(width))
        self.coarse = conv_stack(width, COARSE_LAYERS, styled=True, dropout=0.05)
        self.cross = nn.ModuleList(Attention(width, 0.05) for _ in range(COARSE_LAYERS))
        self.within = nn.ModuleList(Attention(width, 0.05) for _ in range(COARSE_LAYERS))
        self.phonemes = nn.Linear(width, VOCABULARY)
        self.envelope = ZeroLinear(width, MELS)
        self.trust = ZeroLinear(width, 2 * MELS)
        self.head = ZeroLinear(width, 6 * BINS)
        self.filter = Filter()
        angle = torch.arange(BINS) * math.pi / 2
        self.register_buffer("spin", torch.stack([angle.cos(), angle.sin()]).round(), persistent=False)
        self.register_buffer("emphasis", emphasis(angle.device), persistent=False)

    def forward(self, noisy: Tensor, log_sigma: Tensor, style: Tensor, given: Conditions) -> Denoised:
        """One waveform may be given several texts, which then share all the work that does not depend on them."""
        spectrum = stft(noisy)
        log_sigma = log_sigma[:, None, None]
        real = spectrum.real.contiguous()
        imag = spectrum.imag.contiguous()
        ratio = real.square().addcmul(imag, imag) * (-2 * log_sigma).exp()
        envelope, middle, snr, trust, head = self._predict(ratio, log_sigma, style, given)
        filtered = torch.complex(*self.filter(real, imag, ratio, snr, trust, head, self.spin))
        return Denoised(istft(filtered), envelope, middle)

    @exported
    def _predict(self, ratio: Tensor, log_sigma: Tensor, style: Tensor, given: Conditions) -> tuple[Tensor, ...]:
        """The envelope and the middle level, then the filter's SNR, trust and head."""
        device = ratio.device
        with torch.autocast(device.type, enabled=False):
            seen = self.observe(ratio, ratio @ bins_to_bands(device), log_sigma)
        fine = self.fine_down(self.stem(seen) + given.known, style)
        middle = self.middle_down(self.to_middle(fold(fine)), style)
        x = self.to_coarse(fold(middle)) + given.ending * self.ending
        x = x.expand(given.memories[0][0].shape[0], -1, -1)
        for block, cross, within, memory in zip(self.coarse, self.cross, self.within, given.memories, strict=True):
            x = cross(x, given.text_rotary, given.nearness, memory)
            x = within(x, given.rotary)
            x = block(x, style)
        middle = norm(self.middle_up(middle + unfold(self.from_coarse(norm(x))), style))
        x = norm(self.fine_up(fine + unfold(self.from_middle(middle)), style))
        envelope = self.envelope(x).float()
        trust = self.trust(x).reshape(*x.shape[:2], 2, MELS) @ bands_to_bins(device)
        with torch.autocast(device.type, enabled=False):
            snr = log_amplitude(envelope) @ bands_to_bins(device) + (self.emphasis.log() - log_sigma)
        return envelope, middle, snr, trust, self.head(x)
