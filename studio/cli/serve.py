"""`tts-studio serve`: the studio in a browser."""

import argparse
import logging
import os
import signal
import threading
import webbrowser

from studio.cli.options import add_device, add_lexicon, add_systems
from studio.core.errors import StudioError


def configure(parser: argparse.ArgumentParser) -> None:
    on_space = "SPACE_ID" in os.environ
    parser.add_argument(
        "--host",
        default="0.0.0.0" if on_space else "127.0.0.1",
        help="address to listen on; 0.0.0.0 lets other machines in (default: %(default)s)",
    )
    parser.add_argument("--port", type=int, help="default: the first free one from 7860")
    parser.add_argument("--share", action="store_true", help="also open a public gradio.live link")
    add_device(parser)
    add_systems(parser)
    add_lexicon(parser)
    parser.add_argument("--no-browser", action="store_true", default=on_space, help="do not open the page")


def run(args: argparse.Namespace) -> None:
    from studio.server.app import start
    from studio.server.context import AppContext
    from studio.server.memory import cap_kernel_caches
    from studio.ui.layout import appearance, build_blocks

    _log_to_stderr()
    cap_kernel_caches()
    _check_device(args.device)
    public = args.share or args.host not in ("127.0.0.1", "localhost", "[::1]")
    app = AppContext(device=args.device, systems=args.systems, lexicon=args.lexicon, public=public)
    server = start(app, build_blocks, appearance(), args.host, args.port, args.share)
    try:
        if args.share and not server.share_url:
            raise StudioError("The share link could not be opened. Check the connection, or use --host 0.0.0.0.")
        signal.signal(signal.SIGTERM, lambda *_: server.closed.set())
        threading.Thread(target=app.host.warm, name="warm", daemon=True).start()
        if "SPACE_ID" not in os.environ:  # a Space's log is no place for its secret
            print(f"Your studio (keep this link to yourself): {server.owner_url}")
        print(f"For visitors: {app.outside_address or server.url}", flush=True)
        if not args.no_browser:
            threading.Thread(target=webbrowser.open, args=(server.owner_url,), daemon=True).start()
        while not server.closed.wait(1):  # a wait without a timeout would not hear Ctrl+C on Windows
            pass
    finally:
        server.close()


def _check_device(name: str) -> None:
    """The models load once the pages are up, which is too late to refuse a GPU that does not work."""
    from studio.server.jobs.zerogpu import on_zero_gpu

    if name not in ("auto", "cpu") and not on_zero_gpu():
        from studio.runtime.device import choose_device

        choose_device(name)


def _log_to_stderr() -> None:
    """The libraries' warnings, and the studio's line for each job."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("studio").setLevel(logging.INFO)
