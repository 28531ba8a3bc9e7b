"""The named endpoints, through `gradio_client`, on the shipped weights."""

import os
import shutil
from pathlib import Path

import httpx
import numpy as np
import pytest
from gradio_client import handle_file
from gradio_client.exceptions import AppError

from studio import Studio, StudioError
from studio.audio.files import read_audio
from studio.cli import main
from studio.core.paths import CHECKPOINTS
from studio.server.jobs.watermark import NOTE


def test_every_endpoint_works_and_is_documented(serve, connect, studio, speech, tmp_path):
    server = serve(studio)
    ann = connect(server, download=True)
    bob = connect(server)
    clip = handle_file(speech.save(tmp_path / "me.flac"))
    takes = ann.predict("Hi there.", seed=3, api_name="/compare")
    alone = studio.speak("Hi there.", "pl-tts", seed=3).audio
    np.testing.assert_allclose(read_audio(takes["pl-tts"]["audio"]).audio, alone, atol=1e-4)

    styled = ann.predict("Hi Nike.", style="A man, slowly.", lexicon={"Nike": "there"}, speed=2, api_name="/speak")
    assert styled["model"] == "pl-tts" and {"style", "speed"} <= set(styled["inputs"])
    assert styled["style"]["gender"]["value"] == "male" and styled["spoken"] == "Hi there."
    assert [word["text"] for word in styled["words"]] == ["Hi", "there."]
    assert 0 <= styled["words"][0]["start"] < styled["words"][1]["end"] <= styled["seconds"]
    assert "style" in ann.predict(api_name="/systems")["pl-tts"]["takes"]

    voice = ann.predict([clip], True, "Ann", [speech.text], 0, api_name="/clone")
    assert NOTE in ann.predict("Hi there.", voice=voice["name"], api_name="/speak")["notes"]
    with pytest.raises(AppError, match="no voice called 'Ann'"):
        bob.predict("Hi there.", voice="Ann", api_name="/speak")
    assert ann.predict("Ann", api_name="/forget_voice") == list(studio.voices)
    assert bob.predict(handle_file(voice["file"]), True, api_name="/load_voice")["name"] == "Ann"

    assert "letter" in ann.predict(clip, api_name="/transcribe")
    edit = ann.predict(clip, speech.text.replace("sister", "uncle"), True, speech.text, api_name="/edit")
    assert edit["spans"] and NOTE in edit["notes"]
    assert NOTE in ann.predict(clip, True, "mel", api_name="/resynthesize")["notes"]

    manual = Path(__file__).parents[2].joinpath("docs/api.md").read_text()
    for name, endpoint in ann.view_api(return_format="dict")["named_endpoints"].items():
        (row,) = [line for line in manual.splitlines() if line.startswith(f"| `{name}`")]
        assert all(f"`{parameter['parameter_name']}" in row for parameter in endpoint["parameters"])


def test_the_owners_voices_outlast_a_restart_and_a_visitors_do_not(serve, connect, studio, speech, tmp_path):
    first = serve(studio)
    clip = handle_file(speech.save(tmp_path / "me.wav"))
    owner = connect(first, owner=True)
    names = [owner.predict([clip], True, "Me", [speech.text], 0, seed, api_name="/clone")["name"] for seed in (0, 0, 1)]
    assert names == ["Me", "Me", "Me 2"]
    connect(first).predict([clip], True, "Guest", [speech.text], 0, api_name="/clone")
    second = serve(studio)
    assert connect(second, owner=True).predict(api_name="/voices") == [*studio.voices, "Me", "Me 2"]
    assert connect(second).predict(api_name="/voices") == list(studio.voices)


@pytest.mark.slow
def test_a_damaged_checkpoint_fails_only_its_system(tmp_path):
    shutil.copytree(CHECKPOINTS, tmp_path / "weights", copy_function=os.symlink)
    (broken := tmp_path / "weights/gst-bert-tts/model.safetensors").unlink()
    broken.write_bytes(b"cut short")
    studio = Studio("cpu", tmp_path / "weights")
    with pytest.raises(StudioError, match="gst-bert-tts"):
        studio.speak("Hi.", "gst-bert-tts")
    assert studio.speak("Hi.").seconds > 0.1


def test_a_failed_download_says_what_to_do(monkeypatch, capsys):
    from huggingface_hub.errors import LocalEntryNotFoundError

    def fail(name, local_files_only=False, **_):
        raise LocalEntryNotFoundError(name) if local_files_only else httpx.ConnectTimeout("stalled")

    monkeypatch.setattr("huggingface_hub.snapshot_download", fail)
    assert main(["download"]) == 2
    assert "Check the name, the connection" in capsys.readouterr().err
