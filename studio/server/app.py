"""Starts the web server: the pages, the APIs, the listeners' site and the health check."""

import mimetypes
import os
import secrets
import socket
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, urlsplit

import gradio as gr
import psutil
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import BaseRoute, Mount, Route

from studio.core.errors import StudioError
from studio.listening.serve.app import listener_app
from studio.listening.study import studies_home
from studio.server.api.named import add_endpoints
from studio.server.api.openai import OpenAIEndpoints
from studio.server.context import AppContext
from studio.server.gate import Gate
from studio.server.gradio.launch import complete_pages, launch, quieten_gradio
from studio.server.gradio.privacy import PrivateCache
from studio.server.gradio.selfcheck import check_privacy
from studio.server.housekeeping import keep_house
from studio.server.mp3 import mp3_route

LOOPBACK = "127.0.0.1"
_PRIVATE_NETWORKS = "127.0.0.1,10.0.0.0/8,172.16.0.0/12,192.168.0.0/16"
# Windows takes these from its registry, where any program may have changed them. Browsers refuse a wrong one.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html", ".svg": "image/svg+xml"}


@dataclass
class Server:
    app: AppContext
    blocks: gr.Blocks
    url: str
    share_url: str | None
    closed: threading.Event = field(default_factory=threading.Event)

    @property
    def owner_url(self) -> str:
        return f"{self.url}?key={quote(self.app.auth.secret, safe='')}"

    @property
    def port(self) -> int:
        return urlsplit(self.url).port or 80

    def close(self) -> None:
        self.closed.set()
        try:
            self.blocks.close(verbose=False)
            self.app.usage.save()
        finally:
            self.app.visits.close()


def start(
    app: AppContext,
    build: Callable[[AppContext], gr.Blocks],
    appearance: Mapping[str, Any] | None = None,
    host: str = LOOPBACK,
    port: int | None = None,
    share: bool = False,
) -> Server:
    """Returns once the pages that `build` makes are up. `appearance` holds their arguments for `Blocks.launch`."""
    _prepare_process()
    with build(app) as blocks:
        add_endpoints(app, blocks)
        complete_pages(app)
    cache = PrivateCache(app, blocks)
    instance = secrets.token_hex(8)  # a page that is told another than its own knows that the server was restarted
    try:
        url, share_url = launch(
            app,
            blocks,
            cache,
            routes=_routes(app, instance),
            gate=Middleware(Gate, context=app),
            host=host,
            port=port,
            share=share,
            appearance=_naming_instance(appearance or {}, instance),
        )
    except (OSError, OverflowError) as error:
        app.visits.close()
        raise StudioError(
            f"The studio cannot listen on {host}, port {port or 7860}. Try another --port or --host."
        ) from error
    server = Server(app, blocks, url, share_url)
    if share_url:
        app.outside_address = share_url
    elif host == "0.0.0.0":
        app.outside_address = _network_address(server.port)
    try:
        check_privacy(app, blocks, url)
    except StudioError:
        server.close()
        raise
    threading.Thread(target=keep_house, args=(app, cache, server.closed), name="housekeeping", daemon=True).start()
    return server


def _prepare_process() -> None:
    quieten_gradio()
    if "SPACE_ID" in os.environ:  # behind the platform's proxy, which reports each visitor's address
        os.environ.setdefault("FORWARDED_ALLOW_IPS", _PRIVATE_NETWORKS)
    for extension, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, extension)


def _naming_instance(appearance: Mapping[str, Any], instance: str) -> dict[str, Any]:
    script = f'<script>window.studio ??= {{}}; studio.instance = "{instance}";</script>'
    return {**appearance, "head": script + appearance.get("head", "")}


def _routes(app: AppContext, instance: str) -> list[BaseRoute]:
    async def health(_: Request) -> JSONResponse:
        facts = {"models": app.host.state, "jobs": app.host.queued, "temporary_bytes": app.visits.size}
        return JSONResponse({"status": "ok", **facts})

    async def name_instance(request: Request) -> JSONResponse:
        app.auth.identify(request)  # an open page asks every few seconds, which keeps its visit from ending
        return JSONResponse({"instance": instance}, headers={"cache-control": "no-store"})

    return [
        Route("/health", health),
        Route("/instance", name_instance),
        mp3_route(app),
        *OpenAIEndpoints(app).routes(),
        Mount("/listen", listener_app(studies_home())),
    ]


def _network_address(port: int) -> str | None:
    """This machine on its first network, read from the interfaces so that nothing is sent."""
    interfaces = psutil.net_if_stats()
    for name, addresses in psutil.net_if_addrs().items():
        for each in addresses:
            reachable = each.family == socket.AF_INET and not each.address.startswith(("127.", "169.254."))
            if reachable and interfaces[name].isup:
                return f"http://{each.address}:{port}"
    return None
