import copy

import pytest

from studio.cli import main
from studio.evaluation import run
from studio.evaluation.reports import scoreboard
from studio.systems import Registry


@pytest.fixture
def sentences(tmp_path, studio, monkeypatch):
    def shared(device, systems):
        """With the models that the suite has loaded already."""
        other = copy.copy(studio)
        other.systems = Registry([*studio.systems.values(), *(s for s in systems.values() if not s.built_in)])
        return other

    monkeypatch.setattr(run, "Studio", shared)
    path = tmp_path / "sentences.txt"
    path.write_text("The children walked home along the river after school that day.\n")
    return path


def test_evaluate_and_bench_fill_one_scoreboard(sentences, studio, judged, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("studio.evaluation.suites.jobs.CLIP_SECONDS", 3)
    path = tmp_path / "scores.json"
    shared = [str(sentences), "--systems", "stable-tts", "piper", "--json", str(path)]
    assert main(["evaluate", *shared]) == 0
    assert main(["bench", *shared, "--suite", "sentences"]) == 0
    speech, speed = scoreboard.load(path).values()
    assert speech.command == "tts-studio evaluate sentences.txt --suite speech --systems stable-tts piper"
    (overall,) = speech.tables
    assert [row["System"] for row in overall.rows] == ["Stable-TTS", "Piper"]
    assert [row["WER %"] for row in overall.rows] == [9.1, 9.1]  # one word of eleven
    assert [row["Predicted MOS"] for row in overall.rows] == [round(take.seconds, 2) for take in judged]
    assert speech.weights["Stable-TTS"] == studio.speak("Hi.").weights and len(speech.weights["Piper"]) == 64
    assert speed.weights == speech.weights
    ours, piper, cloned = speed.tables[0].rows
    assert cloned["System"] == "Stable-TTS, in a cloned voice"
    assert ours["Over Piper's"] == pytest.approx(ours["RTF"] / piper["RTF"], abs=0.01)
    assert capsys.readouterr().out.strip() == scoreboard.to_markdown(scoreboard.load(path))


def test_missing_data_is_refused_before_anything_is_measured(sentences, capsys):
    assert main(["evaluate", str(sentences), "--suite", "speech", "cloning"]) == 2
    printed = capsys.readouterr()
    assert "--voices" in printed.err and not printed.out


def test_a_line_that_cannot_be_spoken_is_named(sentences, capsys):
    sentences.write_text("Fine.\n?!\n")
    assert main(["evaluate", str(sentences)]) == 2
    assert "'?!'" in capsys.readouterr().err
