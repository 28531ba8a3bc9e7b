"""`tts-studio detect FILE...`: looks for the watermark that visitors' cloned speech carries."""

import argparse
import dataclasses
import json
from collections.abc import Iterable

from studio.core.errors import StudioError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="a recording in any usual format")
    parser.add_argument(
        "--json", action="store_true", help='print {FILE: {"marked": ..., "stretches": [[start, end]]}}'
    )


def run(args: argparse.Namespace) -> None:
    from studio.audio.files import read_audio
    from studio.server.jobs.watermark import detect

    found = {}
    failures = []
    for name in args.files:
        try:
            detection = detect(read_audio(name))
        except StudioError as error:
            failures.append(str(error))
            continue
        found[name] = dataclasses.asdict(detection)
        if not args.json:
            print(f"{name}: {_verdict(detection.marked, detection.stretches)}")
    if args.json:
        print(json.dumps(found))
    if failures:
        raise StudioError("\n".join(failures))


def _verdict(marked: bool, stretches: Iterable[tuple[float, float]]) -> str:
    if marked:
        return "watermarked"
    places = ", ".join(f"{begin:.1f} to {end:.1f} s" for begin, end in stretches)
    return f"possibly edited at {places} (noise can look the same)" if places else "no watermark found"
