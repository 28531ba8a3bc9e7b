"""What callers are told when the machine, a checkpoint or a download fails."""

import errno
import os
import shutil
from pathlib import Path

import httpx
import pytest
from gradio_client.exceptions import AppError

from studio import Studio, StudioError
from studio.cli import main
from studio.core.paths import CHECKPOINTS
from studio.server.failures import without_folders


@pytest.mark.slow
def test_the_machines_failures_are_explained_and_survived(server, engine, connect):
    import torch

    visitor = connect(server, download=True)
    for error, message in [
        (OSError(errno.ENOSPC, "No space left on device"), "disk is full"),
        (torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2 GiB"), "shorter text"),
    ]:
        engine.fail("speak", error)
        with pytest.raises(AppError, match=message):
            visitor.predict("Hi.", api_name="/speak")
        engine.reset()
    audio = Path(visitor.predict("Hi.", api_name="/speak")["audio"])
    assert audio.stat().st_size == 44 + 2 * len(engine.speak("Hi.").audio)
    assert server.app.host.queued == 0


@pytest.mark.slow
def test_a_visitor_is_shown_no_folder_of_the_servers(server, engine, connect, tmp_path):
    engine.fail("speak", StudioError(f"{tmp_path}/weights/config.json is damaged. Copy it again and/or retrain."))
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


@pytest.mark.slow
def test_a_damaged_checkpoint_fails_only_its_system(tmp_path):
    shutil.copytree(CHECKPOINTS, tmp_path / "weights", copy_function=os.symlink)
    broken = tmp_path / "weights/gst-bert-tts/model.safetensors"
    broken.unlink()
    broken.write_bytes(b"cut short")
    studio = Studio("cpu", tmp_path / "weights")
    with pytest.raises(StudioError, match="gst-bert-tts"):
        studio.speak("Hi.", "gst-bert-tts")
    assert studio.speak("Hi.").model == "stable-tts"


def test_a_failed_download_says_what_to_do(monkeypatch, capsys):
    from huggingface_hub.errors import LocalEntryNotFoundError

    def fail(name, local_files_only=False, **_):
        raise LocalEntryNotFoundError(name) if local_files_only else httpx.ConnectTimeout("stalled")

    monkeypatch.setattr("huggingface_hub.snapshot_download", fail)
    assert main(["download"]) == 2
    assert "Check the name, the connection" in capsys.readouterr().err
