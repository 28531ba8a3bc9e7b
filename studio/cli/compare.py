"""`tts-studio compare "Hello there." -o takes`: one WAV file for each system."""

import argparse

from studio.cli.options import add_speaking_options
from studio.core.errors import StudioError


def configure(parser: argparse.ArgumentParser) -> None:
    add_speaking_options(parser, "takes")
    parser.add_argument("--models", nargs="+", metavar="NAME", help="default: all")


def run(args: argparse.Namespace) -> None:
    from studio.cli import making
    from studio.core.files import portable_name, prepare_output
    from studio.systems import LanguageNotSpoken, load_registry
    from studio.text import language_of

    cast = making.cast_of(args)
    text = making.text_of(args)
    voice = making.voice_of(args)
    args.systems = load_registry(args.systems)
    lineup = args.systems.lineup(language_of(text, cast), args.models)
    paths = {system.name: prepare_output(args.output / portable_name(f"{system.name}.wav")) for system in lineup}
    studio = making.open_studio(args)
    voice = making.fit_voice(studio, voice, args)
    cast = making.fit_cast(studio, cast, args)
    failures = []
    made = False
    for model, path in paths.items():  # each is saved as it comes, and one failing leaves the others
        try:
            take = studio.speak(
                text,
                model,
                voice,
                style=args.style,
                seed=args.seed,
                speed=args.speed,
                cast=cast,
                progress=making.show_progress,
            )
            making.save_take(take, path)
            made = True
        except LanguageNotSpoken as unspoken:
            making.tell(str(unspoken))
        except StudioError as error:
            failures.append(str(error))
    if failures or not made:
        raise StudioError(" ".join(dict.fromkeys(failures)) or "No system here speaks this language.")
