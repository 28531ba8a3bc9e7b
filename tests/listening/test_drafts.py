"""The builder's draft of a study, without a browser."""

import pytest

from studio.audio.voice import Voice
from studio.listening.design.design import Design
from studio.systems import load_registry
from studio.ui.pages.studies.draft import Draft
from tests.listening.helpers import save_voice, zipped


@pytest.fixture
def systems():
    return load_registry()


def test_cards_become_conditions_once_and_with_only_what_their_system_takes(systems, tmp_path):
    draft = Draft(tmp_path)
    voice = Voice.load(save_voice(tmp_path / "me.safetensors"))
    asked = {"voice": voice, "style": "Slowly.", "seed": 0, "steps": None}
    added = [draft.add_system("", systems[name], asked) for name in ("stable-tts", "pl-tts") * 2]
    assert added == [True, True, False, False]
    assert list(map(draft.summary, draft.conditions)) == [
        "stable-tts · Me · seed: 0",
        "pl-tts · Me · style: Slowly. · seed: 0",
    ]
    assert Voice.load(draft.sources.path(draft.conditions[0].voice)).identity == voice.identity


def test_new_cards_replace_the_last_ones_and_a_built_study_but_no_unsaved_work(systems, tmp_path, audio):
    draft = Draft(tmp_path)

    def take(system, sentence):
        kept = draft.take_cards([(systems[system], {"name": system})], sentence)
        return [each.name for each in draft.conditions], draft.sentences, kept

    assert take("stable-tts", "One.") == (["stable-tts"], ["One."], False)
    assert take("pl-tts", "a1 ; Two.") == (["pl-tts"], ["001 | a1 ; Two."], False)
    draft.add_files("mine", [audio / "quokka/aardvark.wav"])
    draft.sentences = ["aardvark | Typed."]
    assert take("e3-tts", "Three.") == (["mine", "e3-tts"], ["aardvark | Typed."], True)
    draft.mark_built(Design(conditions=draft.conditions, sentences=draft.sentences))
    assert take("stable-tts", "Four.") == (["stable-tts"], ["Four."], False)


def test_a_zip_gives_a_named_condition_for_each_of_its_folders(tmp_path, audio):
    (audio / "walrus/bandicoot.wav").rename(audio / "walrus/emu (1).wav")
    (audio / "gibbon/bandicoot.wav").unlink()
    draft = Draft(tmp_path)
    draft.add_files("", [zipped(audio, tmp_path / "all.zip")])
    assert {each.name: draft.summary(each) for each in draft.conditions} == {
        "gibbon": "Your audio · 1 clip",
        "quokka": "Your audio · 2 clips",
        "walrus": "Your audio · 2 clips",
    }


def test_each_folder_is_named_by_as_much_of_its_path_as_tells_it_apart(tmp_path, audio):
    draft = Draft(tmp_path)
    clip = audio / "quokka/aardvark.wav"
    paths = ["all/1.wav", "all/ours/large/1.wav", "all/ours/small/1.wav", "all/reference/wavs/1.wav"]
    draft.add_folder("", [clip] * len(paths), paths)
    draft.add_folder("", [clip], ["ALL/wavs/1.wav"])
    assert [each.name for each in draft.conditions] == ["all", "ours/large", "ours/small", "reference", "ALL 2"]
    assert [each.name for each in draft.conditions if each.reference] == ["reference"]
