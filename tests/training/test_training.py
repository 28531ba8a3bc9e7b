"""The commands that prepare a corpus and train, for a step or two. Every recipe trains in test_learning.py."""

import json
import os
import runpy
import shutil
import socket
import subprocess
import sys
import tarfile
from datetime import timedelta
from functools import partial
from itertools import chain
from unittest.mock import patch

import numpy as np
import pytest
import torch

from studio import Studio
from studio.audio.files import read_audio, write_audio
from studio.cli import main
from studio.core.checkpoint import read_checkpoint
from studio.core.paths import CHECKPOINTS
from studio.models.pl_tts.style_encoder import StyleConfig, StyleEncoder
from studio.models.utterances import MAX_FRAMES
from studio.nn.checkpoint import read_weights
from studio.runtime.onnx.sessions import recorded_calls
from studio.runtime.precision import trains_in_bfloat16
from studio.training.corpora.script import PRIOR_SENTENCES, english_readings, raise_ending
from studio.training.corpora.store import read_parts
from studio.training.loop import Run, build_model, rate_factor
from studio.training.recipe import Data
from studio.training.recipes import find_recipe

TEXT = "The little boat drifted past the lighthouse."
pytestmark = pytest.mark.usefixtures("small_tables")


@pytest.fixture(scope="module")
def corpus(studio, tmp_path_factory):
    root = tmp_path_factory.mktemp("speech")
    (root / "in" / "anna").mkdir(parents=True)
    audio = studio.speak(TEXT).audio
    for name in ("anna/a.wav", "anna/untranscribed.wav", "12-34-0000.flac"):
        write_audio(root / "in" / name, audio)
    write_audio(root / "in" / "56_78_000001.wav", np.tile(audio, 6))
    (root / "in" / "anna" / "a.TXT").write_text(TEXT, "utf-16")
    (root / "in" / "12-34.trans.txt").write_text(f"12-34-0000 {TEXT.upper()[:-1]}\n")
    (root / "in" / "56_78_000001.normalized.txt").write_text(" ".join([TEXT] * 6))
    (root / "x.json").write_text(json.dumps({"text": TEXT, "speaker": "af_heart", "semitones": 1, "speed": 1.1}))
    with tarfile.open(root / "shard.tar.gz", "w:gz") as shard:
        shard.add(root / "x.json", "x.json")
        shard.add(root / "in" / "anna" / "a.wav", "x.wav")
    assert main(["corpus", str(root / "out"), str(root / "in"), str(root / "shard.tar.gz"), "--workers", "1"]) == 0
    return root / "out"


@pytest.fixture
def in_torch():
    """A new checkpoint speaks without first being exported to ONNX, which is slow."""
    with recorded_calls():
        yield


@pytest.fixture
def in_this_process(monkeypatch):
    """Spares the start of a worker, which the corpus above has tried."""
    monkeypatch.setattr("studio.training.corpora.prepare.in_parallel", lambda work, jobs, _: chain(*map(work, jobs)))


def largest_change(before, after):
    """Among the weights that two checkpoints have in one shape."""
    old = read_weights(before)
    new = read_weights(after)
    return max((old[name] - new[name]).abs().max() for name in old if old[name].shape == new[name].shape)


def training_arguments(model, corpus, out, *more):
    return ["train", model, "--corpus", str(corpus), "--out", str(out), "--batch", "2", "--device", "cpu", *more]


def train(*arguments):
    return main(training_arguments(*arguments))


def test_every_layout_is_read_and_long_recordings_are_cut_with_their_text(corpus):
    ((rows, arrays),) = read_parts(corpus)
    assert {row.speaker for row in rows} == {"anna", "12", "56", "af_heart"}
    assert sum(sum(row.durations) for row in rows) * 240 == len(arrays["audio"])
    long = [row for row in rows if row.speaker == "56"]
    assert len(long) > 1 and all(sum(row.durations) <= MAX_FRAMES for row in long)
    assert " ".join(row.text for row in long).count("lighthouse") == 6


def test_the_script_has_the_prior_sentences_and_questions_rise():
    assert sum(reading.text in PRIOR_SENTENCES for reading in english_readings([TEXT], blends=240)) == 16
    f0 = raise_ending(np.r_[np.full(80, 100), np.zeros(10)].astype(np.float32), 50)
    assert (f0[0], f0[79], f0[-1]) == pytest.approx((100, 100 * 2 ** (5 / 12), 0), abs=0.1)


def test_the_rate_warms_up_holds_and_falls():
    assert [rate_factor(*x) for x in ((5, 0), (500, 0.3), (900, 0.7), (999, 1))] == pytest.approx([0.1, 1, 0.5, 0.02])


@pytest.mark.parametrize("model", ["stable-tts", "pl-tts", "gst-bert-tts", "e3-tts", "wave-trainer-fit", "aligner"])
def test_a_new_model_has_the_shapes_of_the_shipped_one(model, corpus):
    data = Data([corpus], None, torch.device("cpu"))
    made = build_model(find_recipe(model), data, source=None, resumed=False, given={}, speakers=()).own_state()
    shipped = read_weights(CHECKPOINTS / model)
    # The first dimension of some is the number of voices.
    assert {name: made[name].shape[1:] for name in made} == {name: shipped[name].shape[1:] for name in shipped}


def test_the_adversarial_stage_needs_a_trained_model(corpus, tmp_path, capsys):
    assert train("stable-tts", corpus, tmp_path, "--steps", "1", "--adversarial") == 2
    assert "--from" in capsys.readouterr().err


def test_a_model_takes_its_voices_from_its_corpus(corpus, tmp_path):
    options = ["--steps", "1", "--adversarial", "--from", str(CHECKPOINTS / "pl-tts"), "--voices"]
    assert train("pl-tts", corpus, tmp_path, *options, "nobody") == 2
    assert train("pl-tts", corpus, tmp_path, *options, "anna", "af_heart") == 0
    assert [(v.name, v.gender) for v in read_checkpoint(tmp_path).voices] == [("anna", "female"), ("heart", "female")]
    heart = read_weights(CHECKPOINTS / "pl-tts")["speaker.weight"][0]
    assert (read_weights(tmp_path)["speaker.weight"] - heart).abs().max() < 0.01


def test_two_commands_give_a_system_in_a_speakers_own_voice(corpus, tmp_path, in_this_process, in_torch):
    assert main(["corpus", str(tmp_path / "corpus"), str(corpus.parent / "in" / "anna"), "--workers", "1"]) == 0
    start = ["--from", str(CHECKPOINTS / "stable-tts"), "--steps", "1"]
    assert train("stable-tts", tmp_path / "corpus", tmp_path / "anna", *start) == 0
    (tmp_path / "systems.yaml").write_text("systems: [{name: anna, checkpoint: anna}]")
    takes = Studio("cpu", systems=tmp_path / "systems.yaml").compare(TEXT, "anna", models=["anna"])
    assert takes["anna"].voice == "anna" and 1.5 < takes["anna"].seconds < 4


def test_the_retraining_script_covers_every_checkpoint_and_runs(corpus, tmp_path, in_this_process):
    script = runpy.run_path(str(CHECKPOINTS / "retrain.py"))
    shipped = {weights.parent.name for weights in CHECKPOINTS.glob("*/model.safetensors")}
    assert shipped - {"homographs", "speaker-encoder"} <= script["STAGES"].keys()
    for name in script["ENGLISH"]:
        shutil.copytree(corpus, tmp_path / "out" / "corpora" / name)
    shutil.rmtree(tmp_path / "out" / "corpora" / "voices")
    for name in ("voices", "noise"):
        shutil.copytree(corpus.parent / "in" / "anna", tmp_path / name)
    script["main"]([str(tmp_path), str(tmp_path / "out"), "pl-tts", "cleaner", "--scale=0", "--batch=2", "--workers=1"])
    assert (tmp_path / "out" / "runs" / "pl-tts-2" / "critic").is_dir()
    finished = tmp_path / "out" / "checkpoints"
    assert read_checkpoint(finished / "pl-tts").voices == read_checkpoint(tmp_path / "out/runs/pl-tts-1").voices
    for name in ("pl-tts", "cleaner"):
        assert 0 < largest_change(CHECKPOINTS / name, finished / name) < 0.01


def test_a_run_resumes_and_is_never_overwritten(corpus, tmp_path, capsys):
    assert train("cleaner", corpus, tmp_path, "--steps", "2", "--from", str(CHECKPOINTS / "cleaner")) == 0
    before = read_weights(tmp_path)["out.weight"]
    assert train("cleaner", corpus, tmp_path, "--steps", "4") == 2
    assert train("cleaner", corpus, tmp_path, "--steps", "4", "--resume") == 0
    assert "held out step 4" in capsys.readouterr().out
    assert 0 < (read_weights(tmp_path)["out.weight"] - before).abs().max() < 0.01
    assert torch.load(tmp_path / "state.pt")["models"][0][1]["adam"][0]["step"] == 4


def test_two_processes_take_the_mean_of_their_gradients(corpus, tmp_path, monkeypatch, capsys):
    """This process is the first, and each has the variables that `torchrun` would give it."""
    monkeypatch.undo()  # the other process has tables of the usual size
    with socket.create_server(("127.0.0.1", 0)) as free:
        group = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1]), "WORLD_SIZE": "2"}
    arguments = training_arguments("cleaner", corpus, tmp_path / "two", "--steps", "1")
    command = [sys.executable, "-m", "studio", *arguments]
    join = partial(torch.distributed.init_process_group, timeout=timedelta(minutes=3))
    with (
        subprocess.Popen(command, env=os.environ | group | {"RANK": "1"}, stdout=subprocess.PIPE, text=True) as second,
        patch.dict(os.environ, group, RANK="0"),
        patch.object(torch.distributed, "init_process_group", join),
    ):
        assert main(arguments) == 0
        printed, _ = second.communicate()
    assert second.returncode == 0
    assert "held out step 1" in capsys.readouterr().out and "held out" not in printed

    def as_the_second(run, *budget, train=Run.train):
        run.rank = 1
        train(run, *budget)
        run.rank = 0
        run.save()

    def gradient(run):
        moments = torch.load(tmp_path / run / "state.pt")["models"][0][1]["adam"]
        return torch.cat([moment["exp_avg"].flatten() for moment in moments.values()])

    assert train("cleaner", corpus, tmp_path / "first", "--steps", "1") == 0
    monkeypatch.setattr(Run, "train", as_the_second)
    assert train("cleaner", corpus, tmp_path / "second", "--steps", "1") == 0
    alone = torch.stack([gradient("first"), gradient("second")], 1)
    together = gradient("two")
    shares = torch.linalg.lstsq(alone, together).solution  # not halves, since each gradient is clipped
    assert shares.min() > 0.1 and (alone @ shares - together).norm() < 0.02 * together.norm()


def test_a_reader_of_six_axes_learns_the_emotions_and_keeps_all_that_it_knew(corpus, tmp_path, stand_ins):
    six_axes = StyleEncoder(StyleConfig(llm=stand_ins["llm"]))
    six_axes.save(tmp_path / "old")
    assert train("pl-tts-style-heads", corpus, tmp_path / "new", "--steps", "3", "--from", str(tmp_path / "old")) == 0
    old, new = (read_weights(tmp_path / name) for name in ("old", "new"))
    assert all(torch.equal(new[name][: len(weight)], weight) for name, weight in old.items())
    assert len(new["projection.bias"]) == 10


def test_another_llama_needs_no_new_speech_model(corpus, tmp_path, stand_ins, in_torch):
    for name in ("pl-tts", "wave-trainer-fit"):
        shutil.copytree(CHECKPOINTS / name, tmp_path / name)
    options = ["--steps", "3", "--set", f"llm={stand_ins['llm']}"]
    assert train("pl-tts-style", corpus, tmp_path / "pl-tts-style", *options) == 0
    assert any("lora_B" in name and weight.any() for name, weight in read_weights(tmp_path / "pl-tts-style").items())
    studio = Studio("cpu", tmp_path)
    assert len(studio.speak("Hi.", "pl-tts", style="Slowly.").style) == 7
    encoder = studio.system("pl-tts").understand.encoder
    assert encoder.tokenizer.decode(encoder.tokenize(["Slowly."])[0]).endswith("Slowly. [/INST]")
    assert encoder.pretrained.dtype == (torch.bfloat16 if trains_in_bfloat16(studio.device) else torch.float32)


@pytest.mark.parametrize("vocoder", ["wave-trainer-fit", "wavefit"])
def test_a_vocoder_on_wavlm(vocoder, corpus, tmp_path, stand_ins, small_vocoders, in_torch):
    settings = ["--steps", "1", "--batch", "1", "--set", f"ssl={stand_ins['ssl']}", "layer=1"]
    assert train(f"{vocoder}-ssl", corpus, tmp_path / f"{vocoder}-ssl", *settings) == 0
    clip = read_audio(corpus.parent / "in" / "anna" / "a.wav")
    assert len(Studio("cpu", tmp_path).resynthesize(clip, vocoder=vocoder).audio) == len(clip.audio)
