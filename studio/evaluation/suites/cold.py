"""Commands in new processes, as a user starts them: time and peak memory, with the models already on disk."""

import os
import socket
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import numpy as np

from studio.audio import SAMPLE_RATE
from studio.audio.files import write_audio
from studio.audio.voice import MAX_SECONDS
from studio.core.errors import StudioError
from studio.evaluation.harness import Harness
from studio.evaluation.inputs import joined
from studio.evaluation.reports.scoreboard import Row, Table
from studio.evaluation.suites.jobs import sample_clips

POLL_SECONDS = 0.01
SERVER_SECONDS = 120  # the longest wait for the page
SETTLE_SECONDS = 30  # a server goes on loading models after its page is up


def measure(harness: Harness) -> list[Table]:
    device = ["--device", harness.studio.device.type]
    seconds = min(harness.limit or MAX_SECONDS, MAX_SECONDS)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        speech = joined(sample_clips(harness)).audio
        recording = write_audio(folder / "in.wav", np.resize(speech, int(seconds * SAMPLE_RATE)))
        output = ["--output", str(folder / "out.wav"), *device]
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        serve = ["serve", "--port", str(port), "--no-browser", *device]
        rows = [
            run("Python importing torch, for scale", ["import torch"], folder, program=["-c"]),
            run("--help", ["--help"], folder),
            run("say, with Stable-TTS", ["say", harness.all_sentences[0], *output], folder),
            run(f"resynthesize, {seconds:g} s of speech", ["resynthesize", str(recording), *output], folder),
            run("serve, until the page is up", serve, folder, port=port),
        ]
    return [Table("The command line", rows, f"The server's memory is its peak over a further {SETTLE_SECONDS} s.")]


def run(
    name: str, arguments: Sequence[str], home: Path, port: int | None = None, program: Sequence[str] = ("-m", "studio")
) -> Row:
    """Runs a program to its end or, given a port, until its page is up there."""
    import psutil

    command = [sys.executable, *program, *arguments]
    environment = os.environ | {"TTS_STUDIO_HOME": str(home)}
    start = time.perf_counter()
    peak = 0
    ready = None  # seconds until the page was up
    deadline: float = SERVER_SECONDS
    with (
        open(home / "log", "w+", errors="replace") as log,
        psutil.Popen(command, stdout=log, stderr=log, env=environment) as process,
    ):
        try:
            while process.poll() is None:
                if port and ready is None and _page_is_up(port):
                    ready = time.perf_counter() - start
                    deadline = ready + SETTLE_SECONDS
                peak = max(peak, process.memory_info().rss)
                if port and time.perf_counter() - start > deadline:
                    break
                time.sleep(POLL_SECONDS)
        finally:
            status = process.poll()
            if status is None:
                process.kill()
        if status or (port and ready is None):
            log.seek(0)
            raise StudioError(
                f"`tts-studio {arguments[0]}` failed. Run it alone to see why. It said: {log.read()[-400:]}"
            )
    seconds = time.perf_counter() - start if ready is None else ready
    return {"Command": name, "Seconds": round(seconds, 2), "Peak GB": round(peak / 1e9, 2)}


def _page_is_up(port: int) -> bool:
    try:
        with closing(HTTPConnection("127.0.0.1", port, timeout=SERVER_SECONDS)) as connection:
            connection.request("GET", "/")
            return connection.getresponse().status == 200
    except OSError:
        return False
