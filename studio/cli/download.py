"""`tts-studio download`: every pretrained part, fetched ahead of time."""

import argparse

from studio.cli.options import add_systems
from studio.core.errors import StudioError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Parts go to the Hugging Face cache (HF_HOME). What is there already is not fetched again."
    add_systems(parser)


def run(args: argparse.Namespace) -> None:
    from studio.core.hub import locate
    from studio.systems import load_registry
    from studio.systems.checkpoints import pretrained_parts

    registry = load_registry(args.systems)
    failures = []
    for name in dict.fromkeys(pretrained_parts(registry.checkpoints, registry.values()).values()):
        try:
            print(f"{name}: {locate(name)}", flush=True)
        except StudioError as error:
            failures.append(str(error))
    downloaded = [system for system in registry.values() if system.source.kind in ("pipeline", "kokoro", "piper")]
    for system in downloaded:  # each fetches what it needs when it first speaks
        from studio.engine.studio import Studio

        try:
            for voice in system.voices or [""]:
                Studio("cpu", systems=registry).speak("Hello.", system.name, voice)
            print(f"{system.name}: ready", flush=True)
        except StudioError as error:
            failures.append(str(error))
    if failures:
        raise StudioError("\n".join(failures))
    print("The studio now runs with no network.")
