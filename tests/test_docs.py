"""The manual against the product: its links resolve, its commands parse, and its examples run as they are written.

The examples of docs/systems.md run in ui/test_own_system.py.
"""

import ast
import json
import re
import shlex
import shutil
import subprocess
import zipfile
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path
from urllib.parse import unquote, urlsplit

import httpx
import numpy as np
import pytest
import yaml
from markdown_it import MarkdownIt

from studio.audio.files import read_audio, write_audio
from studio.cli import COMMANDS, main
from studio.core.paths import CHECKPOINTS
from studio.listening.build.plan import plan_study
from studio.listening.design.study_file import read_study_file
from studio.listening.study import studies_home
from studio.server.visitors.limits import MB, Limits
from studio.server.visitors.settings import SETTINGS_FILE, read_settings
from studio.systems import load_registry
from studio.text import Lexicon, normalize, prepare
from tests.fake_engine import FakeStudio

ROOT = Path(__file__).parents[1]
PAGES = sorted(
    path.relative_to(ROOT).as_posix()
    for pattern in ("README.md", "CHANGELOG.md", "docs/*.md", "checkpoints/**/README.md")
    for path in ROOT.glob(pattern)
)
APART = ("api", "evaluation", "systems", "text")  # pages whose Python has a test of its own
ADDRESS = "http://127.0.0.1:7860"
CLIP = "The ferry leaves in the morning."  # what docs/editing.md says that clip.wav says
OTHER_CLIP = "Nobody had seen the key since Tuesday, so we waited by the gate."


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse((ROOT / page).read_text("utf-8"))


def blocks(page, *languages):
    return [token.content for token in tokens(page) if token.type == "fence" and token.info in languages]


def pages_with(*languages):
    return [page for page in PAGES if blocks(page, *languages)]


def table(page, header):
    """The cells of each row, of the table that starts with `header`."""
    text = (ROOT / page).read_text("utf-8")
    rows = text[text.index(header) :].split("\n\n")[0].splitlines()[2:]
    return [[cell.strip() for cell in row.strip("|").split("|")] for row in rows]


def command_lines(page):
    lines = "".join(blocks(page, "sh", "console")).replace("\\\n", " ").splitlines()
    return [shlex.split(part, comments=True) for line in lines for part in line.split(" && ")]


def commands(page):
    """The arguments of each call of `tts-studio` or `-m studio`."""
    pattern = re.compile(r"(?:'\$' )?(?:\S*tts-studio|.* -m studio) (.*)")
    calls = (pattern.match(shlex.join(words)) for words in command_lines(page))
    return [shlex.split(call[1]) for call in calls if call]


def anchors(page):
    """As GitHub makes them from headings."""
    parsed = tokens(page)
    titles = (parsed[at + 1].content for at, token in enumerate(parsed) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    """The file and the anchor of each relative link and picture."""
    inline = (child for token in tokens(page) for child in token.children or ())
    for address in filter(None, (child.attrGet("href") or child.attrGet("src") for child in inline)):
        parts = urlsplit(address)
        if not parts.scheme:
            target = (ROOT / page).parent / unquote(parts.path) if parts.path else ROOT / page
            yield target.resolve(), unquote(parts.fragment)


def run_python(page, address=ADDRESS):
    """Runs a page's examples in order. An expression with a comment on the next line must have that value."""
    names = {}
    for code in blocks(page, "python"):
        lines = [*code.splitlines(), ""]
        for statement in ast.parse(code.replace(ADDRESS, address)).body:
            if isinstance(statement, ast.Expr) and (below := lines[statement.end_lineno]).startswith("# "):
                assert eval(ast.unparse(statement), names) == ast.literal_eval(below[2:])
            else:
                exec(ast.unparse(statement), names)
    return names


def assert_speech(*files):
    for file in files:
        recording = read_audio(file)
        assert 0.3 < recording.seconds < 10 and recording.audio.std() > 0.005, file


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TTS_STUDIO_HOME", str(tmp_path / "home"))


@pytest.fixture(scope="module")
def speech(studio):
    return [studio.speak(text) for text in (CLIP, OTHER_CLIP)]


@pytest.fixture
def inputs(studio, speech, shared_models, monkeypatch):
    """The files that the examples take a reader to have. The .m4a files hold FLAC, as a file is read by its content."""
    monkeypatch.setattr("studio.engine.studio.DEFAULT_STEPS", 2)
    monkeypatch.setattr("studio.engine.studio.choose_device", lambda _: (studio.device, None))
    short, long = speech

    def transcribe(whisper, audio):
        """The clips are told apart by their lengths."""
        return min(speech, key=lambda take: abs(len(take.audio) - len(audio))).text

    monkeypatch.setattr("studio.models.whisper.Whisper.transcribe", transcribe)
    shutil.copyfile(short.save("clip.wav"), "b.wav")
    shutil.copyfile(long.save("a.flac").rename("a.m4a"), "me.m4a")
    Path("chapter.md").write_text("# One\n\nIt was late.\n")
    Path("play.txt").write_text("Anna: Hello.\nBen: Hush.\n")


@pytest.mark.parametrize("page", PAGES)
def test_links_and_anchors_resolve(page):
    for target, anchor in links(page):
        assert target.exists() and target.is_relative_to(ROOT.resolve())
        assert not anchor or anchor in anchors(target), f"{target.name} has no heading for #{anchor}"


def test_the_readme_leads_to_every_page_and_the_checkpoints_to_every_card():
    assert {path.resolve() for path in ROOT.glob("docs/*.md")} <= {target for target, _ in links("README.md")}
    cards = {(config.parent / "README.md").resolve() for config in CHECKPOINTS.glob("*/config.json")}
    assert cards <= {target for target, _ in links("checkpoints/README.md")}


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)])
def test_commands_parse(page, monkeypatch):
    for arguments in commands(page):
        assert arguments[0] in COMMANDS
        monkeypatch.setattr(f"studio.cli.{arguments[0]}.run", lambda _: None)
        assert main(arguments) == 0, arguments


def test_the_scripts_that_are_named_exist():
    """The changelog may name those that are gone."""
    manual = "\n".join((ROOT / page).read_text("utf-8") for page in PAGES if page != "CHANGELOG.md")
    modules = re.findall(r"python -m ((?:studio|benchmarks)\.[\w.]+\w)", manual)
    scripts = {*re.findall(r"python ([\w/]+\.py)", manual), *(f"{name.replace('.', '/')}.py" for name in modules)}
    assert scripts and not [script for script in scripts if not (ROOT / script).exists()]


def yaml_examples(kind):
    def kind_of(settings):
        if "systems" in settings:
            return "systems"
        return "settings" if "limits" in settings else "study"

    found = ((page, code) for page in PAGES if page != "docs/systems.md" for code in blocks(page, "yaml"))
    return [pytest.param(code, id=page) for page, code in found if kind_of(yaml.safe_load(code)) == kind]


@pytest.mark.parametrize("code", yaml_examples("systems"))
def test_systems_files_load(code):
    for name, like in {
        "runs/anna": "stable-tts",
        "runs/llama-2": "pl-tts-style",
        "checkpoints/pl-tts": "pl-tts",
    }.items():
        Path(name).mkdir(parents=True)
        shutil.copy(CHECKPOINTS / like / "config.json", name)
    Path("systems.yaml").write_text(code, "utf-8")
    added = [name for name, system in load_registry("systems.yaml").items() if not system.built_in]
    assert added == [entry["name"] for entry in yaml.safe_load(code)["systems"]]


@pytest.mark.parametrize("code", yaml_examples("settings"))
def test_settings_files_load(code):
    Path(SETTINGS_FILE).write_text(code, "utf-8")
    assert read_settings(Path()).model_dump(mode="json", exclude_unset=True) == yaml.safe_load(code)


@pytest.mark.parametrize("code", yaml_examples("study"))
def test_study_files_can_be_planned(code, tmp_path):
    Path("sentences.txt").write_text(CLIP)
    shutil.copyfile(ROOT / "tests/audio/released/zero-shot.safetensors", "me.safetensors")
    for seed, name in enumerate(("recordings/1.wav", "1.wav", "prompts/lautstaerke.wav")):
        Path(name).parent.mkdir(exist_ok=True)
        write_audio(name, np.random.default_rng(seed).normal(0, 0.05, 48_000).astype(np.float32), 24_000)
    with zipfile.ZipFile("baseline.zip", "w") as archive:
        archive.write("1.wav")
    if "conditions:" not in code:  # it shows only a part of a file
        code += "conditions: [{name: natural, folder: recordings}]\n"
    Path("study.yaml").write_text(code, "utf-8")

    file = read_study_file(Path("study.yaml"), tmp_path, trusted=True)
    plan = plan_study(file.design, file.sources)
    assert len(plan.design.conditions) == len(yaml.safe_load(code)["conditions"]) and plan.items


def test_the_table_of_limits_has_every_default():
    rows = table("docs/hosting.md", "| Setting | Default |")
    amounts = {}
    for name, default, _ in rows:
        unit = MB if default.endswith("MB") else 1
        amounts[name.strip("`")] = int(re.sub(r"\D", "", default)) * unit
    assert amounts == Limits().model_dump()


def test_english_is_read_as_the_table_says():
    for kind, typed, spoken in table("docs/text.md", "| Kind | Typed | Spoken |"):
        if kind != "Codes":  # that row describes its readings
            readings = [normalize(text).removesuffix(".") for text in re.findall("`(.+?)`", typed)]
            assert ", ".join(readings) == spoken.replace(";", ",")


def test_the_text_examples():
    assert "normalize" in run_python("docs/text.md")

    (entries,) = blocks("docs/text.md", "text")
    (ssml,) = blocks("docs/text.md", "xml")
    Path("names.txt").write_text(entries, "utf-8")
    assert Lexicon.of(Path("names.txt")).entries == {"Nike": "nigh-kee", "Nguyen": "/wɪn/"}
    before, after = prepare(ssml)
    assert (before.voice, before.pause, after.text) == ("bella", 0.7, "for me!")


def test_the_analysis_commands(capsys):
    with zipfile.ZipFile(ROOT / "tests/listening/released-study.zip") as archive:
        archive.extractall(studies_home())
    (study,) = studies_home().iterdir()
    scores = {"walrus": 4, "gibbon": 2}
    rows = "".join(f"L{who},{system},{item},{scores[system]}\n" for who, system, item in product("ab", scores, "xy"))
    Path("ratings.csv").write_text(f"listener,system,item,score\n{rows}")
    Path("mushra.csv").write_text(f"session_uuid,rating_stimulus,trial_id,rating_score\n{rows}")

    for arguments in commands("docs/listening-statistics.md"):
        assert main([study.name if word == "ID" else word for word in arguments]) == 0, arguments
        assert "walrus" in capsys.readouterr().out
    for files, _ in table("docs/listening-statistics.md", "| File in `--out`"):
        assert all(Path("results", name).exists() for name in re.findall(r"`([\w-]+\.\w+)`", files)), files


@pytest.mark.slow
@pytest.mark.parametrize("page", sorted({*pages_with("python")} - {f"docs/{name}.md" for name in APART}))
def test_python_examples_run(page, inputs):
    run_python(page)
    saved = re.findall(r'save\("(.+?)"\)', "".join(blocks(page, "python")))
    assert all(Path(name).exists() for name in saved)
    assert_speech(*(name for name in saved if name.endswith(".wav")))


@pytest.mark.slow
def test_the_real_judges_hear_a_take_and_tell_it_from_noise(inputs, capsys):
    names = run_python("docs/evaluation.md")
    judges = names["judges"]
    take = names["take"]
    hiss = np.random.default_rng(0).normal(0, 0.05, len(take.audio)).astype(np.float32)
    clean, noisy = judges.mos([take, replace(take, audio=take.audio + hiss)])
    assert clean > 3.5 and noisy < clean - 1
    assert capsys.readouterr().out.startswith("0.0 ")  # the WER that the example prints


@pytest.mark.slow
def test_the_speaking_commands(inputs, studio):
    studio.adapt("me.m4a", steps=0).save("me.safetensors")
    for arguments in commands("docs/python.md"):
        assert main(arguments) == 0, arguments
    assert_speech("hello.wav", "chapter.mp3", "play.mp3", *(f"takes/{model}.wav" for model in studio.models))
    assert "It was late." in Path("chapter.srt").read_text("utf-8")


@pytest.mark.slow
def test_a_study_is_built_from_its_example(inputs, capsys):
    (example,) = blocks("docs/listening-tests.md", "yaml")
    Path("study.yaml").write_text(example, "utf-8")
    names = {}
    for arguments in commands("docs/listening-tests.md"):
        if arguments[1] != "serve":
            assert main([names.get(word, word) for word in arguments]) == 0, arguments
        if arguments[1] == "build":
            names["ID"] = re.search(r"^Study: (\w+)", capsys.readouterr().out, re.M)[1]
    assert yaml.safe_load(Path("FOLDER/study.yaml").read_text("utf-8"))["title"] == "Copy of Mels against waveforms"
    assert "E3-TTS" in Path("results/study.md").read_text("utf-8")


@pytest.fixture
def address(tmp_path, monkeypatch):
    """Of a server on a free port, which takes the place of the one in the examples."""
    import gradio as gr

    from studio.server.app import start
    from studio.server.context import AppContext

    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path / "gradio"))  # so that it is restored afterwards
    server = start(AppContext(FakeStudio()), lambda app: gr.Blocks())
    yield server.url.removesuffix("/")
    server.close()


@pytest.mark.slow
def test_the_api_examples(address, inputs):
    names = run_python("docs/api.md", address)
    names["client"].close()
    assert_speech("hello.mp3", names["take"]["audio"])
    assert names["take"]["model"] == "pl-tts" and names["voice"]["name"] == "My voice"

    (health,) = blocks("docs/api.md", "json")
    assert httpx.get(f"{address}/health").json().keys() == json.loads(health).keys()


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_plain_http_example(address):
    def curl(words, **known):
        words = [re.sub(r"\b(ID|URL)$", lambda name: known[name[0]], w).replace("$studio", address) for w in words]
        return subprocess.run(words, check=True, capture_output=True, text=True, timeout=60).stdout

    config, speak, result, download = (words for words in command_lines("docs/api.md") if "jar" in words)
    curl(config)
    events = curl(result, ID=json.loads(curl(speak))["event_id"])
    (take,) = json.loads(events.rpartition("data: ")[2])
    assert take["audio"]["url"].startswith(address)
    curl(download, URL=take["audio"]["url"])
    assert_speech("hello.wav")
