"""The middleware in front of Gradio's own routes: which are open, whose files and sessions are whose, and rates.

Gradio's `auth_dependency` admits a caller to all of them or to none, so they are told apart here by their paths.
"""

import json
import re
from collections.abc import Callable
from pathlib import Path

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from studio.core.errors import StudioError
from studio.server.asgi import TooLarge, with_header, with_size_limit
from studio.server.context import AppContext
from studio.server.visitors.access import Caller
from studio.server.visitors.limits import Busy

API_PREFIX = "/gradio_api/"
# Gradio's other routes fetch addresses for the caller, run ffmpeg or hand out a session's contents.
OPEN_ROUTES = re.compile(
    r"(info|openapi\.json|app_id|startup-events|heartbeat|queue|run|api|call|cancel|reset|component_server"
    r"|upload|upload_progress)(/|$)|file="
)
_CONFIG = "/config"


def route_path(scope: Scope) -> str:
    path: str = scope["path"]
    return path.removeprefix(scope.get("root_path", ""))


def is_guarded(path: str) -> bool:
    return path.startswith(API_PREFIX)


def is_first_request(path: str) -> bool:
    """A browser begins with the page, and `gradio_client` with the page's config."""
    return path.rstrip("/") in ("", _CONFIG)


class RouteGuard:
    def __init__(self, app: ASGIApp, context: AppContext, may_read: Callable[[Caller, Path], bool]) -> None:
        self._app = app
        self._context = context
        self._may_read = may_read

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            path = route_path(scope)
            if is_guarded(path):
                return await self._guard(Request(scope), path.removeprefix(API_PREFIX), receive, send)
            if path.rstrip("/") == _CONFIG:
                owner = self._context.auth.is_owner(Request(scope))
                send = _with_upload_limit(send, self._max_bytes(owner=owner, upload=True))
        await self._app(scope, receive, send)

    async def _guard(self, request: Request, route: str, receive: Receive, send: Send) -> None:
        session = _session(request, route)
        caller = self._context.auth.identify(request, session)
        max_bytes = self._max_bytes(owner=caller.owner, upload=route == "upload")
        try:
            self._admit(caller, request.method, route, session)
            if int(request.headers.get("content-length", 0)) > max_bytes:
                raise TooLarge(max_bytes)
        except HTTPException as refusal:
            return await _response(refusal, request, route)(request.scope, receive, send)
        if route.startswith("file="):
            send = with_header(send, "cache-control", "private")
        with self._context.visits.hold(caller.visit):
            await self._app(request.scope, with_size_limit(receive, max_bytes), send)

    def _max_bytes(self, *, owner: bool, upload: bool) -> int:
        limits = self._context.limits
        if owner:
            return limits.owner_upload_bytes
        return limits.upload_bytes if upload else limits.request_bytes

    def _admit(self, caller: Caller, method: str, route: str, session: str | None) -> None:
        if not OPEN_ROUTES.match(route):
            raise HTTPException(404, "Not Found")
        if route.startswith("file=") and not self._may_read(caller, Path(route.removeprefix("file="))):
            raise HTTPException(404, "This file has expired, or is not yours.")
        try:
            if method == "POST" or session:
                self._context.host.count_request(caller)
            if session:
                self._context.visits.join(caller.visit, session)
        except StudioError as error:
            # 503 is the one refusal that Gradio's page and client both show as "busy".
            raise HTTPException(503 if isinstance(error, Busy) else 403, str(error)) from error


def _session(request: Request, route: str) -> str | None:
    """The load of the page that a request names in its address. An event names its own in its body."""
    in_path = route.removeprefix("heartbeat/") if route.startswith("heartbeat/") else None
    return in_path or request.query_params.get("session_hash")


def _response(refusal: HTTPException, request: Request, route: str) -> Response:
    from_gradio_client = route == "queue/join" and request.headers.get("x-gradio-user") != "app"
    if from_gradio_client and isinstance(refusal, TooLarge):
        # `gradio_client` shows the reason for a refusal only if it has the form of a validator's.
        fault = {"__type__": "validate", "is_valid": False, "parameter_name": "request", "message": refusal.detail}
        return JSONResponse({"detail": [fault]}, 422)
    return JSONResponse({"detail": refusal.detail}, refusal.status_code)


def _with_upload_limit(send: Send, max_bytes: int) -> Send:
    """Puts this caller's limit in the page's config, since `launch` takes one limit for everybody.

    `gradio_client` names the limit that it finds there, and otherwise hides why an upload was refused.
    """
    response_start: Message = {}

    async def send_with_limit(message: Message) -> None:
        if message["type"] == "http.response.start" and message["status"] == 200:
            response_start.update(message)  # held back until the new length is known
            return
        if response_start:
            config = json.loads(message["body"]) | {"max_file_size": max_bytes}
            message["body"] = json.dumps(config).encode()
            MutableHeaders(scope=response_start)["content-length"] = str(len(message["body"]))
            await send(response_start)
        await send(message)

    return send_with_limit
