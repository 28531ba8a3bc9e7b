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
from studio.systems.kokoro import Durations, Encoded, Kokoro, graph_file
from studio.training.corpora.kokoro_decoder import KokoroDecoder

_BLOCK = 8192  # readings sorted into batches at once, which bounds the memory
_BATCH_FRAMES = 6000  # of 25 ms
_LENGTH_STEP = 4  # frames. The closing silence grows to a multiple of this, so that more readings share a length


def _lengthened(encoded: Encoded) -> Encoded:
    more = -encoded.text.shape[-1] % _LENGTH_STEP
    durations = encoded.durations.copy()
    durations[-1] += more
    f0, energy = (np.pad(x, (0, 2 * more), "edge") for x in (encoded.f0, encoded.energy))
    return Encoded(durations, np.pad(encoded.text, ((0, 0), (0, more)), "edge"), f0, energy, encoded.style)


def read_in_batches(
    readings: Iterable[Any], voices: Path | None, device: torch.device, workers: int
) -> Iterator[tuple[Any, Samples, Durations]]:
    """Each reading with its audio and durations, in no fixed order."""
    kokoro = Kokoro(voices, threads=1)
    readings = iter(readings)
    decoder = KokoroDecoder(onnx.load(graph_file()).graph, device)

    def encode(reading: Any) -> Encoded:
        return _lengthened(
            kokoro.encode(reading.phonemes, reading.timbre, reading.prosody, reading.origin.speed, reading.reshape)
        )

    with ThreadPoolExecutor(workers) as pool:
        while block := list(islice(readings, _BLOCK)):
            by_length = defaultdict(list)
            for reading, encoded in zip(block, [encode(block[0]), *pool.map(encode, block[1:])], strict=True):
                by_length[encoded.text.shape[-1]].append((reading, encoded))
            for frames, group in by_length.items():
                size = max(1, _BATCH_FRAMES // frames)
                for batch in (group[at : at + size] for at in range(0, len(group), size)):
                    _, *columns = zip(*(encoded for _, encoded in batch), strict=True)
                    audio = decoder(*(torch.from_numpy(np.stack(x)).to(device) for x in columns)).cpu().numpy()
                    yield from ((reading, row, e.durations) for (reading, e), row in zip(batch, audio, strict=True))
