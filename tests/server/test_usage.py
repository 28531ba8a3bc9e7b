"""The log of jobs, and the counts of use by day."""

import logging

import pytest

from studio.core.errors import StudioError
from studio.core.paths import data_home
from studio.server.visitors.usage import Usage


def test_use_is_logged_and_counted_without_text_and_outlasts_a_restart(engine, hosted, caplog):
    ann, bob, owner = hosted(engine, ["ann", "bob", "owner"])
    with caplog.at_level(logging.INFO, "studio"):
        ann.speak("A secret.")
        list(ann.stream("A secret. Another"))
        owner.speak("A secret.")
        with pytest.raises(StudioError):
            bob.speak("secret " * 200)
        engine.fail("speak", MemoryError())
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
    ann.host.usage.note_temporary_bytes(700)
    ann.host.usage.note_stored_bytes(900)
    ann.host.usage.save()
    folder = data_home() / "usage"
    (file,) = folder.iterdir()
    assert "secret" not in caplog.text + file.read_text() and '"one"' not in file.read_text()

    (folder / "2020-01-01.json").write_text('{"date": "2020-')
    (folder / "desktop.ini").touch()
    today, damaged = Usage(folder).days()
    assert (today.jobs, today.outcomes) == ({"speak": 4, "stream": 1}, {"done": 3, "refused": 1, "error": 1})
    assert (today.visitors, today.longest_queue, today.temporary_bytes, today.stored_bytes) == (2, 1, 700, 900)
    assert (damaged.date, damaged.jobs) == ("2020-01-01", {})
