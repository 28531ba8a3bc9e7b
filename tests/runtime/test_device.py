import os
import sys
import threading

import pytest
import torch

from studio.cli import main
from studio.core.errors import StudioError
from studio.runtime import device
from studio.runtime.device import CPU, choose_device


@pytest.fixture
def unusable_card(tmp_path, monkeypatch):
    """The driver lists a card, and torch sees none."""
    program = tmp_path / "nvidia-smi"
    program.write_text("#!/bin/sh\necho 'NVIDIA GeForce RTX 3060, 470.82'\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)


@pytest.mark.parametrize(
    "command",
    [
        ["train", "cleaner", "--steps", "1", "--out", "run"],
        ["corpus", "out", "."],
        ["say", "Hi."],
        ["serve", "--no-browser"],
    ],
)
def test_a_named_device_that_fails_stops_the_command(command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main([*command, "--device", "cuda:99"]) == 2
    assert "Choose the device cpu or auto" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="the stand-in is a shell script, and a Mac has its own GPU")
@pytest.mark.parametrize(("built_for", "cause"), [("13.0", "needs CUDA 13.0.*driver 470.82"), (None, "without CUDA")])
def test_an_unusable_card_is_named_with_what_to_install(built_for, cause, unusable_card, monkeypatch, caplog):
    monkeypatch.setattr(torch.version, "cuda", built_for)
    with pytest.raises(StudioError, match=cause):
        choose_device("cuda")
    chosen, note = choose_device("auto")
    assert chosen == CPU and "RTX 3060" in note and "--torch-backend auto" in note
    assert caplog.messages == [note]
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert choose_device("auto") == (CPU, None)


def test_auto_gives_up_a_gpu_that_computes_wrongly(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(device, "_probe", lambda on: torch.tensor(float(on == CPU)))
    chosen, note = choose_device("auto")
    assert chosen == CPU and "wrong result" in note


def test_jobs_take_turns_on_apples_gpu(studio, monkeypatch):
    def is_free():
        taken = []
        thread = threading.Thread(target=try_lock, args=(taken,))
        thread.start()
        thread.join()
        return taken == [True]

    def try_lock(taken):
        taken.append(lock.acquire(blocking=False))
        if taken[0]:
            lock.release()

    def watch(_):
        free_during_work.append(is_free())

    free_during_work = []
    monkeypatch.setattr(studio, "device", torch.device("mps"))  # its models stay where they are
    lock = device.exclusive(studio.device)
    for take in studio.stream("One. Two.", progress=watch):
        assert is_free()
        studio.resynthesize(take, "mel", progress=watch)
    assert len(free_during_work) >= 4 and not any(free_during_work)
