"""Starts the web server: the pages, the API, the listeners' site and the health check."""

import mimetypes
import os
import socket
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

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
from studio.server.gradio.gate import Gate
from studio.server.gradio.privacy import Privacy
from studio.server.gradio.selfcheck import add_probe, check_privacy
from studio.server.housekeeping import keep_house

LOOPBACK = "127.0.0.1"
_THREADS = 160  # a waiting job holds one, so there must be more than the queues admit
_SESSIONS = 1000  # open pages whose state is kept; each holds a copy of the layout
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
    # Even with analytics off, Gradio tabulates its last 10,000 events with pandas after each one.
    os.environ.update(
        GRADIO_ANALYTICS_ENABLED="False", GRADIO_ANALYTICS_MAX_EVENTS="1", GRADIO_ANALYTICS_CACHE_FREQUENCY=str(2**62)
    )
    if "SPACE_ID" in os.environ:  # behind the platform's proxy, which reports each visitor's address
        os.environ.setdefault("FORWARDED_ALLOW_IPS", "127.0.0.1,10.0.0.0/8,172.16.0.0/12,192.168.0.0/16")
    for extension, kind in _MEDIA_TYPES.items():
        mimetypes.add_type(kind, extension)
    with build(app) as blocks:
        gr.State()  # with any state, an open page holds a connection, by which the server knows it has not left
        add_endpoints(app, blocks)
        add_probe(app)
    # Gradio's queue is first come, first served. It lets everything through to the fair one behind it.
    blocks.queue(default_concurrency_limit=None, max_size=_THREADS, api_open=False)
    blocks.space_id = None  # with it, the page fetches a banner and its fonts from other hosts
    privacy = Privacy(app, blocks)
    gate = Middleware(Gate, context=app, may_read=privacy.may_read)
    routes = _routes(app, privacy)
    try:
        _, url, share_url = blocks.launch(
            server_name=host,
            server_port=port,
            share=share,
            app_kwargs={"routes": routes, "middleware": [gate]},
            max_threads=_THREADS,
            state_session_capacity=_SESSIONS,
            prevent_thread_lock=True,
            quiet=True,
            enable_monitoring=False,
            run_history=False,
            mcp_server=False,
            pwa=False,
            # Both would put a server in front that hands out files without asking the gate.
            ssr_mode=False,
            num_workers=0,
            **appearance or {},
        )
    except (OSError, OverflowError) as error:
        app.visits.close()
        raise StudioError(
            f"The studio cannot listen on {host}, port {port or 7860}. Try another --port or --host."
        ) from error
    app.outside_address = share_url or (_network_address(blocks.server_port) if host == "0.0.0.0" else None)
    server = Server(app, blocks, url, share_url)
    try:
        check_privacy(app, blocks, blocks.local_url or url)
    except StudioError:
        server.close()
        raise
    threading.Thread(target=keep_house, args=(app, privacy, server.closed), name="tidy", daemon=True).start()
    return server


def _network_address(port: int) -> str | None:
    """This machine on its first network, read from the interfaces so that nothing is sent."""
    links = psutil.net_if_stats()
    for name, addresses in psutil.net_if_addrs().items():
        for each in addresses:
            if each.family == socket.AF_INET and links[name].isup and not each.address.startswith(("127.", "169.254.")):
                return f"http://{each.address}:{port}"
    return None


def _routes(app: AppContext, privacy: Privacy) -> list[BaseRoute]:
    async def health(_: Request) -> JSONResponse:
        facts = {"models": app.host.state, "jobs": app.host.queued, "temporary_bytes": app.visits.size}
        return JSONResponse({"status": "ok", **facts})

    routes: list[BaseRoute] = [Route("/health", health), Route("/gradio_api/upload", privacy.upload, methods=["POST"])]
    return [*routes, *OpenAIEndpoints(app).routes(), Mount("/listen", listener_app(studies_home()))]
