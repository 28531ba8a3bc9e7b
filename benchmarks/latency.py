"""Warm latency of sentences of about five seconds, and of cloning: `python benchmarks/latency.py [DEVICE]`."""

import json
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial

from studio import Studio

SENTENCES = [
    "The ferry was late again this morning, so we drank our coffee on the pier and watched the gulls.",
    "Nobody in the village could remember who had planted the walnut tree behind the school.",
    "If you follow the canal for another mile, you will see the lights of the station on your left.",
    "She folded the letter twice, put it in her coat pocket, and went back to the workshop.",
    "A good loaf needs little more than flour, water, salt, and a great deal of patience.",
]


def milliseconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - began)


def warm_median(speak: Callable[[str], object]) -> float:
    """Each sentence is timed on its third call, when a GPU has a graph for its length. Nothing is cached."""
    times = []
    for text in SENTENCES:
        speak(text)
        speak(text)
        times.append(milliseconds(partial(speak, text)))
    return round(statistics.median(times), 1)


def main() -> None:
    studio = Studio(*sys.argv[1:])
    times = {model: warm_median(partial(studio.speak, model=model, style="Calmly.")) for model in studio.models}
    times["all four"] = warm_median(partial(studio.compare, style="Calmly."))
    clips = [studio.speak(text, voice="george") for text in SENTENCES[:4]]
    studio.adapt(clips[:1], SENTENCES[:1], steps=3)
    cloning = milliseconds(partial(studio.adapt, clips, SENTENCES[:4]))
    times[f"cloning {sum(clip.seconds for clip in clips):.0f} s, transcripts given"] = round(cloning)
    print(json.dumps({"device": studio.device_name, "milliseconds": times}))


if __name__ == "__main__":
    main()
