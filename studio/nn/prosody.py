"""Prosody as the mel systems see it: for each token a duration, a pitch and an energy, each of about unit range."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from studio.audio.spectral import MEL_PER_DB

DURATION, PITCH, ENERGY = range(3)
PITCH_SCALE = 3.0  # pitch is 3 * (ln f0 - 5)
PITCH_CENTRE = 5.0
PITCH_PER_SEMITONE = PITCH_SCALE * math.log(2) / 12
FEMALE_PITCH = 0.3  # 164 Hz: a speaker whose mean pitch is above it is taken for a woman
ENERGY_SCALE = 1.5  # energy is 1.5 * the mean of the mel
ENERGY_PER_DB = ENERGY_SCALE * MEL_PER_DB
DURATION_CENTRE = 1.5  # duration is ln(frames) - 1.5
PACE_SCALE = 5.0  # pace is 5 * (ln(frames a token) - 1.8)
PACE_CENTRE = 1.8
_LONGEST_TOKEN = 150  # frames
_LONGEST_SOUND = 20  # frames; what lasts longer is a pause, and says nothing of pace


def to_pitch(log_f0: Tensor) -> Tensor:
    return PITCH_SCALE * (log_f0 - PITCH_CENTRE)


def to_log_f0(pitch: Tensor) -> Tensor:
    return pitch / PITCH_SCALE + PITCH_CENTRE


def to_durations(prosody: Tensor, mask: Tensor) -> Tensor:
    """Whole frames for each token. The running total is rounded, so that errors do not add up."""
    frames = (prosody[..., DURATION] + DURATION_CENTRE).nan_to_num().exp().clamp(1, _LONGEST_TOKEN)
    ends = (frames * mask[..., 0]).cumsum(1).round()
    return F.pad(ends, (1, 0)).diff().long()


def token_at(durations: Tensor, frames: Tensor) -> Tensor:
    """Which token sounds at each of the (batch, time) frames. Frames past the end belong to the last token."""
    ends = durations.cumsum(1)
    return torch.searchsorted(ends, frames.minimum(ends[:, -1:] - 1).contiguous(), right=True)


def token_means(values: Tensor, durations: Tensor) -> Tensor:
    """(batch, frames, channels) averaged over each token's frames."""
    ends = durations.cumsum(1)[..., None]
    frames = torch.arange(values.shape[1], device=values.device)
    inside = (frames < ends) & (frames >= ends - durations[..., None])
    return inside.to(values.dtype) @ values / durations.clamp(min=1)[..., None]


def measure_prosody(mel: Tensor, pitch: Tensor, durations: Tensor) -> Tensor:
    """The (batch, tokens, 3) prosody of aligned speech."""
    means = token_means(torch.stack([pitch, ENERGY_SCALE * mel.mean(-1)], -1), durations)
    length = durations.clamp(min=1).log()[..., None] - DURATION_CENTRE
    return torch.cat([length, means], -1) * (durations > 0)[..., None]


def measure_statistics(pitch: Tensor, voiced: Tensor, durations: Tensor) -> Tensor:
    """(batch, 2): a speaker's statistics, which are the mean pitch and the pace of aligned speech."""
    register = (pitch * voiced).sum(1) / voiced.sum(1).clamp(min=1)
    frames_a_token = durations.clamp(max=_LONGEST_SOUND).sum(1) / (durations > 0).sum(1)
    return torch.stack([register, PACE_SCALE * (frames_a_token.log() - PACE_CENTRE)], -1)
