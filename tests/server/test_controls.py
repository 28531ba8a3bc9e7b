"""The host's settings, counts of use and blocklist."""

import logging

import httpx
import pytest
from gradio_client import handle_file
from gradio_client.exceptions import AppError

from studio.core.errors import StudioError
from studio.core.paths import data_home
from studio.server.context import AppContext
from studio.server.visitors.access import KEY_HEADER, Caller
from studio.server.visitors.blocklist import Blocklist
from studio.server.visitors.lexicons import LexiconStore
from studio.server.visitors.limits import Closed, Limits
from studio.server.visitors.settings import Settings, read_settings
from studio.server.visitors.usage import Usage
from studio.server.visitors.visits import Visit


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
    assert read_settings(tmp_path) == Settings()


@pytest.mark.parametrize("name", ["settings.yml", "Settings.YML", "settings.yaml.txt"])
def test_the_settings_are_found_under_any_usual_name(tmp_path, name):
    (tmp_path / name).write_text("pages: [about]")
    assert read_settings(tmp_path).pages == ("about",)
    (tmp_path / "settings.yaml").touch()
    with pytest.raises(StudioError, match="has both"):
        read_settings(tmp_path)


@pytest.mark.parametrize("typed", ["Nike = nigh-kee", "Nike = nigh-kee\nSQL = sequel"])
def test_the_owners_pronunciations_keep_their_comments_when_more_are_adopted(tmp_path, typed):
    (tmp_path / "lexicon.txt").write_text("# Checked in May\nSQL = ess queue ell\n")
    store = LexiconStore(tmp_path / "lexicon.txt", Limits())
    owner = Caller(Visit(tmp_path, has_cookie=True, lexicon=typed), "", owner=True)
    store.adopt(owner)
    assert (tmp_path / "lexicon.txt").read_text().startswith("# Checked in May\n")
    assert store.lexicon(owner).entries == {"SQL": "sequel" if "SQL" in typed else "ess queue ell", "Nike": "nigh-kee"}


def test_blocking_keeps_all_that_the_owner_wrote(tmp_path):
    path = tmp_path / "blocked.txt"
    written = "# From May\n203.0.113.7  # the spammer\n\n203.0.113.x\n"
    path.write_text(written)
    blocklist = Blocklist(path)
    path.write_text(written := written + "192.0.2.1 # added while the server ran\n")
    blocklist.block("198.51.100.1")
    blocklist.block("203.0.113.7")
    assert path.read_text() == written + "198.51.100.1\n"
    blocklist.unblock("198.51.100.1")
    blocklist.unblock("203.0.113.7")
    assert path.read_text() == written.replace("203.0.113.7", "# 203.0.113.7")
    assert blocklist.entries() == Blocklist(path).entries() == ["192.0.2.1"]


@pytest.mark.slow
def test_a_page_that_is_off_is_off_in_the_api_too(serve, engine, connect, hosted, wav):
    server = serve(engine, pages=("compare", "api"))
    clip = handle_file(wav())
    visitor = connect(server)
    assert visitor.predict("Hi.", api_name="/speak")
    for name, arguments in {"/clone": ([clip], True), "/transcribe": (clip,)}.items():
        with pytest.raises(AppError, match="turned that off"):
            visitor.predict(*arguments, api_name=name)
    assert connect(server, owner=True).predict(clip, api_name="/transcribe") == "Hello."
    with pytest.raises(Closed):
        hosted(engine, "a", pages=("arena",))[0].speak("Hi.")

    closed = serve(engine, pages=("compare",))
    with pytest.raises(AppError, match="turned that off"):
        connect(closed).predict("Hi.", api_name="/speak")
    assert httpx.post(closed.url + "v1/audio/speech").status_code == 403


def test_use_is_logged_and_counted_without_text_and_outlasts_a_restart(engine, hosted, caplog):
    ann, bob, owner = hosted(engine, ["ann", "bob", "owner"])
    with caplog.at_level(logging.INFO, "studio"):
        ann.speak("A secret."), list(ann.stream("A secret. Another")), owner.speak("A secret.")
        with pytest.raises(StudioError):
            bob.speak("secret " * 200)
        engine.failure = MemoryError()
        with pytest.raises(StudioError):
            bob.speak("A secret.")
    assert [" ".join(line.split()[:3]) for line in caplog.messages] == [
        "speak done visitor",
        "stream done visitor",
        "speak done owner",
        "speak refused visitor",
        "speak error visitor",
    ]
    assert ann.host.usage.addresses() == [("one", 4)]
    ann.host.usage.note_storage(700, 900)
    ann.host.usage.save()
    (file,) = (folder := data_home() / "usage").iterdir()
    assert "secret" not in caplog.text + file.read_text() and '"one"' not in file.read_text()

    (folder / "2020-01-01.json").write_text('{"date": "2020-')
    (folder / "desktop.ini").touch()
    today, damaged = Usage(folder).days()
    assert (today.jobs, today.outcomes) == ({"speak": 4, "stream": 1}, {"done": 3, "refused": 1, "error": 1})
    assert (today.visitors, today.longest_queue, today.temporary_bytes, today.stored_bytes) == (2, 1, 700, 900)
    assert (damaged.date, damaged.jobs) == ("2020-01-01", {})


@pytest.mark.slow
def test_a_blocked_address_gets_nothing_unless_it_is_the_owners(serve, engine):
    server = serve(engine)

    def status(address, path="config", **headers):
        return httpx.get(server.url + path, headers={"X-Forwarded-For": address, **headers}).status_code

    server.app.blocklist.block(" 203.0.113.9/24")
    assert {status("203.0.113.7", path) for path in ("config", "v1/models", "listen/x/", "gradio_api/info")} == {403}
    assert status("198.51.100.7") == status("203.0.113.7", **{KEY_HEADER: server.app.auth.secret}) == 200
    assert Blocklist(data_home() / "blocked.txt").entries() == ["203.0.113.0/24"]
    for entry, message in {"him": "not an address", "0.0.0.0/0": "this machine"}.items():
        with pytest.raises(StudioError, match=message):
            server.app.blocklist.block(entry)
    server.app.blocklist.unblock("203.0.113.0/24")
    assert status("203.0.113.7") == 200
