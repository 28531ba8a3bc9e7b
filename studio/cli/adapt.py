"""`tts-studio adapt a.m4a b.wav -o me.safetensors`. Clone only a voice that you may use."""

import argparse
from pathlib import Path
from typing import Any

from studio.cli.options import add_making_options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "By running this you confirm that the voice is yours, or that its owner has agreed."
    parser.add_argument("clips", type=Path, nargs="+", help="3 seconds to 10 minutes of one speaker, in all")
    parser.add_argument("--transcripts", nargs="+", metavar="TEXT", help='one for each clip; "" has it transcribed')
    parser.add_argument(
        "--keep",
        nargs="+",
        default=["main"],
        metavar="WHICH",
        help="the utterances to learn from: main (the main speaker's, by default), all, or their numbers",
    )
    parser.add_argument("--name", help="default: the output's name")
    parser.add_argument("--steps", type=int, help="of fine-tuning; 0 is zero-shot")
    parser.add_argument("--no-prior-preservation", dest="prior_preservation", action="store_false")
    parser.add_argument("--no-clean", dest="clean", action="store_false", help="learn from the clips as they are")
    add_making_options(parser, "voice.safetensors")


def _keep(words: list[str]) -> Any:
    """A word or a list of numbers. The studio refuses anything else."""
    return [int(word) for word in words] if all(word.isdecimal() for word in words) else " ".join(words)


def run(args: argparse.Namespace) -> None:
    from studio.audio.voice import MAX_NAME
    from studio.cli.making import open_studio, refuse_overwriting, show_progress, tell
    from studio.core.files import prepare_output

    refuse_overwriting(prepare_output(args.output), *args.clips)
    studio = open_studio(args)
    reports = studio.examine(args.clips, args.transcripts, progress=show_progress)
    has_others = any(utterance.speaker > 1 for report in reports for utterance in report.utterances)
    for report in reports:
        if report.problem:
            continue  # the voice's notes name it
        print(
            f"{report.name}: {report.speech_seconds:.1f} s of speech, {report.snr_db:.0f} dB over the noise, "
            f'{report.clipped_share:.1%} clipped, up to {report.bandwidth_hz / 1000:.1f} kHz: "{report.transcript}"'
        )
        if has_others:
            for each in report.utterances:
                print(f"{each.number:5}. speaker {each.speaker}, {each.start:.1f} to {each.end:.1f} s: {each.text}")
    name = args.name or args.output.stem[:MAX_NAME]
    voice = studio.adapt(
        reports,
        steps=args.steps,
        prior_preservation=args.prior_preservation,
        name=name,
        seed=args.seed,
        clean=args.clean,
        progress=show_progress,
        keep=_keep(args.keep),
    )
    tell(*voice.notes)
    print(f"{voice.save(args.output)}: the voice, with its clips and transcripts inside")
