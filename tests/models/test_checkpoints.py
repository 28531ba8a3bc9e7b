"""Checkpoints say what they are, and those of format 1, which did not, still load."""

import json
import shutil

import numpy as np
import pytest
from safetensors.torch import save_file

from studio import Studio, StudioError
from studio.audio.spectral import FEATURES
from studio.core.checkpoint import read_checkpoint
from studio.core.paths import CHECKPOINTS
from studio.models.pl_tts.network import PLConfig, PLNetwork
from studio.models.stable_tts.network import StableNetwork
from studio.nn.checkpoint import read_weights

BERT = "sentence-transformers/all-MiniLM-L6-v2"
RELEASED = {  # the settings in each config.json of version 0.1.0
    "stable-tts": {"codes": 64},
    "pl-tts": {"thresholds": {"heart": {"pitch": [183.3, 218.0]}}},
    "gst-bert-tts": {"bert": BERT, "rank": 32, "style_tokens": 32, "style_heads": 16},
    "e3-tts": {"bert": BERT},
}


def as_released(kind, folder):
    folder.mkdir()
    (folder / "config.json").write_text(json.dumps({"format": 1, "features": FEATURES, **RELEASED[kind]}))
    return folder


def beside(folder):
    (folder.parent / "systems.yaml").write_text(f"systems: [{{name: mine, checkpoint: {folder.name}}}]")
    return Studio("cpu", systems=folder.parent / "systems.yaml")


@pytest.mark.parametrize("kind", RELEASED)
def test_a_released_config_is_read_as_the_present_one(kind, tmp_path):
    old = read_checkpoint(as_released(kind, tmp_path / "old"))
    new = read_checkpoint(CHECKPOINTS / kind)
    assert old.kind == kind
    assert all(old.settings[name] == new.settings[name] for name in ("language", "symbols", "voices"))


def test_released_tensors_keep_their_meaning(tmp_path):
    weights = read_weights(CHECKPOINTS / "stable-tts")
    folder = as_released("stable-tts", tmp_path / "old")
    save_file({name.replace("statistics", "habits"): x for name, x in weights.items()}, folder / "model.safetensors")
    assert (StableNetwork.load(folder).voice_statistics == weights["voice_statistics"]).all()


def test_a_released_pl_tts_speaks_its_three_axes_and_names_the_others(tmp_path):
    weights = read_weights(CHECKPOINTS / "pl-tts")
    folder = as_released("pl-tts", tmp_path / "old")
    weights |= {name: weights[name][:, :3].contiguous() for name in ("style_in.weight", "style_skip.weight")}
    save_file(weights, folder / "model.safetensors")
    studio = beside(folder)
    slow, fast = (studio.speak("Good morning to you.", "mine", style=f"speed={x} size=1") for x in (-1, 1))
    assert slow.seconds > 1.3 * fast.seconds
    assert slow.notes == ("This checkpoint was not trained on size.",)


def test_a_voice_is_found_by_its_name_in_the_config(studio, tmp_path):
    folder = shutil.copytree(CHECKPOINTS / "pl-tts", tmp_path / "renamed")
    config = json.loads((folder / "config.json").read_bytes())
    config["voices"][4]["name"] = "bob"
    (folder / "config.json").write_text(json.dumps(config))
    assert np.array_equal(
        beside(folder).speak("Hi.", "mine", "bob").audio, studio.speak("Hi.", "pl-tts", "michael").audio
    )


def test_widths_and_symbols_are_saved_and_a_wrong_kind_is_named(tmp_path):
    voices = read_checkpoint(CHECKPOINTS / "pl-tts").voices[:2]
    PLNetwork(PLConfig("xx", "_^ab", voices, text_width=64, frame_width=96)).save(tmp_path)
    config = PLNetwork.load(tmp_path).config
    assert (config.frame_width, config.voices, config.token_ids("ba")) == (96, voices, [1, 3, 2, 1])
    with pytest.raises(StudioError, match="not trained on the symbols c"):
        config.token_ids("abc")
    with pytest.raises(StudioError, match="is a pl-tts model, not a stable-tts model"):
        StableNetwork.load(tmp_path)
