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


class Run:
    """What all the visitors saw."""

    def __init__(self, served: Served) -> None:
        self.server = served.process
        self.temporary = served.temporary
        self.waits: defaultdict[str, list[float]] = defaultdict(list)
        self.faults: Counter[str] = Counter()
        self.memory: list[int] = []  # the server's, after each request
        self.alone: dict[tuple[Any, ...], str] = {}
        self.busy = self.checked = self.most_disk = 0
        self.lock = threading.Lock()

    def record(self, name: str, seconds: float) -> None:
        with self.lock:
            self.waits[name].append(seconds)
            self.memory.append(self.server.memory_info().rss)

    def heard(self, key: tuple[Any, ...], audio: bytes) -> None:
        digest = hashlib.sha256(audio[WAV_HEADER * audio.startswith(b"RIFF") :]).hexdigest()
        with self.lock:
            self.checked += key in self.alone
            if self.alone.setdefault(key, digest) != digest:
                self.faults[f"other audio than alone for {key}"] += 1

    def measure_disk(self) -> None:
        with suppress(FileNotFoundError):  # something was deleted under the walk
            size = sum(path.stat().st_size for path in self.temporary.rglob("*") if path.is_file())
            self.most_disk = max(self.most_disk, size)


class Visitor:
    def __init__(self, url: str, run: Run) -> None:
        self.http = httpx.Client(base_url=url, timeout=300, trust_env=False)
        self.run = run
        self.session = secrets.token_hex(8)
        config = self.http.get("config").json()
        self.events = {event["api_name"]: event["id"] for event in config["dependencies"]}
        self.parts = {each["props"].get("elem_id"): each["id"] for each in config["components"]}
        self.triggers = {tuple(each): event["id"] for event in config["dependencies"] for each in event["targets"]}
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
        self.run.record(name, time.perf_counter() - started)
        return done["output"]["data"]

    def task(self, name: str, trigger: tuple[str, str], *data: Any, event: Any = None) -> str:
        """Starts a task of the arena's as the browser would, follows it to its end, and returns what it drew."""
        started = time.perf_counter()
        session = {"session_hash": self.session}
        drawn = {}
        body = {"fn_index": self.triggers[self.parts[trigger[0]], trigger[1]], "data": data, "event_data": event}
        self.http.post("gradio_api/run/predict", json=body | session).raise_for_status()
        news = {"busy": True}
        while news["busy"]:
            body = {"component_id": self.parts["notice"], "fn_name": "news", "data": {"drawn": self.drawn, "seen": 0}}
            news = self.http.post("gradio_api/component_server/", json=body | session).raise_for_status().json()
            self.drawn = news["serial"]
            drawn = drawn | news["updates"]
        if 'class="problem"' in (status := drawn[str(self.parts["arena-status"])]["value"]):
            raise Refused(f"{name}: {status}")
        self.run.record(name, time.perf_counter() - started)
        return drawn[str(self.parts["battle"])]["value"]

    def fetch(self, take: dict[str, Any]) -> bytes:
        return self.http.get(take["audio"]["url"]).raise_for_status().content

    def speak(self, text: str, voice: str, model: str) -> None:
        self.run.heard((text, voice, model), self.fetch(*self.call("speak", text, model, voice, *DEFAULTS)))

    def compare(self, text: str, voice: str) -> None:
        for model, take in self.call("compare", text, voice, *DEFAULTS)[0].items():
            self.run.heard((text, voice, model), self.fetch(take))

    def clone(self, speaker: str, clip: bytes) -> None:
        (path,) = self.http.post("gradio_api/upload", files={"files": ("me.wav", clip)}).raise_for_status().json()
        clips = [{"path": path, "meta": {"_type": "gradio.FileData"}}]
        name = self.call("clone", clips, True, "Me", [PASSAGE], TUNING_STEPS, 0)[0]["name"]
        try:
            self.run.heard(
                ("clone", speaker), self.fetch(*self.call("speak", SENTENCES[0], "stable-tts", name, *DEFAULTS))
            )
        finally:
            self.call("forget_voice", name)

    def stream(self, text: str, voice: str, model: str) -> None:
        started = time.perf_counter()
        body = {"model": model, "input": text, "voice": voice, "response_format": "pcm"}
        response = self.http.post("v1/audio/speech", json=body)
        if not response.is_success:
            raise Refused(f"stream: {response.json()['error']['message']}")
        self.run.record("OpenAI's endpoint", time.perf_counter() - started)
        self.run.heard((text, voice, model), response.content)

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
            with self.run.lock:
                if "is busy" in str(error):
                    self.run.busy += 1
                else:
                    self.run.faults[repr(error)] += 1
            time.sleep(1)


def visit_alone(visitor: Visitor) -> dict[str, bytes]:
    """Hears everything that will be asked for, with nobody else there. Returns the clips to clone."""
    clips = {voice: visitor.fetch(*visitor.call("speak", PASSAGE, "stable-tts", voice, *DEFAULTS)) for voice in VOICES}
    for voice in VOICES:
        visitor.clone(voice, clips[voice])
        for text in SENTENCES:
            visitor.compare(text, voice)
    visitor.run.waits.clear()
    visitor.run.memory.clear()
    return clips


def report(run: Run, requests: int, minutes: float) -> bool:
    print(f"{len(run.memory)} requests in {minutes:.1f} minutes; {run.busy} busy; {run.faults.total()} faults")
    print(f"{run.checked} takes compared with a lone visitor's")
    print("| Request | Count | Median wait, s | 95th percentile, s |\n|---|---|---|---|")
    for name, waits in sorted(run.waits.items()):
        print(f"| {name} | {len(waits)} | {np.median(waits):.2f} ", end="")
        print(f"| {np.percentile(waits, 95):.2f} |")
    counts = (requests // 10, min(requests, len(run.memory)))
    # Running jobs make single readings jump, so each level is the median over the twentieth of the run before it.
    early, late = (float(np.median(run.memory[count - requests // 20 : count])) for count in counts)
    print(f"Memory: {early / MB:.0f} MB after {counts[0]}, {late / MB:.0f} MB after {counts[1]}", end="")
    print(f" ({late / early - 1:+.1%}); at most {max(run.memory) / MB:.0f} MB")
    print(f"Temporary files: at most {run.most_disk / MB:.0f} MB, of {Limits().disk_bytes / MB:.0f} MB")
    for fault, count in run.faults.most_common():
        print(f"{count} x {fault}")
    return not run.faults and counts[1] == requests and late <= 1.1 * early and run.most_disk <= Limits().disk_bytes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--visitors", type=int, default=20)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--requests", type=int, default=2000, help="at least 20")
    args = parser.parse_args()
    with serving() as served, ThreadPoolExecutor(args.visitors) as pool:
        url = served.url
        run = Run(served)
        clips = visit_alone(Visitor(url, run))
        started = time.monotonic()

        def elapsed() -> float:
            return (time.monotonic() - started) / 60

        def stay(number: int) -> None:
            visitor = Visitor(url, run)
            pick = random.Random(number)
            while elapsed() < MOST_MINUTES and (elapsed() < args.minutes or len(run.memory) < args.requests):
                visitor.act(pick, clips)

        visits = [pool.submit(stay, number) for number in range(args.visitors)]
        while not all(visit.done() for visit in visits):
            time.sleep(5)
            run.measure_disk()
        for visit in visits:
            visit.result()
        return 0 if report(run, args.requests, elapsed()) else 1


if __name__ == "__main__":
    raise SystemExit(main())
