"""Checking, building, copying and deleting a study."""

import hashlib
import json
import os
import shutil

import numpy as np
import pyloudnorm
import pytest
import soundfile
import yaml

from studio.audio.loudness import level, loudness
from studio.cli import main
from studio.core.errors import StudioError
from studio.listening.build.build import build_study
from studio.listening.build.filters import low_pass
from studio.listening.build.rendering import rehearse
from studio.listening.design.trials import Stimulus
from studio.listening.study import Study, read_studies, studies_home
from tests.fake_engine import FakeStudio
from tests.listening.helpers import STUDY, plan_file, save_voice, tone, write, zipped


@pytest.mark.parametrize("rate", [24_000, 44_100, 96_000])
def test_the_anchor_filter_meets_the_standard(rate):
    impulse = np.zeros(rate, np.float32)
    impulse[rate // 2] = 1
    response = low_pass(impulse, rate, 3500)
    decibels = 20 * np.log10(np.abs(np.fft.rfft(response)) + 1e-12)
    assert np.abs(decibels[:3501]).max() < 0.1
    assert decibels[4000:].max() < -25
    assert decibels[4500:].max() < -50
    assert response.argmax() == rate // 2


def test_levelling_lowers_everything_rather_than_clip():
    spiky = tone(440, seconds=1, amplitude=0.001)
    spiky[100] = 0.1
    clips = level([tone(440, amplitude=1e-5), spiky, np.zeros(10, np.float32)], 24_000)
    assert loudness(clips[0], 24_000) == pytest.approx(loudness(clips[1], 24_000), abs=0.01)
    assert np.abs(clips[1]).max() == pytest.approx(10 ** (-3 / 20), rel=1e-3)
    assert not clips[2].any()


def test_stimuli_have_one_loudness_the_highest_rate_and_their_provenance(plan, audio):
    studio = FakeStudio()
    voice = save_voice(audio / "me.safetensors")
    conditions = [
        {"name": "natural", "folder": "quokka", "reference": True},
        {"name": "narrow", "folder": "gibbon"},
        {"name": "styled", "system": "pl-tts", "style": "Slowly.", "seed": 3},
        {"name": "cloned", "system": "stable-tts", "voice": voice.name, "steps": 2},
        {"name": "rebuilt", "resynthesize": "ssl", "vocoder": "wavefit", "iterations": 1},
    ]
    planned = plan("mushra", conditions=conditions, sentences=["AARDVARK.wav | Hello."])
    assert planned.warnings[0] == "natural: no sentence matches bandicoot.wav, so left out."
    study = build_study(planned, studies_home(), studio)
    styled, cloned = studio.steps("speak")
    assert styled.items() >= {"model": "pl-tts", "text": "Hello.", "style": "Slowly.", "seed": 3}.items()
    assert (cloned["model"], cloned["voice"].name, cloned["steps"]) == ("stable-tts", "Me", 2)
    assert studio.steps("resynthesize") == [{"vocoder": "wavefit", "features": "ssl"}]
    for stimulus in study.manifest.stimuli:
        samples, rate = soundfile.read(study.folder / "stimuli" / stimulus.file)
        assert rate == 48_000
        measured = pyloudnorm.Meter(rate).integrated_loudness(np.resize(samples, max(len(samples), 19_201)))
        assert measured == pytest.approx(-26, abs=0.2)
    reference = study.stimuli[Stimulus("reference", "AARDVARK")]
    stored, _ = soundfile.read(study.folder / "stimuli" / reference.file)
    original, _ = soundfile.read(audio / "quokka/aardvark.wav")
    assert stored == pytest.approx(original * 10 ** (reference.origin["gain_db"] / 20), abs=1e-4)
    assert reference.origin["sha256"] == hashlib.sha256((audio / "quokka/aardvark.wav").read_bytes()).hexdigest()
    origin = study.stimuli[Stimulus("styled", "AARDVARK")].origin
    assert (origin["system"], origin["style"]) == ("pl-tts", "Slowly.")
    assert study.stimuli[Stimulus("cloned", "AARDVARK")].origin["weights"] == studio.systems["stable-tts"].weights()


def test_every_faulty_file_is_named_at_once(plan, audio):
    (audio / "walrus/aardvark.wav").rename(audio / "walrus/ardvark.wav")
    soundfile.write(audio / "quokka/bandicoot.wav", tone(300, 8000, 12.5), 8000)
    soundfile.write(audio / "gibbon/aardvark.wav", np.zeros(800), 8000)
    (audio / "gibbon/bandicoot.wav").write_text("not audio")
    with pytest.raises(StudioError) as raised:
        plan("mushra")
    for words in (
        "walrus is missing files named aardvark",
        "quokka is missing files named ardvark",
        "quokka/bandicoot.wav is longer than 12",
        "gibbon/aardvark.wav is silent",
        "gibbon/bandicoot.wav is damaged",
    ):
        assert words in str(raised.value)


def test_check_refuses_what_build_would(plan, audio):
    whole = (audio / "quokka/aardvark.wav").read_bytes()
    (audio / "quokka/aardvark.wav").write_bytes(whole[:48])
    (audio / "quokka/bandicoot.wav").write_bytes(whole[: len(whole) * 9 // 10])
    soundfile.write(audio / "quokka/emu.wav", tone(300, seconds=0.2), 24_000)
    voice = save_voice(audio / "me.safetensors")
    voice.write_bytes(voice.read_bytes()[:-10])
    conditions = [
        {"name": "natural", "folder": "quokka", "reference": True},
        {"name": "rebuilt", "resynthesize": "mel"},
        {"name": "cloned", "system": "stable-tts", "voice": voice.name},
        {"name": "spoken", "system": "stable-tts"},
    ]
    with pytest.raises(StudioError) as raised:
        plan(conditions=conditions, sentences=["aardvark | Hello.", "bandicoot | ?!", "emu | Goodbye."])
    for words in (
        "natural/aardvark.wav was cut",
        "natural/bandicoot.wav was cut",
        "natural/emu.wav is shorter than a quarter",
        "cloned: me.safetensors is damaged",
        "Sentence bandicoot: The text has nothing to say",
    ):
        assert words in str(raised.value)


def test_a_rehearsal_names_every_sentence_that_runs_over_and_speaks_few(plan):
    conditions = [{"name": "a", "system": "stable-tts", "reference": True}, {"name": "b", "system": "e3-tts"}]
    studio = FakeStudio()
    long = "oh " * 62  # the fake engine takes a fifth of a second for a word
    with pytest.raises(StudioError, match=r"(?s)a, sentence 002: It lasts 12.\d s.*a, sentence 004"):
        rehearse(plan("mushra", conditions=conditions, sentences=["Hi.", long, "Oh.", long, "No."]), studio)
    short = [step["text"] for step in studio.steps("speak") if step["text"].endswith(".")]
    assert short == ["Hi.", "Hi."]  # each system stops at the first that fits


def test_identical_conditions_are_named_at_check_and_in_the_study(plan, audio):
    samples, rate = soundfile.read(audio / "walrus/aardvark.wav")
    soundfile.write(audio / "gibbon/aardvark.wav", samples / 2, rate, "FLOAT")
    conditions = [{"name": name, "folder": name} for name in ("walrus", "gibbon")]
    conditions += [{"name": "plain", "system": "pl-tts"}, {"name": "odd", "system": "pl-tts", "seed": 0}]
    conditions += [{"name": "hushed", "system": "pl-tts", "style": "Quietly."}]
    planned = rehearse(plan(conditions=conditions, sentences=["aardvark | Hello.", "bandicoot | Hi."]), FakeStudio())
    assert [each.partition(":")[0] for each in planned.warnings] == [
        "walrus and gibbon (aardvark)",
        "plain and odd (aardvark)",
        "hushed (aardvark)",
    ]
    assert "sets a volume, which is not heard" in planned.warnings[2]
    notes = build_study(planned, studies_home(), FakeStudio()).manifest.notes
    assert notes[1].startswith("plain and odd (aardvark, bandicoot): They have identical audio")


def test_a_killed_build_is_cleared_by_a_later_one(make_study):
    killed, running, copying = (studies_home() / (digit * 12) for digit in "abc")
    for folder in (killed, running, copying):
        (folder / "stimuli").mkdir(parents=True)
    for folder in (killed, running):
        (folder / ".building").touch()
    os.utime(killed / ".building", (0, 0))
    make_study()
    assert [folder.exists() for folder in (killed, running, copying)] == [False, True, True]


def test_the_plan_tells_what_a_sitting_will_be(plan):
    planned = plan("cmos", listeners=10, consent="You will hear Walrus.")
    assert list(planned.size.figures.values()) == ["2", "8", "40", "2"]
    assert "name of walrus" in planned.warnings[0]


def test_a_failed_build_leaves_nothing(plan):
    with pytest.raises(StudioError, match="rendered by the studio"):
        build_study(plan(conditions=[{"name": "x", "system": "e3-tts"}], sentences=["Hi."]), studies_home())
    assert not list(studies_home().iterdir())


def test_the_commands_from_a_zip_to_a_closed_study(audio, tmp_path, capsys):
    write(audio / "study.yaml", "completion_code: 0123\nquestionnaire:\n- Native? | Yes | No\n" + yaml.dump(STUDY))
    assert main(["study", "build", str(zipped(audio, tmp_path / "study.zip"))]) == 0
    (study,), _ = read_studies(studies_home())
    assert (study.design.completion_code, study.design.questionnaire[0].choices) == ("0123", ("Yes", "No"))
    for action in (["close", study.id], ["status", str(study.folder)], ["list"], ["analyze", study.id]):
        assert main(["study", *action]) == 0
    assert "Listening test: closed" in capsys.readouterr().out
    write(study.folder / "study.json", json.dumps({"format": 99}))
    with pytest.raises(StudioError, match="format 99"):
        Study(study.folder)


def test_a_study_of_the_real_systems(plan, studio):
    conditions = [
        {"name": "natural", "folder": "quokka", "reference": True},
        {"name": "rebuilt", "resynthesize": "mel"},
    ]
    conditions.append({"name": "spoken", "system": "stable-tts", "voice": "george", "steps": 2})
    conditions.append({"name": "slower", "system": "stable-tts", "voice": "george", "steps": 2, "speed": 0.5})
    conditions.append({"name": "styled", "system": "pl-tts", "style": {"description": "A man.", "pitch": -1}})
    conditions.append({"name": "plain", "system": "pl-tts", "style": "The capital of France is Paris."})
    conditions.append({"name": "adaptor", "system": "gst-bert-tts", "predictor": "adaptor"})
    planned = rehearse(plan("mushra", conditions=conditions, sentences=["aardvark | Good day."]), studio)
    assert [each.split()[0] for each in planned.warnings if "style was not understood" in each] == ["plain"]
    study = build_study(planned, studies_home(), studio)
    assert study.stimuli[Stimulus("adaptor", "aardvark")].origin["predictor"] == "adaptor"
    spoken = study.stimuli[Stimulus("spoken", "aardvark")]
    assert (spoken.origin["spoken_by"], spoken.origin["sample_rate"]) == ("george", 24_000)
    assert spoken.frames / 48_000 / 2 < spoken.audible_seconds < spoken.frames / 48_000
    assert study.stimuli[Stimulus("slower", "aardvark")].frames > 1.5 * spoken.frames
    assert study.stimuli[Stimulus("rebuilt", "aardvark")].frames == pytest.approx(0.3 * 48_000, abs=480)
    assert spoken.origin["weights"] == studio.systems["stable-tts"].weights() != ""


def test_a_copy_starts_a_study_like_the_first(plan, audio, tmp_path):
    conditions = [
        {"name": "natural", "folder": "quokka", "reference": True},
        {"name": "cloned", "system": "stable-tts", "voice": save_voice(audio / "me.safetensors").name},
        {"name": "No", "system": "pl-tts", "style": "Slowly: very."},
    ]
    settings = {"consent": "Read this.\n  name: a: b\n", "completion_code": "0123", "endings": {"closed": "LATE"}}
    settings |= {"prompts": {"level": "gibbon/aardvark.wav"}, "questionnaire": [{"text": "A | B?", "optional": True}]}
    planned = plan("mushra", conditions=conditions, sentences=["aardvark | Hi."], language="ja", **settings)
    study = build_study(planned, studies_home(), FakeStudio())
    shutil.rmtree(audio)
    assert main(["study", "copy", study.id, str(tmp_path / "copy")]) == 0
    assert main(["study", "copy", study.id, str(tmp_path / "copy")]) != 0
    copy = build_study(plan_file(tmp_path / "copy/study.yaml", tmp_path), studies_home(), FakeStudio())
    own = {"title", "conditions", "prompts"}
    assert copy.design.model_dump(exclude=own) == study.design.model_dump(exclude=own)
    assert copy.design.conditions[2] == study.design.conditions[2]
    assert {key: each.frames for key, each in copy.stimuli.items()} == {
        key: each.frames for key, each in study.stimuli.items()
    }


def test_a_copied_folder_is_named_and_deleting_spares_the_owners_files(make_study, join):
    study = make_study()
    listener = join(study)
    listener.go("trial")
    shutil.copytree(study.folder, study.folder.with_name("0 copy"))
    studies, problems = read_studies(studies_home())
    assert [each.folder for each in studies] == [study.folder] and "0 copy is a copy" in problems[0]
    write(study.folder / "notes.txt", "Mine.")
    assert main(["study", "delete", study.id]) != 0
    assert main(["study", "delete", study.id, "--yes"]) == 0
    assert [path.name for path in study.folder.iterdir()] == ["notes.txt"]
    assert listener.get().status_code == 404
