"""The middleware that every request passes: cookies, the owner's link, sizes, and whose files are whose."""

import json
import re
import secrets
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from studio.core.errors import StudioError
from studio.server.context import AppContext
from studio.server.visitors.access import OWNER_COOKIE, VISITOR_COOKIE, Caller
from studio.server.visitors.limits import MB, Busy

_API = "/gradio_api/"
# Gradio's other routes fetch addresses for the caller, run ffmpeg or hand out a session's contents.
_OPEN_ROUTES = re.compile(
    r"(info|openapi\.json|app_id|startup-events|heartbeat|queue|run|api|call|cancel|reset|component_server"
    r"|upload|upload_progress)(/|$)|file="
)
_YEAR = 365 * 24 * 3600


class Gate:
    def __init__(self, app: ASGIApp, context: AppContext, may_read: Callable[[Caller, Path], bool]) -> None:
        self._app = app
        self._context = context
        self._may_read = may_read
        self._auth = context.auth
        self._limits = context.limits

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope)
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        if path == "/" and "key" in request.query_params:
            return await (await self._open_owner_link(request))(scope, receive, send)
        if request.client and request.client.host in self._context.blocklist and not self._auth.is_owner(request):
            refusal = f"The owner of this studio has blocked your address. {self._context.settings.contact}"
            return await JSONResponse({"detail": refusal.strip()}, 403)(scope, receive, send)
        if path.startswith(_API):
            return await self._gradio_api(request, path.removeprefix(_API), receive, send)
        if VISITOR_COOKIE not in request.cookies and path.rstrip("/") in ("", "/config"):
            send = _with_header(send, "set-cookie", _cookie(request, VISITOR_COOKIE, secrets.token_urlsafe(24)))
        if path.rstrip("/") == "/config":
            send = _with_upload_limit(send, self._most_bytes(self._auth.is_owner(request), upload=True))
        await self._app(scope, _capped(receive, self._limits.request_bytes), send)

    async def _gradio_api(self, request: Request, route: str, receive: Receive, send: Send) -> None:
        session = route.removeprefix("heartbeat/") if route.startswith("heartbeat/") else None
        session = session or request.query_params.get("session_hash")
        caller = self._auth.identify(request, session)
        most = self._most_bytes(caller.owner, route == "upload")
        try:
            self._check(caller, request.method, route, session)
            if int(request.headers.get("content-length", 0)) > most:
                raise _too_large(most, route == "queue/join" and request.headers.get("x-gradio-user") != "app")
        except HTTPException as refusal:
            return await JSONResponse({"detail": refusal.detail}, refusal.status_code)(request.scope, receive, send)
        if route.startswith("file="):
            send = _with_header(send, "cache-control", "private")
        with self._context.visits.hold(caller.visit):
            await self._app(request.scope, _capped(receive, most), send)

    def _most_bytes(self, owner: bool, upload: bool) -> int:
        limits = self._limits
        return limits.owner_upload_bytes if owner else limits.upload_bytes if upload else limits.request_bytes

    def _check(self, caller: Caller, method: str, route: str, session: str | None) -> None:
        if not _OPEN_ROUTES.match(route):
            raise HTTPException(404, "Not Found")
        if route.startswith("file=") and not self._may_read(caller, Path(route.removeprefix("file="))):
            raise HTTPException(404, "This file has expired, or is not yours.")
        try:
            if method == "POST" or session:
                self._context.host.spend_request(caller)
            if session:
                self._context.visits.join(caller.visit, session)
        except StudioError as error:
            # 503 is the one refusal that Gradio's page and client both show as "busy".
            raise HTTPException(503 if isinstance(error, Busy) else 403, str(error)) from error

    async def _open_owner_link(self, request: Request) -> ASGIApp:
        if not self._auth.is_secret(request.query_params["key"]):
            return JSONResponse({"detail": "That is not the owner's secret. Use the link that `serve` printed."}, 403)
        with suppress(StudioError):  # with a full disk, say. It is tried again, and told, when the voices are listed.
            await run_in_threadpool(self._context.promote, self._auth.identify(request))
        # The redirect takes the secret out of the address bar, where an audience could read it.
        response = RedirectResponse(f"./?{request.url.remove_query_params('key').query}".rstrip("?"), 303)
        response.headers.append("set-cookie", _cookie(request, OWNER_COOKIE, self._auth.owner_cookie))
        return response


def _cookie(request: Request, name: str, value: str) -> str:
    """A Space runs in a cross-site frame, where only a partitioned cookie is kept, and that needs HTTPS."""
    secure = request.headers.get("x-forwarded-proto", request.url.scheme).startswith("https")
    reach = "SameSite=None; Secure; Partitioned" if secure else "SameSite=Lax"
    return f"{name}={value}; Path=/; Max-Age={_YEAR}; HttpOnly; {reach}"


def _with_header(send: Send, name: str, value: str) -> Send:
    async def sending(message: Message) -> None:
        if message["type"] == "http.response.start":
            MutableHeaders(scope=message).append(name, value)
        await send(message)

    return sending


def _with_upload_limit(send: Send, most: int) -> Send:
    """Puts this caller's limit in the page's config. `gradio_client` names that, and hides why an upload is refused."""
    start: Message = {}

    async def sending(message: Message) -> None:
        if message["type"] == "http.response.start" and message["status"] == 200:
            return start.update(message)
        if start:
            message["body"] = json.dumps(json.loads(message["body"]) | {"max_file_size": most}).encode()
            MutableHeaders(scope=start)["content-length"] = str(len(message["body"]))
            await send(start)
        await send(message)

    return sending


def _too_large(most: int, for_gradio_client: bool = False) -> HTTPException:
    message = f"At most {most / MB:g} MB can be sent at once. Send a smaller file or a shorter text."
    if for_gradio_client:  # which shows the reason for no refusal but one of this form
        fault = {"__type__": "validate", "is_valid": False, "parameter_name": "request", "message": message}
        return HTTPException(422, [fault])  # type: ignore[arg-type]
    return HTTPException(413, message)


def _capped(receive: Receive, most: int) -> Receive:
    """Counts what arrives, since a chunked request declares no length."""
    received = 0

    async def receiving() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > most:
            raise _too_large(most)
        return message

    return receiving
