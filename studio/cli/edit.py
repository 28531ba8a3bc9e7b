"""`tts-studio edit clip.wav "The whole text as it should now read." -o edited.wav`."""

import argparse
from pathlib import Path

from studio.cli.options import add_making_options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "By running this you confirm that the voice is yours, or that its owner has agreed."
    parser.add_argument("clip", type=Path)
    parser.add_argument("text", nargs="?", help="all that it should now say; without this, its transcript is printed")
    parser.add_argument("--transcript", help="what it says now, if Whisper mishears it")
    add_making_options(parser, "edited.wav")


def run(args: argparse.Namespace) -> None:
    from studio.audio.clips import open_clip
    from studio.audio.files import prepare_audio_output
    from studio.cli.making import open_studio, refuse_overwriting, save_take, show_progress, tell

    if args.text is None:
        print(open_studio(args).transcribe(args.clip))
        return
    refuse_overwriting(args.output, args.clip)
    tell(*prepare_audio_output(args.output, open_clip(args.clip)))
    studio = open_studio(args)
    take = studio.edit(args.clip, args.text, transcript=args.transcript, seed=args.seed, progress=show_progress)
    save_take(take, args.output)
    for start, end in take.spans:
        print(f"changed from {start:.2f} to {end:.2f} s")
