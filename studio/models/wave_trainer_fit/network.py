"""The vocoder. Each iteration filters the current waveform and a pulse train, and adds the two."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from studio.audio import MAX_F0, MIN_F0
from studio.audio.signals import minimum_phase
from studio.audio.spectral import BINS, MELS, bands_to_bins, istft, log_amplitude, power, power_to_mel, stft
from studio.models.wave_trainer_fit.gains import peak_gain, reference_gain, shaped_noise
from studio.models.wave_trainer_fit.ssl import Upsampler
from studio.nn.blocks import STYLE_SIZE, ConvBlock, Stack, ZeroLinear, conv_stack, norm
from studio.nn.checkpoint import Model
from studio.runtime.onnx.sessions import exported

WIDTH = 320
PITCH_WIDTH = 192
PITCH_BINS = 160
_LOUDEST = 4.0  # bounds a log amplitude, so that a wild step in training stays finite


@dataclass(frozen=True)
class VocoderConfig:
    ssl: str | None = None  # a wav2vec2-family model; None reads mels
    layer: int = 0
    feature_size: int = MELS
    iterations: int = 2
    trainable_prior: bool = True  # False gives plain WaveFit: white noise and peak gain


class Encoded(NamedTuple):
    """What the features say, each (batch, frames, ...)."""

    mel: Tensor
    hidden: Tensor
    log_std: Tensor  # half the log of the prior's variance; for WaveFit only the scale of its filters
    pitch_logits: Tensor

    def part(self, rows: slice, frames: slice) -> "Encoded":
        return Encoded(*(x[rows, frames] for x in self))


class PosteriorEncoder(nn.Module):
    """The variance given the target too, as a change to the prior's. Only training uses it."""

    def __init__(self, width: int = 128) -> None:
        super().__init__()
        self.stem = nn.Linear(WIDTH + BINS, width)
        self.block = ConvBlock(width)
        self.out = ZeroLinear(width, 2 * BINS)

    def forward(self, encoded: Encoded, target_power: Tensor) -> Tensor:
        surprise = (0.5 * (target_power + 1e-9).log() - encoded.log_std.detach()).clamp(-4, 4)
        hidden = self.block(self.stem(torch.cat([norm(encoded.hidden), surprise], -1)))
        share, shift = self.out(norm(hidden)).float().chunk(2, -1)
        return encoded.log_std + 0.1 * (share * surprise + shift)


class VocoderNetwork(Model):
    kind = "vocoder"
    Config = VocoderConfig
    pitch_grid: Tensor

    def __init__(self, config: VocoderConfig) -> None:
        super().__init__()
        self.config = config
        if config.ssl:
            self.upsampler = Upsampler(config.feature_size, WIDTH)
            self.detail = ZeroLinear(WIDTH, WIDTH + PITCH_WIDTH)
        if config.trainable_prior:
            self.posterior = PosteriorEncoder()
        self.pitch_stem = nn.Linear(MELS, PITCH_WIDTH)
        self.pitch_blocks = Stack(ConvBlock(PITCH_WIDTH, dilation=dilation) for dilation in (1, 2))
        self.pitch_out = nn.Linear(PITCH_WIDTH, PITCH_BINS)
        self.stem = nn.Linear(MELS, WIDTH)
        self.trunk = conv_stack(WIDTH, 3)
        self.prior = ZeroLinear(WIDTH, BINS)
        self.observe = nn.Linear(2 * BINS + MELS, WIDTH)
        self.iteration = nn.Embedding(config.iterations, STYLE_SIZE)
        self.blocks = conv_stack(WIDTH, 4, styled=True)
        self.head = ZeroLinear(WIDTH, 4 * BINS)
        grid = torch.linspace(math.log(MIN_F0), math.log(MAX_F0), PITCH_BINS)
        self.register_buffer("pitch_grid", grid, persistent=False)

    @exported
    def encode(self, features: Tensor) -> Encoded:
        """The prior encoder, and the pitch that the features hold."""
        mel, hidden = self.upsampler(features) if self.config.ssl else (features, None)
        trunk = self.stem(mel)
        pitch = self.pitch_stem(mel)
        if hidden is not None:
            detail = self.detail(hidden)
            trunk = trunk + detail[..., :WIDTH]
            pitch = pitch + detail[..., WIDTH:]
        trunk = self.trunk(trunk)
        change = self.prior(norm(trunk)).float()
        with torch.autocast(mel.device.type, enabled=False):
            log_std = (log_amplitude(mel) @ bands_to_bins(mel.device) + change).clamp(max=_LOUDEST)
        return Encoded(mel, trunk, log_std, self.pitch_out(norm(self.pitch_blocks(pitch))).float())

    def log_f0(self, encoded: Encoded) -> Tensor:
        """The mean of the pitch distribution around its peak."""
        logits = encoded.pitch_logits.detach()
        far = (self.pitch_grid - self.pitch_grid[logits.argmax(-1, keepdim=True)]).abs() > 0.08
        return (logits.masked_fill(far, -1e4).softmax(-1) * self.pitch_grid).sum(-1)

    def iterate(
        self, encoded: Encoded, pulses: Tensor, noise: Tensor, iterations: int, posterior: Tensor | None = None
    ) -> list[Tensor]:
        """WaveTrainerFit Eq. 1: the initial noise, then each iterate.

        Training gives the posterior's log_std in the prior's place.
        """
        trained = self.config.trainable_prior
        # A trained prior is taught by its own losses alone. WaveFit has none, so its filters' scale learns from these.
        scale = encoded.log_std.detach() if trained else encoded.log_std
        log_std = scale if posterior is None else posterior.detach()
        source = stft(pulses)
        source_seen = 0.25 * (power(source) + 1e-2).log()
        start = shaped_noise(noise, log_std)
        iterates = [start if trained else noise]
        current = stft(start)
        for index in range(iterations):
            z = self._denoise(current, source, source_seen, encoded, scale, index)
            if not trained:
                z = peak_gain(z)
            spectrum = stft(z)
            gain = reference_gain(spectrum, log_std)
            iterates.append(z * gain if trained else z)  # WaveFit's carry no level, so only its network is given one
            current = spectrum * gain[..., None]
        return iterates

    def _denoise(
        self, current: Tensor, source: Tensor, source_seen: Tensor, encoded: Encoded, scale: Tensor, index: int
    ) -> Tensor:
        """The z of WaveTrainerFit Eq. 1: the iterate less what the network takes for noise."""
        found = power(current).detach()
        excess = (found / ((2 * scale.detach()).exp() + 1e-10)).add_(1e-2).log_().mul_(0.25)
        style = self.iteration.weight[min(index, self.config.iterations - 1), None]
        # The first iteration leans on the pulses, and the later ones on the iterate.
        later = scale.new_full((1,), min(index, 1))
        filters = self._filters(found, excess, source_seen, encoded.mel, encoded.hidden, scale, style, later)
        source_gain, source_phase, gain, phase = filters
        from_pulses = _polar(source_gain, source_phase) * source
        return istft(from_pulses.addcmul(_polar(gain, phase), current))

    @exported
    def _filters(
        self,
        found: Tensor,
        excess: Tensor,
        source_seen: Tensor,
        mel: Tensor,
        hidden: Tensor,
        scale: Tensor,
        style: Tensor,
        later: Tensor,
    ) -> tuple[Tensor, ...]:
        """The (batch, frames, BINS) log gain and phase for the pulses, then those for the iterate."""
        seen = torch.cat([excess, source_seen, 4 * (power_to_mel(found) - mel)], -1)
        head = self.head(norm(self.blocks(hidden + self.observe(seen), style))).float()
        source_gain, source_phase, gain, phase = head.chunk(4, -1)
        source_gain = (scale + source_gain - (1 + 2 * later)).clamp(max=_LOUDEST)
        source_phase = source_phase + minimum_phase(source_gain.detach().clamp(min=-9))
        return source_gain, source_phase, (gain + (later - 1)).clamp(max=3), phase


def _polar(log_magnitude: Tensor, angle: Tensor) -> Tensor:
    """Several times faster on a CPU than `torch.polar`, which is not vectorised."""
    magnitude = log_magnitude.exp()
    return torch.complex(magnitude * angle.cos(), magnitude * angle.sin())
