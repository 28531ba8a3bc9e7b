from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from studio.audio.voice import Voice
from studio.core.errors import StudioError

RELEASED = Path(__file__).with_name("released") / "zero-shot.safetensors"  # format 1, from a built-in voice's take


def test_a_released_voice_opens_whole(tmp_path):
    voice = Voice.load(RELEASED)
    assert (voice.name, voice.seconds, voice.weights[:8]) == ("Neighbour", 3.97, "91be7970")
    assert voice.identity == "81c6d205b76d44612d165fa6128826628351fa1f2c39a33353e8b16a073b28b1"  # as its maker gave it
    assert Voice.load(voice.save(tmp_path / "again.safetensors")).identity == voice.identity


def test_damage_anywhere_in_a_new_file_is_found(tmp_path):
    voice = Voice.load(RELEASED)
    chance = np.random.default_rng(0)
    voice = replace(voice, tensors={**voice.tensors, "adapter": chance.normal(size=50_000).astype(np.float16)})
    data = voice.save(path := tmp_path / "me.safetensors").read_bytes()
    zeroed = (data[:at] + bytes(500) + data[at + 500 :] for at in chance.integers(0, len(data) - 500, 30))
    for damaged in [*zeroed, data.replace(b"goats", b"boats"), data[:-1]]:
        path.write_bytes(damaged)
        with pytest.raises(StudioError, match=r"me\.safetensors is damaged"):
            Voice.load(path)


def test_a_released_voice_that_was_zeroed_is_refused(tmp_path):
    data = RELEASED.read_bytes()
    for array in Voice.load(RELEASED).tensors.values():
        data = data.replace(array.tobytes(), bytes(array.nbytes))
    (tmp_path / "me.safetensors").write_bytes(data)
    with pytest.raises(StudioError, match="is damaged"):
        Voice.load(tmp_path / "me.safetensors")
