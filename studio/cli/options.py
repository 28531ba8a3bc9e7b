"""Options that several commands share."""

import argparse
from collections.abc import Callable
from typing import TypeVar

N = TypeVar("N", int, float)


def positive(kind: type[N]) -> Callable[[str], N]:
    def number(text: str) -> N:
        if not (value := kind(text)) > 0:
            raise argparse.ArgumentTypeError("must be above zero")
        return value

    return number


def add_device(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", default="auto", help="auto, cpu, cuda, cuda:N or mps (default: auto)")
