"""`tts-studio evaluate sentences.txt --suite speech cloning --voices voices/ -o scores.csv`."""

import argparse
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from studio.cli.options import add_device, positive
from studio.evaluation import QUALITY, Suite
from studio.evaluation.reports.formats import FORMATS, SUFFIXES

_MANY: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}


def add_sources(parser: argparse.ArgumentParser, default: str) -> None:
    """The sentences and who says them, for `evaluate`, `bench` and `render`."""
    add = parser.add_argument
    add("sentences", type=Path, help="a text file with one sentence a line, or with lines of `name | text`")
    chosen = f"a systems file, names of systems, or both; kokoro and piper need no file (default: {default})"
    add("--systems", "--models", **_MANY, metavar="FILE_OR_NAME", help=chosen)
    add("--limit", type=positive(int), metavar="N", help="at most this many sentences, clips or wordings")
    add("--kokoro-voices", type=Path, metavar="FOLDER", help="Kokoro's voice files (default: from the hub)")


def add_audio(parser: argparse.ArgumentParser) -> None:
    about = "recordings of the sentences, or a folder of such folders"
    parser.add_argument("--audio", **_MANY, type=Path, metavar="FOLDER", help=about)


def add_measuring_options(parser: argparse.ArgumentParser, suites: Mapping[str, Suite], default: list[str]) -> None:
    """What `evaluate` and `bench` share."""
    add = parser.add_argument
    add_sources(parser, "all, and both peers")
    add(
        "--suite",
        nargs="+",
        choices=suites,
        default=default,
        metavar="NAME",
        help=f"any of {', '.join(suites)} (default: {', '.join(default)})",
    )
    add_device(parser)
    add("--checkpoints", type=Path, metavar="FOLDER", help="weights to measure in place of the shipped ones")
    add("-o", "--output", "--out", type=Path, metavar="FILE", help=f"write the tables as {', '.join(SUFFIXES)}")
    add("--format", choices=FORMATS, help="of that file, or else of what is printed (default: markdown)")
    add("--json", type=Path, metavar="FILE", help="merge the results into this scoreboard")
    add("--label", help="added to each heading, to keep this run beside another of the same suite")


def configure(parser: argparse.ArgumentParser) -> None:
    add_measuring_options(parser, QUALITY, ["speech"])
    add_audio(parser)
    add = parser.add_argument
    add("--second-judges", action="store_true", help="also score with wav2vec2 and DNSMOS")
    add("--voices", type=Path, metavar="FOLDER", help="recordings of unseen speakers, listed in its clips.csv")
    add("--speaker-limit", type=positive(int), metavar="N", help="only the first N of those speakers")
    add("--styles", type=Path, metavar="FILE", help="style wordings, as key|wording;wording")
    add("--ravdess", type=Path, metavar="FOLDER", help="RAVDESS's speech, which teaches the judge of emotions")
    add("--japanese", type=Path, metavar="FILE", help="sentences with accent labels, for the suite japanese")
    add("--corpus", type=Path, metavar="PATH", help="a prepared corpus, for the suite mechanisms")


def run(args: argparse.Namespace) -> None:
    from studio.evaluation.run import run_suites

    run_suites(args, {name: QUALITY[name] for name in args.suite})
