"""Many visitors at once, comparing, cloning and voting on a server that this starts on loopback.

    python benchmarks/visitors.py [--visitors 20] [--minutes 10] [--requests 2000]

It runs until both the time and the count are reached. It fails on any error but "busy", on audio that differs from
what a lone visitor got, on memory that grows by more than a tenth after the first tenth of the requests, and on
temporary files past their cap.
"""

import argparse
import hashlib
import json
import random
import re
import secrets
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import httpx
import numpy as np
from serving import Served, serving

from studio.server.visitors.limits import MB, Limits
from studio.systems import load_registry

SYSTEMS = list(load_registry())
SENTENCES = ["The kettle is on.", "Has the last train left?", "We painted the fence green on Tuesday."]
VOICES = ["heart", "george"]
PASSAGE = "The old lighthouse keeper wrote a letter to his sister every Sunday, and never posted any of them."
TUNING_STEPS = 10  # so that each visitor clones several times in a run
MOST_MINUTES = 40
WAV_HEADER = 44  # bytes
DEFAULTS = ("", 0, 1.0, None)  # the style, seed, speed and lexicon
ACTIONS = {"speak": 40, "stream": 15, "compare": 12, "vote": 28, "clone": 5}


class Refused(Exception):
    pass


class Results:
    """What all the visitors saw."""

    def __init__(self, served: Served) -> None:
        self.server = served.process
        self.temporary = served.temporary
        self.waits: defaultdict[str, list[float]] = defaultdict(list)
        self.faults: Counter[str] = Counter()
        self.memory: list[int] = []  # the server's, after each request
        self.alone: dict[tuple[Any, ...], str] = {}  # the digest of what each request first gave
        self.busy = 0
        self.checked = 0
        self.most_disk = 0
        self.lock = threading.Lock()

    def record(self, name: str, seconds: float) -> None:
        with self.lock:
            self.waits[name].append(seconds)
            self.memory.append(self.server.memory_info().rss)

    def heard(self, key: tuple[Any, ...], audio: bytes) -> None:
        samples = audio[WAV_HEADER:] if audio.startswith(b"RIFF") else audio
        digest = hashlib.sha256(samples).hexdigest()
        with self.lock:
            if key in self.alone:
                self.checked += 1
            if self.alone.setdefault(key, digest) != digest:
                self.faults[f"other audio than alone for {key}"] += 1

    def measure_disk(self) -> None:
        with suppress(FileNotFoundError):  # something was deleted under the walk
            size = sum(path.stat().st_size for path in self.temporary.rglob("*") if path.is_file())
            self.most_disk = max(self.most_disk, size)


class Visitor:
    """Sends what a browser would. `gradio_client` cannot follow a page's task, and is slow to start."""

    def __init__(self, url: str, results: Results) -> None:
        self.http = httpx.Client(base_url=url, timeout=300, trust_env=False)
        self.results = results
        self.session = secrets.token_hex(8)
        config = self.http.get("config").json()
        self.events = {event["api_name"]: event["id"] for event in config["dependencies"]}
        self.components = {each["props"].get("elem_id"): each["id"] for each in config["components"]}
        self.triggers = {tuple(each): event for event in config["dependencies"] for each in event["targets"]}
        self.outputs = self.triggers[self.components["notice"], "select"]["outputs"]  # what the news counts in
        self.drawn = 0

    def call(self, name: str, *data: Any) -> list[Any]:
        started = time.perf_counter()
        body = {"fn_index": self.events[name], "data": data, "session_hash": self.session}
        self.http.post("gradio_api/queue/join", json=body).raise_for_status()
        stream = self.http.get("gradio_api/queue/data", params={"session_hash": self.session}).text
        messages = [json.loads(line.removeprefix("data:")) for line in stream.splitlines() if line]
        (done,) = [message for message in messages if message["msg"] == "process_completed"]
        if not done["success"]:
            raise Refused(f"{name}: {done['output']['error']}")
        self.results.record(name, time.perf_counter() - started)
        return done["output"]["data"]

    def task(self, name: str, trigger: tuple[str, str], *data: Any, event: Any = None) -> str:
        """Starts a task of the arena's as the browser would, follows it to its end, and returns what it drew."""
        started = time.perf_counter()
        elem_id, action = trigger
        index = self.triggers[self.components[elem_id], action]["id"]
        body = {"fn_index": index, "data": data, "event_data": event, "session_hash": self.session}
        self.http.post("gradio_api/run/predict", json=body).raise_for_status()
        values = self.follow_news()
        status = values[self.components["arena-status"]]
        if 'class="problem"' in status:
            raise Refused(f"{name}: {status}")
        self.results.record(name, time.perf_counter() - started)
        return values[self.components["battle"]]

    def follow_news(self) -> dict[int, Any]:
        """Asks until no task is under way. Returns the last value of each component that changed."""
        values = {}
        while True:
            call = {"component_id": self.components["notice"], "fn_name": "news", "session_hash": self.session}
            call["data"] = {"drawn": self.drawn, "seen": self.drawn}
            news = self.http.post("gradio_api/component_server/", json=call).raise_for_status().json()
            self.drawn = news["serial"]
            for update in news["updates"]:
                if update["name"] == "value":
                    values[self.outputs[update["index"]]] = update["value"]
            if not news["busy"]:
                return values

    def speech(self, text: str, voice: str, model: str) -> bytes:
        (take,) = self.call("speak", text, model, voice, *DEFAULTS)
        return self.fetch(take)

    def fetch(self, take: dict[str, Any]) -> bytes:
        return self.http.get(take["audio"]["url"]).raise_for_status().content

    def speak(self, text: str, voice: str, model: str) -> None:
        self.results.heard((text, voice, model), self.speech(text, voice, model))

    def compare(self, text: str, voice: str) -> None:
        for model, take in self.call("compare", text, voice, *DEFAULTS)[0].items():
            self.results.heard((text, voice, model), self.fetch(take))

    def clone(self, speaker: str, clip: bytes) -> None:
        (path,) = self.http.post("gradio_api/upload", files={"files": ("me.wav", clip)}).raise_for_status().json()
        clips = [{"path": path, "meta": {"_type": "gradio.FileData"}}]
        name = self.call("clone", clips, True, "Me", [PASSAGE], TUNING_STEPS, 0)[0]["name"]
        try:
            self.results.heard(("clone", speaker), self.speech(SENTENCES[0], name, "stable-tts"))
        finally:
            self.call("forget_voice", name)

    def stream(self, text: str, voice: str, model: str) -> None:
        started = time.perf_counter()
        body = {"model": model, "input": text, "voice": voice, "response_format": "pcm"}
        response = self.http.post("v1/audio/speech", json=body)
        if not response.is_success:
            raise Refused(f"stream: {response.json()['error']['message']}")
        self.results.record("OpenAI's endpoint", time.perf_counter() - started)
        self.results.heard((text, voice, model), response.content)

    def vote(self, text: str, choice: str) -> None:
        page = self.task("arena pair", ("arena-text", "submit"), text)
        time.sleep(sum(map(float, re.findall(r'seconds="([\d.]+)"', page))))  # the arena makes a voter listen
        battle = re.findall(r'data-select="(\w+) ', page)[0]
        self.task("vote", ("battle", "select"), event={"index": 0, "value": f"{battle} {choice}"})

    def act(self, pick: random.Random, clips: dict[str, bytes]) -> None:
        (action,) = pick.choices(list(ACTIONS), list(ACTIONS.values()))
        text = pick.choice(SENTENCES)
        voice = pick.choice(VOICES)
        arguments = {
            "speak": (text, voice, pick.choice(SYSTEMS)),
            "stream": (text, voice, pick.choice(SYSTEMS)),
            "compare": (text, voice),
            "vote": (text, pick.choice(["a", "b", "tie"])),
            "clone": (voice, clips[voice]),
        }
        try:
            getattr(self, action)(*arguments[action])
        except (Refused, httpx.HTTPError) as error:
            with self.results.lock:
                if "is busy" in str(error):
                    self.results.busy += 1
                else:
                    self.results.faults[repr(error)] += 1
            time.sleep(1)


def visit_alone(visitor: Visitor) -> dict[str, bytes]:
    """Hears everything that will be asked for, with nobody else there. Returns the clips to clone."""
    clips = {voice: visitor.speech(PASSAGE, voice, "stable-tts") for voice in VOICES}
    for voice in VOICES:
        visitor.clone(voice, clips[voice])
        for text in SENTENCES:
            visitor.compare(text, voice)
    visitor.results.waits.clear()
    visitor.results.memory.clear()
    return clips


def report(results: Results, requests: int, minutes: float) -> bool:
    print(
        f"{len(results.memory)} requests in {minutes:.1f} minutes; {results.busy} busy; {results.faults.total()} faults"
    )
    print(f"{results.checked} takes compared with a lone visitor's")
    print("| Request | Count | Median wait, s | 95th percentile, s |\n|---|---|---|---|")
    for name, waits in sorted(results.waits.items()):
        print(f"| {name} | {len(waits)} | {np.median(waits):.2f} | {np.percentile(waits, 95):.2f} |")

    def memory_after(count: int) -> float:
        """Running jobs make single readings jump, so this is the median over the twentieth of the run before it."""
        return float(np.median(results.memory[count - requests // 20 : count]))

    early_count = requests // 10
    late_count = min(requests, len(results.memory))
    early = memory_after(early_count)
    late = memory_after(late_count)
    print(f"Memory: {early / MB:.0f} MB after {early_count}, {late / MB:.0f} MB after {late_count}", end="")
    print(f" ({late / early - 1:+.1%}); at most {max(results.memory) / MB:.0f} MB")
    print(f"Temporary files: at most {results.most_disk / MB:.0f} MB, of {Limits().disk_bytes / MB:.0f} MB")
    for fault, count in results.faults.most_common():
        print(f"{count} x {fault}")
    within_limits = late <= 1.1 * early and results.most_disk <= Limits().disk_bytes
    return within_limits and late_count == requests and not results.faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--visitors", type=int, default=20)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--requests", type=int, default=2000, help="at least 20")
    args = parser.parse_args()
    with serving() as served, ThreadPoolExecutor(args.visitors) as pool:
        url = served.url
        results = Results(served)
        clips = visit_alone(Visitor(url, results))
        started = time.monotonic()

        def elapsed() -> float:
            return (time.monotonic() - started) / 60

        def stay(number: int) -> None:
            visitor = Visitor(url, results)
            pick = random.Random(number)
            while elapsed() < MOST_MINUTES and (elapsed() < args.minutes or len(results.memory) < args.requests):
                visitor.act(pick, clips)

        visits = [pool.submit(stay, number) for number in range(args.visitors)]
        while not all(visit.done() for visit in visits):
            time.sleep(5)
            results.measure_disk()
        for visit in visits:
            visit.result()
        return 0 if report(results, args.requests, elapsed()) else 1


if __name__ == "__main__":
    raise SystemExit(main())
