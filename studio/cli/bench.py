"""`tts-studio bench sentences.txt --suite sentences --json scores.json`."""

import argparse

from studio.cli.evaluate import add_measuring_options
from studio.evaluation import SPEED


def configure(parser: argparse.ArgumentParser) -> None:
    add_measuring_options(parser, SPEED, list(SPEED))
    parser.set_defaults(audio=[])


def run(args: argparse.Namespace) -> None:
    from studio.evaluation.run import run_suites

    run_suites(args, {name: SPEED[name] for name in args.suite})
