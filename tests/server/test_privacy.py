"""Each visitor's files and sessions are their own, however carelessly a page is written."""

import os
from pathlib import Path

import gradio as gr
import pytest

from studio.core.errors import StudioError
from studio.server.gradio.privacy import PrivateCache

pytestmark = pytest.mark.slow


def test_uploads_outputs_and_sessions_are_each_visitors_own(server, browse, wav):
    ann = browse(server)
    bob = browse(server)
    upload = ann.upload(wav())
    output = ann.event("make audio")
    same_upload = bob.upload(wav())
    same_output = bob.event("make audio")
    assert ann.can_fetch(upload) and ann.can_fetch(output)
    assert bob.can_fetch(same_upload) and bob.can_fetch(same_output)
    assert not bob.can_fetch(upload) and not bob.can_fetch(output)
    assert ann.get(output["url"]).headers["cache-control"] == "private"
    assert ann.get(output["url"], headers={"cookie": ""}).status_code == 404
    (gradios_copy,) = server.app.visits.root.glob("*/*.wav")
    assert not ann.can_fetch({"path": gradios_copy})

    assert ann.event("read audio", upload) == "clip.wav"
    assert "not uploaded by you" in bob.event("read audio", upload)
    assert "another visit" in bob.event("make audio", session=ann.session)
    assert bob.get("gradio_api/queue/data", params={"session_hash": ann.session}).status_code == 403


def test_a_browser_that_keeps_no_cookies_still_works(server, browse, wav):
    page = browse(server, event_hooks={"request": [lambda request: request.headers.pop("cookie", None)]})
    assert page.event("read audio", page.upload(wav())) == "clip.wav"
    assert page.can_fetch(page.event("make audio"))
    assert "keeps no cookies" in page.event("sign in", server.app.auth.secret)
    framed = page.get("config", headers={"X-Forwarded-Proto": "https"})
    assert "SameSite=None; Secure; Partitioned" in framed.headers["set-cookie"]


def test_the_server_reads_no_address_or_path_for_a_visitor(server, browse, wav):
    page = browse(server)
    own_address = server.url + "health"
    for path in (own_address, str(wav())):
        assert "not uploaded by you" in page.event("read audio", {"path": path, "meta": {"_type": "gradio.FileData"}})
        assert not page.can_fetch({"path": path})
    for route in (f"proxy={own_address}", "deep_link?session_hash=x", "runs"):
        assert page.get(f"gradio_api/{route}").status_code == 404


def test_files_and_state_go_after_the_visitor(serve, engine, browse, wav, wait_until):
    server = serve(engine, linger_seconds=0.2)
    visits = server.app.visits
    sessions = server.blocks.state_holder.session_data
    page = browse(server)
    with page.stream("GET", f"gradio_api/heartbeat/{page.session}"):
        files = [Path(file["path"]) for file in (page.upload(wav()), page.event("make audio"))]
        (visit,) = [each for each in visits._by_key.values() if page.session in each.sessions]
        visit.seen -= 60
        assert visit not in visits.sweep()
        assert all(path.exists() for path in files) and page.session in sessions
    wait_until(lambda: page.session not in sessions)
    assert not any(path.exists() for path in files)


def test_a_file_in_the_layout_is_everybodys(serve, engine, browse, wav):
    def build(app):
        with gr.Blocks() as blocks:
            gr.File(str(wav()), elem_id="sample")
        return blocks

    page = browse(serve(engine, build=build))
    components = page.get("config").json()["components"]
    (file,) = [each["props"]["value"] for each in components if each["props"].get("elem_id") == "sample"]
    assert page.can_fetch(file)


def test_only_old_copies_in_gradios_cache_are_deleted(server, browse, wav):
    upload = Path(browse(server).upload(wav())["path"])
    cache = PrivateCache(server.app, gr.Blocks())
    old = server.app.visits.root / "old/copy.txt"
    new = server.app.visits.root / "new/copy.txt"
    for path in (old, new):
        path.parent.mkdir()
        path.touch()
    for path in (old, old.parent, server.app.visits.folder, *server.app.visits.folder.iterdir()):
        os.utime(path, (0, 0))
    cache.delete_strays()
    assert [path.exists() for path in (old, new, upload)] == [False, True, True]


@pytest.mark.parametrize(
    ("ignored_hooks", "fault"),
    [
        ({"process_api", "postprocess_data"}, "can read another's file"),
        ({"postprocess_data"}, "results stay in a shared"),
    ],
)
def test_nothing_is_served_if_gradio_passes_a_hook_by(serve, engine, ignored_hooks, fault):
    class Changed(gr.Blocks):
        def __setattr__(self, name, value):
            if name not in ignored_hooks:
                super().__setattr__(name, value)

    blocks = Changed()
    with pytest.raises(StudioError, match=f"would not be private: .*{fault}"):
        serve(engine, build=lambda app: blocks)
    assert not blocks.is_running
