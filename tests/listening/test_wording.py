"""The words that listeners read and hear."""

import html
import json
import mimetypes
import re
from pathlib import Path

import pytest
import soundfile
import yaml

from studio.cli import main
from studio.listening import serve
from studio.listening.build.build import build_study
from studio.listening.design.design import Question
from studio.listening.design.kinds import KINDS
from studio.listening.design.translations import SHIPPED, shipped_prompt, split_bars, translation
from studio.listening.design.trials import PROMPTS, Stimulus
from studio.listening.study import studies_home
from tests.fake_engine import FakeStudio
from tests.listening.helpers import plan_file, write

PACKAGE = Path(serve.__file__).parent


@pytest.mark.parametrize("language", SHIPPED)
def test_a_shipped_language_is_whole(language):
    own = translation(language)
    english = translation()
    for name, kind in KINDS.items():
        assert len(split_bars(own.texts_for(name)["labels"])) == kind.label_count
        for key, text in english.texts_for(name).items():
            assert set(re.findall(r"{\w+}", own.texts_for(name)[key])) == set(re.findall(r"{\w+}", text))
    assert own.texts.keys() == english.texts.keys()
    assert all(1 < soundfile.info(shipped_prompt(language, name)).duration < 6 for name in english.prompts)


def test_every_layout_has_its_page_and_its_spoken_prompts():
    script = (PACKAGE / "static/trials.js").read_text(encoding="utf-8")
    pages = re.findall(r"(\w+):", re.search(r"const LAYOUTS = {(.*?)}", script, re.DOTALL)[1])
    assert set(pages) == {kind.layout.name for kind in KINDS.values()}
    traps = {prompt for kind in KINDS.values() for prompt in kind.layout.traps(kind.scores)}
    assert traps | {"level"} == set(translation().prompts)


def test_the_pages_use_every_text_and_have_no_words_of_their_own():
    scripts = "".join(path.read_text(encoding="utf-8") for path in PACKAGE.glob("static/*.js"))
    scripts = re.sub(r"(?m)(^| )//.*|/\*\*.*", "", scripts)
    server = "".join(path.read_text(encoding="utf-8") for path in PACKAGE.glob("*.py"))
    names = set(translation().texts)
    assert {name for name in names if f'"{name}"' not in scripts + server} == {"left_ear", "right_ear"}
    assert set(re.findall(r'text\("(\w+)"', scripts)) | set(re.findall(r'Refusal\(\d+, "(\w+)"', server)) <= names
    assert re.findall(r'["`]([A-Z][a-z]+(?: [^"`]*)?)["`]', scripts) == ["Enter"]


def test_a_study_file_replaces_any_word_or_prompt(plan, audio, join, client):
    prompts = {"level": "walrus/aardvark.wav", "answer-1": "Choose one."}
    texts = {"next": "Weiter <b>", "listen_first": "Bitte erst hören.", "optional": "(freiwillig)"}
    planned = plan(
        "ab", language="de", texts=texts, prompts=prompts, labels="A | Egal | B", questionnaire=["Alter (Optional)"]
    )
    assert "stay in English: answer-2, answer-3" in planned.warnings[1]
    assert "read as English" in planned.warnings[2]
    study = build_study(planned, studies_home(), FakeStudio())
    assert study.stimuli[Stimulus(PROMPTS, "level")].origin["file"] == "aardvark.wav"
    assert study.stimuli[Stimulus(PROMPTS, "answer-1")].origin["text"] == "Choose one."
    page = client.get(study.link("")).text
    assert '<html lang="de">' in page and "<b>" not in page
    assert json.loads(html.unescape(re.search('data-setup="(.*?)"', page)[1]))["texts"]["next"] == "Weiter <b>"
    listener = join(study)
    assert listener.go("questionnaire")["questions"] == [
        {"text": "Alter (freiwillig)", "choices": [], "optional": True}
    ]
    assert listener.go("trial")["labels"] == ["A", "Egal", "B"]
    assert listener.send(listener.listen()[1] | {"receipts": []}).json()["error"] == "Bitte erst hören."


def test_the_printed_texts_make_a_study_file(audio, tmp_path, capsys):
    assert main(["study", "texts", "ja"]) == 0
    settings = yaml.safe_load(capsys.readouterr().out)
    del settings["prompts"]
    design = plan_file(
        write(audio / "a.yaml", settings | {"conditions": [{"name": "a", "folder": "quokka"}]}), tmp_path
    ).design
    assert design.texts == translation("ja").texts


@pytest.mark.parametrize(
    "line", ["Age (Optional)", "Age ( OPTIONAL ) | 20 | 30", "年齢（任意）｜20｜30", {"text": "Age (optional)"}]
)
def test_a_question_is_optional_however_that_is_typed(line):
    question = Question.model_validate(line)
    assert question.optional
    assert question.worded("*") in ("Age *", "年齢 *")


def test_scripts_are_scripts_whatever_the_system_calls_them(client, monkeypatch):
    mimetypes.init()
    for suffix in (".js", ".css"):
        monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")
    assert mimetypes.guess_type("listen.js")[0] == "text/plain"
    assert client.get("/listen/static/listen.js").headers["content-type"].startswith("text/javascript")
    assert client.get("/listen/static/listen.css").headers["content-type"].startswith("text/css")
