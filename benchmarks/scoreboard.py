"""Makes the whole scoreboard from the shipped weights: python -m benchmarks.scoreboard DATA [HEADING...]

DATA holds what docs/evaluation.md lists: sentences.txt, voices/, twelve-voices/, studio-voices/, ravdess/,
libritts-p-styles.txt, japanese.tsv, the corpus held-out/, and kokoro-voices/ where the hub cannot give those. It takes
hours on two cores, which must be idle for the timings. A result is kept if its command and its weights are unchanged,
so a run that was stopped resumes.

Name headings to measure only those, afresh. Any result that stays out of date is marked so.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from studio.core.checkpoint import read_checkpoint
from studio.core.files import write_file
from studio.evaluation import QUALITY, SPEED
from studio.evaluation.reports import scoreboard
from studio.evaluation.reports.scoreboard import Result, Table
from studio.evaluation.weights import speech_weights, style_weights
from studio.systems import load_registry
from studio.systems.checkpoints import with_other_readers
from studio.systems.declarations import DECLARATIONS

PAGE = Path(__file__).parents[1] / "docs" / "scoreboard.md"
_OPENING = (
    "# Scoreboard\n\nWritten by `python -m benchmarks.scoreboard`. The methods are in [Evaluation](evaluation.md)."
)
_PAPER_SYSTEMS = " ".join(DECLARATIONS)
_SUITES = QUALITY | SPEED
_AVX2 = "ATEN_CPU_CAPABILITY=avx2 ONEDNN_MAX_CPU_ISA=AVX2 MKL_ENABLE_INSTRUCTIONS=AVX2"
_DATA = {
    "voices": "voices",
    "styles": "libritts-p-styles.txt",
    "ravdess": "ravdess",
    "japanese": "japanese.tsv",
    "corpus": "held-out",
}
_CLONING = "tts-studio evaluate sentences.txt --suite cloning --voices twelve-voices --limit 5 --second-judges"
_BAND = "tts-studio evaluate sentences.txt --suite cloning-band --voices studio-voices --limit 2"
TIMINGS = ("RTF", "Seconds to adapt", "Median s", "Slowest s")  # of `evaluate`, where the judges share the cores


def _command(name: str, options: str = "") -> str:
    tool = "evaluate" if name in QUALITY else "bench"
    data = "".join(f" --{option} {_DATA[option]}" for option in _SUITES[name].needs)
    return f"tts-studio {tool} sentences.txt --suite {name}{data} {options}".strip()


def _suite(name: str, options: str = "") -> tuple[str, str]:
    """Its heading and its command."""
    return _SUITES[name].heading, _command(name, options)


COMMANDS = dict(
    [
        _suite("speech", "--limit 48 --second-judges"),
        _suite("sentences", "--limit 24"),
        ("Speed without AVX-512", f"{_AVX2} " + _command("sentences", f"--limit 12 --systems {_PAPER_SYSTEMS} piper")),
        _suite("long", "--limit 60"),
        _suite("jobs", "--limit 3"),
        _suite("busy"),
        ("In the browser", "python -m benchmarks.browser"),
        _suite("cold"),
        _suite("robustness", f"--limit 12 --systems {_PAPER_SYSTEMS}"),
        _suite("style", "--limit 200"),
        _suite("descriptions"),
        _suite("emotions", "--limit 24"),
        _suite("axes", "--limit 8"),
        _suite("steering", "--limit 16"),
        _suite("editor", "--limit 24"),
        _suite("japanese", "--limit 24"),
        (_SUITES["cloning"].heading, _CLONING),
        _suite("cloning-prior", "--limit 6 --speaker-limit 3"),
        _suite("cloning-clips", "--limit 6 --speaker-limit 1"),
        _suite("cloning-noise", "--limit 6 --speaker-limit 1"),
        (_SUITES["cloning-band"].heading, _BAND),
        _suite("prompting", "--limit 4"),
        _suite("editing", "--limit 16"),
        _suite("speakers", "--limit 6"),
        _suite("vocoder", "--limit 12"),
        _suite("ssl", "--limit 12"),
        _suite("diffusion", "--limit 16 --second-judges"),
        _suite("mechanisms", "--limit 48"),
    ]
)


def measure(command: str, data: Path) -> Result:
    words = shlex.split(command)
    settings = dict(word.split("=") for word in words if "=" in word)
    tool, *arguments = words[len(settings) :]
    if tool == "tts-studio":
        arguments = ["-m", "studio", *arguments]
        if (data / "kokoro-voices").is_dir():
            arguments += ["--kokoro-voices", "kokoro-voices"]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "result.json"
        environment = os.environ | settings | {"PYTHONPATH": str(PAGE.parents[1])}
        subprocess.run([sys.executable, *arguments, "--json", path], cwd=data, env=environment, check=True)
        (result,) = scoreboard.load(path).values()
    if "evaluate" in arguments:
        result = replace(result, tables=[_without_timings(table) for table in result.tables])
    return replace(result, command=command)


def _without_timings(table: Table) -> Table:
    rows = [{name: cell for name, cell in row.items() if name not in TIMINGS} for row in table.rows]
    return replace(table, rows=rows)


def shipped_weights() -> dict[str, str]:
    """Digests, by the names that results give them: a system's title, or else a checkpoint's folder."""
    registry = load_registry(None, None)
    folders = {name for suite in _SUITES.values() for name in suite.uses if name not in registry}
    digests = {name: read_checkpoint(registry.checkpoints / name).digest for name in folders}
    for system in registry.values():
        for each in (system, *with_other_readers(system, registry.checkpoints)):
            digests |= speech_weights(each, each.title) | style_weights(each, each.title)
    return digests


def outdated(results: dict[str, Result]) -> list[str]:
    """The headings that are missing, or were measured with another command or on other weights than are shipped."""
    shipped = shipped_weights()

    def is_current(heading: str) -> bool:
        result = results.get(heading)
        if result is None or result.command != COMMANDS[heading]:
            return False
        ours = result.weights.keys() & shipped.keys()
        return bool(ours) and all(result.weights[name] == shipped[name] for name in ours)

    return [heading for heading in COMMANDS if not is_current(heading)]


def page(results: dict[str, Result]) -> str:
    return f"{_OPENING}\n\n{scoreboard.to_markdown(results)}\n"


def marked(results: dict[str, Result]) -> dict[str, Result]:
    """In the page's order, each saying whether it is out of date."""
    superseded = outdated(results)
    return {name: replace(results[name], superseded=name in superseded) for name in COMMANDS if name in results}


def publish(results: dict[str, Result]) -> None:
    results = marked(results)
    write_file(scoreboard.SHIPPED, scoreboard.to_json(results) + "\n")
    write_file(PAGE, page(results))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("headings", nargs="*", metavar="HEADING")
    args = parser.parse_args()
    if unknown := set(args.headings) - set(COMMANDS):
        parser.error(f"there is no heading {min(unknown)!r}")
    for heading in args.headings or outdated(scoreboard.load()):
        measured = {heading: measure(COMMANDS[heading], args.data)}
        publish(scoreboard.load() | measured)


if __name__ == "__main__":
    main()
