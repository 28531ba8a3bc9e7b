"""Makes Gradio's shared cache private. Every event and upload passes through here, so no page has to remember to."""

import contextlib
import html
import shutil
import time
from collections.abc import Iterable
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

_caller: ContextVar[Caller] = ContextVar("caller")  # of the event that is running
_STRAY_SECONDS = 30.0  # for which Gradio may still need a copy that it has made


class PrivateCache:
    def __init__(self, app: AppContext, blocks: gr.Blocks) -> None:
        self._app = app
        self._blocks = blocks
        # Files that are part of the layout are everybody's. Only the config says which those are.
        self._page_files = set(app.visits.root.glob("*/*")) | _paths_in(blocks.get_config_file())
        self._event_start_times: list[float] = []

        # Gradio opens an event's files before its function runs, and has no public hook that comes earlier.
        self._process_api = blocks.process_api
        blocks.process_api = self._run_event  # type: ignore[method-assign, assignment]
        # It copies results to the shared cache after the function returns, and has no public hook that comes later.
        self._postprocess_data = blocks.postprocess_data
        blocks.postprocess_data = self._make_outputs_private  # type: ignore[method-assign, assignment]

    def may_read(self, caller: Caller, path: Path) -> bool:
        return path in self._page_files or self._app.visits.may_read(caller.visit, path)

    async def upload(self, request: Request) -> Response:
        """Takes the place of Gradio's route, which would put equal uploads in one file, whoever sent them."""
        app = self._app
        caller = app.auth.identify(request)
        size = int(request.headers.get("content-length", app.limits.upload_bytes))
        upload_id = request.query_params.get("upload_id")
        progress = file_upload_statuses if upload_id else None
        try:
            app.host.count_job(caller)
            with explained(), app.visits.new_folder(caller.visit, size, owner=caller.owner) as folder:
                # Starlette's parser would do, but only Gradio's feeds the page's progress bar.
                paths, _, _ = await upload_fn(request, str(folder), size, upload_id, upload_progress=progress)
        except MultiPartException as error:
            return JSONResponse({"detail": str(error)}, 400)
        except StudioError as error:
            return JSONResponse({"detail": app.explain(caller, error)}, 429 if isinstance(error, Busy) else 400)
        return JSONResponse(paths)

    def forget_sessions(self, sessions: Iterable[str]) -> None:
        """Gradio keeps what a closed page last showed until newer pages push it out, and has no call to delete it."""
        holder = self._blocks.state_holder
        with holder.lock:
            for session in sessions:
                holder.session_data.pop(session, None)
                holder.time_last_used.pop(session, None)

    def delete_strays(self) -> None:
        """Deletes the copies that Gradio made outside anybody's folder. Its `delete_cache` would take theirs too."""
        visits = self._app.visits
        cutoff = min(self._event_start_times, default=time.time()) - _STRAY_SECONDS
        in_use = {visits.folder, *(path.parent for path in self._page_files)}
        for folder in set(visits.root.glob("*/")) - in_use:
            with contextlib.suppress(OSError):  # one that is open is left for the next time
                if all(path.stat().st_mtime < cutoff for path in [folder, *folder.iterdir()]):
                    shutil.rmtree(folder)

    async def _run_event(self, *, inputs: list[Any], request: gr.Request, **options: Any) -> dict[str, Any]:
        caller = self._app.caller(request)
        paths = _paths_in(inputs)
        token = _caller.set(caller)
        started = time.time()
        self._event_start_times.append(started)
        try:
            with self._app.visits.hold(caller.visit, paths), explained():
                if request.session_hash:
                    self._app.visits.join(caller.visit, request.session_hash)
                # This refuses addresses too, which Gradio would download.
                if not all(self.may_read(caller, path) for path in paths):
                    raise StudioError("A file has expired, or was not uploaded by you. Upload it again.")
                return await self._process_api(inputs=inputs, request=request, **options)
        except StudioError as error:
            # The message may quote what the user typed, and Gradio shows it as HTML.
            message = html.escape(self._app.explain(caller, error), quote=False)
            raise gr.Error(message, print_exception=False) from None
        finally:
            self._event_start_times.remove(started)
            _caller.reset(token)

    async def _make_outputs_private(self, *arguments: Any) -> list[Any]:
        caller = _caller.get()

        def callers_copy(file: dict[str, Any]) -> dict[str, Any]:
            path = Path(file["path"])
            in_shared_cache = path.parent.parent == self._app.visits.root
            if self.may_read(caller, path) or not in_shared_cache:
                return file
            copy = self._app.publish(caller, path, path.name)
            return {**file, "path": str(copy), "url": f"/{self._app.url(copy)}"}

        outputs = await self._postprocess_data(*arguments)
        return await run_in_threadpool(traverse, outputs, callers_copy, is_file_obj_with_meta)


def _paths_in(data: Any) -> set[Path]:
    """By Gradio's own test of what a file is, so that it opens none that was not checked."""
    found: set[Path] = set()
    traverse(data, lambda file: found.add(Path(file["path"])), is_file_obj)
    return found
