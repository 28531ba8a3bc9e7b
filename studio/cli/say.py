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

    text = making.text_of(args)
    voice = making.voice_of(args)
    for output, suffixes in ((args.output, SAVED), (args.subtitles, SUBTITLES)):
        if output:
            making.spare_inputs(prepare_output(output, suffixes), *filter(None, [args.file]))
    studio = making.open_studio(args)
    model = args.model and studio.systems.named(args.model).name
    settings = {name: getattr(args, name) for name in ("style", "seed", "steps", "iterations", "speed", "predictor")}
    take = studio.speak(text, model, making.fitted(studio, voice, args), progress=making.show_progress, **settings)
    making.deliver(take, args.output)
    if args.subtitles:
        print(f"{take.save(args.subtitles)}: its subtitles")
