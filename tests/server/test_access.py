"""Who is the owner, and who is shut out."""

import pytest

from studio.core.errors import StudioError
from studio.server.visitors.access import KEY_HEADER, owner_secret
from studio.server.visitors.blocklist import Blocklist


@pytest.mark.slow
def test_only_the_secret_makes_an_owner(server, browse):
    secret = server.app.auth.secret
    # A plain proxy or tunnel in front of loopback adds nothing to a request, so this is one.
    stranger = browse(server, headers={KEY_HEADER: "guess"})
    assert "Only the owner" in stranger.event("results")
    assert stranger.get("?key=guess").status_code == 403
    assert "not the owner's secret" in stranger.event("sign in", "guess")
    assert secret not in stranger.get("").text

    by_header = browse(server, headers={KEY_HEADER: secret})
    by_link = browse(server)
    by_field = browse(server)
    assert secret not in str(by_link.get(server.owner_url).headers)
    by_field.event("sign in", secret)
    assert [each.event("results") for each in (by_header, by_link, by_field)] == ["the results"] * 3
    assert "Only the owner" in stranger.event("results")

    by_link.headers["Origin"] = "https://another.example"
    assert "Only the owner" in by_link.event("results", session="new")


def test_the_secret_lasts_and_cannot_be_short(monkeypatch):
    assert owner_secret() == owner_secret()
    monkeypatch.setenv("TTS_STUDIO_SECRET", "1234")
    with pytest.raises(StudioError, match="could be guessed"):
        owner_secret()


def test_blocking_keeps_all_that_the_owner_wrote(tmp_path):
    path = tmp_path / "blocked.txt"
    written = "# From May\n203.0.113.7  # the spammer\n\n203.0.113.x\n"
    path.write_text(written)
    blocklist = Blocklist(path)
    written += "192.0.2.1 # added while the server ran\n"
    path.write_text(written)
    blocklist.block("198.51.100.1")
    blocklist.block("203.0.113.7")
    assert path.read_text() == written + "198.51.100.1\n"
    blocklist.unblock("198.51.100.1")
    blocklist.unblock("203.0.113.7")
    assert path.read_text() == written.replace("203.0.113.7", "# 203.0.113.7")
    assert blocklist.entries() == Blocklist(path).entries() == ["192.0.2.1"]


@pytest.mark.slow
def test_a_blocked_address_gets_nothing_unless_it_is_the_owners(server, browse):
    page = browse(server)

    def status(address, path="config", **headers):
        return page.get(path, headers={"X-Forwarded-For": address, **headers}).status_code

    server.app.blocklist.block(" 203.0.113.9/24")
    assert {
        status("203.0.113.7", path) for path in ("config", "v1/models", "listen/x/", "instance", "gradio_api/info")
    } == {403}
    assert status("198.51.100.7") == status("203.0.113.7", **{KEY_HEADER: server.app.auth.secret}) == 200
    assert Blocklist(server.app.home / "blocked.txt").entries() == ["203.0.113.0/24"]
    for entry, message in {"him": "not an address", "0.0.0.0/0": "this machine"}.items():
        with pytest.raises(StudioError, match=message):
            server.app.blocklist.block(entry)
    server.app.blocklist.unblock("203.0.113.0/24")
    assert status("203.0.113.7") == 200
