"""Many listeners at once on loopback: how soon answers are acknowledged, and whether kills lose or double any.

python benchmarks/listeners.py --synthesis    the whole studio, while a client has it speak without a pause
python benchmarks/listeners.py --kills 20     the listeners-only server, killed with SIGKILL along the way
"""

import argparse
import asyncio
import os
import random
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import httpx
import numpy as np

from studio.audio.files import write_audio
from studio.listening.build.build import build_study
from studio.listening.build.plan import plan_study
from studio.listening.design.study_file import read_study_file
from studio.listening.sitting import read_sittings
from studio.listening.study import Study, studies_home

CLIP_SECONDS = 2.5
SECRET = "a-secret-for-this-benchmark-only"
SENTENCE = "The old lighthouse keeper wrote a letter to his sister every Sunday, and never posted it."


def make_study(folder: Path, listeners: int) -> Study:
    for name in "abcd":
        (folder / name).mkdir()
        for item in range(25):
            noise = np.random.default_rng(item).normal(0, 0.1, round(24_000 * CLIP_SECONDS)).astype(np.float32)
            write_audio(folder / name / f"{item}.wav", noise)
    conditions = ", ".join(f"{{name: {name}, folder: {name}}}" for name in "abcd")
    (folder / "study.yaml").write_text(f"listeners: {listeners}\nheadphone_check: no\nconditions: [{conditions}]")
    file = read_study_file(folder / "study.yaml", folder)
    return build_study(plan_study(file.design, file.sources), studies_home())


class Run:
    def __init__(self, study: Study, port: int) -> None:
        self.study = study
        self.address = f"http://127.0.0.1:{port}"
        self.acknowledged: dict[tuple[str, int], list[int]] = {}
        self.waits: list[float] = []
        self.resent = 0  # answers that a kill cut off on their way
        self.spoken = 0
        self.over = False
        self._tls = httpx.create_ssl_context()  # unused, but slow for each client to make

    def client(self, **options: Any) -> httpx.AsyncClient:
        return httpx.AsyncClient(timeout=120, verify=self._tls, trust_env=False, **options)

    async def ask(self, client: httpx.AsyncClient, path: str, answer: dict | None = None) -> httpx.Response:
        """Tries again until the server is back, as the listener's page does."""
        while True:
            try:
                return (await client.request("POST" if answer else "GET", path, json=answer)).raise_for_status()
            except httpx.TransportError as error:
                if answer and not isinstance(error, httpx.ConnectError):
                    self.resent += 1
                await asyncio.sleep(random.uniform(0.5, 1.5))

    async def listen(self, name: str) -> None:
        await asyncio.sleep(random.uniform(0, 3))
        async with self.client(base_url=self.study.link(self.address), headers={"x-listener": f"id:{name}"}) as client:
            view = (await self.ask(client, "page")).json()
            while not self.over and view["page"] != "comment":
                number = view["number"]
                sounds = [await self.ask(client, f"audio/{number}/{n}") for n in range(view["sounds"])]
                await asyncio.sleep(CLIP_SECONDS + random.random())
                scores = [random.randint(1, 5)] if view["page"] == "trial" else []
                answer = {
                    "number": number,
                    "scores": scores,
                    "receipts": [each.headers["x-receipt"] for each in sounds],
                }
                start = time.perf_counter()
                view = (await self.ask(client, "answer", answer)).json()
                self.waits.append(time.perf_counter() - start)
                assert view["number"] == number + 1
                self.acknowledged[name, number] = scores

    async def synthesise(self) -> None:
        from gradio_client import Client

        from studio.server.visitors.access import KEY_HEADER

        # As the owner, whom no rate limit slows down.
        client = await asyncio.to_thread(Client, self.address, headers={KEY_HEADER: SECRET}, verbose=False)
        while not self.over:
            await asyncio.to_thread(client.predict, SENTENCE, seed=self.spoken, api_name="/speak")
            self.spoken += 1
        client.close()

    async def wait_for_server(self, warm: bool) -> None:
        async with self.client(base_url=self.address) as client:
            await self.ask(client, self.study.link(""))
            while warm and (await self.ask(client, "/health")).json()["models"] == "warming":
                await asyncio.sleep(1)


async def measure(args: argparse.Namespace, study: Study) -> Run:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    serve = ["serve", "--no-browser"] if args.synthesis else ["study", "serve"]
    command = [sys.executable, "-m", "studio", *serve, "--port", str(port)]
    run = Run(study, port)
    server = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    try:
        async with asyncio.timeout(300 + args.seconds + 20 * args.kills), asyncio.TaskGroup() as tasks:
            await run.wait_for_server(args.synthesis)
            for number in range(args.listeners):
                tasks.create_task(run.listen(f"L{number}"))
            if args.synthesis:
                tasks.create_task(run.synthesise())
            for _ in range(args.kills):
                await asyncio.sleep(args.seconds / args.kills * random.uniform(0.5, 1.5))
                server.kill()
                server.wait()
                server = subprocess.Popen(command, stdout=subprocess.DEVNULL)
                await run.wait_for_server(warm=False)
            await asyncio.sleep(0 if args.kills else args.seconds)
            run.over = True
    finally:
        server.kill()
        server.wait()
    return run


def report(args: argparse.Namespace, run: Run) -> bool:
    """Prints the figures, and returns whether every acknowledged answer is on disk just once."""
    stored = [
        ((sitting.participant, number), answer["scores"])
        for sitting in read_sittings(run.study)
        for number, answer in enumerate(sitting.answers)
    ]
    on_disk = dict(stored)
    lost = sum(on_disk.get(key) != scores for key, scores in run.acknowledged.items())
    doubled = len(stored) - (len(run.acknowledged) - lost)
    print(f"{args.listeners} listeners, {len(run.acknowledged)} answers acknowledged: {lost} lost, {doubled} doubled")
    if args.kills:
        print(f"{args.kills} kills, which cut off {run.resent} answers on their way")
    else:
        median, high, longest = 1000 * np.percentile(run.waits, [50, 95, 100])
        print(f"Acknowledged in {median:.0f} ms (median), {high:.0f} ms (95%), {longest:.0f} ms (longest)")
        print(f"Sentences spoken meanwhile: {run.spoken}")
    return not (lost or doubled)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--listeners", type=int, default=100)
    parser.add_argument("--seconds", type=float, default=40, help="with the server up")
    parser.add_argument("--kills", type=int, default=0)
    parser.add_argument("--synthesis", action="store_true")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(TTS_STUDIO_HOME=home, TTS_STUDIO_SECRET=SECRET, GRADIO_ANALYTICS_ENABLED="False")
        study = make_study(Path(home), args.listeners)
        run = asyncio.run(measure(args, study))
        return 0 if report(args, run) else 1


if __name__ == "__main__":
    raise SystemExit(main())
