"""Each of Gradio's internals that studio/server/gradio relies on, and that no other package does.

The hooks on events, the session's state and the forms of refusals are tested by their effects, in test_privacy.py and
test_limits.py. The browser's half runs in tests/ui/test_memory.py, and tests/ui/test_about.py looks for the
class names that the pages' style sheet relies on.
"""

import json
import re
from pathlib import Path

import gradio as gr
import pytest

import studio
from studio.server.gradio.components import as_update, components_of, page_request
from studio.server.gradio.files import safe_file_name
from studio.server.gradio.launch import BROWSER_SCRIPT
from studio.server.gradio.routes import API_PREFIX, OPEN_ROUTES

INTERNALS = re.compile(
    r"""
    (from|import)\ gradio(_client)?\.(?!components\ import\ Component$)  # modules that its docs do not name
    | \b(upload_fn|file_upload_statuses|traverse|strip_invalid_filename_characters)\b
    | (?<!self)\._(id|data)\b | constructor_args
    | blocks\.(blocks|fns|space_id|state_holder|process_api|postprocess_data|get_config_file|local_url|server_port)\b
    | GRADIO_[A-Z] | gradio_api | gradio_config | x-gradio | queue/(join|data) | heartbeat/  # its settings and routes
    | __type__ | fn_index | "session_hash" | max_file_size | process_completed | close_stream  # its messages
    | window\.fetch | \.stop-button | "\.block" | role=listbox  # its client and its markup
    """,
    re.VERBOSE,
)


def test_no_other_package_touches_gradios_internals():
    package = Path(studio.__file__).parent
    users = {
        path.relative_to(package).as_posix()
        for pattern in ("*.py", "*.js", "*.html")
        for path in package.rglob(pattern)
        if any(map(INTERNALS.search, path.read_text("utf-8").splitlines()))
    }
    assert {user.rpartition("/")[0] for user in users} == {"server/gradio"}, users


def test_every_route_of_gradios_has_been_judged_open_or_closed(server):
    """A route that Gradio adds or renames is closed, which may break the page. This says so first."""
    paths = [path.removeprefix(API_PREFIX) for path in server.blocks.app.openapi()["paths"] if API_PREFIX in path]
    names = {re.match(r"[\w.-]+=?", path)[0] for path in paths}
    opened = {name for name in names if OPEN_ROUTES.match(name)}
    assert opened == {
        *("info", "openapi.json", "app_id", "startup-events", "heartbeat", "queue", "run", "api", "call", "cancel"),
        *("reset", "component_server", "upload", "upload_progress", "file="),
    }
    assert names - opened == {
        *("custom_component", "deep_link", "dev", "file", "login_check", "process_recording", "proxy=", "runs"),
        *("stream", "theme.css", "token", "undo-vibe-edit", "user", "vibe-code", "vibe-edit", "vibe-starter-queries"),
    }


def test_an_upload_feeds_the_progress_bar(server, browse):
    page = browse(server)
    page.post("gradio_api/upload?upload_id=mine", files={"files": ("a.wav", b"sound")}).raise_for_status()
    with page.stream("GET", "gradio_api/upload_progress?upload_id=mine") as progress:
        assert next(progress.iter_lines()) == 'data: {"msg": "done"}'


def test_a_page_on_a_space_holds_a_connection_names_no_space_and_lists_no_event(serve, engine, browse):
    def build(app):
        def speak():
            pass

        async def whose(request: gr.Request, _):
            return (await page_request(request)).session_hash

        with pytest.MonkeyPatch.context() as space:
            space.setenv("SYSTEM", "spaces")
            space.setenv("SPACE_ID", "me/demo")
            blocks = gr.Blocks()
        assert blocks.get_config_file()["space_id"] == "me/demo"
        with blocks:
            gr.HTML(server_functions=[whose], elem_id="view").click(speak)
        return blocks

    page = browse(serve(engine, build=build))
    config = page.get("config").json()
    assert config["space_id"] is None
    assert config["connect_heartbeat"]

    endpoints = page.get("gradio_api/info").json()["named_endpoints"]
    assert "/page_speak" not in endpoints
    assert endpoints["/speak"]["parameters"][0]["parameter_name"] == "text"

    (view,) = [each["id"] for each in config["components"] if each["props"].get("elem_id") == "view"]
    call = {"component_id": view, "fn_name": "whose", "data": {}, "session_hash": "this load"}
    assert page.post("gradio_api/component_server/", json=call).json() == "this load"


def test_events_are_not_tabulated(server, connect):
    client = connect(server)
    for _ in range(3):
        client.predict(api_name="/voices")
    assert len(server.blocks._queue.event_analytics) == 1
    assert server.blocks._queue.cached_event_analytics_summary == {"functions": {}}


def test_components_are_listed_and_read_as_updates():
    with gr.Blocks() as blocks, gr.Tabs() as tabs, gr.Tab() as tab:
        button = gr.Button()
    assert components_of(blocks) == [tabs, tab, button]
    assert as_update(gr.Button("Go", visible=False)) == gr.update(value="Go", visible=False)
    assert as_update(gr.Tabs(selected="b")) == as_update(gr.update(selected="b")) == gr.update(selected="b")
    assert as_update("text") == gr.update(value="text")


def test_a_files_name_is_made_safe():
    assert safe_file_name("../up/a<b>?.wav") == "ab.wav"


@pytest.fixture(scope="module")
def gradios_scripts():
    assets = Path(gr.__file__).parent / "templates/frontend/assets"
    return [path.read_bytes() for path in assets.glob("*.js") if path.stat().st_size < 300_000]


@pytest.mark.parametrize(
    "words",
    [
        ["queue/data", "queue/join", "component_server", "upload_id", "x-gradio-user"],
        ["close_stream", "process_completed", "broken_connection"],
        ["connection_lost", "location.reload"],  # if this goes, browser.js may no longer be needed
        ["stop-button ", "stop-button-paused"],
        ['role="listbox"'],
    ],
    ids=lambda words: words[0],
)
def test_gradios_page_still_has_what_the_browser_script_looks_for(gradios_scripts, words):
    assert any(all(word.encode() in script for word in words) for script in gradios_scripts)


def test_a_stream_of_results_ends_as_the_browser_script_expects(server, browse):
    page = browse(server)
    session = {"session_hash": page.session}
    (voices,) = [each["id"] for each in page.get("config").json()["dependencies"] if each["api_name"] == "voices"]
    page.post("gradio_api/queue/join", json={"fn_index": voices, "data": [], **session}).raise_for_status()
    *_, completed, closing, rest = page.get("gradio_api/queue/data", params=session).text.split("\n\n")
    pattern = re.search("CLOSES_STREAM = /(.*)/;", BROWSER_SCRIPT.read_text("utf-8"))[1]
    assert re.match(pattern, closing) and not rest
    assert json.loads(completed.removeprefix("data:")).items() >= {"msg": "process_completed", "success": True}.items()
