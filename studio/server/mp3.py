"""A published WAV file as an MP3. It is encoded only when it is asked for, since most takes never are."""

from pathlib import Path
from urllib.parse import quote

import anyio
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from studio.audio.files import mp3_of, read_audio
from studio.core.errors import StudioError
from studio.server.context import AppContext
from studio.server.visitors.access import Caller
from studio.server.visitors.limits import Busy

_THREADS = 2
_LONGEST = 12 * 3600.0  # seconds, which the longest text at the slowest speed stays under


def mp3_url(path: Path) -> str:
    """Relative to the page, as the file's own address is."""
    return f"mp3?file={quote(path.as_posix())}"


def mp3_route(app: AppContext) -> Route:
    threads = anyio.CapacityLimiter(_THREADS)

    def encode(caller: Caller, path: Path) -> memoryview:
        app.host.count_job(caller)
        longest = _LONGEST if caller.owner else app.limits.speech_seconds + app.limits.audio_seconds
        return mp3_of(read_audio(path, longest))

    async def download(request: Request) -> Response:
        caller = app.auth.identify(request)
        path = Path(request.query_params.get("file", ""))
        if path.suffix != ".wav" or not app.visits.may_read(caller.visit, path):
            return JSONResponse({"detail": "This file has expired, or is not yours."}, 404)
        try:
            with app.visits.hold(caller.visit, [path]):
                content = await anyio.to_thread.run_sync(encode, caller, path, limiter=threads)
        except StudioError as error:
            return JSONResponse({"detail": app.explain(caller, error)}, 429 if isinstance(error, Busy) else 400)
        headers = {
            "content-disposition": f"attachment; filename*=utf-8''{quote(path.stem)}.mp3",
            "cache-control": "private",
        }
        return Response(content, media_type="audio/mpeg", headers=headers)

    return Route("/mp3", download)
