"""`tts-studio resynthesize clip.wav --features ssl -o rebuilt.wav`."""

import argparse
from pathlib import Path

from studio.cli.options import add_making_options
from studio.systems.vocoders import DEFAULT_VOCODER, VOCODERS


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("clip", type=Path)
    parser.add_argument("--features", choices=("ssl", "mel"), default="ssl")
    parser.add_argument("--vocoder", choices=VOCODERS, default=DEFAULT_VOCODER)
    parser.add_argument("--iterations", type=int, help="default: as many as it was trained for")
    add_making_options(parser, "rebuilt.wav")


def run(args: argparse.Namespace) -> None:
    from studio.audio.files import prepare_audio_output
    from studio.cli.making import open_studio, refuse_overwriting, save_take, show_progress

    refuse_overwriting(args.output, args.clip)
    prepare_audio_output(args.output)
    take = open_studio(args).resynthesize(
        args.clip,
        features=args.features,
        iterations=args.iterations,
        vocoder=args.vocoder,
        seed=args.seed,
        progress=show_progress,
    )
    save_take(take, args.output)
