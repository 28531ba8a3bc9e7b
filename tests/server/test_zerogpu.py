"""The assembled Space on the real `spaces` package, with a stand-in for its device API and the CPU for its card."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest
from gradio_client import handle_file
from gradio_client.exceptions import AppError

from studio.audio.voice import Voice
from studio.cli import main
from studio.core.paths import CHECKPOINTS
from studio.listening.build.plan import plan_study
from studio.listening.build.rendering import rehearse
from studio.listening.design.design import Design
from studio.listening.design.paths import Sources
from studio.server.context import AppContext
from studio.server.jobs.watermark import NOTE
from studio.server.jobs.zerogpu import CPU_NOTE, NoGPU
from studio.systems import load_registry
from tests.fake_engine import WEIGHTS, FakeStudio

# Runs app.py. It refuses and reports any use of the network beyond loopback, and reports any backward pass in the
# server's own process, which would spoil CUDA for the workers that it forks afterwards.
WATCHED = """
import os, runpy, sys
import studio, spaces.zero, torch

def watch(event, args):
    if event in ("socket.getaddrinfo", "socket.connect"):
        host = args[0] if event == "socket.getaddrinfo" else args[1][0]
        if host not in ("127.0.0.1", "localhost"):
            print("NETWORK", host, flush=True)
            raise OSError("no network")

def backward(*args, server=os.getpid(), run=torch.autograd._engine_run_backward, **kwargs):
    if os.getpid() == server:
        print("BACKWARD", flush=True)
    return run(*args, **kwargs)

sys.addaudithook(watch)
torch.autograd._engine_run_backward = backward
spaces.zero.torch.init = spaces.zero.torch.move = lambda *args, **kwargs: None
runpy.run_path("app.py", run_name="__main__")
"""


class DeviceAPI(BaseHTTPRequestHandler):
    def do_POST(self):
        platform = self.server
        address = urlsplit(self.path)
        asked = {name: value for name, (value,) in parse_qs(address.query).items()}
        status = 200
        answer = {}
        if address.path == "/allow":
            platform.workers.add(asked["pid"])
        elif address.path == "/schedule" and platform.quota:
            platform.durations.append(int(asked["durationSeconds"]))
            answer = {"idle": True, "nvidiaIndex": 0, "nvidiaUUID": "", "allowToken": "token"}
        elif address.path == "/schedule":
            status = 429
            answer = {"left": 0, "wait": 3600}
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def platform():
    with ThreadingHTTPServer(("127.0.0.1", 0), DeviceAPI) as platform:
        platform.quota = True
        platform.durations = []
        platform.workers = set()
        threading.Thread(target=platform.serve_forever, daemon=True).start()
        yield platform
        platform.shutdown()


def test_the_assembled_space_clones_with_a_gpu_and_without(speech, connect, platform, tmp_path):
    (tmp_path / "words.txt").write_text("Nike = there")
    assert main(["download"]) == main(["space", str(tmp_path / "space"), "--lexicon", str(tmp_path / "words.txt")]) == 0
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    environment |= {"TMPDIR": str(tmp_path), "SPACE_ID": "me/demo", "SPACES_ZERO_GPU": "true"}
    environment["SPACES_ZERO_DEVICE_API_URL"] = f"http://127.0.0.1:{platform.server_port}"
    command = [sys.executable, "-c", WATCHED, "--host", "127.0.0.1", "--port", str(port)]
    url = f"http://127.0.0.1:{port}/"
    health = {"models": "warming"}
    with (
        open(tmp_path / "log", "w") as log,
        subprocess.Popen(command, cwd=tmp_path / "space", env=environment, stdout=log, stderr=log) as server,
        httpx.Client(base_url=url, trust_env=False) as http,
    ):
        try:
            while health["models"] == "warming" and server.poll() is None:
                time.sleep(0.3)
                with suppress(httpx.TransportError):
                    health = http.get("health").json()
            assert health["models"] == "ready"
            client = connect(SimpleNamespace(url=url))
            clip = handle_file(speech.save(tmp_path / "me.wav"))

            def clone(name, steps=2):
                return client.predict([clip], True, name, [speech.text], steps, api_name="/clone")["name"]

            platform.quota = False
            assert clone("Untrained", 0) and clone("On the CPU")
            assert CPU_NOTE in client.predict(clip, True, "mel", api_name="/resynthesize")["notes"]
            spoken = client.predict("Hi Nike.", voice="On the CPU", api_name="/speak")
            assert spoken["spoken"] == "Hi there." and spoken["notes"] == [NOTE]

            platform.quota = True
            assert clone("On the GPU")
            assert client.predict(clip, True, "mel", api_name="/resynthesize")["notes"] == [NOTE]
            with pytest.raises(AppError, match="There is no vocoder"):
                client.predict(clip, True, "colour", api_name="/resynthesize")
            assert len(platform.workers) == 1 and len(platform.durations) == 3 and max(platform.durations) <= 30
        finally:
            server.terminate()
            server.wait()
            said = (tmp_path / "log").read_text()
            print(said)
    assert not any(word in said for word in ("NETWORK", "BACKWARD", "key=", "Nike")) and server.returncode == 0
    assert "adapt done visitor 127.0.0.1" in said
    assert not list(tmp_path.glob("tts-studio-files-*"))


@pytest.mark.parametrize(
    ("weights", "system", "jobs"),
    [(WEIGHTS, "stable-tts", []), ("last year's", "stable-tts", ["refit"]), (WEIGHTS, "retrained", ["speak"])],
)
def test_a_study_fine_tunes_apart_from_the_server_and_speaks_in_it(tmp_path, weights, system, jobs):
    systems = load_registry().extended([{"name": "retrained", "checkpoint": CHECKPOINTS / "stable-tts"}])
    engine = FakeStudio(systems=systems)
    app = AppContext(engine)
    elsewhere = FakeStudio(systems=systems)
    apart = []

    def no_card(*_):
        raise NoGPU

    def run_in_subprocess(job, arguments):
        apart.append(job)
        return getattr(elsewhere, job)(**arguments)

    app.host.gpu = SimpleNamespace(run=no_card, run_in_subprocess=run_in_subprocess)
    app.host.state = "ready"
    released = Voice.load(Path(__file__).parents[1] / "audio/released/zero-shot.safetensors")
    replace(released, steps=5, weights=weights).save(tmp_path / "me.safetensors")
    design = Design(conditions=[{"name": "me", "system": system, "voice": "me.safetensors"}], sentences=["Hi."])
    plan = rehearse(plan_study(design, Sources(tmp_path, tmp_path), app.systems), app.studio)
    app.visits.close()
    assert apart == jobs
    assert not engine.steps("refit")
    assert plan.voices["me"].weights == WEIGHTS
