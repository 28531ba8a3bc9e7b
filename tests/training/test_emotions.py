"""Emotions all the way: from CREMA-D's layout, through `tts-studio train`, to a take."""

import json
import shutil

import numpy as np
import pytest

from studio import Studio, StudioError
from studio.audio import SAMPLE_RATE
from studio.audio.files import write_audio
from studio.cli import main
from studio.core.paths import CHECKPOINTS
from studio.evaluation.judges.axes import Acoustics
from studio.runtime.onnx.sessions import recorded_calls
from studio.training.corpora import prepare
from studio.training.corpora.sources import find_sources

JACKET = "Don't forget a jacket."
TEXT = "We found a village."
ACTED = {"NEU": "pitch=0", "HAP": "speed=0.5", "SAD": "pitch=-1", "ANG": "pitch=1.3", "FEA": "speed=1"}
VOTES = """"","A","D","F","H","N","S","fileName","numResponses"
100001,0,0,0,0,8,0,1001_DFA_NEU_XX,8
100002,0,0,0,6,2,0,1001_DFA_HAP_XX,8
100003,0,0,0,0,2,6,1001_DFA_SAD_XX,8
100004,6,0,0,0,2,0,1001_DFA_ANG_XX,8
100005,0,0,4,0,4,0,1001_DFA_FEA_XX,8
100006,1,0,0,0,7,0,1002_DFA_ANG_XX,8
200006,8,0,0,0,0,0,1002_DFA_ANG_XX,8
"""
pytestmark = pytest.mark.usefixtures("small_tables")


@pytest.fixture(scope="module")
def crema(studio, tmp_path_factory):
    folder = tmp_path_factory.mktemp("crema")
    (folder / "tabulatedVotes.csv").write_text(VOTES)
    for acted, style in ACTED.items():
        speech = np.pad(studio.speak(JACKET, style=style).audio, SAMPLE_RATE)
        room = np.random.default_rng(0).normal(0, 0.001, len(speech)).astype(np.float32)
        for actor in (1001, 1002):
            write_audio(folder / f"{actor}_DFA_{acted}_XX.wav", speech + room)
    return folder


def checkpoints_without_emotions(folder):
    for name in ("pl-tts", "pl-tts-style", "wave-trainer-fit"):
        (folder / name).symlink_to(CHECKPOINTS / name)
    return folder


def test_only_clips_whose_voice_was_heard_as_acted_are_taken(crema):
    sources = list(find_sources(crema))
    assert [(source.origin.emotion, round(source.origin.strength, 2)) for source in sources] == [
        ("", 0), ("happy", 1), ("sad", 1), ("angry", 1), ("afraid", 0.67)
    ]  # fmt: skip
    assert all(source.text == JACKET and 0.7 < source.read().seconds < 2 for source in sources)


def test_another_table_of_votes_is_refused(tmp_path):
    (tmp_path / "tabulatedVotes.csv").write_text("a,b\n1,2\n")
    with pytest.raises(StudioError, match="not CREMA-D's"):
        list(find_sources(tmp_path))


def test_an_acted_change_is_learned_and_heard_in_other_words(crema, tmp_path, monkeypatch):
    monkeypatch.setattr(prepare, "in_parallel", lambda work, jobs, _: (each for job in jobs for each in work(job)))
    monkeypatch.setattr("studio.training.loop._WARM_UP_STEPS", 1)
    out = checkpoints_without_emotions(tmp_path) / "pl-tts-emotions"
    assert main(["corpus", str(tmp_path / "corpus"), str(crema), "--device", "cpu"]) == 0
    options = ["--steps", "6", "--batch", "5", "--rate", "0.03", "--device", "cpu"]
    assert main(["train", "pl-tts-emotions", "--corpus", str(tmp_path / "corpus"), "--out", str(out), *options]) == 0

    studio = Studio("cpu", tmp_path)
    with recorded_calls():
        plain, none, angry, level = (
            studio.speak(TEXT, "pl-tts", style=style) for style in (None, "angry=0", "angry=1", "angry=1 pitch=0")
        )
    usual = Acoustics.of(plain).semitones
    assert np.array_equal(none.audio, plain.audio) and "angry" not in none.style
    assert (angry.style["angry"].value, angry.style["angry"].amount) == ("angry", 1) and "sad" not in angry.style
    assert Acoustics.of(angry).semitones > usual + 0.5
    assert abs(Acoustics.of(level).semitones - usual) < (Acoustics.of(angry).semitones - usual) / 2


def test_weights_without_emotions_claim_none(tmp_path):
    studio = Studio("cpu", checkpoints_without_emotions(tmp_path))
    with recorded_calls():
        take = studio.speak("Hi.", "pl-tts", style="angry=0.6")
    assert "angry" not in take.style and "style" not in take.inputs
    assert take.notes == ("These weights were not trained to sound angry.",)


def test_emotions_are_not_put_on_other_weights(tmp_path):
    emotions = shutil.copytree(CHECKPOINTS / "pl-tts-emotions", tmp_path / "pl-tts-emotions")
    config = json.loads((emotions / "config.json").read_bytes())
    (emotions / "config.json").write_text(json.dumps(config | {"speech": "0" * 64}))
    assert Studio("cpu", checkpoints_without_emotions(tmp_path)).system("pl-tts").acting is None
