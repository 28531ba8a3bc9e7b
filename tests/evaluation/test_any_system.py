"""`render` and `evaluate` with outside systems and folders. Stand-ins speak and judge, so that no model loads."""

import csv
import io
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from studio.audio.files import read_audio, write_audio
from studio.cli import main
from studio.core.errors import StudioError
from studio.evaluation import lineup
from studio.evaluation.judges.learned import Judges
from studio.evaluation.reports import scoreboard
from studio.systems import OutsideSource, Registry, System

TEXTS = ["One two.", "Tom & <b>Jerry</b> ran off.", "Three more words here today."]


class Tone(OutsideSource):
    """A tenth of a second for each word."""

    takes = frozenset({"seed"})
    languages = ("en",)

    def __init__(self):
        self.digest = "a" * 64
        self.said = []
        self.faults = {}

    def weights(self, language):
        return self.digest

    def speak(self, text, **inputs):
        if fault := self.faults.get(text):
            raise fault
        self.said.append(text)
        return 0.1 * np.sin(np.arange(1600 * len(text.split())) / 9), 16000


@pytest.fixture
def tones(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("s.txt").write_text("\n".join(TEXTS))
    tones = {"ours": Tone(), "theirs": Tone()}
    registry = Registry([System("ours", tones["ours"], "=Ours_1 & co"), System("theirs", tones["theirs"], "Theirs")])
    monkeypatch.setattr(lineup, "load_registry", lambda *_: registry)
    return tones


@pytest.fixture
def judges(monkeypatch):
    """They miss one word of the twelve."""
    heard = [*TEXTS[:2], "Three more here today."]
    monkeypatch.setattr(Judges, "normalize", lambda _, text: text.lower())
    monkeypatch.setattr(Judges, "transcribe", lambda _, sounds: heard[: len(sounds)])
    monkeypatch.setattr(Judges, "mos", lambda _, sounds: [3.9, 4.0, 4.1][: len(sounds)])


def render(*options):
    return main(["render", "s.txt", "-o", "out", *options])


def test_render_writes_audio_a_manifest_and_a_page_that_plays(tones, capsys):
    for number in (1, 2, 3):
        write_audio(f"My #1 voice/{number}.flac", np.full(4800, 0.1, np.float32))
    assert render("--audio", "My #1 voice", "--title", "A <i>paper</i>", "--style", "calm") == 0
    told = capsys.readouterr().err
    assert "9/9 theirs/003.wav" in told and told.count("Theirs takes no style") == 1
    sample = json.loads(Path("out/manifest.json").read_bytes())["systems"]["ours"]["clips"]["001"]
    assert (sample["file"], sample["text"], sample["weights"]) == ("ours/001.wav", TEXTS[0], "a" * 64)
    assert read_audio("out/ours/001.wav").seconds == pytest.approx(sample["seconds"], abs=0.001)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(Path("out/index.html").resolve().as_uri())
        expect(page.locator("h1")).to_have_text("A <i>paper</i>")
        expect(page.locator("h2 span")).to_have_text(TEXTS)
        page.wait_for_function("[...document.querySelectorAll('audio')].filter(a => a.duration > 0.1).length == 9")


def test_render_goes_on_where_it_stopped_and_remakes_what_changed(tones):
    ours, theirs = tones.values()

    def remade(*options):
        ours.said = []
        theirs.said = []
        assert render(*options) == 0
        return ours.said, theirs.said

    theirs.faults = {TEXTS[1]: KeyboardInterrupt()}
    assert render() == 130
    theirs.faults = {}
    assert remade() == ([], TEXTS[1:])
    Path("out/ours/002.wav").write_bytes(b"cut")
    theirs.digest = "b" * 64
    assert remade() == ([TEXTS[1]], TEXTS)
    assert remade("--seed", "1", "--systems", "ours") == (TEXTS, [])
    Path("s.txt").write_text("\n".join([*TEXTS[:2], "Other words."]))
    assert remade("--seed", "1", "--systems", "ours") == (["Other words."], [])
    page = Path("out/index.html").read_text(encoding="utf-8")
    assert "theirs/002.wav" in page and "theirs/003.wav" not in page


def test_render_spares_other_samples_and_other_peoples_files(tones, capsys):
    tones["ours"].faults = {TEXTS[0]: StudioError("It is down.")}
    Path("s.txt").write_text("\n".join([*TEXTS, "雨が好きです。"]), encoding="utf-8")
    assert render() == 2
    made = {folder.name: sorted(file.stem for file in folder.iterdir()) for folder in Path("out").glob("*/")}
    assert made == {"ours": ["002", "003"], "theirs": ["001", "002", "003"]}
    errors = capsys.readouterr().err
    assert "ours, sentence 001" in errors and "Theirs does not speak the language of 1" in errors
    Path("out/manifest.json").unlink()
    assert render() == 2 and "did not make" in capsys.readouterr().err


def test_evaluate_scores_systems_and_folders_in_every_format(tones, judges, capsys):
    assert render("--systems", "theirs") == 0
    command = ["evaluate", "s.txt", "--systems", "ours", "--audio", "out"]
    assert [main([*command, "-o", f"new/scores.{suffix}"]) for suffix in ("md", "json", "tex")] == [0, 0, 0]
    (result,) = scoreboard.load(Path("new/scores.json")).values()
    assert result.weights == {"=Ours_1 & co": "a" * 64, "theirs": "a" * 64}
    assert [(row["WER %"], "RTF" in row) for row in result.tables[0].rows] == [(8.3, True), (8.3, False)]
    assert "| 4.00 [3.75, 4.25] |" in Path("new/scores.md").read_text(encoding="utf-8")
    latex = Path("new/scores.tex").read_text(encoding="utf-8")
    assert r"=Ours\_1 \& co & 8.3 [" in latex and r"System & WER \% & Predicted MOS & RTF \\" in latex
    capsys.readouterr()
    assert main([*command, "--format", "csv"]) == 0
    ours, theirs = csv.DictReader(io.StringIO(capsys.readouterr().out))
    assert (ours["System"], ours["Predicted MOS high"]) == ("'=Ours_1 & co", "4.25")
    assert (theirs["RTF"], theirs["Weights"]) == ("", "a" * 64)


def test_a_failing_system_costs_only_its_own_row(tones, judges, capsys):
    tones["ours"].faults = {TEXTS[2]: StudioError("It is down.")}
    assert main(["evaluate", "s.txt", "--systems", "ours", "theirs", "--json", "s.json"]) == 2
    assert "It is down." in capsys.readouterr().err
    (result,) = scoreboard.load(Path("s.json")).values()
    assert [[row["System"] for row in table.rows] for table in result.tables] == [["Theirs"], ["=Ours_1 & co"]]
    assert list(result.weights) == ["Theirs"]


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ("1.wav 2.wav", "no audio for 003"),
        ("0.wav 1.wav 2.wav 3.wav", "counts from 0"),
        ("a.wav b.wav c.wav", "file name | text"),
        ("1.wav 001.flac 2.wav 3.wav", "has both"),
    ],
)
def test_audio_is_never_scored_against_the_wrong_sentence(tones, capsys, names, cause):
    for name in names.split():
        write_audio(Path("clips", name), np.full(4800, 0.1, np.float32))
    assert main(["evaluate", "s.txt", "--audio", "clips"]) == 2 and cause in capsys.readouterr().err


def test_a_rendered_folder_is_not_scored_against_other_sentences(tones, capsys):
    assert render() == 0
    Path("s.txt").write_text("\n".join(reversed(TEXTS)))
    assert main(["evaluate", "s.txt", "--audio", "out/ours"]) == 2
    assert "001.wav, 003.wav came from other text" in capsys.readouterr().err
