"""Starts Gradio's web server with the studio's hooks in place, and without the features that would get round them."""

import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import gradio as gr
from starlette.middleware import Middleware
from starlette.routing import BaseRoute, Route

from studio.server.context import AppContext
from studio.server.gradio.privacy import PrivateCache
from studio.server.gradio.routes import API_PREFIX, RouteGuard
from studio.server.gradio.selfcheck import add_probe

BROWSER_SCRIPT = Path(__file__).with_name("browser.js")
_THREADS = 160  # a waiting job holds one, so there must be more than the queues admit
_SESSIONS = 1000  # open pages whose state is kept; each holds a copy of the layout


def quieten_gradio() -> None:
    """No analytics, and no warning that an owner cannot act on. Call before the pages are built."""
    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
    # Even then Gradio tabulates its last 10,000 events with pandas after each one, and only these two stop it.
    os.environ["GRADIO_ANALYTICS_MAX_EVENTS"] = "1"
    os.environ["GRADIO_ANALYTICS_CACHE_FREQUENCY"] = str(2**62)
    # FastAPI warns of how Gradio turns its pages of docs off, which would be the first thing that an owner reads.
    warnings.filterwarnings("ignore", "The `(docs|redoc)_url` parameter is deprecated")


def complete_pages(app: AppContext) -> None:
    """Call last inside `with blocks`."""
    gr.State()  # only a page with some state holds a connection open, by which the server knows that it has not left
    add_probe(app)


def launch(
    app: AppContext,
    blocks: gr.Blocks,
    cache: PrivateCache,
    *,
    routes: Sequence[BaseRoute],
    gate: Middleware,
    host: str,
    port: int | None,
    share: bool,
    appearance: Mapping[str, Any],
) -> tuple[str, str | None]:
    """Returns the local address, and the share link if there is one."""
    # Gradio's queue is first come, first served. It lets everything through to the fair one behind it.
    blocks.queue(default_concurrency_limit=None, max_size=_THREADS, api_open=False)
    # On a Space the page would fetch a banner and its fonts from other hosts, and no option turns that off.
    blocks.space_id = None
    # A route that is given to `launch` comes before Gradio's own, which has no option for where an upload goes.
    upload = Route(f"{API_PREFIX}upload", cache.upload, methods=["POST"])
    guard = Middleware(RouteGuard, context=app, may_read=cache.may_read)
    head = f"<script>{BROWSER_SCRIPT.read_text(encoding='utf-8')}</script>{appearance.get('head', '')}"
    _, url, share_url = blocks.launch(
        server_name=host,
        server_port=port,
        share=share,
        app_kwargs={"routes": [upload, *routes], "middleware": [gate, guard]},
        max_threads=_THREADS,
        state_session_capacity=_SESSIONS,
        prevent_thread_lock=True,
        quiet=True,
        enable_monitoring=False,
        run_history=False,
        mcp_server=False,
        pwa=False,
        # Either would put a server in front that hands out files without asking the guard.
        ssr_mode=False,
        num_workers=0,
        **{**appearance, "head": head},
    )
    return url, share_url
