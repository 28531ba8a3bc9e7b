"""A corpus held on the training device. Drawing a batch has fixed shapes and never waits for the host."""

import zlib
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from studio.audio import HOP
from studio.audio.spectral import MELS, SILENT_MEL, long_term_spectrum, mel_spectrogram
from studio.core.checkpoint import BuiltInVoice
from studio.core.errors import StudioError
from studio.models.extender import CUT_FRAMES, Extender, recorded_bands
from studio.nn.acoustic import AcousticConfig
from studio.nn.prosody import (
    FEMALE_PITCH,
    PACE_SCALE,
    PITCH_PER_SEMITONE,
    measure_prosody,
    measure_statistics,
    to_pitch,
)
from studio.nn.reconstruction import Crop
from studio.training.corpora.store import Row, read_parts
from studio.training.voices import choose_voices

# Utterances that are longer than either of these teach only the models that read no text.
MAX_TOKENS = 160
MAX_FRAMES = 1088
_HELD_OUT = 50  # one text in so many
_POOL = 1 << 20  # rows on each side of a pool
_PCM_SCALE = 32768
_EXTENDED_FRAMES = 10_000  # at once


def padded(rows: Iterable[Sequence[int]], width: int, device: torch.device) -> Tensor:
    """Rows padded with zeros. Longer ones are cut, so the caller must keep them out of its pool."""
    rows = list(rows)
    array = np.zeros((len(rows), width), np.int64)
    for index, row in enumerate(rows):
        array[index, : len(row)] = row[:width]
    return torch.from_numpy(array).to(device)


class Pool(NamedTuple):
    """Rows to draw from, each repeated by its weight."""

    training: Tensor
    held_out: Tensor

    @classmethod
    def consecutive(cls, training: int, held_out: int, device: torch.device) -> "Pool":
        """For a table that has so many training rows, and then so many held-out ones."""
        rows = torch.arange(training + held_out, device=device)
        return cls(rows[:training], rows[training:])

    def draw(self, count: int, held_out: bool) -> Tensor:
        rows = self.held_out if held_out else self.training
        return rows[torch.randint(len(rows), (count,), device=rows.device)]


class _Groups(NamedTuple):
    """The rows, grouped by speaker and by whether they are held out. All but `order` have a value for each row."""

    order: Tensor  # the rows, one group after another
    first: Tensor  # where its group starts in that order
    size: Tensor  # of its group
    place: Tensor  # within its group


class Corpus:
    """`config` gives the alphabet and, once a model has them, its voices.

    A row is an utterance. `audio`, `mel`, `pitch` and `voiced` run through all of them, one after another, and the
    other tensors have a value for each. `fits` marks the rows within MAX_TOKENS and MAX_FRAMES, and `plain` those at
    their speaker's own pitch and speed.
    """

    def __init__(self, folders: Sequence[Path], device: torch.device, config: AcousticConfig | None = None) -> None:
        self.device = device
        config = config or AcousticConfig()
        self.rows: list[Row] = []
        parts: dict[str, list[Tensor]] = {"audio": [], "log_f0": [], "voiced": []}
        for folder in folders:
            for rows, arrays in read_parts(folder):
                self.rows += rows
                for name, array in arrays.items():
                    parts[name].append(torch.from_numpy(array).to(device))
        self.audio = torch.cat(parts["audio"])
        self.voiced = torch.cat(parts["voiced"])
        self.pitch = to_pitch(torch.cat(parts["log_f0"]))
        self.speakers = sorted({row.speaker for row in self.rows})
        numbers = {speaker: index for index, speaker in enumerate(self.speakers)}
        self.speaker = self.column(numbers[row.speaker] for row in self.rows)
        self.frames = self.column(sum(row.durations) for row in self.rows)
        self.start = self.frames.cumsum(0) - self.frames
        self.tokens = padded((config.token_ids(row.phonemes) for row in self.rows), MAX_TOKENS, device)
        self.durations = padded((row.durations for row in self.rows), MAX_TOKENS, device)
        self.fits = self.column(len(row.durations) <= MAX_TOKENS for row in self.rows) & (self.frames <= MAX_FRAMES)
        self.synthetic = self.column(row.synthetic for row in self.rows)
        self.held_out = self.column(zlib.crc32(row.text.lower().encode()) % _HELD_OUT == 0 for row in self.rows)
        self.shift = self.column((row.semitones, np.log(row.speed)) for row in self.rows)
        self.plain = (self.shift == 0).all(1)
        self.voices = config.voices or self.choose_voices()

    def column(self, values: Iterable[object]) -> Tensor:
        """The values as a tensor on the corpus's device."""
        column = torch.from_numpy(np.array(list(values)))
        if column.is_floating_point():
            column = column.float()  # NumPy's are doubles, which Apple's GPU lacks
        return column.to(self.device)

    def choose_voices(self, asked: Sequence[str] = ()) -> tuple[BuiltInVoice, ...]:
        """A recorded speaker's gender is told from their mean pitch."""
        speaker = self.speaker.repeat_interleave(self.frames)
        excess = speaker.bincount((self.pitch - FEMALE_PITCH) * self.voiced, len(self.speakers)).tolist()
        genders = {name: "female" if above > 0 else "male" for name, above in zip(self.speakers, excess, strict=True)}
        return choose_voices(self.rows, genders, asked)

    @cached_property
    def voice_speakers(self) -> list[int]:
        """The speaker of each built-in voice, or -1 if the corpus lacks them."""
        numbers = {speaker: index for index, speaker in enumerate(self.speakers)}
        return [numbers.get(voice.speaker, -1) for voice in self.voices]

    @cached_property
    def voice(self) -> Tensor:
        """Each row's built-in voice, or -1."""
        matches = self.speaker[:, None] == self.column(self.voice_speakers)
        return torch.where(matches.any(1), matches.int().argmax(1), -1)

    def plain_rows(self, speaker: int, count: int) -> Tensor:
        """Up to `count` of a speaker's utterances, those at their own pitch and speed and of a fair length first."""
        rows = ((self.speaker == speaker) & self.fits).nonzero()[:, 0]
        good = rows[self.plain[rows] & (self.frames[rows] >= 150)]
        return (good if len(good) else rows)[:count]

    def pool(self, usable: Tensor, built_in: float, synthetic: float, recorded: float) -> Pool:
        """Draws each of the three kinds of speaker in the given proportion."""
        kind = torch.where(self.synthetic, 1, 2)
        kind = torch.where(self.voice >= 0, 0, kind)
        counts = kind[usable].bincount(minlength=3).clamp(min=1)
        shares = self.column([built_in, synthetic, recorded]) / counts
        weight = shares[kind] * usable
        if not weight.any():
            raise StudioError("The corpus holds no utterance that this model can learn from. Add more speech.")

        def draw_among(side: Tensor) -> Tensor:
            """A corpus too small to hold anything out is validated on what it trains on."""
            own = weight * side
            return (own if own.any() else weight).multinomial(_POOL, replacement=True)

        return Pool(training=draw_among(~self.held_out), held_out=draw_among(self.held_out))

    @cached_property
    def _groups(self) -> _Groups:
        too_long = 2 * len(self.speakers)  # a group of their own
        group = torch.where(self.fits, 2 * self.speaker + self.held_out, too_long)
        order = group.argsort()
        sizes = group.bincount()
        first = (sizes.cumsum(0) - sizes)[group]
        return _Groups(order, first, size=sizes[group], place=order.argsort() - first)

    def partner(self, rows: Tensor) -> Tensor:
        """For each row, another by the same speaker, if there is one."""
        order, first, size, place = self._groups
        step = 1 + (torch.rand(rows.shape, device=self.device) * (size[rows] - 1)).long()
        return order[first[rows] + (place[rows] + step) % size[rows]]

    def samples(self, frames: Tensor) -> Tensor:
        """The audio of (batch, time) frames, counted from the start of the corpus."""
        return self.audio.view(-1, HOP)[frames].flatten(1) / _PCM_SCALE

    def looped(self, rows: Tensor, length: int) -> Tensor:
        """`length` frames from a random place in each row; a shorter row goes round again."""
        frames = self.frames[rows, None]
        first = (torch.rand(len(rows), 1, device=self.device) * (frames - length).clamp(min=0)).long()
        return self.start[rows, None] + (first + torch.arange(length, device=self.device)) % frames

    def reference(self, rows: Tensor, clips: int = 3, length: int = 128) -> Tensor:
        """Audio of `clips` other utterances of each row's speaker, joined (Stable-TTS's Eq. 1)."""
        partners = self.partner(rows.repeat_interleave(clips))
        return self.samples(self.looped(partners, length)).view(len(rows), -1)

    def whole(self, rows: Tensor, length: int = MAX_FRAMES) -> tuple[Tensor, Tensor]:
        """`length` frames from each row's start, the last one repeated past its end, and which are its own."""
        return self.within(rows, torch.arange(length, device=self.device))

    def within(self, rows: Tensor, frames: Tensor) -> tuple[Tensor, Tensor]:
        """`whole`, for the given frames of each row."""
        count = self.frames[rows, None]
        return self.start[rows, None] + frames.minimum(count - 1), frames < count

    def crop(self, rows: Tensor, length: int) -> tuple[Crop, Tensor]:
        """A random stretch of each row, often at either end, and which of its frames are voiced."""
        spare = self.frames[rows, None] - length
        # A start is drawn from 64 frames beyond either end, and then brought inside.
        first = (torch.rand(len(rows), 1, device=self.device) * (spare + 128) - 64).long()
        first = first.minimum(spare).clamp(min=0)
        frames = first + torch.arange(length, device=self.device)
        at, inside = self.within(rows, frames)
        return Crop(frames, inside[..., None], self.mel[at].float(), self.pitch[at]), self.voiced[at]

    def _exact(self) -> torch.autocast:
        """What is worked out on first use must not take the precision of whoever asks first."""
        return torch.autocast(self.device.type, enabled=False)

    @cached_property
    def mel(self) -> Tensor:
        with self._exact():
            parts = self.audio.split(HOP * 100_000)
            return torch.cat([mel_spectrogram(part[None] / _PCM_SCALE)[0].half() for part in parts])

    @cached_property
    def bands(self) -> Tensor:
        """How many mel bands each row was recorded with."""
        spectra = []
        for rows in torch.arange(len(self.rows), device=self.device).split(256):
            at, inside = self.whole(rows)
            # A row's outermost frames hear the click where it meets the next.
            inner = inside.roll(-CUT_FRAMES, 1) & inside
            inner[:, :CUT_FRAMES] = False
            spectra.append(long_term_spectrum(torch.where(inner[..., None], self.mel[at].float(), SILENT_MEL)))
        return recorded_bands(torch.cat(spectra))

    def extend(self, extender: Extender) -> None:
        """Fills the bands that each row was not recorded with, so that no model learns that voices lack them."""
        bands = self.bands.repeat_interleave(self.frames)
        generator = torch.Generator().manual_seed(0)
        for audio, own in zip(self.audio.split(HOP * _EXTENDED_FRAMES), bands.split(_EXTENDED_FRAMES), strict=True):
            frames = len(own) // 2 * 2
            if (own < MELS).any() and frames:
                with self._exact():
                    extended = extender.extend(audio[None, : frames * HOP] / _PCM_SCALE, own[None, :frames], generator)
                audio[: frames * HOP] = (extended[0] * _PCM_SCALE).round().clamp(-_PCM_SCALE, _PCM_SCALE - 1)
        del self.mel

    @cached_property
    def _measured(self) -> tuple[Tensor, Tensor]:
        """Each row's prosody, token by token, and its own register and pace."""
        prosodies = []
        statistics = []
        for rows in torch.arange(len(self.rows), device=self.device).split(256):
            at, inside = self.whole(rows)
            with self._exact():
                prosodies.append(measure_prosody(self.mel[at].float(), self.pitch[at], self.durations[rows]))
            statistics.append(measure_statistics(self.pitch[at], self.voiced[at] & inside, self.durations[rows]))
        return torch.cat(prosodies), torch.cat(statistics)

    @property
    def prosody(self) -> Tensor:
        return self._measured[0]

    @cached_property
    def statistics(self) -> Tensor:
        """(rows, 2): the speaker's mean register and pace, moved by the row's known shift.

        A row's own pace would not do: short texts are slow by nature, and at synthesis only the mean is known.
        """
        shift = self.shift * self.column([PITCH_PER_SEMITONE, -PACE_SCALE])
        weight = self.frames[:, None] * (1 + 20 * self.plain[:, None].float())
        _, own = self._measured
        sums = torch.zeros(len(self.speakers), 3, device=self.device)
        sums.index_add_(0, self.speaker, torch.cat([(own - shift) * weight, weight], 1))
        means = sums[:, :2] / sums[:, 2:]
        return means[self.speaker] + shift
