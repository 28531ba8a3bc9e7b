"""From a study file to a study, and back. Imports wait for their command, so that `--help` is quick."""

import argparse
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from studio.cli.study.running import names_a_study, print_figures
from studio.core.errors import StudioError

if TYPE_CHECKING:
    from studio.engine.studio import Studio
    from studio.listening.analysis.ratings import Ratings
    from studio.listening.build.plan import Plan


def check(args: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        _checked(args, Path(scratch))


def build(args: argparse.Namespace) -> None:
    from studio.cli.making import show_progress, tell
    from studio.listening.build.build import build_study
    from studio.listening.study import studies_home

    with tempfile.TemporaryDirectory() as scratch:
        plan, studio = _checked(args, Path(scratch))
        study = build_study(plan, args.out or studies_home(), studio, show_progress)
    tell(*(f"Note: {note}" for note in study.manifest.notes if note not in plan.warnings))
    print_figures({"Study": study.id, "Folder": str(study.folder)})
    print(f"To get its link, run: tts-studio study serve {study.folder}")


def _checked(args: argparse.Namespace, scratch: Path) -> "tuple[Plan, Studio | None]":
    from studio.cli.making import open_studio, show_progress, tell
    from studio.listening.analysis.cost import budget
    from studio.listening.build.plan import plan_study
    from studio.listening.build.rendering import rehearse
    from studio.listening.design.study_file import read_study_file
    from studio.systems import load_registry

    file = read_study_file(args.file, scratch, trusted=True)
    args.systems = load_registry(args.systems)  # the studio shares it, and so its systems' processes
    plan = plan_study(file.design, file.sources, args.systems)
    pilot = _pilot(args.pilot) if args.pilot else None
    forecast, notes = budget(plan.size, pilot, difference=args.difference, hourly_pay=args.pay)
    studio = open_studio(args) if plan.needs_studio else None
    plan = rehearse(plan, studio, show_progress)
    print_figures({"Test": plan.design.test.title, "Conditions": ", ".join(plan.design.rated)})
    print_figures(plan.size.figures | forecast)
    print(*notes, sep="\n", flush=True)
    tell(*(f"Note: {warning}" for warning in (*file.notes, *plan.warnings)))
    return plan, studio


def _pilot(source: str) -> "Ratings":
    from studio.listening.analysis.ratings_file import read_ratings
    from studio.listening.analysis.results import study_ratings
    from studio.listening.study import find_study

    return study_ratings(find_study(source)) if names_a_study(source) else read_ratings(Path(source))


def texts(args: argparse.Namespace) -> None:
    from studio.listening.design.study_file import to_yaml
    from studio.listening.design.translations import translation

    words = translation(args.language)
    print("# For a study file. Keep the lines that you change, and set `question` and `labels` too.")
    print(to_yaml({"language": args.language, "prompts": words.prompts, "texts": words.texts}), end="")


def copy(args: argparse.Namespace) -> None:
    from studio.cli.making import tell
    from studio.listening.build.copying import copy_study
    from studio.listening.json_files import names_in
    from studio.listening.study import find_study

    study = find_study(args.study)
    if names_in(args.folder):
        raise StudioError(f"{args.folder} is not empty. Name a new folder.")
    path, notes = copy_study(study, args.folder)
    tell(*(f"Note: {note}" for note in notes))
    print(f"Change {path}, then run: tts-studio study build {path}")
