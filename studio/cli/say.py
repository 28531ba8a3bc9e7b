"""`tts-studio say "Hello there." --style "A man, slowly." -o hello.wav`."""

import argparse
from pathlib import Path

from studio.cli.options import add_speaking_options


def configure(parser: argparse.ArgumentParser) -> None:
    add_speaking_options(parser, "speech.wav")
    parser.add_argument("--model", help="a system's name; default: the first that can do all that is asked")
    parser.add_argument("--steps", type=int, help="of the diffusion")
    parser.add_argument("--iterations", type=int, help="of the vocoder")
    parser.add_argument("--predictor", help="of GST-BERT-TTS's prosody: bert, adaptor or, in Japanese, dictionary")
    parser.add_argument("--subtitles", type=Path, metavar="FILE", help="also write the words' times, as .srt or .vtt")


def run(args: argparse.Namespace) -> None:
    from studio.audio.subtitles import SUBTITLES
    from studio.audio.take import SAVED
    from studio.cli import making
    from studio.core.files import prepare_output
    from studio.systems.arguments import checked_settings
    from studio.text import MAX_CHARACTERS

    cast = making.cast_of(args)
    text = making.text_of(args)
    voice = making.voice_of(args)
    inputs = [args.file] if args.file else []
    making.refuse_overwriting(prepare_output(args.output, SAVED), *inputs)
    if args.subtitles:
        making.refuse_overwriting(prepare_output(args.subtitles, SUBTITLES), *inputs)
    studio = making.open_studio(args)
    model = studio.systems.named(args.model).name if args.model else None
    voice = making.fit_voice(studio, voice, args)
    cast = making.fit_cast(studio, cast, args)
    asked = checked_settings(
        voice, args.style, args.seed, args.speed, args.steps, args.iterations, predictor=args.predictor
    )
    if len(text) > MAX_CHARACTERS:
        from studio.engine.book import BookReader, clock

        outputs = [args.output, args.subtitles] if args.subtitles else [args.output]
        reader = BookReader(studio, text, model, asked, cast, making.lasting_progress())
        seconds = reader.read(outputs, making.tell)
        making.tell()
        print(f"{args.output}: {clock(seconds)} of speech")
    else:
        take = studio.speak(text, model, progress=making.show_progress, cast=cast, **asked.given)
        making.save_take(take, args.output)
        if args.subtitles:
            take.save(args.subtitles)
    if args.subtitles:
        print(f"{args.subtitles}: its subtitles")
