"""How soon OpenAI's client gets audio for 2,000 characters, from a server that this starts on loopback.

    python benchmarks/first_audio.py [--runs 7]

Each run has another text, and is timed from the call to the first bytes of sound, past any header.
"""

import argparse
import statistics
import time
from itertools import cycle, islice

from latency import SENTENCES
from openai import DefaultHttpxClient, OpenAI
from serving import SECRET, serving

CHARACTERS = 2_000
PAST_ANY_HEADER = 1_000  # bytes
CASES = [
    {"response_format": "pcm"},
    {"response_format": "mp3"},
    {"response_format": "opus"},
    {"response_format": "mp3", "instructions": "Calmly, and a little slowly."},
]


def text_of(run: int) -> str:
    text = " ".join(islice(cycle(SENTENCES), run, run + 30)).replace("the ", f"the {run + 2} ")
    return text[: CHARACTERS - 1] + "."


def first_audio(client: OpenAI, text: str, case: dict[str, str]) -> float:
    began = time.perf_counter()
    received = 0
    speech = client.audio.speech.with_streaming_response
    with speech.create(model="tts-1", voice="alloy", input=text, **case) as response:
        for block in response.iter_bytes():
            received += len(block)
            if received > PAST_ANY_HEADER:
                break
        return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=7)
    runs = parser.parse_args().runs
    with serving() as server:
        client = OpenAI(base_url=f"{server.url}v1", api_key=SECRET, http_client=DefaultHttpxClient(trust_env=False))
        print("| Request | Median, s | Slowest, s |\n|---|---|---|")
        for number, case in enumerate(CASES):
            times = []
            for run in range(runs + 1):
                times.append(first_audio(client, text_of(number * (runs + 1) + run), case))
                time.sleep(0.5)  # the server finishes the sentence that it was at when the caller left
            print(f"| {', '.join(case.values())} | {statistics.median(times[1:]):.3f} | {max(times[1:]):.3f} |")


if __name__ == "__main__":
    main()
