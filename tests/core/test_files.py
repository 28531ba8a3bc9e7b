import errno
import io
import os
import stat
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

from studio.audio.files import read_audio, write_audio
from studio.core import files
from studio.core.errors import StudioError
from studio.core.files import portable_name, prepare_output, sweep_partials, write_atomically, write_file


class Mount:
    """Stands in for hf-mount, by the rules of `open`, `write`, `flush`, `fsync` and `rename` in its virtual_fs.

    By default a file opens for writing only if it is new or emptied, takes bytes only at its end, and is uploaded as
    it closes. With advanced writes anything goes, and closing or syncing only schedules the upload.
    """

    def __init__(self, monkeypatch, advanced):
        self.advanced = advanced
        self.bucket = {}
        self.scheduled = set()
        self.real = os.open, os.replace, io.open
        for name, stand_in in {"os.open": self.descriptor, "os.replace": self.rename}.items():
            monkeypatch.setattr(name, stand_in)
        for name in ("io.open", "builtins.open"):
            monkeypatch.setattr(name, self.open)

    def descriptor(self, path, flags, *rest):
        if not self.advanced and flags & (os.O_WRONLY | os.O_RDWR) and not flags & os.O_TRUNC and os.path.exists(path):
            raise PermissionError(errno.EPERM, "Operation not permitted")
        return self.real[0](path, flags, *rest)

    def open(self, path, mode="r", *rest, **options):
        mount = self

        class Upload(io.FileIO):
            def write(self, data):
                if not mount.advanced and self.tell() != os.fstat(self.fileno()).st_size:
                    raise OSError(errno.EINVAL, "Invalid argument")
                return super().write(data)

            def close(self):
                super().close()
                mount.scheduled.add(Path(path))
                if not mount.advanced:
                    mount.upload()

        if set(mode) & set("wax+"):
            return Upload(path, mode, opener=self.descriptor)
        return self.real[2](path, mode, *rest, **options)

    def rename(self, old, new):
        self.real[1](old, new)
        if old in self.bucket:
            self.bucket[new] = self.bucket.pop(old)
        self.scheduled = {new if path == old else path for path in self.scheduled}

    def upload(self):
        self.bucket |= {path: path.read_bytes() for path in self.scheduled}
        self.scheduled = set()


@pytest.mark.skipif(os.name == "nt", reason="hf-mount does not run on Windows")
@pytest.mark.parametrize("advanced", [False, True])
def test_saving_works_on_a_mounted_bucket(tmp_path, monkeypatch, advanced):
    mount = Mount(monkeypatch, advanced)
    answer = tmp_path / "answers" / "1.json"
    take = tmp_path / "take.wav"
    for content in (b"first", b"second"):
        write_file(answer, content)
    write_audio(take, np.full(2400, 0.5, np.float32))
    if advanced:
        mount.upload()
    else:
        with pytest.raises(PermissionError):
            open(answer, "rb+")  # noqa: SIM115
    assert mount.bucket.keys() == {answer, take} and mount.bucket[answer] == b"second"
    assert read_audio(io.BytesIO(mount.bucket[take])).seconds == 0.1


def test_a_full_disk_leaves_the_old_file(tmp_path, monkeypatch):
    def fill(path, data):
        path.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    keep = write_file(tmp_path / "keep.wav", "old")
    monkeypatch.setattr(Path, "write_bytes", fill)
    with pytest.raises(StudioError, match=r"keep\.wav cannot be written \(No space"):
        write_audio(keep, np.zeros(100, np.float32))
    assert list(tmp_path.iterdir()) == [keep] and keep.read_text() == "old"


@pytest.mark.skipif(os.name == "nt", reason="links, modes and pipes are POSIX's")
def test_links_modes_and_pipes_stay_what_they_are(tmp_path):
    private = write_file(tmp_path / "private", "old")
    link = tmp_path / "link"
    pipe = tmp_path / "pipe"
    private.chmod(0o600)
    link.symlink_to(private)
    write_file(link, "né")
    assert link.is_symlink() and private.read_bytes() == "né".encode() and mode_of(private) == 0o600
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_file(prepare_output(pipe), "through")
        assert reader.read() == b"through" and pipe.is_fifo()


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture
def set_umask():
    if os.name == "nt":
        pytest.skip("modes are POSIX's")
    original = os.umask(0o022)
    yield os.umask
    os.umask(original)


@pytest.mark.parametrize(("umask", "mode"), [(0o022, 0o644), (0o002, 0o664), (0o077, 0o600)])
def test_new_weights_get_the_usual_permissions(tmp_path, set_umask, umask, mode):
    set_umask(umask)
    weights = tmp_path / "model.safetensors"
    write_atomically(weights, lambda partial: save_file({"bias": np.zeros(1)}, partial))
    assert mode_of(weights) == mode
    assert list(tmp_path.iterdir()) == [weights]


def test_a_secret_is_private_even_while_it_is_written(tmp_path, set_umask):
    def write(partial):
        partial.write_text("new")
        assert mode_of(partial) == 0o600

    secret = tmp_path / "secret"
    secret.touch(mode=0o600)
    write_atomically(secret, write)
    assert (secret.read_text(), mode_of(secret)) == ("new", 0o600)


def test_windows_waits_for_a_reader_to_close_the_file(tmp_path, monkeypatch):
    refusals = [PermissionError(errno.EACCES, "Access is denied")] * 2
    replace = os.replace

    def busy(old, new):
        if refusals:
            raise refusals.pop()
        replace(old, new)

    monkeypatch.setattr(files, "_WINDOWS", True)
    monkeypatch.setattr(os, "replace", busy)
    assert write_file(tmp_path / "a.json", "new").read_text() == "new"
    with pytest.raises(StudioError, match="Windows does not allow"):
        prepare_output(tmp_path / "what?.wav")


def test_an_output_is_checked_before_the_work(tmp_path):
    path = prepare_output(tmp_path / "new" / "deeper" / "a.WAV", [".wav"])
    assert path.parent.is_dir() and not any(path.parent.iterdir())
    file = write_file(tmp_path / "file", "")
    folder = tmp_path / "folder.wav"
    folder.mkdir()
    causes = {"a.m4a": r"one of \.wav", folder: "is a folder", file / "a.wav": "a file has", "a" * 300 + ".wav": "name"}
    for name, cause in causes.items():
        with pytest.raises(StudioError, match=cause):
            prepare_output(tmp_path / name, [".wav"])


def test_what_a_kill_leaves_is_swept_and_a_write_under_way_is_not(tmp_path):
    killed = "import os, sys, pathlib, studio.core.files as f\n"
    killed += "f.write_atomically(pathlib.Path(sys.argv[1]), lambda partial: (partial.write_text('half'), os._exit(9)))"
    subprocess.run([sys.executable, "-c", killed, tmp_path / "voices" / "me.voice"], check=False)
    assert len(list((tmp_path / "voices").iterdir())) == 1
    write_file(tmp_path / ".0123456789abcdef.partial", "with no process in its name")
    os.utime(write_file(tmp_path / f".{os.getpid()}-0123456789abcdef.partial", "from before a restart"), (0, 0))
    write_file(tmp_path / ".download.partial", "another program's")
    write_atomically(tmp_path / "live", lambda partial: (partial.write_text("whole"), sweep_partials(tmp_path)))
    assert {path.name for path in tmp_path.rglob("*")} == {"voices", ".download.partial", "live"}


def test_a_portable_name_stays_one_name_on_windows_too():
    names = {"e3-tts": "e3-tts", "Ours™ 2": "Ours™ 2", "a/b:c": "a_b_c", "..": "._", "NUL.wav": "_NUL.wav", "": "_"}
    assert {name: portable_name(name) for name in names} == names
