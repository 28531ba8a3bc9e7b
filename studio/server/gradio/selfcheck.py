"""Proves at each start, over real HTTP, that the hooks of privacy.py and routes.py have taken hold in this Gradio.

It sends what a page sends, since `gradio_client` takes seconds to start and refuses a private event.
"""

import json
import secrets
import shutil
from pathlib import Path
from typing import Any

import gradio as gr
import httpx

from studio.core.errors import StudioError
from studio.server.context import AppContext
from studio.server.visitors.access import OWNER_COOKIE, VISITOR_COOKIE

_PROBE = "self_check"


def add_probe(app: AppContext) -> None:
    """Call inside `with blocks`. The event returns a file as a careless page would: from Gradio's shared cache."""

    def probe(request: gr.Request, file: gr.FileData) -> dict[str, Any]:
        app.require_owner(request)
        path = app.visits.root / _PROBE / "made.txt"
        path.parent.mkdir(exist_ok=True)
        path.touch()
        return gr.FileData(path=str(path)).model_dump()

    gr.api(probe, api_name=_PROBE, api_visibility="private")


def check_privacy(app: AppContext, blocks: gr.Blocks, url: str) -> None:
    with httpx.Client(base_url=url, timeout=60, trust_env=False) as http:
        ann = _Browser(app, blocks, http)
        bob = _Browser(app, blocks, http)
        try:
            fault = _first_fault(app, blocks, ann, bob)
        except (httpx.HTTPError, LookupError, ValueError, TypeError, AttributeError) as error:
            fault = f"its check failed with {error!r}"
        finally:
            shutil.rmtree(app.visits.root / _PROBE, ignore_errors=True)
            app.visits.discard_all(ann.visit)
            app.visits.discard_all(bob.visit)
    if fault:
        raise StudioError(
            f"With Gradio {gr.__version__}, visitors' files would not be private: {fault}. So nothing is served. "
            "Install the version that the studio's requirements name."
        )


class _Browser:
    """A simulated browser. It is the owner's, so that no limit can refuse it."""

    def __init__(self, app: AppContext, blocks: gr.Blocks, http: httpx.Client) -> None:
        self.session = secrets.token_urlsafe(24)
        self.visit = app.visits.get(cookie=self.session)
        self._headers = {"cookie": f"{VISITOR_COOKIE}={self.session}; {OWNER_COOKIE}={app.auth.owner_cookie}"}
        self._blocks = blocks
        self._http = http

    def upload(self) -> Path:
        (path,) = self._http.post("gradio_api/upload", files={"files": ("a.txt", b"a")}, headers=self._headers).json()
        return Path(path)

    def can_fetch(self, url: str) -> bool:
        return self._http.get(url, headers=self._headers).is_success

    def probe(self, path: Path) -> dict[str, Any]:
        """Runs the probe on a file, and returns the message that ends the event."""
        indices = {event.api_name: index for index, event in self._blocks.fns.items()}
        session = {"session_hash": self.session}
        event = {"fn_index": indices[_PROBE], "data": [gr.FileData(path=str(path)).model_dump()], **session}
        self._http.post("gradio_api/queue/join", json=event, headers=self._headers).raise_for_status()
        stream = self._http.get("gradio_api/queue/data", params=session, headers=self._headers)
        messages = [json.loads(line.removeprefix("data:")) for line in stream.iter_lines() if line]
        (completed,) = [message for message in messages if message["msg"] == "process_completed"]
        return completed


def _first_fault(app: AppContext, blocks: gr.Blocks, ann: _Browser, bob: _Browser) -> str | None:
    upload = ann.upload()
    if not upload.is_relative_to(ann.visit.folder):
        return "uploads go to a shared folder"
    if bob.can_fetch(app.url(upload)):
        return "one visitor can fetch another's file"
    if bob.probe(upload)["success"]:
        return "one visitor's event can read another's file"
    (result,) = ann.probe(upload)["output"]["data"]
    if not Path(result["path"]).is_relative_to(ann.visit.folder):
        return "results stay in a shared folder"
    holder = blocks.state_holder
    if ann.session not in holder.session_data or ann.session not in holder.time_last_used:
        return "a page's state could not be deleted"
    return None
