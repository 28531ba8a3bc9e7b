"""The examples of docs/systems.md, run as they are written."""

import re
import shlex
from pathlib import Path

import pytest
from playwright.sync_api import expect

from studio.cli import main
from studio.core.paths import CHECKPOINTS
from studio.systems import Registry, load_registry
from tests.fake_engine import FakeStudio

PAGE = (Path(__file__).parents[2] / "docs" / "systems.md").read_text("utf-8")
BLOCKS = re.findall(r"```(\w+)\n(?:# (\S+\.\w+)\n)?(.*?)```", PAGE, re.S)


def example(language):
    return next(code for kind, name, code in BLOCKS if kind == language and not name)


def command(name):
    (line,) = (line for line in example("sh").splitlines() if line.startswith(f"tts-studio {name}"))
    return shlex.split(line, comments=True)[1:]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TTS_STUDIO_HOME", str(tmp_path / "home"))
    for _, name, code in BLOCKS:
        if name:
            (tmp_path / name).write_text(code, "utf-8")


def test_the_function_reaches_python_a_study_and_evaluate(tmp_path, capsys, shared_models):
    assert len((tmp_path / "my_tts.py").read_text().splitlines()) <= 10
    names = {}
    exec(example("python"), names)
    take = names["takes"]["mine"]
    assert (take.seconds, take.sample_rate) == (0.5, 16000)
    assert (tmp_path / "mine.wav").exists()

    assert main(command("study")) == 0
    assert any(take.weights in path.read_text("utf-8") for path in (tmp_path / "home").rglob("*.json"))

    capsys.readouterr()
    (tmp_path / "sentences.txt").write_text("Hello there.\n")
    assert main(command("evaluate")) == 0
    printed = capsys.readouterr().out
    assert re.search(r"\| mine +\| +\d", printed)
    assert take.weights[:12] in printed


def test_the_function_reaches_compare_and_the_arena(serve, browse):
    registry = load_registry(command("serve")[-1])
    pair = Registry([registry["stable-tts"], registry["mine"]])  # so that the arena must draw it
    visit = browse(serve(FakeStudio(systems=pair)).owner_url)
    visit.press("Speak")
    visit.plays(visit.card("mine"))

    visit.open("Listening tests")
    visit.page.locator("#arena-text :is(input, textarea)").fill("Hi.")
    visit.press("Hear two systems")
    for side in "AB":
        visit.press(f"Play {side}")
        player = visit.page.locator(f"studio-player[label={side}]").element_handle()
        visit.page.wait_for_function("({ audio }) => audio.played.length && audio.paused", arg=player)
    visit.press("B is better")
    expect(visit.page.locator("#leaderboard")).to_contain_text("mine")
    visit.open("Vocoder")
    expect(visit.page.get_by_role("button", name="mine, in the arena: Hi.")).to_be_visible()


def test_every_entry_of_the_table_is_accepted(tmp_path):
    (tmp_path / "runs" / "stable-tts").mkdir(parents=True)
    (tmp_path / "runs/stable-tts/config.json").write_bytes((CHECKPOINTS / "stable-tts/config.json").read_bytes())
    (tmp_path / "all.yaml").write_text(example("yaml"), "utf-8")
    kinds = [system.source.kind for system in load_registry("all.yaml").values() if not system.built_in]
    assert kinds == ["stable-tts", "e3-tts", "kokoro", "piper", "python", "pipeline", "url"]
