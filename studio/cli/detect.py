"""`tts-studio detect FILE...`: looks for the watermark that visitors' cloned speech carries."""

import argparse
import json


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="a recording in any usual format")
    parser.add_argument("--json", action="store_true", help="print {FILE: [[start, end], ...]}, in seconds")


def run(args: argparse.Namespace) -> None:
    from studio.audio.files import read_audio
    from studio.hosting.watermark import detect

    found = {}
    for name in args.files:
        found[name] = [(round(begin, 1), round(end, 1)) for begin, end in detect(read_audio(name))]
        if not args.json:
            stretches = ", ".join(f"{begin} to {end} s" for begin, end in found[name])
            print(f"{name}: watermark at {stretches}" if stretches else f"{name}: no watermark found")
    if args.json:
        print(json.dumps(found))
