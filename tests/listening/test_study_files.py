"""Study files, webMUSHRA's configurations and zips, good and bad."""

import io
import zipfile

import numpy as np
import pytest
import soundfile
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from studio.core.errors import StudioError
from studio.listening.design.conditions import Condition
from studio.listening.design.design import Design
from studio.listening.design.paths import unpack
from studio.listening.design.study_file import read_study_file
from tests.listening.helpers import STUDY, plan_file, tone, write

seeded = settings(derandomize=True, deadline=None, max_examples=120, suppress_health_check=list(HealthCheck))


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
        assert np.isfinite(plan_file(path, scratch).size.minutes)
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
