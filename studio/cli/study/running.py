"""A study that has been built: serving it, following it and analysing it."""

import argparse
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from studio.core.errors import StudioError

if TYPE_CHECKING:
    from studio.listening.analysis.analysis import Analysis
    from studio.listening.analysis.exports import Exports
    from studio.listening.study import Study


def print_lines(*lines: str) -> None:
    """They may hold a title or a participant's id, which must not command the terminal."""
    from studio.listening.markup import one_line

    print(*map(one_line, lines), sep="\n", flush=True)


def print_figures(figures: dict[str, str]) -> None:
    print_lines(*(f"{name}: {value}" for name, value in figures.items()))


def names_a_study(source: str) -> bool:
    """Whether this is a study's folder or id, rather than a file of ratings."""
    path = Path(source)
    return path.is_dir() or not (path.suffix or path.exists())


def _links(study: "Study", address: str) -> dict[str, str]:
    return {
        "For listeners": study.link(address),
        "For a lab's shared computer": study.link(address, lab=True),
        "Your preview": study.link(address, preview=True),
    }


def list_studies(_: argparse.Namespace) -> None:
    from studio.listening.markup import markdown
    from studio.listening.study import read_studies, studies_home

    studies, problems = read_studies(studies_home())
    rows = [[each.id, each.design.title, each.design.test.title, each.built, each.state] for each in studies]
    print(markdown([["Id", "Title", "Test", "Built", "State"], *rows]), *problems, sep="\n")


def serve(args: argparse.Namespace) -> None:
    import socket

    import uvicorn

    from studio.core.files import sweep_partials
    from studio.listening.json_files import require_lasting
    from studio.listening.serve.app import standalone_app
    from studio.listening.study import find_study, read_studies, studies_home

    root = args.folder or studies_home()
    if args.folder and not root.is_dir():
        root = find_study(root).folder
    require_lasting(root)
    studies, problems = read_studies(root)
    if not studies:
        raise StudioError("\n".join(problems) or f"{root} holds no study. Make one with `tts-studio study build`.")
    try:
        server_socket = socket.create_server((args.host, args.port), backlog=1024)
    except (OSError, OverflowError) as error:
        raise StudioError(f"Cannot listen on {args.host}:{args.port} ({error}). Try another --port.") from error
    host = socket.gethostname() if args.host == "0.0.0.0" else args.host
    _, port = server_socket.getsockname()
    address = f"http://{host}:{port}"
    for problem in problems:
        print(problem, file=sys.stderr)
    for study in studies:
        sweep_partials(study.folder)
        print_lines(f"{study.design.title} ({study.state})")
        print_figures({f"  {name}": link for name, link in _links(study, address).items()})
    uvicorn.Server(uvicorn.Config(standalone_app(root), log_level="warning")).run([server_socket])


def status(args: argparse.Namespace) -> None:
    from studio.listening.analysis import description
    from studio.listening.analysis.results import read_results
    from studio.listening.markup import markdown
    from studio.listening.study import find_study

    study = find_study(args.study)
    results = read_results(study)
    print_figures({study.design.title: study.state, **_links(study, "SERVER"), **results.progress})
    print_figures({name: value for name, value in description.settings_table(study)[1:] if name != "Consent"})
    tables = [description.conditions_table(study), description.endings_table(study)]
    if len(results.listeners):
        shown = results.listeners[["listener", "participant", "status", "trials", "screening", "approve"]]
        tables.append([list(shown.columns), *shown.to_numpy().tolist()])
    for table in tables:
        print(f"\n{markdown(table)}")
    for note in (*study.manifest.notes, *results.analysis.notes):
        print_lines("", note)


def set_state(args: argparse.Namespace) -> None:
    from studio.listening.study import find_study

    study = find_study(args.study)
    study.set_open(args.action == "open")
    print_lines(f"{study.design.title} is {study.state}.")


def erase(args: argparse.Namespace) -> None:
    from studio.listening import sitting
    from studio.listening.study import find_study

    sitting.erase(find_study(args.study), args.listener)
    print(f"Erased {args.listener}.")


def delete(args: argparse.Namespace) -> None:
    from studio.listening.json_files import names_in
    from studio.listening.study import find_study

    study = find_study(args.study)
    if names_in(study.listeners_folder) and not args.yes:
        raise StudioError(f"{study.design.title} has listeners' answers. To delete them for good, add --yes.")
    study.delete()
    print_lines(f"Deleted {study.design.title}.")


def analyze(args: argparse.Namespace) -> None:
    from studio.core.files import write_file
    from studio.listening.analysis.tables import summary_text

    analysis, exports = _analysis_of(args.source)
    if args.out:
        if Path(args.source).resolve() in [(args.out / name).resolve() for name in exports]:
            raise StudioError(f"The results would overwrite {args.source}. Give --out another folder.")
        for name, make in exports.items():
            write_file(args.out / name, make())
    print(json.dumps(analysis.as_json(), indent=1) if args.json else summary_text(analysis))


def _analysis_of(source: str) -> "tuple[Analysis, Exports]":
    from studio.listening.analysis.analysis import analyze
    from studio.listening.analysis.exports import analysis_exports
    from studio.listening.analysis.ratings_file import read_ratings
    from studio.listening.analysis.results import read_results
    from studio.listening.study import find_study

    if names_a_study(source):
        results = read_results(find_study(source))
        return results.analysis, results.exports
    analysis = analyze(read_ratings(Path(source)))
    return analysis, analysis_exports(analysis)
