"""Kokoro reading a script in batches: timing and pitch on the CPU's cores, and the sound on a GPU."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch

from studio.audio import Samples
from studio.systems.kokoro import Durations, Kokoro, KokoroEncoding, graph_file
from studio.training.corpora.kokoro_decoder import KokoroDecoder

_BLOCK = 8192  # readings sorted into batches at once, which bounds the memory
_BATCH_FRAMES = 6000  # of 25 ms
_LENGTH_STEP = 4  # frames. The closing silence grows to a multiple of this, so that more readings share a length


def _lengthened(encoded: KokoroEncoding) -> KokoroEncoding:
    more = -encoded.text.shape[-1] % _LENGTH_STEP
    durations = encoded.durations.copy()
    durations[-1] += more
    return encoded._replace(
        durations=durations,
        text=np.pad(encoded.text, ((0, 0), (0, more)), "edge"),
        f0=np.pad(encoded.f0, (0, 2 * more), "edge"),
        energy=np.pad(encoded.energy, (0, 2 * more), "edge"),
    )


def _batches(encoded: list[KokoroEncoding]) -> Iterator[list[int]]:
    """The places of readings that have one length, as many at a time as fit in a batch."""
    by_length = defaultdict(list)
    for place, each in enumerate(encoded):
        by_length[each.text.shape[-1]].append(place)
    for frames, places in by_length.items():
        size = max(1, _BATCH_FRAMES // frames)
        for start in range(0, len(places), size):
            yield places[start : start + size]


def _decode(decoder: KokoroDecoder, batch: list[KokoroEncoding]) -> Samples:
    def stacked(part: str) -> torch.Tensor:
        return torch.from_numpy(np.stack([getattr(each, part) for each in batch])).to(decoder.device)

    return decoder(stacked("text"), stacked("f0"), stacked("energy"), stacked("style")).cpu().numpy()


def read_in_batches(
    readings: Iterable[Any], voices: Path | None, device: torch.device, workers: int
) -> Iterator[tuple[Any, Samples, Durations]]:
    """Each reading with its audio and durations, in no fixed order."""
    kokoro = Kokoro(voices, threads=1)
    readings = iter(readings)
    decoder = KokoroDecoder(onnx.load(graph_file()).graph, device)

    def encode(reading: Any) -> KokoroEncoding:
        return _lengthened(
            kokoro.encode(reading.phonemes, reading.timbre, reading.prosody, reading.origin.speed, reading.reshape)
        )

    with ThreadPoolExecutor(workers) as pool:
        while block := list(islice(readings, _BLOCK)):
            # The first goes alone, so that the graph is loaded once and not by every thread.
            encoded = [encode(block[0]), *pool.map(encode, block[1:])]
            for places in _batches(encoded):
                sounds = _decode(decoder, [encoded[place] for place in places])
                for place, audio in zip(places, sounds, strict=True):
                    yield block[place], audio, encoded[place].durations
