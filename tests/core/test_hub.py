"""Downloads, against a stand-in for the hub."""

import hashlib
import json
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub
import pytest
from huggingface_hub import constants

from studio.core.errors import StudioError
from studio.core.hub import locate

COMMIT = "a" * 40
REPOSITORIES = {
    "old/wavlm": {"config.json": b"{}", "pytorch_model.bin": b"pickled"},
    "new/bert": {"config.json": b"{}", "pytorch_model.bin": b"pickled", "model.safetensors": b"safe"},
    "gated/llama": {"config.json": b"{}", "model.safetensors": b"safe"},
}


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        name = next(name for name in REPOSITORIES if f"/{name}" in self.path)
        files = REPOSITORIES[name]
        status = 200
        headers = {"X-Repo-Commit": COMMIT}
        if "/tree/" in self.path:
            listed = [
                {"type": "file", "path": f, "size": len(data), "oid": hashlib.sha1(data).hexdigest()}
                for f, data in files.items()
            ]
            body = json.dumps(listed).encode()
        elif self.path.startswith("/api/"):
            body = json.dumps({"id": name, "sha": COMMIT, "siblings": [{"rfilename": f} for f in files]}).encode()
        elif name.startswith("gated"):
            body = b""
            status = 401
            headers = {"X-Error-Code": "GatedRepo"}
        else:
            body = files[self.path.rpartition("/")[2]]
            headers["ETag"] = hashlib.sha1(body).hexdigest()
        self.send_response(status)
        for header in (headers | {"Content-Length": len(body)}).items():
            self.send_header(*header)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path):
    # The stand-in is asked with the client's default timeout, whatever the environment sets for the real hub.
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", constants.DEFAULT_ETAG_TIMEOUT)
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        local = {"endpoint": f"http://127.0.0.1:{server.server_port}", "cache_dir": tmp_path, "token": False}
        monkeypatch.setattr(huggingface_hub, "snapshot_download", partial(huggingface_hub.snapshot_download, **local))
        yield server
        server.shutdown()


@pytest.mark.parametrize(("name", "weights"), [("old/wavlm", "pytorch_model.bin"), ("new/bert", "model.safetensors")])
def test_one_copy_of_the_weights_is_fetched_and_then_found_offline(name, weights, hub):
    folder = locate(name)
    assert {path.name for path in folder.iterdir()} == {"config.json", weights}
    hub.shutdown()
    hub.server_close()
    assert locate(name) == folder


def test_a_gated_model_says_to_accept_its_licence():
    with pytest.raises(StudioError, match=r"Accept its licence.*log in"):
        locate("gated/llama")
