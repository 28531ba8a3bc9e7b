"""`tts-studio corpus OUT SOURCE...`, or `tts-studio corpus OUT --read TEXT_FILE`."""

import argparse
import os
from pathlib import Path

from studio.cli.options import add_device, positive
from studio.core.errors import StudioError
from studio.core.paths import CHECKPOINTS


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("out", type=Path, help="a new folder for the prepared corpus")
    parser.add_argument(
        "sources", type=Path, nargs="*", help="folders of audio and transcripts, LibriSpeech, tar shards"
    )
    parser.add_argument("--read", type=Path, metavar="FILE", help="have Kokoro read this text file")
    parser.add_argument("--written", type=Path, metavar="FILE", help="Japanese text to learn accents from, unread")
    parser.add_argument("--kokoro-voices", type=Path, metavar="DIR", help="Kokoro's voice files, if not the hub's")
    parser.add_argument(
        "--blends", type=int, choices=range(1001), default=240, metavar="N",
        help="mixed voices that read beside the built-in ones (default: 240)",
    )  # fmt: skip
    parser.add_argument(
        "--vary", type=int, choices=range(6), default=0, metavar="N",
        help="keep each recording N times, each played a little faster or slower as a new speaker",
    )  # fmt: skip
    parser.add_argument("--aligner", type=Path, default=CHECKPOINTS / "aligner", metavar="DIR")
    parser.add_argument("--workers", type=positive(int), default=os.cpu_count() or 1)
    add_device(parser)


def run(args: argparse.Namespace) -> None:
    from itertools import chain

    from studio.core.textfile import read_text
    from studio.runtime.device import choose_device
    from studio.training.corpora import prepare
    from studio.training.corpora.sources import find_sources
    from studio.training.corpora.store import write_corpus

    if not (args.sources or args.read or args.written):
        raise StudioError("There is nothing to prepare. Name a folder or a tar file, or a text file with --read.")
    device, _ = choose_device(args.device)
    if args.written:
        count = prepare.from_written(args.out, read_text(args.written).splitlines())
        print(f"{count} written sentences, in {args.out}")
    parts = []
    if args.sources:
        sources = chain(*(find_sources(path) for path in args.sources))
        parts.append(prepare.from_recordings(sources, args.aligner, args.vary, args.workers))
    if args.read:
        lines = read_text(args.read).splitlines()
        parts.append(prepare.from_text(lines, args.kokoro_voices, args.blends, args.workers, device))
    if parts:
        count, hours = write_corpus(args.out, chain(*parts))
        print(f"{count} utterances, {hours:.2f} hours, in {args.out}")
