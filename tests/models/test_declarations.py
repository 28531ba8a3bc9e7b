"""A model's own package is all that the studio needs to know of it."""

import json
import shutil

import pytest

import studio.models
from studio import Studio
from studio.core.errors import StudioError
from studio.core.paths import CHECKPOINTS
from studio.systems.declarations import DECLARATIONS, read_declarations

DECLARATION = """
place = 5
title = "Hum"
paper = "Nobody, 2027"
summary = "A tenth of a second for each word"
model = "system:Hum"
"""
SYSTEM = """
import torch

from studio.models.speech_model import Speech, SpeechModel, Synthesizer


class Hum(SpeechModel):
    def synthesizer(self, request):
        def say(chunk, generator):
            times = [(at / 10, (at + 1) / 10) for at in range(len(chunk.words))]
            return Speech(torch.arange(2400 * len(times))[None].div(20).sin(), times)

        return Synthesizer(say, request.voice_name)
"""


def test_a_new_package_with_a_declaration_speaks_beside_the_others(tmp_path, monkeypatch):
    package = tmp_path / "models" / "hum_tts"
    package.mkdir(parents=True)
    (package / "declaration.toml").write_text(DECLARATION)
    (package / "system.py").write_text(SYSTEM)
    checkpoint = tmp_path / "hum-tts"
    checkpoint.mkdir()
    shutil.copy(CHECKPOINTS / "e3-tts" / "config.json", checkpoint)  # for its voices
    (checkpoint / "model.safetensors").touch()
    monkeypatch.setattr(studio.models, "__path__", [*studio.models.__path__, str(package.parent)])
    monkeypatch.setitem(DECLARATIONS, "hum-tts", read_declarations(package.parent)["hum-tts"])

    with_hum = Studio("cpu", tmp_path)
    take = with_hum.speak("It costs $3.", "hum-tts", "emma", style="slowly")
    assert with_hum.models[-2:] == ("e3-tts", "hum-tts")
    assert (take.voice, take.spoken, take.words[-1].end) == ("emma", "It costs three dollars.", 0.4)
    assert take.notes == ("Hum takes no style, so that is not used.",)


def test_a_third_language_is_not_given_the_english_predictors(tmp_path):
    config = json.loads((CHECKPOINTS / "gst-bert-tts" / "config.json").read_bytes())
    (tmp_path / "gst-bert-tts-de").mkdir()
    (tmp_path / "gst-bert-tts-de" / "config.json").write_text(json.dumps(config | {"language": "de"}))
    with pytest.raises(StudioError, match="no predictors for 'de'"):
        Studio("cpu", tmp_path).system("gst-bert-tts", "de")
