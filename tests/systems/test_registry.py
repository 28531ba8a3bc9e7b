import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from studio import StudioError, Voice
from studio.core.paths import CHECKPOINTS
from studio.systems import LanguageNotSpoken, NamedVoice, Settings, load_registry

BUILT_IN = ["stable-tts", "pl-tts", "gst-bert-tts", "e3-tts"]
CLONE = Voice("Me", ())


def described(source, folder, **changes):
    """A checkpoint's description with other values, and no weights."""
    from studio.core.checkpoint import FORMAT, read_checkpoint

    old = read_checkpoint(CHECKPOINTS / source)
    config = {"format": FORMAT, "kind": old.kind, "features": old.features, **old.settings, **changes}
    folder.mkdir(parents=True)
    (folder / "config.json").write_text(json.dumps(config, default=vars), "utf-8")
    return folder


@pytest.fixture
def bilingual(tmp_path):
    for name in BUILT_IN:
        described(name, tmp_path / "weights" / name)
    voices = [{"name": "aoi", "gender": "female", "speaker": "a"}, {"name": "ren", "gender": "male", "speaker": "r"}]
    japanese = {"language": "ja", "voices": voices, "predictors": ["dictionary", "bert", "adaptor"]}
    described("gst-bert-tts", tmp_path / "weights" / "gst-bert-tts-ja", **japanese)
    return load_registry(checkpoints=tmp_path / "weights")


def test_every_kind_of_entry_is_read_without_torch_and_without_running_anything(registry_of, tmp_path):
    described("stable-tts", tmp_path / "runs" / "stable-tts")
    (tmp_path / "my_tts.py").write_text("open('ran', 'w')")
    registry = registry_of(
        "{name: retrained, checkpoint: runs/stable-tts}",
        "{name: four-steps, system: e3-tts, steps: 4}",
        "{name: kokoro, system: kokoro}",
        "{name: piper, system: piper}",
        '{name: Mine, python: "my_tts.py:speak"}',
        "{name: mms, pipeline: facebook/mms-tts-eng}",
        '{name: served, url: "http://127.0.0.1:8880/v1", model: kokoro, voice: af_heart}',
    )
    assert list(registry) == [*BUILT_IN, "retrained", "four-steps", "kokoro", "piper", "mine", "mms", "served"]
    assert [registry[name].title for name in ("kokoro", "mine")] == ["Kokoro", "Mine"]
    assert registry["four-steps"].summary == "E3-TTS (steps: 4)"
    assert registry["served"].takes == {"style", "speed"}
    assert registry.voices == load_registry().voices
    check = (
        f"import sys, studio.systems as s; r = s.load_registry({str(registry.file)!r}); r.choose(s.Settings());"
        "r.lineup('en'); r['e3-tts'].record(); assert not {'torch', 'onnxruntime', 'gradio'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", check], check=True, cwd=CHECKPOINTS.parent)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("{name: a}", "exactly one of"),
        ("{system: e3-tts}", "name: it is missing"),
        ("{name: a, system: e3-tts, pipeline: b}", "exactly one of"),
        ("{name: PL-TTS, system: e3-tts}", "another system has this name"),
        ("{name: ../a, system: e3-tts}", "a name is"),
        ("{name: a, system: e4-tts}", "Choose from: stable-tts.*kokoro, piper"),
        ("{name: a, system: e3-tts, step: 4}", "step: there is no such setting"),
        ("{name: a, system: e3-tts, steps: 0}", "from 1 to"),
        ("{name: a, system: e3-tts, iterations: 2}", "iterations would have no effect"),
        ("{name: a, system: e3-tts, timeout: 2}", "timeout would have no effect"),
        ("{name: a, system: e3-tts, voice: nobody}", "heart, bella"),
        ("{name: a, checkpoint: nowhere}", "does not exist"),
        (f"{{name: a, checkpoint: '{CHECKPOINTS / 'aligner'}'}}", "does not speak"),
        (f"{{name: a, system: pl-tts, vocoder: '{CHECKPOINTS / 'wavefit-ssl'}'}}", "not a vocoder of mels"),
        (f"{{name: a, system: e3-tts, vocoder: '{CHECKPOINTS / 'wave-trainer-fit'}'}}", "no effect"),
        ("{name: a, python: my_tts.py}", "my_tts.py:speak"),
        ("{name: a, url: localhost}", "must start with http"),
        ("{name: a, url: 'http://me:sk-hush@localhost/v1'}", "key does not belong"),
        ("{name: a, url: 'http://localhost/v1', key_from: sk-hush}", "key does not belong"),
        ("{name: a, url: 'http://localhost/v1', key: sk-hush}", "no such setting"),
    ],
)
def test_a_faulty_entry_is_refused_with_its_mend(registry_of, entry, message):
    with pytest.raises(StudioError, match=f"systems.yaml: .*{message}") as caught:
        registry_of(entry)
    assert "hush" not in str(caught.value)


@pytest.mark.parametrize(
    ("asked", "language", "expected"),
    [
        ({}, "en", "stable-tts"),
        ({"voice": CLONE, "speed": 2}, "en", "stable-tts"),
        ({"style": "slowly"}, "en", "pl-tts"),
        ({"voice": CLONE, "style": "slowly"}, "en", "pl-tts"),
        ({"style": "slowly", "prompt": "george"}, "en", "pl-tts"),
        ({"predictor": "adaptor"}, "en", "gst-bert-tts"),
        ({"voice": "aoi"}, "en", "stable-tts"),
        ({"voice": "heart", "style": "slowly"}, "ja", "gst-bert-tts"),
    ],
)
def test_one_rule_picks_the_model(bilingual, asked, language, expected):
    registry = bilingual.extended([{"name": "served", "url": "http://localhost/v1"}])
    assert registry.choose(Settings(**asked), language).name == expected


def test_a_checkpoint_brings_its_own_voices(registry_of, tmp_path):
    described("stable-tts", tmp_path / "ann", voices=[{"name": "Ann", "gender": "female", "speaker": "p1"}])
    registry = registry_of("{name: ann, checkpoint: ann}")
    assert registry.choose(Settings(registry.voice_named("ann"))).name == "ann"
    settings, notes = registry["ann"].settle(Settings("heart"), "en")
    assert (settings.voice, notes) == ("Ann", ["ann does not have the voice heart, so Ann speaks."])


def test_an_entry_keeps_what_a_comparison_shares_and_yields_the_rest(registry_of):
    system = registry_of("{name: e, system: e3-tts, voice: Emma, seed: 3, steps: 4}")["e"]
    assert system.settle(Settings(), "en") == (Settings("emma", seed=3, steps=4), [])
    settings, notes = system.settle(Settings(CLONE, "sad", seed=5, steps=8), "en")
    assert settings == Settings("emma", seed=3, steps=8)
    assert [word in note for word, note in zip(("style", "seed", "voice"), notes, strict=True)] == [True] * 3


def test_japanese_has_its_own_voices_and_every_predictor(bilingual):
    shown = bilingual.lineup("ja")
    assert [system.name for system in shown] == [*BUILT_IN[:3], "gst-bert-tts-bert", "gst-bert-tts-adaptor", "e3-tts"]
    assert [system.settle(Settings(), "ja")[0].predictor for system in shown[2:5]] == ["dictionary", "bert", "adaptor"]
    assert [system.name for system in bilingual.lineup("en")] == BUILT_IN
    with pytest.raises(LanguageNotSpoken, match="E3-TTS does not speak Japanese"):
        bilingual["e3-tts"].require("ja")
    system = bilingual["gst-bert-tts"]
    assert bilingual.voices["ren"] == NamedVoice("male", "ja")
    for voice, language, instead in (("george", "ja", "ren"), ("ren", "en", "michael"), (CLONE, "ja", "aoi")):
        settings, (note,) = system.settle(Settings(voice), language)
        assert settings.voice == instead and "does not speak" in note
    settings, (note,) = system.settle(Settings(predictor="dictionary"), "en")
    assert settings.predictor == "bert" and "no dictionary predictor" in note


def test_other_weights_and_settings_reach_the_sound_and_the_digest(studio, studio_of, tmp_path):
    from safetensors.torch import load_file, save_file

    vocoder = shutil.copytree(CHECKPOINTS / "wave-trainer-fit", tmp_path / "vocoder") / "model.safetensors"
    save_file({name: x * 1.01 if x.is_floating_point() else x for name, x in load_file(vocoder).items()}, vocoder)
    other = studio_of(
        "{name: one-step, system: e3-tts, steps: 1}",
        f"{{name: retrained, checkpoint: '{CHECKPOINTS / 'stable-tts'}', vocoder: vocoder}}",
    )
    assert np.array_equal(other.speak("Hi.", "one-step").audio, studio.speak("Hi.", "e3-tts", steps=1).audio)
    shipped = other.speak("Hi.")
    retrained = other.speak("Hi.", "retrained")
    assert (retrained.model, retrained.words) == ("retrained", shipped.words)  # the timing is not the vocoder's
    assert np.std(retrained.audio - shipped.audio) > 0.01 * np.std(shipped.audio)
    assert shipped.weights == other.systems["stable-tts"].weights() != retrained.weights
    assert retrained.weights == other.systems["retrained"].record()["weights"]


def test_a_reader_of_styles_beside_the_usual_one_makes_a_system(tmp_path):
    reader = described("pl-tts-style", tmp_path / "pl-tts-style-bert")
    registry = load_registry(checkpoints=tmp_path)
    system = registry.named("pl-tts-bert")
    assert (system.title, system.source.helpers["pl-tts-style"]) == ("PL-TTS (BERT)", reader)
    assert list(registry) == BUILT_IN
