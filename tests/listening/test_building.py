import hashlib
import io
import json
import os
import zipfile

import numpy as np
import pyloudnorm
import pytest
import soundfile
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from studio.audio.loudness import level, loudness
from studio.cli import main
from studio.core.errors import StudioError
from studio.listening.build.build import build_study
from studio.listening.build.filters import low_pass
from studio.listening.build.rendering import rehearse
from studio.listening.design.conditions import Condition
from studio.listening.design.design import Design
from studio.listening.design.paths import unpack
from studio.listening.design.study_file import read_study_file
from studio.listening.design.trials import Stimulus
from studio.listening.study import Study, read_studies, studies_home
from tests.listening.helpers import ToneStudio, plan_file, save_voice, tone, write, zipped

seeded = settings(derandomize=True, deadline=None, max_examples=120, suppress_health_check=list(HealthCheck))
STUDY = {"kind": "mos", "conditions": [{"name": "one", "folder": "quokka"}, {"name": "two", "folder": "walrus"}]}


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
    studio = ToneStudio()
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
    assert studio.calls == [
        ("Hello.", "pl-tts", None, "Slowly.", 3, None),
        ("Hello.", "stable-tts", planned.voices["cloned"], None, 0, 2),
        ("aardvark.wav", "ssl", 1, "wavefit"),
    ]
    for stimulus in study.manifest.stimuli:
        samples, rate = soundfile.read(study.folder / "stimuli" / stimulus.file)
        assert rate == 48_000
        measured = pyloudnorm.Meter(rate).integrated_loudness(np.resize(samples, max(len(samples), 19_201)))
        assert measured == pytest.approx(-26, abs=0.2)
    reference = study.stimuli[Stimulus("reference", "AARDVARK")]
    stored, original = (
        soundfile.read(path)[0] for path in (study.folder / "stimuli" / reference.file, audio / "quokka/aardvark.wav")
    )
    assert stored == pytest.approx(original * 10 ** (reference.origin["gain_db"] / 20), abs=1e-4)
    assert reference.origin["sha256"] == hashlib.sha256((audio / "quokka/aardvark.wav").read_bytes()).hexdigest()
    assert (
        study.stimuli[Stimulus("styled", "AARDVARK")].origin.items() >= {"system": "pl-tts", "style": "Slowly."}.items()
    )
    assert study.stimuli[Stimulus("cloned", "AARDVARK")].origin["weights"] == "0" * 64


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


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"kind": "mushra"}, "needs a reference.*multi-slider"),
        ({"kind": "abx"}, "Choose from mos"),
        ({"listners": 3}, "listners: there is no such setting"),
        ({"sentences": ["Either | or.", "Plain."]}, "Sentence 2 is not one name and one text"),
        ({"sentences": [{"Note": "this"}]}, "Put quotes"),
        ({"redirect": "javascript:alert(1)"}, "https://"),
        ({"conditions": [{"name": "x", "system": "e3-tts"}]}, "Add sentences"),
        (
            {"conditions": [{"name": "x", "system": "e3-tts", "style": "Fast."}], "sentences": ["Hi."]},
            "style would have no effect",
        ),
        ({"conditions": [{"name": "x", "system": "e3-tts", "voice": "nobody"}], "sentences": ["Hi."]}, "heart"),
        ({"conditions": [{"name": "x", "folder": "../.."}]}, "outside"),
        ({"conditions": [{"name": "x", "system": "mine.py:speak"}], "sentences": ["Hi."]}, "no system.*stable-tts"),
        ({"conditions": [{"name": "x", "python": "mine.py:speak"}]}, "python: there is no such setting"),
        ({"conditions": [{"name": "x", "url": "http://127.0.0.1:1/v1"}]}, "url: there is no such setting"),
        (
            {"conditions": [{"name": "x", "system": "pl-tts", "style": {"pitch": 9}}], "sentences": ["Hi."]},
            "pitch is a",
        ),
        ({"conditions": [{"name": "x", "system": "pl-tts", "speed": 9}]}, "speed: it must be at most 4"),
        ({"conditions": [{"name": "x", "system": "e3-tts"}], "sentences": ["橋の端。"]}, "does not speak Japanese"),
        (
            {"conditions": [{"name": "x", "system": "gst-bert-tts", "predictor": "dictionary"}], "sentences": ["Hi."]},
            "no dictionary predictor for English",
        ),
        ({"listeners": "many"}, "listeners: it must be a whole number, not “many”"),
        ({"sentences": ["Hi."] * 5001}, "sentences: there is room for 5,000"),
        ({"labels": "Bad | Good"}, "MOS needs 5 labels"),
        ({"texts": {"nxet": "Weiter"}}, "no text called nxet"),
        ({"texts": {"trial": "Nr. {number}"}}, "nothing to put in {number}"),
        ({"prompts": {"level": "../level.wav"}}, "outside"),
        ({"endings": {"declined": "NO example.org/back"}}, "https://"),
        ({"endings": {"declined": "javascript://alert(1)"}}, "https://"),
        ({"completion_code": "A", "redirect": "https://example.org/?cc=B"}, "code is A, and its address has B"),
        ({"sentences": "/etc/hostname"}, "outside"),
        ({"conditions": [{"name": "x", "folder": "link"}]}, "outside"),
    ],
)
def test_bad_study_files_name_the_cause(audio, tmp_path, changes, message):
    (audio / "link").symlink_to(tmp_path)
    with pytest.raises(StudioError, match=message):
        plan_file(write(audio / "study.yaml", STUDY | changes), audio)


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
    studio = ToneStudio()
    long = "So it is. " * 4 + "Eighty-eight thoughtful neighbours thought through it " * 3
    with pytest.raises(StudioError, match=r"(?s)a, sentence 002: It lasts 12.3 s.*a, sentence 004"):
        rehearse(plan("mushra", conditions=conditions, sentences=["Hi.", long, "Oh.", long, "No."]), studio)
    assert len(studio.calls) == 2 * 3


def test_identical_conditions_are_named_at_check_and_in_the_study(plan, audio):
    soundfile.write(
        audio / "gibbon/aardvark.wav", soundfile.read(audio / "walrus/aardvark.wav")[0] / 2, 24_000, "FLOAT"
    )
    conditions = [{"name": name, "folder": name} for name in ("walrus", "gibbon")]
    conditions += [{"name": "plain", "system": "pl-tts"}, {"name": "odd", "system": "pl-tts", "style": "Blue."}]
    planned = rehearse(plan(conditions=conditions, sentences=["aardvark | Hello.", "bandicoot | Hi."]), ToneStudio())
    assert [each.partition(":")[0] for each in planned.warnings] == [
        "walrus and gibbon (aardvark)",
        "odd (aardvark)",
        "plain and odd (aardvark)",
    ]
    assert "style was not understood" in planned.warnings[1]
    notes = build_study(planned, studies_home(), ToneStudio()).manifest.notes
    assert notes[-1].startswith("plain and odd (aardvark, bandicoot): They have identical audio")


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
    assert list(planned.figures.values()) == ["2", "8", "40", "2"]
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


def test_webmushra_studies_are_imported(audio, tmp_path):
    def trial(item):
        stimuli = {"C1": f"walrus/{item}.wav"}
        return {"type": "mushra", "id": item, "reference": f"quokka/{item}.wav", "stimuli": stimuli}

    gender = {"type": "likert", "label": "Ears", "response": [{"value": "l", "label": "Left"}, {"value": "r"}]}
    pages = [
        {"type": "consent", "content": "<p>Tea &amp; <b>cake</b></p><script>"},
        ["random", trial("aardvark"), [trial("bandicoot")], {"type": "bs1116", "id": "b"}],
        {"type": "finish", "questionnaire": [gender]},
    ]
    (audio / "configs").mkdir()
    path = write(audio / "configs/test.yaml", 'testname: "Codecs: Bo\'s"\t\n' + yaml.safe_dump({"pages": pages}))
    planned = plan_file(path, tmp_path, trusted=True)
    notes = read_study_file(path, tmp_path).notes
    design = planned.design
    assert (design.title, design.consent, list(planned.items)) == (
        "Codecs: Bo's",
        "Tea & cake",
        ["aardvark", "bandicoot"],
    )
    assert design.rated == ["reference", "C1", "anchor35", "anchor70"]
    assert design.questionnaire[0].choices == ("Left", "r")
    assert "bs1116 cannot be imported" in notes[0]
    with pytest.raises(StudioError, match="outside"):
        plan_file(write(path, {"pages": [trial("x") | {"reference": "/etc/hostname"}]}), tmp_path, trusted=True)


def test_webmushra_pages_never_become_another_test(audio, tmp_path):
    paired = {"type": "paired_comparison", "reference": "quokka/aardvark.wav", "stimuli": {"C": "walrus/aardvark.wav"}}
    with pytest.raises(StudioError, match="ask which clip is the reference"):
        plan_file(write(audio / "a.yaml", {"pages": [paired]}), tmp_path)
    scale = [{"value": n, "label": f"Effort {n}"} for n in range(7, 0, -1)]
    likert = {"type": "likert_single_stimulus", "stimuli": paired["stimuli"], "response": scale}
    with pytest.raises(StudioError, match="has 7 points"):
        plan_file(write(audio / "a.yaml", {"pages": [likert]}), tmp_path)
    design = plan_file(write(audio / "a.yaml", {"pages": [likert | {"response": scale[2:]}]}), tmp_path).design
    assert design.labels == tuple(f"Effort {n}" for n in range(1, 6))


@pytest.mark.parametrize(
    ("name", "size", "method", "message"),
    [
        ("../evil.wav", 1, zipfile.ZIP_STORED, "outside"),
        ("a\\..\\..\\evil.wav", 1, zipfile.ZIP_STORED, "outside"),
        ("{}/evil.wav", 1, zipfile.ZIP_STORED, "outside"),
        ("bomb.wav", 30 * 10**6, zipfile.ZIP_DEFLATED, "would unpack to over"),
        ("bomb.wav", 1, zipfile.ZIP_BZIP2, "compression"),
    ],
)
def test_zips_cannot_escape_or_explode(tmp_path, name, size, method, message):
    with zipfile.ZipFile(tmp_path / "in.zip", "w", method) as archive:
        archive.writestr(name.format(tmp_path), bytes(size))
    with pytest.raises(StudioError, match=message):
        unpack(tmp_path / "in.zip", tmp_path)
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["in.zip"]


def test_a_colon_in_a_title_needs_quotes_and_a_block_keeps_its_own(tmp_path):
    conditions = "conditions: [{name: a, folder: a}]\n"
    with pytest.raises(StudioError, match=r"line 2.*Put quotes"):
        read_study_file(write(tmp_path / "a.yaml", conditions + "title: Test: one # draft\n"), tmp_path)
    text = conditions + 'title: "Test: one" # draft\nconsent: |\n  Note: this: stays\n'
    design = read_study_file(write(tmp_path / "a.yaml", text), tmp_path).design
    assert (design.title, design.consent) == ("Test: one", "Note: this: stays")


def test_a_few_aliases_cannot_stand_for_billions(tmp_path):
    text = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
    with pytest.raises(StudioError, match="too large"):
        plan_file(write(tmp_path / "study.yaml", text), tmp_path)


def _plans_or_explains(path, scratch, whole=False):
    try:
        assert np.isfinite(plan_file(path, scratch).minutes)
    except StudioError as error:
        assert not whole, error


WORDS = ["quokka", "walrus/aardvark.wav", "mushra", "cmos", "e3-tts", "ssl", "true", "0", "2", ".", "..", "|", "\0"]
WORDS += ["x" * 300]
KEYS = st.sampled_from([*Design.model_fields, *Condition.model_fields, "pages", "type", "stimuli", "content"])
VALUES = st.recursive(
    st.sampled_from(WORDS) | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=5,
)


@pytest.mark.slow
@seeded
@given(st.sampled_from(["study", "condition", "page"]), KEYS, VALUES)
def test_any_study_file_gives_a_plan_or_a_message(audio, where, key, value):
    page = {"type": "mushra", "reference": "quokka/aardvark.wav", "stimuli": {"C1": "walrus/aardvark.wav"}}
    content = {
        "study": STUDY | {key: value},
        "condition": {"conditions": [STUDY["conditions"][0] | {key: value}]},
        "page": {"pages": [page | {key: value}]},
    }[where]
    _plans_or_explains(write(audio / "study.yaml", content), audio.parent)


@pytest.mark.slow
@seeded
@given(st.lists(st.tuples(st.integers(0, 10**6), st.integers(0, 255)), max_size=3))
def test_any_damaged_zip_gives_a_plan_or_a_message(tmp_path, damage):
    file = io.BytesIO()
    clip = io.BytesIO()
    soundfile.write(clip, tone(400, 8000, 0.1), 8000, format="WAV")
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("study.yaml"), "conditions: [{name: a, folder: a}]")
        archive.writestr(zipfile.ZipInfo("a/1.wav"), clip.getvalue(), zipfile.ZIP_DEFLATED)
    data = bytearray(file.getvalue())
    for place, byte in damage:
        data[place % len(data)] = byte
    (tmp_path / "study.zip").write_bytes(data)
    _plans_or_explains(tmp_path / "study.zip", tmp_path, whole=data == file.getvalue())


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
    assert 0.3 < spoken.audible_seconds < 3
    assert study.stimuli[Stimulus("slower", "aardvark")].frames > 1.5 * spoken.frames
    assert study.stimuli[Stimulus("rebuilt", "aardvark")].frames == pytest.approx(0.3 * 48_000, abs=480)
    assert spoken.origin["weights"] == studio.systems["stable-tts"].weights() != ""
