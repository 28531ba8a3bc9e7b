import subprocess
import sys
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from benchmarks import scoreboard as published
from studio.core.errors import StudioError
from studio.evaluation.reports import scoreboard
from studio.evaluation.reports.scoreboard import Result, Table


def result(mos):
    return Result("tts-studio evaluate s.txt", "a CPU", [Table("All", [{"System": "A|B", "MOS": mos}, {"MOS": 4.25}])])


def test_a_run_replaces_its_own_heading_and_keeps_the_others(tmp_path):
    path = tmp_path / "scores.json"
    scoreboard.merge(path, {"One": result(1.0), "Two": result(2.0)})
    scoreboard.merge(path, {"One": result(4.1)})
    assert scoreboard.load(path) == {"One": result(4.1), "Two": result(2.0)}
    assert "| System |  MOS |\n| ------ | ---: |\n| A\\|B   | 4.10 |\n|        | 4.25 |" in scoreboard.to_markdown(
        scoreboard.load(path)
    )


@pytest.mark.parametrize("text", ["<img src=x> & *a* _b_", "[a](b) ![c](d)", "# one | `two`", "1. ~~old~~", "- a"])
def test_names_titles_and_notes_stay_text_in_markdown(text):
    table = Table(title=text, rows=[{text: text}], note=text)
    command = f"tts-studio evaluate {text}"
    shown = scoreboard.render(text, Result(command, hardware=text, tables=[table], weights={text: "abc"}))
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(shown)
    lines = [token.children for token in tokens if token.type == "inline"]
    assert {part.type for line in lines for part in line} == {"text", "code_inline"}
    heading, facts, title, name, cell, note, weights = ("".join(part.content for part in line) for line in lines)
    assert heading == title == name == cell == note == text
    assert (facts, weights) == (f"Measured on {text} with {command}.", f"Weights: {text} abc.")


@pytest.mark.parametrize("content", ["notes", "[]", '{"version": 99, "results": {}}'])
def test_another_kind_of_file_is_not_overwritten(tmp_path, content):
    path = tmp_path / "other.json"
    path.write_text(content)
    with pytest.raises(StudioError, match="not a scoreboard"):
        scoreboard.merge(path, {"One": result(1.0)})
    assert path.read_text() == content


def test_the_scoreboard_and_the_help_load_no_torch():
    code = "import sys, studio.cli.bench, studio.evaluation.reports.scoreboard as s; s.load()"
    code += "; exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_every_published_figure_is_of_the_shipped_weights_or_says_that_it_is_not():
    results = scoreboard.load()
    assert results == published.marked(results), "python -m benchmarks.scoreboard DATA"
    assert results.keys() == published.COMMANDS.keys()
    assert published.PAGE.read_text(encoding="utf-8") == published.page(results)
    assert not published.outdated(results)
    name, first = next(iter(results.items()))
    retrained = replace(first, weights={**first.weights, "PL-TTS": "0" * 64})
    assert "earlier weights" not in scoreboard.body(first)
    assert "earlier weights" in scoreboard.body(published.marked(results | {name: retrained})[name])
