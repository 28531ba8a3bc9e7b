"""What the commands that make sound share: their inputs, the studio, and telling what was made."""

import argparse
import gc
import os
import sys
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from studio.audio.take import Take
from studio.audio.voice import Voice
from studio.core.errors import StudioError
from studio.core.files import prepare_output
from studio.core.progress import Progress
from studio.core.textfile import decode_text, read_text
from studio.systems import load_registry
from studio.text import Lexicon

if TYPE_CHECKING:
    from studio.engine.studio import Studio


def tell(*sentences: str) -> None:
    for sentence in sentences:
        print(sentence, file=sys.stderr)


def show_progress(progress: Progress) -> None:
    if sys.stderr.isatty():
        print(f"{progress.fraction:4.0%} {progress.message}\033[K", end="\r", file=sys.stderr)


@cache
def _import_engine() -> "type[Studio]":
    """Torch makes so many long-lived objects that collecting garbage among them would take a fifth of a short run."""
    gc.disable()
    from studio.engine.studio import Studio

    gc.freeze()
    gc.enable()
    return Studio


def open_studio(args: argparse.Namespace) -> "Studio":
    """With the command's `--systems` and `--lexicon`, if it has them. Their faults are found before torch loads."""
    systems = load_registry(getattr(args, "systems", None), getattr(args, "checkpoints", None))
    lexicon = Lexicon.of(getattr(args, "lexicon", None))
    return _import_engine()(args.device, systems=systems, lexicon=lexicon)


def text_of(args: argparse.Namespace) -> str:
    if (args.text is None) == (args.file is None):
        raise StudioError("Give the text, or a file with --file, but not both.")
    if args.file:
        return read_text(args.file)
    if args.text == "-":
        return decode_text(sys.stdin.buffer.read(), "Standard input")
    return args.text


def voice_of(args: argparse.Namespace) -> str | Voice | None:
    is_file = args.voice and (Path(args.voice).suffix or os.path.isfile(args.voice))
    return Voice.load(args.voice) if is_file else args.voice


def fit_voice(studio: "Studio", voice: str | Voice | None, args: argparse.Namespace) -> str | Voice | None:
    """A voice file that was made for other weights is fitted again, and the result takes its place."""
    if not isinstance(voice, Voice) or studio.is_fitted(voice):
        return voice
    tell(f"{args.voice} was made for other weights, so it is being fitted again from its clips. This is done once.")
    voice = studio.refit(voice, show_progress)
    try:
        voice.save(prepare_output(args.voice))
    except StudioError as error:
        tell(f"The result could not be kept, so the next run will fit it again. {error}")
    return voice


def refuse_overwriting(output: Path, *inputs: Path) -> None:
    if any(output.exists() and source.exists() and output.samefile(source) for source in inputs):
        raise StudioError(f"{output} is also an input, and would be lost. Name another --output.")


def save_take(take: Take, path: Path) -> None:
    tell(*take.notes)
    print(f"{take.save(path)}: {take.seconds:.1f} s of speech, made in {take.compute_seconds:.2f} s")
