"""The middleware that every request passes first: the owner's link, the blocklist, the visitor's cookie and sizes."""

import secrets
from contextlib import suppress

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from studio.core.errors import StudioError
from studio.server.asgi import with_header, with_size_limit
from studio.server.context import AppContext
from studio.server.gradio.routes import is_first_request, is_guarded, route_path
from studio.server.visitors.access import OWNER_COOKIE, VISITOR_COOKIE

_COOKIE_SECONDS = 365 * 24 * 3600


class Gate:
    def __init__(self, app: ASGIApp, context: AppContext) -> None:
        self._app = app
        self._context = context

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope)
        path = route_path(scope)
        if path == "/" and "key" in request.query_params:
            response = await self._open_owner_link(request)
            return await response(scope, receive, send)
        if self._is_blocked(request):
            message = f"The owner of this studio has blocked your address. {self._context.settings.contact}"
            return await JSONResponse({"detail": message.strip()}, 403)(scope, receive, send)
        if is_first_request(path) and VISITOR_COOKIE not in request.cookies:
            send = with_header(send, "set-cookie", _cookie(request, VISITOR_COOKIE, secrets.token_urlsafe(24)))
        if not is_guarded(path):  # the guard has limits of its own, since uploads are among its routes
            receive = with_size_limit(receive, self._context.limits.request_bytes)
        await self._app(scope, receive, send)

    def _is_blocked(self, request: Request) -> bool:
        if request.client is None or request.client.host not in self._context.blocklist:
            return False
        return not self._context.auth.is_owner(request)

    async def _open_owner_link(self, request: Request) -> Response:
        auth = self._context.auth
        if not auth.is_secret(request.query_params["key"]):
            return JSONResponse({"detail": "That is not the owner's secret. Use the link that `serve` printed."}, 403)
        # If this fails, as on a full disk, it is tried again and reported when the owner's voices are listed.
        with suppress(StudioError):
            await run_in_threadpool(self._context.promote, auth.identify(request))
        # The redirect takes the secret out of the address bar, where an audience could read it.
        query = request.url.remove_query_params("key").query
        response = RedirectResponse(f"./?{query}" if query else "./", 303)
        response.headers.append("set-cookie", _cookie(request, OWNER_COOKIE, auth.owner_cookie))
        return response


def _cookie(request: Request, name: str, value: str) -> str:
    """A Space runs in a cross-site frame, where only a partitioned cookie is kept, and that needs HTTPS."""
    secure = request.headers.get("x-forwarded-proto", request.url.scheme).startswith("https")
    site_policy = "SameSite=None; Secure; Partitioned" if secure else "SameSite=Lax"
    return f"{name}={value}; Path=/; Max-Age={_COOKIE_SECONDS}; HttpOnly; {site_policy}"
