import errno
import shutil
import subprocess
import sys
import tempfile
import threading
from unittest.mock import Mock

import pytest

from studio.core.errors import StudioError
from studio.server.housekeeping import keep_house
from studio.server.visitors.limits import Busy, Limits
from studio.server.visitors.visits import Visits


@pytest.fixture
def visits(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return Visits(Limits(visitor_bytes=300, disk_bytes=500, linger_seconds=1e-9))


def write(visits, visit, size=100):
    with visits.new_folder(visit, size, owner=False) as folder:
        (folder / "file").write_bytes(bytes(size))
    return folder / "file"


def on_disk(visits):
    return sum(path.stat().st_size for path in visits.root.rglob("file"))


def test_the_oldest_file_that_no_job_needs_makes_room(visits):
    visit = visits.get("a")
    needed = write(visits, visit)
    with visits.hold(visit, [needed]):
        later = [write(visits, visit) for _ in range(4)]
    assert [path.exists() for path in [needed, *later]] == [True, False, False, True, True]
    assert on_disk(visits) == visits.size == 300


def test_the_largest_holder_pays_for_a_full_disk(visits):
    small, large, new = map(visits.get, "abc")
    kept = write(visits, small)
    for visit in (large, large, large, new, new):
        write(visits, visit)
    assert kept.exists() and (large.size, new.size, on_disk(visits)) == (200, 200, 500)


def test_when_every_file_is_needed_the_new_one_is_refused(visits):
    a = visits.get("a")
    b = visits.get("b")
    with visits.hold(a, [write(visits, a, 300)]), visits.hold(b, [write(visits, b, 200)]):
        with pytest.raises(StudioError, match="Your files"):
            write(visits, a)
        with pytest.raises(Busy):
            write(visits, b)
    assert on_disk(visits) == 500


def test_a_file_that_cannot_fit_evicts_nothing(visits):
    visit = visits.get("a")
    kept = write(visits, visit)
    with pytest.raises(StudioError, match="Your files"):
        write(visits, visit, 301)
    assert kept.exists()


def test_a_failed_write_leaves_nothing(visits):
    with pytest.raises(OSError), visits.new_folder(visits.get("a"), 100, owner=False) as folder:
        (folder / "file").write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert on_disk(visits) == visits.size == 0


def test_only_those_who_left_are_swept(visits):
    stays = visits.get("a")
    leaves = visits.get("b")
    kept = write(visits, stays)
    gone = write(visits, leaves)
    with visits.hold(stays):
        assert visits.sweep() == [leaves]
    assert kept.exists() and not gone.exists()


def test_a_file_that_could_not_be_deleted_goes_with_the_next_sweep(visits, monkeypatch):
    path = write(visits, visits.get("a"))
    with monkeypatch.context() as locked:
        locked.setattr(shutil, "rmtree", lambda *_, **__: None)
        visits.sweep()
    assert path.exists()
    visits.sweep()
    assert not path.exists()


def test_no_failure_ends_the_deleting_of_files(visits, tmp_path, caplog):
    path = write(visits, visits.get("a"))
    closed = threading.Event()
    app = Mock(home=tmp_path, limits=Limits(linger_seconds=1e-9))
    app.usage.note_temporary_bytes.side_effect = OSError("in every round")

    def sweep():
        if app.visits.sweep.call_count < 3:
            raise RuntimeError("twice")
        closed.set()
        return visits.sweep()

    app.visits.sweep.side_effect = sweep
    keep_house(app, Mock(), closed)
    assert not path.exists()
    assert caplog.messages.count("Deleting the data of visitors who have left failed") == 1


def test_the_next_start_clears_up_after_a_killed_server(visits, tmp_path):
    with subprocess.Popen([sys.executable, "-c", ""]) as dead:
        abandoned = tmp_path / f"tts-studio-files-{dead.pid}-x"
        abandoned.mkdir()
    Visits(Limits())
    assert visits.root.exists() and not abandoned.exists()
