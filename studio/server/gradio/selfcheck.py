"""Proves at each start, over real HTTP, that the hooks of privacy.py and the gate have taken hold in this Gradio."""

import json
import secrets
import shutil
from pathlib import Path
from typing import Any

import gradio as gr
import httpx
from gradio import FileData

from studio.core.errors import StudioError
from studio.server.context import AppContext
from studio.server.visitors.access import OWNER_COOKIE, VISITOR_COOKIE

_NAME = "self_check"


def add_probe(app: AppContext) -> None:
    """Call inside `with blocks`. The event returns a file as a careless page would: from Gradio's shared cache."""

    def probe(request: gr.Request, file: FileData) -> dict[str, Any]:
        app.require_owner(request)
        (folder := app.visits.root / _NAME).mkdir(exist_ok=True)
        (made := folder / "made.txt").touch()
        return FileData(path=str(made)).model_dump()

    gr.api(probe, api_name=_NAME, api_visibility="private")


def check_privacy(app: AppContext, blocks: gr.Blocks, url: str) -> None:
    cookies = [secrets.token_urlsafe(24) for _ in range(2)]
    try:
        with httpx.Client(base_url=url, timeout=60, trust_env=False) as http:
            fault = _fault(app, blocks, http, *cookies)
    except (httpx.HTTPError, LookupError, ValueError, TypeError, AttributeError) as error:
        fault = f"its check failed with {error!r}"
    finally:
        shutil.rmtree(app.visits.root / _NAME, ignore_errors=True)
        for cookie in cookies:
            app.visits.discard_all(app.visits.get(cookie))
    if fault:
        raise StudioError(
            f"With Gradio {gr.__version__}, visitors' files would not be private: {fault}. So nothing is served. "
            "Install the version that the studio's requirements name."
        )


def _fault(app: AppContext, blocks: gr.Blocks, http: httpx.Client, ann: str, bob: str) -> str | None:
    def by(cookie: str) -> dict[str, str]:
        """As the owner, whom no limit can refuse, in one of two browsers."""
        return {"cookie": f"{VISITOR_COOKIE}={cookie}; {OWNER_COOKIE}={app.auth.owner_cookie}"}

    def outcome(cookie: str, path: str) -> dict[str, Any]:
        index = next(index for index, event in blocks.fns.items() if event.api_name == _NAME)
        event = {"fn_index": index, "data": [FileData(path=path).model_dump()], "session_hash": cookie}
        http.post("gradio_api/queue/join", json=event, headers=by(cookie)).raise_for_status()
        with http.stream("GET", "gradio_api/queue/data", params={"session_hash": cookie}, headers=by(cookie)) as stream:
            messages = (json.loads(line.removeprefix("data:")) for line in stream.iter_lines() if line)
            return [message for message in messages if message["msg"] == "process_completed"][0]  # noqa: RUF015

    folder = app.visits.get(ann).folder
    (upload,) = http.post("gradio_api/upload", files={"files": ("a.txt", b"a")}, headers=by(ann)).json()
    if not Path(upload).is_relative_to(folder):
        return "uploads go to a shared folder"
    if http.get(app.url(Path(upload)), headers=by(bob)).is_success:
        return "one visitor can fetch another's file"
    if outcome(bob, upload)["success"]:
        return "one visitor's event can read another's file"
    if not Path(outcome(ann, upload)["output"]["data"][0]["path"]).is_relative_to(folder):
        return "results stay in a shared folder"
    if ann not in blocks.state_holder.session_data or ann not in blocks.state_holder.time_last_used:
        return "a page's state could not be deleted"
    return None
