"""Makes Gradio's shared cache private. Every event and upload passes through here, so no page has to remember to."""

import contextlib
import html
import shutil
import time
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import gradio as gr
from gradio.route_utils import upload_fn
from gradio.routes import file_upload_statuses
from gradio_client.utils import is_file_obj, is_file_obj_with_meta, traverse
from starlette.concurrency import run_in_threadpool
from starlette.formparsers import MultiPartException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from studio.core.errors import StudioError
from studio.server.context import AppContext
from studio.server.failures import explained
from studio.server.visitors.access import Caller
from studio.server.visitors.limits import Busy

_caller: ContextVar[Caller] = ContextVar("caller")
_STRAY_SECONDS = 30.0


class Privacy:
    def __init__(self, app: AppContext, blocks: gr.Blocks) -> None:
        self._app = app
        self._blocks = blocks
        self._common = set(app.visits.root.glob("*/*")) | _paths(blocks.get_config_file())  # the page's own files
        self._started: list[float] = []  # of the events that are running
        self._process = blocks.process_api
        self._postprocess = blocks.postprocess_data
        blocks.process_api, blocks.postprocess_data = self._run_event, self._adopt_outputs  # type: ignore

    def may_read(self, caller: Caller, path: Path) -> bool:
        return path in self._common or self._app.visits.may_read(caller.visit, path)

    async def upload(self, request: Request) -> Response:
        """Gradio's own route would put equal uploads in one file, whoever sent them."""
        app = self._app
        caller = self._app.auth.identify(request)
        size = int(request.headers.get("content-length", app.limits.upload_bytes))
        upload_id = request.query_params.get("upload_id")
        try:
            app.host.spend(caller)
            with explained(), app.visits.new_folder(caller.visit, size, caller.owner) as folder:
                progress = file_upload_statuses if upload_id else None
                paths, _, _ = await upload_fn(request, str(folder), size, upload_id, upload_progress=progress)
        except MultiPartException as error:
            return JSONResponse({"detail": str(error)}, 400)
        except StudioError as error:
            return JSONResponse({"detail": app.explain(caller, error)}, 429 if isinstance(error, Busy) else 400)
        return JSONResponse(paths)

    def sweep(self) -> None:
        """Forgets whoever has left."""
        gone = self._app.visits.sweep()
        with self._blocks.state_holder.lock:
            for session in (session for visit in gone for session in visit.sessions):
                self._blocks.state_holder.session_data.pop(session, None)
                self._blocks.state_holder.time_last_used.pop(session, None)
        self._app.host.jobs.forget_idle()
        self._app.host.events.forget_idle()
        if any(visit.voices for visit in gone):
            self._app.voice_store.clear_memory()
            self._app.host.forget_voices()

    def sweep_strays(self) -> None:
        """Deletes the copies that Gradio made outside anybody's folder."""
        cutoff = min(self._started, default=time.time()) - _STRAY_SECONDS
        kept = {self._app.visits.root / "visits", *(path.parent for path in self._common)}
        for folder in set(self._app.visits.root.glob("*/")) - kept:
            with contextlib.suppress(OSError):  # one that is in use is left for the next time
                if all(path.stat().st_mtime < cutoff for path in [folder, *folder.iterdir()]):
                    shutil.rmtree(folder)

    async def _run_event(self, *, inputs: list[Any], request: gr.Request, **rest: Any) -> dict[str, Any]:
        caller = self._app.caller(request)
        paths = _paths(inputs)
        token = _caller.set(caller)
        self._started.append(started := time.time())
        try:
            with self._app.visits.hold(caller.visit, paths), explained():
                if request.session_hash:
                    self._app.visits.join(caller.visit, request.session_hash)
                # This refuses addresses too, which Gradio would download.
                if not all(self.may_read(caller, path) for path in paths):
                    raise StudioError("A file has expired, or was not uploaded by you. Upload it again.")
                return await self._process(inputs=inputs, request=request, **rest)
        except StudioError as error:
            # The message may quote what the user typed, and Gradio shows it as HTML.
            raise gr.Error(html.escape(self._app.explain(caller, error), quote=False), print_exception=False) from None
        finally:
            self._started.remove(started)
            _caller.reset(token)

    async def _adopt_outputs(self, *args: Any) -> list[Any]:
        caller = _caller.get()

        def adopt(file: dict[str, Any]) -> dict[str, Any]:
            path = Path(file["path"])
            if self.may_read(caller, path) or path.parent.parent != self._app.visits.root:
                return file
            path = self._app.publish(caller, path, path.name)
            return {**file, "path": str(path), "url": f"/{self._app.url(path)}"}

        outputs = await self._postprocess(*args)
        return await run_in_threadpool(traverse, outputs, adopt, is_file_obj_with_meta)


def _paths(data: Any) -> set[Path]:
    found: set[Path] = set()
    traverse(data, lambda file: found.add(Path(file["path"])), is_file_obj)
    return found
