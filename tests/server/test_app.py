"""Starting the server, and what it says of itself."""

import mimetypes
import re

import pytest

from studio.cli import main
from studio.core.errors import StudioError
from studio.core.paths import data_home
from studio.server.visitors.access import VISITOR_COOKIE

pytestmark = pytest.mark.slow


def test_a_broken_model_leaves_the_others_warm(server, engine, browse, monkeypatch):
    warmed = []

    def warm(models):
        if models == ["stable-tts"]:
            raise StudioError("Its checkpoint is damaged.")
        warmed.extend(models)

    monkeypatch.setattr(engine, "warm", warm)
    server.app.host.warm()
    assert warmed == ["pl-tts", "gst-bert-tts", "e3-tts"]
    health = browse(server).get("health").json()
    assert health.items() >= {"status": "ok", "models": "degraded", "jobs": 0}.items()


def test_a_page_can_tell_a_restart_and_keeps_its_visit_by_asking(server, serve, engine, browse):
    page = browse(server)
    visit = server.app.visits.get(page.cookies[VISITOR_COOKIE])
    last_seen = visit.seen
    instance = page.get("instance").json()["instance"]
    assert visit.seen > last_seen
    assert re.search(rf"studio\.instance = \W+{instance}", page.get("").text)
    assert browse(serve(engine)).get("instance").json()["instance"] != instance


def test_links_for_others_use_the_share_address(serve, engine, browse, monkeypatch):
    monkeypatch.setattr("gradio.networking.setup_tunnel", lambda **_: "https://abc.example")
    assert browse(serve(engine, share=True)).event("address") == "https://abc.example"


def test_a_taken_port_is_a_message(server, capsys):
    assert main(["serve", "--no-browser", "--port", str(server.port)]) == 2
    assert "another --port" in capsys.readouterr().err


def test_a_start_mends_the_systems_media_types_and_deletes_half_written_files(serve, engine, browse, wait_until):
    for extension in (".js", ".css"):
        mimetypes.add_type("text/plain", extension)
    partial = data_home() / "voices/.0123456789abcdef.partial"
    partial.parent.mkdir(parents=True)
    partial.write_bytes(b"a recording")
    page = browse(serve(engine))
    assert "/javascript" in page.get("listen/static/listen.js").headers["content-type"]
    assert "text/css" in page.get("listen/static/listen.css").headers["content-type"]
    wait_until(lambda: not partial.exists())
