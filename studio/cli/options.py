"""Options that several commands share."""

import argparse
from collections.abc import Callable
from pathlib import Path


def positive[N: (int, float)](kind: type[N]) -> Callable[[str], N]:
    def number(text: str) -> N:
        value = kind(text)
        if not value > 0:  # this refuses NaN too
            raise argparse.ArgumentTypeError("must be above zero")
        return value

    return number


def add_device(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", default="auto", help="auto, cpu, cuda, cuda:N or mps (default: auto)")


def add_systems(parser: argparse.ArgumentParser) -> None:
    """`studio.systems.load_registry(args.systems)` reads it without torch, and `making.open_studio` passes it on."""
    parser.add_argument("--systems", type=Path, metavar="FILE", help="a YAML file of more systems (docs/systems.md)")


def add_lexicon(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--lexicon", type=Path, metavar="FILE", help="words with their respellings or IPA")


def add_making_options(parser: argparse.ArgumentParser, output: str) -> None:
    """What every command that makes a file takes."""
    parser.add_argument("-o", "--output", "--out", type=Path, default=Path(output), help=f"default: {output}")
    parser.add_argument("--seed", type=int, default=0)
    add_device(parser)


def add_manner(parser: argparse.ArgumentParser) -> None:
    """Who speaks, and how."""
    parser.add_argument("--voice", help="a name such as heart or george, or a voice file from `tts-studio adapt`")
    parser.add_argument("--style", help='such as "A man, slowly and quietly." or "cheerful, pitch=0.5"')
    parser.add_argument("--speed", type=float, default=1.0, help="from 0.25 to 4")
    add_lexicon(parser)


def add_speaking_options(parser: argparse.ArgumentParser, output: str) -> None:
    parser.add_argument("text", nargs="?", help="what to say; - reads standard input")
    parser.add_argument("--file", type=Path, help="read the text from this file")
    add_manner(parser)
    parser.add_argument(
        "--cast",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME=VOICE",
        help='a voice or a voice file for each name, in a dialogue with lines such as "Ben (whispering): Hush."',
    )
    add_systems(parser)
    add_making_options(parser, output)
