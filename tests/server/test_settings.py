"""The host's settings file, and the pages that it turns off."""

import httpx
import pytest
from gradio_client import handle_file
from gradio_client.exceptions import AppError

from studio.core.errors import StudioError
from studio.core.paths import data_home
from studio.server.context import AppContext
from studio.server.visitors.limits import Closed
from studio.server.visitors.settings import HostSettings, read_settings


def test_the_settings_file_is_read_at_the_start(engine):
    data_home().mkdir()
    (data_home() / "settings.yaml").write_text(
        "pages: [compare, arena]\nterms: |\n  Be kind.\ncontact: me@example.org\nlimits:\n  characters: 300\n"
    )
    app = AppContext(engine)
    app.visits.close()
    assert (app.settings.pages, app.settings.terms.strip()) == (("compare", "arena"), "Be kind.")
    assert (app.limits.characters, app.limits.voices) == (300, 8)


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("limits: {charcters: 3}", "limits charcters: there is no such setting"),
        ("limits: {voices: -1}", "must be more than 0"),
        ("pages: [cloning]", "'clone'"),
        ("format: 2", "format: it must be at most 1"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, written, message):
    (tmp_path / "settings.yaml").write_text(written)
    with pytest.raises(StudioError, match=message):
        read_settings(tmp_path)


@pytest.mark.parametrize("written", ["pages:\n  # - compare\n  # - clone\ncontact: me", "pages: ~", "pages: []"])
def test_a_list_of_no_pages_opens_none(tmp_path, written):
    (tmp_path / "settings.yaml").write_text(written)
    assert read_settings(tmp_path).pages == ()


@pytest.mark.parametrize("written", ["", "# pages: [compare]\n", "limits:\n  # characters: 5\n"])
def test_a_file_that_sets_nothing_gives_the_defaults(tmp_path, written):
    (tmp_path / "settings.yaml").write_text(written)
    assert read_settings(tmp_path) == HostSettings()


@pytest.mark.parametrize("name", ["settings.yml", "Settings.YML", "settings.yaml.txt"])
def test_the_settings_are_found_under_any_usual_name(tmp_path, name):
    (tmp_path / name).write_text("pages: [about]")
    assert read_settings(tmp_path).pages == ("about",)
    (tmp_path / "settings.yaml").touch()
    with pytest.raises(StudioError, match="has both"):
        read_settings(tmp_path)


@pytest.mark.slow
def test_a_page_that_is_off_is_off_in_the_api_too(serve, engine, connect, hosted, wav):
    server = serve(engine, pages=("compare", "api"))
    clip = handle_file(wav())
    visitor = connect(server)
    assert visitor.predict("Hi.", api_name="/speak")["spoken"] == "Hi."
    for name, arguments in {"/clone": ([clip], True), "/transcribe": (clip,)}.items():
        with pytest.raises(AppError, match="turned that off"):
            visitor.predict(*arguments, api_name=name)
    assert connect(server, owner=True).predict(clip, api_name="/transcribe") == engine.transcript
    with pytest.raises(Closed):
        hosted(engine, "a", pages=("arena",))[0].speak("Hi.")

    server.app.host.settings = HostSettings(pages=("compare",))
    with pytest.raises(AppError, match="turned that off"):
        visitor.predict("Hi.", api_name="/speak")
    assert httpx.post(server.url + "v1/audio/speech").status_code == 403
