"""`tts-studio space FOLDER [--study ID] [--upload USER/NAME]`: the studio as a Hugging Face Space."""

import argparse
from pathlib import Path

from studio.cli.options import add_lexicon, add_systems
from studio.core.errors import StudioError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="where to assemble it")
    parser.add_argument(
        "--study", action="append", default=[], help="id or folder of a study to take along; repeatable"
    )
    add_systems(parser)
    add_lexicon(parser)
    parser.add_argument("--upload", metavar="USER/NAME", help="also create or update this Space and its private bucket")
    parser.add_argument(
        "--hardware", help="zerogpu, cpu-basic, t4-small and so on (default: zerogpu for a new Space, else as it is)"
    )
    parser.add_argument("--private", action="store_true", help="only the account's members can open the Space")


def run(args: argparse.Namespace) -> None:
    from huggingface_hub import HfApi

    from studio.core.hub import locate
    from studio.listening.study import find_study
    from studio.server.space.folder import assemble
    from studio.server.space.systems import key_variables
    from studio.server.space.upload import hardware_named, upload
    from studio.systems import load_registry
    from studio.systems.checkpoints import pretrained_parts
    from studio.text import Lexicon

    if args.upload and args.upload.count("/") != 1:
        raise StudioError(f"{args.upload} does not name a Space. Write it as USER/NAME.")
    if (args.hardware or args.private) and not args.upload:
        raise StudioError("--hardware and --private are settings of the upload. Add --upload USER/NAME.")
    hardware = hardware_named(args.hardware) if args.hardware else None
    studies = [find_study(name) for name in args.study]
    systems = load_registry(args.systems)
    Lexicon.of(args.lexicon)  # a fault is told here, and not by a Space that fails to start
    names = sorted(set(pretrained_parts(systems.checkpoints, systems.values()).values()))
    if folders := [name for name in names if Path(name).is_dir()]:
        raise StudioError(f"A Space cannot reach the folder {folders[0]}. Name a hub model in the checkpoint's config.")
    preload = {name: sorted(path.name for path in locate(name).glob("*.*")) for name in names}
    assemble(args.folder, preload, studies, systems, args.lexicon)
    print(f"Assembled the Space in {args.folder}.")
    if args.systems and not args.private:
        print("Anybody can read a public Space's files, which now hold the added systems' code, weights and addresses.")
    if variables := key_variables(systems):
        print(f"Keys are not copied. Add {', '.join(variables)} to the secrets in the Space's settings.")
    if args.upload:
        link = upload(args.folder, args.upload, HfApi(), hardware, args.private)
        print(f"Uploaded. Once it has built, open your studio (keep this link to yourself): {link}")
        if args.private:
            print("It is private: open it from its page on the Hub, and enter the link's key on the Studies page.")
        for study in studies:
            print(f"For listeners of {study.design.title}: {study.link(link.partition('/?')[0])}")
