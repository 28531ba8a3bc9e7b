"""Runs the suites that `evaluate` or `bench` was asked for, prints their tables and stores them."""

import argparse
import platform
import re
import shlex
from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import torch

from studio.core.checkpoint import read_checkpoint
from studio.core.errors import StudioError
from studio.core.files import prepare_output, write_file
from studio.engine.studio import Studio
from studio.evaluation import Suite
from studio.evaluation.folders import find_folders, read_sentences
from studio.evaluation.harness import Harness, counted
from studio.evaluation.lineup import everyone, read_choice, with_peers
from studio.evaluation.reports import scoreboard
from studio.evaluation.reports.formats import FORMATS, SUFFIXES
from studio.evaluation.reports.scoreboard import Result, Table
from studio.text import language_of, normalize

_DATA = ("voices", "styles", "ravdess", "corpus", "japanese", "kokoro_voices")
_OPTIONS = ("limit", "second_judges", "speaker_limit", "checkpoints", *_DATA)


def run_suites(args: argparse.Namespace, suites: Mapping[str, Suite]) -> None:
    options = {name: value for name, value in vars(args).items() if name in _OPTIONS and value}
    # Everything that can be refused is refused now, not after an hour of measuring.
    _check_data(args, suites, options)
    form = _prepare_outputs(args)
    harness = _harness(args, options)
    prints_markdown = args.output is not None or form == "markdown"
    results = {}
    failures: dict[str, str] = {}
    for name, suite in suites.items():
        tables = _measure(harness, suite)
        failures |= harness.failures
        if not tables:
            continue
        used = {option: value for option, value in options.items() if option not in _DATA or option in suite.needs}
        heading = _heading(suite, harness.studio, args.label)
        result = Result(_command(args, name, used), _hardware(harness.studio), tables, dict(harness.weights))
        results[heading] = result
        if prints_markdown:
            print(scoreboard.render(heading, result), end="\n\n", flush=True)
        if args.output:
            write_file(args.output, FORMATS[form](results).rstrip() + "\n")
        if args.json:
            scoreboard.merge(args.json, {heading: result})
    if results and not prints_markdown:
        text = FORMATS[form](results).removeprefix("\ufeff")  # a byte-order mark is only for a file
        print("\n".join(text.splitlines()))
    if failures:
        raise StudioError("\n".join(failures.values()))
    if not results:
        raise StudioError("These suites have nothing to measure in these systems.")


def _check_data(args: argparse.Namespace, suites: Mapping[str, Suite], options: Mapping[str, Any]) -> None:
    for name, suite in suites.items():
        for option in suite.needs:
            if option not in options or not options[option].exists():
                raise StudioError(f"The suite {name} needs data. Give --{option} a path that exists.")
    if args.audio and "speech" not in suites:
        raise StudioError("Only the suite speech scores folders. Run that, or leave out --audio.")


def _prepare_outputs(args: argparse.Namespace) -> str:
    """Gives the format of the results."""
    if args.json:
        scoreboard.merge(prepare_output(args.json), {})
    if not args.output:
        return args.format or "markdown"
    if any(args.output.resolve() == other.resolve() for other in (args.sentences, args.json) if other):
        raise StudioError(f"{args.output} is named twice, and would be lost. Name another --output.")
    path = prepare_output(args.output, () if args.format else SUFFIXES)
    return args.format or SUFFIXES[path.suffix.lower()]


def _harness(args: argparse.Namespace, options: Mapping[str, Any]) -> Harness:
    sentences = read_sentences(args.sentences)
    for sentence in sentences.values():
        try:
            if language_of(sentence) != "en":
                raise StudioError("These sentences must be English. Japanese ones go to --suite japanese.")
            normalize(sentence)
        except StudioError as error:
            raise StudioError(f"{args.sentences} has a line that cannot be used, {sentence[:60]!r}. {error}") from error
    folders = find_folders(args.audio, sentences, args.limit)
    registry, names = read_choice(args.systems, args.checkpoints)
    only_folders = folders and not registry.file
    if not names and not only_folders:
        names = everyone(registry)
    registry = with_peers(registry, names, threads=torch.get_num_threads(), voices=args.kokoro_voices)
    names = [registry.named(name).name for name in names]
    return Harness(Studio(args.device, systems=registry), list(sentences.values()), names, folders, **options)


def _measure(harness: Harness, suite: Suite) -> Sequence[Table]:
    """Leaves the suite's weights and failures in the harness. A table at the end names the systems that failed."""
    harness.weights.clear()
    harness.failures.clear()
    module, function = suite.function.split(":")
    try:
        tables = getattr(import_module(f"studio.evaluation.suites.{module}"), function)(harness)
    except ModuleNotFoundError as error:
        raise StudioError(f"{error.name} is not installed. Run: pip install 'tts-studio[eval]'") from error
    systems = harness.studio.systems
    for name in suite.uses:
        if name in systems:
            harness.record_weights(name)
        else:
            harness.weights[name] = read_checkpoint(systems.checkpoints / name).digest
    tables = [table for table in tables if table.rows]
    if tables and harness.failures:
        tables.append(Table("Not measured", [{"System": title} for title in harness.failures]))
    return tables


def _heading(suite: Suite, studio: Studio, label: str | None) -> str:
    parts = [suite.heading]
    if studio.device.type != "cpu":
        parts.append(f"on {studio.device.type.upper()}")
    if label:
        parts.append(label)
    return ", ".join(parts)


def _command(args: argparse.Namespace, suite: str, options: Mapping[str, object]) -> str:
    """The command that repeats one suite. Paths are cut to their names, since a scoreboard is published."""
    words = ["tts-studio", args.command, args.sentences.name, "--suite", suite]
    for name, value in options.items():
        words.append(f"--{name.replace('_', '-')}")
        if value is not True:
            words.append(value.resolve().name if isinstance(value, Path) else str(value))
    if args.systems:
        words += ["--systems", *(Path(word).name for word in args.systems)]
    if args.audio:
        words += ["--audio", *(path.resolve().name for path in args.audio)]
    return shlex.join(words)


def _hardware(studio: Studio) -> str:
    if studio.device.type != "cpu":
        return studio.device_name
    return f"{counted(torch.get_num_threads(), 'thread')} of {_processor()}"


def _processor() -> str:
    listing = Path("/proc/cpuinfo")
    if listing.exists() and (model := re.search(r"model name\s*: (.*)", listing.read_text(encoding="utf-8"))):
        return model[1]
    return platform.processor() or platform.machine()
