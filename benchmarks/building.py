"""Times checking, building and analysing a MOS study of five systems, beside the synthesis that it holds.

python benchmarks/building.py [--sentences 100] [--listeners 30]

The time inside `Studio.speak` is clocked during the build itself, so both share one machine and one moment.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice, product
from pathlib import Path
from typing import Any

import numpy as np

from studio import Studio
from studio.audio.take import Take
from studio.listening.analysis.results import read_results
from studio.listening.build.build import build_study
from studio.listening.build.plan import plan_study
from studio.listening.build.rendering import rehearse
from studio.listening.design.design import Design
from studio.listening.design.paths import Sources
from studio.listening.sitting import Sitting, listener_code
from studio.listening.study import Study

CONDITIONS = [
    *({"name": name, "system": name} for name in ("stable-tts", "pl-tts", "gst-bert-tts", "e3-tts")),
    {"name": "four steps", "system": "stable-tts", "steps": 4},
]
WHO = ("The baker", "My sister", "A stranger", "Our neighbour", "The old pilot")
WHAT = ("left the keys", "found a letter", "sold the piano", "painted a door", "lost her ticket")
WHEN = ("on Tuesday", "before dawn", "last winter", "after the storm", "at the station", "in a hurry")

spent: dict[str, np.ndarray] = {}  # processor and wall seconds


@contextmanager
def clocked(name: str) -> Iterator[None]:
    began = np.array([time.process_time(), time.perf_counter()])
    yield
    spent[name] = spent.get(name, 0) + np.array([time.process_time(), time.perf_counter()]) - began


class ClockedStudio(Studio):
    def speak(self, *args: Any, **settings: Any) -> Take:
        with clocked("synthesis"):
            return super().speak(*args, **settings)


def sit(study: Study, slot: int) -> None:
    """Stores a whole sitting of random scores, in which every check is passed."""
    sitting = Sitting(study, listener_code(study, str(slot)))
    blank: dict[str, Any] = {"scores": [], "texts": [""], "slot": slot, "participant": "", "passed": True}
    while (step := sitting.step).page != "done":
        answer = blank | {"page": step.page}
        if trial := step.trial:
            score = trial.expected[0] if trial.expected else random.randint(1, 5)
            answer |= {"scores": [score], "role": trial.role, "clips": trial.clips, "expected": trial.expected}
        sitting.save(answer)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sentences", type=int, default=100, help="at most 150")
    parser.add_argument("--listeners", type=int, default=30)
    args = parser.parse_args()
    sentences = [f"{' '.join(parts)}." for parts in islice(product(WHO, WHAT, WHEN), args.sentences)]
    design = Design.model_validate({"conditions": CONDITIONS, "sentences": sentences, "listeners": args.listeners})
    studio = ClockedStudio("cpu")
    for condition in design.conditions:
        studio.speak("Warming up.", condition.system)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with clocked("checking"):
            plan = rehearse(plan_study(design, Sources(folder, folder), studio.systems), studio)
        del spent["synthesis"]
        with clocked("building"):
            study = build_study(plan, folder, studio)
        for slot in range(args.listeners):
            sit(study, slot)
        with clocked("analysing"):
            results = read_results(study)
        with clocked("exporting"):
            for make in results.exports.values():
                make()
    print(f"{len(CONDITIONS)} systems, {len(sentences)} sentences, {len(results.analysis.table)} ratings")
    for step, (processor, wall) in spent.items():
        print(f"{step:10} {processor:7.2f} s of processor time, {wall:7.2f} s on the clock")
    ratio = (spent["checking"] + spent["building"]) / spent["synthesis"]
    print(f"Checking and building over synthesis alone: {ratio[0]:.2f} in processor time, {ratio[1]:.2f} on the clock")


if __name__ == "__main__":
    main()
