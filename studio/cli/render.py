"""`tts-studio render sentences.txt -o samples`: samples/SYSTEM/001.wav, a manifest and a page for a demo site."""

import argparse

from studio.cli.evaluate import add_audio, add_sources
from studio.cli.options import add_making_options, add_manner
from studio.core.errors import StudioError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Run it again to go on where it stopped. It makes only what is missing or has changed."
    add_sources(parser, "the built-in systems and those of the file")
    add_audio(parser)
    add_manner(parser)
    parser.add_argument("--title", help="of the page, such as the paper's")
    add_making_options(parser, "samples")


def run(args: argparse.Namespace) -> None:
    from studio.cli import making
    from studio.evaluation.folders import find_folders, read_sentences
    from studio.evaluation.lineup import read_choice, with_peers
    from studio.evaluation.reports.render import PAGE, Rendering, from_folder, from_system
    from studio.systems.arguments import checked_settings
    from studio.text import language_of

    sentences = read_sentences(args.sentences)
    voice = making.voice_of(args)
    folders = find_folders(args.audio, sentences, args.limit)
    if any(path.is_relative_to(args.output.resolve()) for folder in folders for path in folder.files.values()):
        raise StudioError(f"The audio in {args.output} would be overwritten by its copy. Name another --output.")
    sentences = dict(list(sentences.items())[: args.limit])
    registry, names = read_choice(args.systems)
    args.systems = with_peers(registry, names, voices=args.kokoro_voices)
    languages = dict.fromkeys(map(language_of, sentences.values()))
    systems = {each.name: each for code in languages for each in args.systems.lineup(code, names or None)}
    style = checked_settings(voice, args.style, args.seed, args.speed).style

    rendering = Rendering(args.output, sentences, args.title)
    studio = making.open_studio(args)
    asked = {"voice": making.fit_voice(studio, voice, args), "style": style, "seed": args.seed, "speed": args.speed}
    makers = [from_folder(folder) for folder in folders]
    makers += [from_system(studio, system, sentences, **asked) for system in systems.values()]
    for maker in makers:
        if left := len(sentences) - len(maker.sentences):
            making.tell(f"{maker.column.title} does not speak the language of {left} of the sentences.")
    failures = rendering.run(makers, lambda progress: making.tell(progress.message), style=style, speed=args.speed)
    samples = [sample for maker in makers for sample in maker.column.clips.values()]
    making.tell(*dict.fromkeys(note for sample in samples for note in sample.notes))
    print(f"{args.output / PAGE}: {rendering.made} samples made, {rendering.kept} kept from before")
    if failures:
        raise StudioError("\n".join([*failures, "Run the same command again to make what is missing."]))
