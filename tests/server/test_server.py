"""The gate, over real HTTP, in front of a scripted engine."""

import errno
import mimetypes
import time
from pathlib import Path

import gradio as gr
import httpx
import numpy as np
import pytest
from gradio_client import handle_file
from gradio_client.exceptions import AppError

from studio.cli import main
from studio.core.errors import StudioError
from studio.server.failures import without_folders
from studio.server.visitors.access import KEY_HEADER, owner_secret

pytestmark = pytest.mark.slow


def pages(app):
    """Events written with no care for privacy, called by their index."""

    def results(request: gr.Request):
        app.require_owner(request)
        return "the results"

    def sign_in(secret, request: gr.Request):
        app.sign_in(request, secret)

    with gr.Blocks() as blocks:
        text = gr.Textbox()
        audio = gr.Audio(type="filepath")
        button = gr.Button()
        button.click(results, None, text, queue=False)
        button.click(sign_in, text, None, queue=False)
        button.click(lambda: (8000, np.ones(800, np.int16)), None, audio, queue=False)
        button.click(lambda path: Path(path).name, audio, text, queue=False)
    return blocks


RESULTS, SIGN_IN, MAKE_AUDIO, READ_AUDIO = range(4)


class Browser(httpx.Client):
    def __init__(self, server, **options):
        super().__init__(base_url=server.url, **options)
        self.get("config")

    def event(self, index, *data, session=None):
        body = {"fn_index": index, "data": data, "session_hash": session or str(id(self))}
        answer = self.post("gradio_api/run/predict", json=body).json()
        return answer.get("error") or answer.get("detail") or next(iter(answer["data"]), None)

    def upload(self, path):
        (stored,) = self.post("gradio_api/upload", files={"files": (path.name, path.read_bytes())}).json()
        return {"path": stored, "meta": {"_type": "gradio.FileData"}}

    def can_fetch(self, file):
        return self.get(f"gradio_api/file={file['path']}").is_success


@pytest.fixture
def server(serve, engine):
    return serve(engine, pages, upload_bytes=100_000, audio_seconds=3)


def test_only_the_secret_makes_an_owner(server):
    secret = server.app.auth.secret
    # A plain proxy or tunnel in front of loopback adds nothing to a request, so this is one.
    stranger = Browser(server, headers={KEY_HEADER: "guess"})
    assert "Only the owner" in stranger.event(RESULTS)
    assert stranger.get("?key=guess").status_code == 403
    assert "not the owner's secret" in stranger.event(SIGN_IN, "guess")
    assert secret not in stranger.get("").text

    by_header = Browser(server, headers={KEY_HEADER: secret})
    by_link = Browser(server)
    by_field = Browser(server)
    assert secret not in str(by_link.get(server.owner_url).headers)
    by_field.event(SIGN_IN, secret)
    assert [each.event(RESULTS) for each in (by_header, by_link, by_field)] == ["the results"] * 3
    assert "Only the owner" in stranger.event(RESULTS)

    by_link.headers["Origin"] = "https://another.example"
    assert "Only the owner" in by_link.event(RESULTS, session="new")


def test_the_secret_lasts_and_cannot_be_short(monkeypatch):
    assert owner_secret() == owner_secret()
    monkeypatch.setenv("TTS_STUDIO_SECRET", "1234")
    with pytest.raises(StudioError, match="could be guessed"):
        owner_secret()


def test_uploads_outputs_and_sessions_are_each_visitors_own(server, wav):
    ann = Browser(server)
    bob = Browser(server)
    upload = ann.upload(wav())
    output = ann.event(MAKE_AUDIO)
    same_upload = bob.upload(wav())
    same_output = bob.event(MAKE_AUDIO)
    assert all(map(ann.can_fetch, (upload, output))) and all(map(bob.can_fetch, (same_upload, same_output)))
    assert ann.get(output["url"]).headers["cache-control"] == "private"
    assert not any(map(bob.can_fetch, (upload, output)))
    assert httpx.get(output["url"]).status_code == 404
    assert not any(ann.can_fetch({"path": path}) for path in server.app.visits.root.glob("*/*.wav"))

    assert ann.event(READ_AUDIO, upload) == "clip.wav"
    assert "not uploaded by you" in bob.event(READ_AUDIO, upload)
    assert "another visit" in bob.event(MAKE_AUDIO, session=str(id(ann)))
    assert bob.get("gradio_api/queue/data", params={"session_hash": id(ann)}).status_code == 403


def test_a_browser_that_keeps_no_cookies_still_works(server, wav):
    browser = Browser(server, event_hooks={"request": [lambda request: request.headers.pop("cookie", None)]})
    assert browser.event(READ_AUDIO, browser.upload(wav())) == "clip.wav"
    assert browser.can_fetch(browser.event(MAKE_AUDIO))
    assert "keeps no cookies" in browser.event(SIGN_IN, server.app.auth.secret)
    framed = httpx.get(server.url + "config", headers={"X-Forwarded-Proto": "https"})
    assert "SameSite=None; Secure; Partitioned" in framed.headers["set-cookie"]


def test_the_server_reads_no_address_or_path_for_a_visitor(server, wav):
    browser = Browser(server)
    own_address = server.url + "health"
    for path in (own_address, str(wav())):
        assert "not uploaded by you" in browser.event(READ_AUDIO, {"path": path, "meta": {"_type": "gradio.FileData"}})
        assert not browser.can_fetch({"path": path})
    for route in (f"proxy={own_address}", "deep_link?session_hash=x", "runs"):
        assert browser.get(f"gradio_api/{route}").status_code == 404


def test_files_and_state_go_after_the_visitor(serve, engine, wav):
    server = serve(engine, pages, linger_seconds=0.5)
    browser = Browser(server)
    with browser.stream("GET", f"gradio_api/heartbeat/{id(browser)}"):
        files = [Path(file["path"]) for file in (browser.upload(wav()), browser.event(MAKE_AUDIO))]
        time.sleep(1)
        assert all(path.exists() for path in files)
    deadline = time.monotonic() + 20
    while (len(server.app.visits) or server.blocks.state_holder.session_data) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not any(path.exists() for path in files) and not server.blocks.state_holder.session_data


def test_sizes_are_limited_whether_declared_or_not(server, wav):
    browser = Browser(server)
    large = wav(10).read_bytes()
    request = browser.build_request("POST", "gradio_api/upload", files={"files": ("a.wav", large)})
    chunked = {"content": iter([request.read()]), "headers": {"content-type": request.headers["content-type"]}}
    for refusal in (browser.send(request), browser.post("gradio_api/upload", **chunked)):
        assert refusal.status_code == 413 and "0.1 MB" in refusal.text
    assert "At most 1 MB" in browser.event(SIGN_IN, "x" * 2_000_000)
    assert not [path for path in server.app.visits.root.rglob("*") if path.is_file()]
    owner = Browser(server, headers={KEY_HEADER: server.app.auth.secret})
    assert owner.can_fetch(owner.upload(wav(10)))


def test_limits_hold_through_the_api_and_not_for_the_owner(server, connect, wav):
    visitor = connect(server)
    clip = handle_file(wav(2))
    for message, name, arguments in [
        ("1,000 characters of text", "/speak", {"text": "a" * 1001}),
        ("500 characters of style", "/speak", {"text": "Hi.", "style": "a" * 501}),
        ("argument seed is wrong", "/speak", {"text": "Hi.", "seed": "x"}),
        ("no voice called '&lt;b&gt;'", "/speak", {"text": "Hi.", "voice": "<b>"}),
        ("400 fine-tuning steps", "/clone", {"clips": [clip], "consent": True, "steps": 401}),
        ("3 seconds of audio", "/clone", {"clips": [clip, clip], "consent": True}),
        ("Confirm that you may", "/clone", {"clips": [clip], "consent": False}),
        ("long.wav is longer than 3 seconds", "/transcribe", {"clip": handle_file(wav(4, "long.wav"))}),
    ]:
        with pytest.raises(AppError, match=message):
            visitor.predict(api_name=name, **arguments)
    assert connect(server, owner=True).predict("a" * 1001, api_name="/speak")["seconds"] == 1


def test_plain_http_may_leave_arguments_out(server):
    browser = Browser(server)
    event = browser.post("gradio_api/call/v2/speak", json={"text": "Hello there."}).json()["event_id"]
    assert '"seconds": 1.0' in browser.get(f"gradio_api/call/speak/{event}").text


def test_too_many_requests_are_told_when_to_come_back(serve, engine, connect):
    server = serve(engine, pages, jobs_per_minute=1, events_per_minute=8)
    hasty = connect(server)
    browser = Browser(server)
    hasty.predict("Hi.", api_name="/speak")
    with pytest.raises(AppError, match=r"busy: the limit is 1 jobs a minute. Try again in \d+ s"):
        hasty.predict("Hi.", api_name="/speak")
    assert ["busy" in browser.event(RESULTS) for _ in range(9)] == [False] * 8 + [True]
    assert connect(server).predict("Hi.", api_name="/speak")


def test_the_machines_failures_are_explained_and_survived(server, engine, connect):
    import torch

    visitor = connect(server, download=True)
    for engine.failure, message in [
        (OSError(errno.ENOSPC, "No space left on device"), "disk is full"),
        (torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2 GiB"), "shorter text"),
    ]:
        with pytest.raises(AppError, match=message):
            visitor.predict("Hi.", api_name="/speak")
    engine.failure = None
    assert Path(visitor.predict("Hi.", api_name="/speak")["audio"]).stat().st_size == 48_044
    assert httpx.get(server.url + "health").json().items() >= {"status": "ok", "jobs": 0}.items()


def test_a_broken_model_leaves_the_others_warm(server, engine):
    warmed = []

    def warm(models):
        if models == ["stable-tts"]:
            raise StudioError("Its checkpoint is damaged.")
        warmed.extend(models)

    engine.warm = warm
    server.app.host.warm()
    assert len(warmed) == 3 and httpx.get(server.url + "health").json()["models"] == "degraded"


def test_links_for_others_use_the_share_address(engine, monkeypatch):
    from studio.server.app import start
    from studio.server.context import AppContext

    def build(app):
        def address(request: gr.Request):
            return app.address(request)

        with gr.Blocks() as blocks:
            gr.Button().click(address, None, gr.Textbox(), queue=False)
        return blocks

    monkeypatch.setattr("gradio.networking.setup_tunnel", lambda **_: "https://abc.example")
    server = start(AppContext(engine, public=True), build, share=True)
    try:
        assert Browser(server).event(0) == "https://abc.example"
    finally:
        server.close()


def test_a_taken_port_is_a_message(server, capsys):
    assert main(["serve", "--no-browser", "--port", str(server.blocks.server_port)]) == 2
    assert "another --port" in capsys.readouterr().err


def test_an_oversized_call_tells_the_client_why(server, connect, wav):
    visitor = connect(server)
    with pytest.raises(ValueError, match="At most 1 MB"):
        visitor.predict("a" * 1_100_000, api_name="/speak")
    with pytest.raises(ValueError, match="exceeds the maximum file size of 100000 bytes"):
        visitor.predict(handle_file(wav(10)), api_name="/transcribe")
    assert connect(server, owner=True).predict(handle_file(wav(10)), api_name="/transcribe") == "Hello."


@pytest.mark.parametrize(
    ("hook", "fault"), [("process_api", "can read another's file"), ("postprocess_data", "results stay in a shared")]
)
def test_nothing_is_served_if_gradio_passes_a_hook_by(serve, engine, hook, fault):
    class Changed(gr.Blocks):
        def __setattr__(self, name, value):
            if name != hook and not (hook == "process_api" and name == "postprocess_data"):
                super().__setattr__(name, value)

    blocks = Changed()
    with pytest.raises(StudioError, match=f"would not be private: .*{fault}"):
        serve(engine, lambda app: blocks)
    assert not blocks.is_running


def test_scripts_are_served_as_scripts_whatever_the_system_calls_them(serve, engine):
    for extension in (".js", ".css"):
        mimetypes.add_type("text/plain", extension)
    static = serve(engine).url + "listen/static/"
    assert "/javascript" in httpx.get(static + "listen.js").headers["content-type"]
    assert "text/css" in httpx.get(static + "listen.css").headers["content-type"]


def test_a_visitor_is_shown_no_folder_of_the_servers(server, engine, connect, tmp_path):
    engine.failure = StudioError(f"{tmp_path}/weights/config.json is damaged. Copy it again and/or retrain.")
    with pytest.raises(AppError, match=r"^config\.json is damaged\. Copy it again and/or retrain"):
        connect(server).predict("Hi.", api_name="/speak")
    with pytest.raises(AppError, match=f"^{tmp_path}"):
        connect(server, owner=True).predict("Hi.", api_name="/speak")


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        (r"C:\Users\ann\votes\a.json is cut.", "a.json is cut."),
        ("It failed: '/srv/my home/studies/a.json'.", "It failed: 'a.json'."),
        ("See https://example.org/a/b, 1/2/2027 or </b>.", "See https://example.org/a/b, 1/2/2027 or </b>."),
    ],
)
def test_only_paths_are_cut(message, shown, monkeypatch):
    monkeypatch.setenv("TTS_STUDIO_HOME", "/srv/my home")
    assert without_folders(message) == shown
