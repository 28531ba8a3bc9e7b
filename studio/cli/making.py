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
from studio.core.progress import OnProgress, Progress
from studio.core.textfile import decode_text, read_text
from studio.systems import load_registry
from studio.systems.cast import Cast
from studio.text import Lexicon

if TYPE_CHECKING:
    from studio.engine.studio import Studio


def tell(*sentences: str) -> None:
    if sys.stderr.isatty():
        print("\033[K", end="", file=sys.stderr)  # clears the line of progress
    for sentence in sentences:
        print(sentence, file=sys.stderr)


def show_progress(progress: Progress) -> None:
    if sys.stderr.isatty():
        print(f"{progress.fraction:4.0%} {progress.message}\033[K", end="\r", file=sys.stderr)


def lasting_progress() -> OnProgress:
    """For work that takes hours. Where there is no terminal, as in a log, it prints a line for each percent."""
    last_percent = None

    def show(progress: Progress) -> None:
        nonlocal last_percent
        show_progress(progress)
        percent = int(100 * progress.fraction)
        if percent != last_percent and not sys.stderr.isatty():
            tell(f"{percent:3}% {progress.message}")
        last_percent = percent

    return show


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
    return args.voice and _opened(args.voice)


def cast_of(args: argparse.Namespace) -> Cast:
    return {name: _opened(voice) for name, voice in _written_cast(args).items()}


def _written_cast(args: argparse.Namespace) -> dict[str, str]:
    written = {}
    for entry in args.cast:
        name, _, voice = entry.partition("=")
        if not (name and voice):
            raise StudioError(f"--cast takes NAME=VOICE, as in Anna=bella, not {entry!r}. Put any text before --cast.")
        if name in written:
            raise StudioError(f"--cast has {name} twice. Keep one.")
        written[name] = voice
    return written


def _opened(voice: str) -> str | Voice:
    """A voice's name as it is, or the voice in a file."""
    path = os.path.expanduser(voice)  # not every shell does it after NAME=
    return Voice.load(path) if Path(path).suffix or os.path.isfile(path) else voice


def fit_voice(studio: "Studio", voice: str | Voice | None, args: argparse.Namespace) -> str | Voice | None:
    return voice and _fitted(studio, voice, args.voice)


def fit_cast(studio: "Studio", cast: Cast, args: argparse.Namespace) -> Cast:
    written = _written_cast(args)
    voices = {written[name]: voice for name, voice in cast.items()}  # two names may share a file
    fitted = {file: _fitted(studio, voice, file) for file, voice in voices.items()}
    return {name: fitted[file] for name, file in written.items()}


def _fitted(studio: "Studio", voice: str | Voice, file: str) -> str | Voice:
    """A voice file that was made for other weights is fitted again, and the result takes its place."""
    if not isinstance(voice, Voice) or studio.is_fitted(voice):
        return voice
    tell(f"{file} was made for other weights, so it is being fitted again from its clips. This is done once.")
    voice = studio.refit(voice, show_progress)
    try:
        voice.save(prepare_output(os.path.expanduser(file)))
    except StudioError as error:
        tell(f"The result could not be kept, so the next run will fit it again. {error}")
    return voice


def refuse_overwriting(output: Path, *inputs: Path) -> None:
    if any(output.exists() and source.exists() and output.samefile(source) for source in inputs):
        raise StudioError(f"{output} is also an input, and would be lost. Name another --output.")


def save_take(take: Take, path: Path) -> None:
    tell(*take.notes)
    print(f"{take.save(path)}: {take.seconds:.1f} s of speech, made in {take.compute_seconds:.2f} s")
