"""A visitor's limits, over real HTTP."""

import pytest
from gradio_client import handle_file
from gradio_client.exceptions import AppError

from studio.server.visitors.access import KEY_HEADER

pytestmark = pytest.mark.slow


def test_sizes_are_limited_whether_declared_or_not(server, browse, wav):
    page = browse(server)
    files_before = set(server.app.visits.folder.rglob("*.*"))
    request = page.build_request("POST", "gradio_api/upload", files={"files": ("a.wav", wav(20).read_bytes())})
    chunked = {"content": iter([request.read()]), "headers": {"content-type": request.headers["content-type"]}}
    for refusal in (page.send(request), page.post("gradio_api/upload", **chunked)):
        assert refusal.status_code == 413 and "0.3 MB" in refusal.text
    assert "At most 1 MB" in page.event("sign in", "x" * 2_000_000)
    assert {path for path in server.app.visits.folder.rglob("*") if path.is_file()} <= files_before
    owner = browse(server, headers={KEY_HEADER: server.app.auth.secret})
    assert owner.can_fetch(owner.upload(wav(20)))


def test_an_oversized_call_tells_the_client_why(server, engine, connect, wav):
    visitor = connect(server)
    with pytest.raises(ValueError, match="At most 1 MB"):
        visitor.predict("a" * 1_100_000, api_name="/speak")
    with pytest.raises(ValueError, match="exceeds the maximum file size of 300000 bytes"):
        visitor.predict(handle_file(wav(20)), api_name="/transcribe")
    assert connect(server, owner=True).predict(handle_file(wav(20)), api_name="/transcribe") == engine.transcript


def test_limits_hold_through_the_api_and_not_for_the_owner(server, connect, wav):
    visitor = connect(server)
    clip = handle_file(wav(3))
    for message, name, arguments in [
        ("1,000 characters of text", "/speak", {"text": "a" * 1001}),
        ("500 characters of style", "/speak", {"text": "Hi.", "style": "a" * 501}),
        ("argument seed is wrong", "/speak", {"text": "Hi.", "seed": "x"}),
        ("no voice called '&lt;b&gt;'", "/speak", {"text": "Hi.", "voice": "<b>"}),
        ("400 fine-tuning steps", "/clone", {"clips": [clip], "consent": True, "steps": 401}),
        ("5 seconds of audio", "/clone", {"clips": [clip, clip], "consent": True}),
        ("Confirm that you may", "/clone", {"clips": [clip], "consent": False}),
        ("long.wav is longer than 5 seconds", "/transcribe", {"clip": handle_file(wav(6, "long.wav"))}),
    ]:
        with pytest.raises(AppError, match=message):
            visitor.predict(api_name=name, **arguments)
    assert len(connect(server, owner=True).predict("everybody " * 101, api_name="/speak")["words"]) == 101


def test_too_many_requests_are_told_when_to_come_back(serve, engine, connect, browse):
    server = serve(engine, jobs_per_minute=1, events_per_minute=8)
    hasty = connect(server)
    page = browse(server)
    hasty.predict("Hi.", api_name="/speak")
    with pytest.raises(AppError, match=r"busy: the limit is 1 jobs a minute. Try again in \d+ s"):
        hasty.predict("Hi.", api_name="/speak")
    assert ["busy" in page.event("results") for _ in range(9)] == [False] * 8 + [True]
    assert connect(server).predict("Hi.", api_name="/speak")["spoken"] == "Hi."
