"""A warm server in a process of its own, on loopback, for the benchmarks that call one."""

import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import httpx
import psutil

SECRET = secrets.token_urlsafe(18)


class Served(NamedTuple):
    url: str
    process: psutil.Process
    temporary: Path


@contextmanager
def serving() -> Iterator[Served]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}/"
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as temporary:
        command = [sys.executable, "-m", "studio", "serve", "--no-browser", "--port", str(port)]
        environment = {**os.environ, "TTS_STUDIO_HOME": home, "TTS_STUDIO_SECRET": SECRET, "TMPDIR": temporary}
        log = Path(home, "log")
        with (
            log.open("wb") as output,
            subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=output) as server,
        ):
            try:
                _wait_until_warm(server, url)
                yield Served(url, psutil.Process(server.pid), Path(temporary))
            finally:
                server.terminate()
                lines = log.read_text(errors="replace").splitlines(keepends=True)
                sys.stderr.writelines(line for line in lines if " INFO " not in line)


def _wait_until_warm(server: subprocess.Popen[bytes], url: str) -> None:
    state = "warming"
    with httpx.Client(trust_env=False) as http:
        while state == "warming" and server.poll() is None:
            time.sleep(0.5)
            with suppress(httpx.TransportError):
                state = http.get(f"{url}health").json()["models"]
    if state != "ready":
        raise SystemExit("The server stopped, or could not load every model.")
