"""The listeners' server: one page, and the routes behind it. It has no route to results, keys or conditions."""

import json
import logging
import threading
from contextlib import suppress
from html import escape
from pathlib import Path
from string import Template
from urllib.parse import unquote

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, PlainTextResponse, RedirectResponse
from pydantic import ValidationError
from soundfile import LibsndfileError
from starlette.requests import ClientDisconnect

from studio.core.errors import StudioError
from studio.listening.design.translations import ENGLISH, translation
from studio.listening.serve.answers import Answer, Refusal
from studio.listening.serve.proctor import Listener, Proctor
from studio.listening.sitting import Erased
from studio.listening.study import MANIFEST, STIMULI, Study, study_folders

MAX_BODY_BYTES = 65_536
_MAX_KEY = 200
_STATIC = Path(__file__).parent / "static"
# `mimetypes` reads Windows's registry, which may call a script text/plain, and a browser refuses to run that.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css"}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_log = logging.getLogger(__name__)


class _Proctors:
    """The studies under a folder, found as they appear."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._found: dict[str, Proctor] = {}
        self._seen: set[Path] = set()
        self._lock = threading.Lock()

    def get(self, identity: str) -> Proctor | None:
        if identity not in self._found:
            self._look_for_studies()
        proctor = self._found.get(identity)
        if proctor and (proctor.study.folder / MANIFEST).exists():  # it may have been deleted since
            return proctor
        return None

    def _look_for_studies(self) -> None:
        with self._lock:
            for folder in study_folders(self._root):
                if folder in self._seen:
                    continue
                with suppress(StudioError):  # still being copied, or damaged, which the owner's page says
                    study = Study(folder)
                    self._found.setdefault(study.id, Proctor(study))
                    self._seen.add(folder)

    def texts(self, identity: str) -> dict[str, str]:
        return self._found[identity].study.texts if identity in self._found else translation().texts

    def identify(self, identity: str, request: Request) -> tuple[Proctor, Listener]:
        """The study and the listener that a request is about."""
        proctor = self.get(identity)
        if not proctor:
            raise Refusal(404, "bad_link", view={})
        preview = request.headers.get("x-preview", "")
        if preview and not proctor.study.signed(preview, "preview"):
            raise Refusal(403, "bad_link", view={})
        key = unquote(request.headers.get("x-listener", ""))
        if not 0 < len(key) <= _MAX_KEY:
            raise Refusal(400, "id_too_long", view={})
        return proctor, Listener(key, preview=bool(preview))


async def _read_answer(request: Request) -> Answer:
    body = b""
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                raise Refusal(413, "too_long")
        return Answer.model_validate_json(body)
    except (ValidationError, ClientDisconnect) as error:
        raise Refusal(422, "not_an_answer") from error


def _as_refusal(error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, RequestValidationError):
        return Refusal(404, "bad_link")
    if isinstance(error, Erased):
        return Refusal(410, "erased", view={})
    _log.error("A listener could not be served: %s", error)  # it may name files, so it stays on the server
    return Refusal(503, "storage_failed")


def listener_app(root: Path) -> FastAPI:
    """Serves the studies under `root`, or `root` itself if it is one. Mount it at /listen."""
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    proctors = _Proctors(root)
    page = Template((_STATIC / "index.html").read_text(encoding="utf-8"))
    assets = {path.name: path.read_bytes() for path in _STATIC.iterdir() if path.suffix in _MEDIA_TYPES}

    async def explain(request: Request, error: Exception) -> Response:
        refusal = _as_refusal(error)
        texts = proctors.texts(request.path_params.get("study", ""))
        return JSONResponse({"error": texts[refusal.text], "view": refusal.view}, refusal.status, _HEADERS)

    for failure in (StudioError, OSError, LibsndfileError, RequestValidationError):
        app.add_exception_handler(failure, explain)

    @app.get("/static/{name}")
    async def static(name: str) -> Response:
        if name not in assets:
            raise Refusal(404, "bad_link")
        return Response(assets[name], media_type=_MEDIA_TYPES[Path(name).suffix], headers=_HEADERS)

    @app.get("/{study}")
    async def add_slash(study: str, request: Request) -> Response:
        # Relative, since behind a proxy the server does not know its own address.
        return RedirectResponse(f"./{study}/?{request.url.query}".removesuffix("?"))

    @app.get("/{study}/")
    def index(study: str, lab: str = "") -> Response:
        """The page brings its words along, so that it can speak of a lost connection in the study's language."""
        proctor = proctors.get(study)
        texts = proctors.texts(study)
        is_lab = proctor is not None and proctor.study.signed(lab, "lab")
        values = {
            "language": proctor.study.design.language if proctor else ENGLISH,
            "title": texts["title"],
            "no_script": texts["no_script"],
            "setup": json.dumps({"texts": texts, "lab": is_lab}),
        }
        return HTMLResponse(page.substitute({name: escape(value) for name, value in values.items()}), headers=_HEADERS)

    @app.get("/{study}/page")
    def current_page(study: str, request: Request) -> Response:
        proctor, listener = proctors.identify(study, request)
        return JSONResponse(proctor.show(listener), headers=_HEADERS)

    @app.get("/{study}/audio/{number}/{position}")
    def audio(study: str, number: int, position: int, request: Request) -> Response:
        proctor, listener = proctors.identify(study, request)
        wav, receipt = proctor.audio(listener, number, position)
        return Response(wav, media_type="audio/wav", headers=_HEADERS | {"X-Receipt": receipt})

    @app.post("/{study}/answer")
    async def answer(study: str, request: Request) -> Response:
        sent = await _read_answer(request)

        def accept() -> Response:
            proctor, listener = proctors.identify(study, request)
            return JSONResponse(proctor.accept(listener, sent), headers=_HEADERS)

        return await run_in_threadpool(accept)

    @app.get("/{study}/stimuli/{file}")
    def stimulus(study: str, file: str, key: str = "") -> Response:
        proctor = proctors.get(study)
        if not (proctor and proctor.study.signed(key, "stimulus", file)):
            raise Refusal(404, "bad_link")
        flac = (proctor.study.folder / STIMULI / file).read_bytes()
        return Response(flac, media_type="audio/flac", headers=_HEADERS)

    return app


def standalone_app(root: Path) -> FastAPI:
    """A whole server for listeners alone, with the same links as the studio's."""
    app = FastAPI(openapi_url=None)
    app.mount("/listen", listener_app(root))

    @app.get("/")
    def home() -> Response:
        return PlainTextResponse("To take part in a listening test, open the link that you were sent.")

    return app
