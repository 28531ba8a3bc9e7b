"""What the watermark costs in predicted MOS and time, and how well it is found. Needs the `eval` extra.

    python -m benchmarks.watermark SENTENCES.txt CLIP...

Each clip is cloned zero-shot and speaks one sentence with Stable-TTS. The clips also serve as unmarked speech.
"""

import argparse
import tempfile
import time
from collections import defaultdict
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import numpy as np

from studio import Studio, Take
from studio.audio.files import read_audio
from studio.evaluation.judges.learned import Judges
from studio.server.jobs.perth import perth
from studio.server.jobs.watermark import Detection, detect, mark


def detect_in_file(take: Take, extension: str) -> Detection:
    with tempfile.TemporaryDirectory() as folder:
        return detect(read_audio(take.save(Path(folder, f"take.{extension}"))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sentences", type=Path)
    parser.add_argument("clips", nargs="+", type=Path)
    args = parser.parse_args()
    studio = Studio()
    sentences = cycle(args.sentences.read_text("utf-8").splitlines())
    judges = Judges()
    figures = defaultdict[str, list[float]](list)
    perth()
    for clip in args.clips:
        real = detect(read_audio(clip))
        figures["real recordings called watermarked"].append(real.marked)
        figures["real recordings called possibly edited"].append(bool(real.stretches))
        plain = studio.speak(next(sentences), voice=studio.adapt([clip], steps=0))
        started = time.perf_counter()
        marked = mark(plain)
        figures["real-time factor of marking"].append((time.perf_counter() - started) / plain.seconds)
        before, after = judges.mos([plain, marked])
        figures["predicted MOS, unmarked"].append(before)
        figures["change in predicted MOS"].append(after - before)
        figures["unmarked takes called watermarked"].append(detect_in_file(plain, "wav").marked)
        figures["found in WAV"].append(detect_in_file(marked, "wav").marked)
        figures["found after MP3"].append(detect_in_file(marked, "mp3").marked)
        middle = plain.seconds / 2
        edit = replace(plain, spans=((middle - 0.2, middle + 0.2),))
        stretches = detect_in_file(mark(edit), "wav").stretches
        figures["a span of 0.4 s located"].append(any(start < middle < stop for start, stop in stretches))
    for name, values in figures.items():
        margin = 1.96 * np.std(values) / np.sqrt(len(values))  # of a 95% interval
        print(f"{name}: {np.mean(values):.3f} ± {margin:.3f} (n={len(values)})")


if __name__ == "__main__":
    main()
